#include <fmt/format.h>

#include <fstream>
#include <iostream>
#include <sstream>

#include "ahead_argument.hpp"
#include "data_arguments.hpp"
#include "markova/error.hpp"
#include "markova/series.hpp"
#include "model_argument.hpp"
#include "plot/request.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

/// Row after row, less the first `skipped` of each sequence. A symbol is its code.
std::vector<double> values_of(const Observations& x, std::size_t skipped = 0) {
  std::vector<double> values;
  values.reserve(x.steps() * x.columns());
  const auto boundaries = x.boundaries();
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    for (std::size_t t = boundaries[s] + skipped; t < boundaries[s + 1]; ++t) {
      for (std::size_t c = 0; c < x.columns(); ++c) values.push_back(x.value(t, c));
    }
  }
  return values;
}

/// A verb of the form `markova plot PICTURE MODEL DATA`.
class DataPicture : public Verb {
 protected:
  void declare_shared(Command& command, std::string picture) {
    declare_model(command, model_path_);
    request_.declare(command, std::move(picture));
    request_.declare_option(command, "--sequence", "sequence", "NAME|N",
                            "Show only this one, by its name or its number from 0");
  }

  void declare_between(Command& command) {
    command.add(
        Command::Kind::single, "--between", "TIME..TIME",
        "Show only these steps, such as 2008..2009-06 or 5000..", [this](const std::string& value) {
          const std::size_t dots = value.find("..");
          if (dots == std::string::npos) {
            throw UsageError(fmt::format("expected FIRST..LAST, not '{}'", value));
          }
          request_.add_words("between", std::array{value.substr(0, dots), value.substr(dots + 2)});
        });
  }

  void declare_shown_columns(Command& command) {
    command.list("--show", "NAME,...", shown_, "Show only these of the model's columns");
  }

  /// Adds to the request what only one picture reads.
  virtual void add_own(const Dataset& /*data*/) {}

  PictureRequest request_;
  DataArguments data_;

 private:
  void run() final {
    request_.check();
    const HMM model = data_.load_model(model_path_);
    // The picture shows prices rather than returns, so the transform is left until they are read.
    const Transform transform = data_.options.transform.value_or(model.input().transform);
    data_.options.transform = Transform::none;
    const Dataset data = data_.read();
    const Observations x = transformed(data.observations, transform);
    // What the model cannot take is found here, where the message can name the line.
    model.score(x);

    request_.add_word("model", to_json(model));
    add_observations(x);
    add_own(data);
    add_places(data, rows_consumed(transform));
    InputFormat input = x.input().columns.empty() ? model.input() : x.input();
    input.transform = transform;
    request_.add_words("names", column_names(input, x.columns()));
    if (transform != Transform::none) {
      input.transform = Transform::none;
      request_.add_words("given_names", column_names(input, x.columns()));
      request_.add_numbers("given", values_of(data.observations, rows_consumed(transform)));
    }
    if (!shown_.empty()) request_.add_words("columns", shown_);
    request_.send();
  }

  void add_observations(const Observations& x) {
    request_.add_numbers("values", values_of(x));
    request_.add_numbers("boundaries",
                         std::vector<double>(x.boundaries().begin(), x.boundaries().end()));
    if (x.has_covariates()) request_.add_numbers("covariates", values_of(x.covariates()));
    if (x.is_text()) request_.add_words("vocabulary", x.vocabulary());
    for (std::size_t column = 0; column < x.input().words.size(); ++column)
      request_.add_words(fmt::format("words_{}", column), x.input().words[column]);
  }

  void add_places(const Dataset& data, std::size_t skipped) {
    request_.add_words("groups", data.groups);
    if (data.time_name.empty()) return;
    std::vector<std::string_view> times;
    const auto boundaries = data.observations.boundaries();
    for (std::size_t s = 0; s + 1 < boundaries.size(); ++s) {
      for (std::size_t t = boundaries[s] + skipped; t < boundaries[s + 1]; ++t) {
        times.push_back(data.times[t]);
      }
    }
    request_.add_word("time_name", data.time_name);
    request_.add_words("times", times);
  }

  std::string model_path_;
  std::vector<std::string> shown_;
};

class StatesPicture final : public DataPicture {
  void declare(Command& command) override {
    declare_shared(command, "states");
    command.summary = "The data, shaded by its most likely states";
    command.examples =
        "  markova plot states quakes.json earthquakes.csv -o quakes.png\n"
        "  markova plot states market.json prices.csv --between 2007..2009 -o crash.svg";
    declare_between(command);
    declare_shown_columns(command);
    request_.declare_flag(command, "transformed", "Show the numbers after the model's transform");
    request_.declare_choice(command, "method", {"viterbi", "posterior"},
                            "The best whole path (the default), or the best state at each step");
    data_.declare(command);
  }
};

class ProbabilitiesPicture final : public DataPicture {
  void declare(Command& command) override {
    declare_shared(command, "probabilities");
    command.summary = "The probability of each state over time";
    command.examples = "  markova plot probabilities quakes.json earthquakes.csv -o quakes.png";
    declare_between(command);
    request_.declare_choice(command, "kind", {"posterior", "filter"},
                            "Given the whole sequence (the default), or only the past and present");
    data_.declare(command);
  }
};

class ResidualsPicture final : public DataPicture {
  void declare(Command& command) override {
    declare_shared(command, "residuals");
    command.summary = "Pseudo-residuals over time, against normal quantiles, and by lag";
    command.examples = "  markova plot residuals quakes.json earthquakes.csv -o check.png";
    declare_between(command);
    request_.declare_option(command, "--show", "column", "NAME",
                            "Which of the model's columns (default: the first that has any)");
    request_.declare_choice(command, "kind", {"forecast", "ordinary"},
                            "Each step given those before it (the default), or all the others");
    data_.declare(command);
  }
};

class ForecastPicture final : public DataPicture {
  void declare(Command& command) override {
    declare_shared(command, "forecast");
    command.summary = "The end of the data, and a fan of what follows it";
    command.examples = "  markova plot forecast quakes.json earthquakes.csv --steps 20 -o fan.png";
    declare_shown_columns(command);
    command.add(Command::Kind::single, "--steps", "N", "How far ahead (default 10)",
                [this](const std::string& value) {
                  request_.add_word("steps",
                                    fmt::to_string(steps_ = Command::parse_count(value, 1)));
                });
    command.add(Command::Kind::single, "--level", "X",
                "The probability in the outer interval (default 0.95)",
                [this](const std::string& value) {
                  request_.add_word("level", fmt::to_string(Command::parse_number(value)));
                });
    ahead_.declare(command);
    data_.declare(command);
  }

  void add_own(const Dataset& data) override {
    add_rows("ahead", ahead_.read(data_.options, data, steps_));
    add_rows("regressors", ahead_.regressors(data_.options, data));
  }

  void add_rows(const std::string& field, const std::optional<Observations>& rows) {
    if (!rows) return;
    request_.add_numbers(field, values_of(*rows));
    request_.add_numbers(field + "_boundaries",
                         std::vector<double>(rows->boundaries().begin(), rows->boundaries().end()));
  }

  std::size_t steps_ = 10;
  AheadArgument ahead_;
};

class TransitionsPicture final : public Verb {
  void declare(Command& command) override {
    model_.declare(command);
    request_.declare(command, "transitions");
    command.summary = "The transitions of an HMM or a chain, as a graph or a matrix";
    command.examples = "  markova plot transitions quakes.json -o graph.svg";
    request_.declare_flag(command, "matrix", "A matrix, even if a graph would be readable");
  }

  void run() override {
    request_.check();
    request_.add_word("model",
                      std::visit([](const auto& any) { return to_json(any); }, model_.load()));
    request_.send();
  }

  ModelArgument model_{hmms | chains};
  PictureRequest request_;
};

/// A picture of what `markova fit --format json` printed.
class ReportPicture final : public Verb {
 public:
  ReportPicture(std::string picture, std::string summary, std::string states)
      : picture_(std::move(picture)), summary_(std::move(summary)), states_(std::move(states)) {}

 private:
  void declare(Command& command) override {
    command.positional("REPORT", path_, "What a fit printed as JSON; - is standard input");
    request_.declare(command, picture_);
    command.summary = summary_;
    command.examples = fmt::format(
        "  markova fit prices.csv --states {} -o market.json --format json > report.json\n"
        "  markova plot {} report.json -o fit.png",
        states_, picture_);
  }

  void run() override {
    request_.check();
    std::ifstream file;
    if (path_ != "-") file.open(path_, std::ios::binary);
    if (!file) throw Error(fmt::format("{}: cannot be opened", path_));
    std::ostringstream report;
    report << (path_ == "-" ? std::cin.rdbuf() : file.rdbuf());
    request_.add_bytes("report", report.view());
    request_.send();
  }

  std::string picture_;
  std::string summary_;
  std::string states_;
  std::string path_;
  PictureRequest request_;
};

}  // namespace

std::unique_ptr<Verb> make_plot_states() { return std::make_unique<StatesPicture>(); }
std::unique_ptr<Verb> make_plot_probabilities() { return std::make_unique<ProbabilitiesPicture>(); }
std::unique_ptr<Verb> make_plot_residuals() { return std::make_unique<ResidualsPicture>(); }
std::unique_ptr<Verb> make_plot_forecast() { return std::make_unique<ForecastPicture>(); }
std::unique_ptr<Verb> make_plot_transitions() { return std::make_unique<TransitionsPicture>(); }

std::unique_ptr<Verb> make_plot_history() {
  return std::make_unique<ReportPicture>("history", "The log-likelihood after each iteration", "3");
}

std::unique_ptr<Verb> make_plot_comparison() {
  return std::make_unique<ReportPicture>("comparison", "BIC and AIC for each number of states",
                                         "1..5");
}

}  // namespace markova::cli
