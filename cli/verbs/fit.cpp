#include "markova/fit.hpp"

#include <filesystem>

#include "data_arguments.hpp"
#include "markova/error.hpp"
#include "markova/model_file.hpp"
#include "model_sheets.hpp"
#include "text_table.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

namespace fs = std::filesystem;

Summary summarise(const Fit& result) {
  return {{"log_likelihood", result.log_likelihood},
          {"aic", result.aic},
          {"bic", result.bic},
          {"free_parameters", result.free_parameters},
          {"iterations", result.iterations},
          {"converged", result.converged},
          {"stop_reason", to_string(result.stop_reason)}};
}

Sheet history_sheet(const Fit& result) {
  return {"history",
          result.history.size(),
          {{"iteration", [](std::size_t i) { return Cell(i); }},
           {"log_likelihood", [&result](std::size_t i) { return Cell(result.history[i]); }}}};
}

bool tell_progress(const FitProgress& progress) {
  tell(fmt::format("iteration {}: log_likelihood {:.6f}", progress.iteration,
                   progress.log_likelihood));
  return true;
}

class FitVerb final : public Verb {
  void declare(Command& command) override {
    command.name = "fit";
    command.summary = "Learn a model, by Baum-Welch or by counting labelled states";
    command.examples =
        "  markova fit earthquakes.csv --states 3 --emission poisson -o quakes.json\n"
        "  markova fit prices.csv --time date --columns return --states 2 -o market.json\n"
        "  markova fit words.txt --labels tags.txt -o tagger.json";
    command.text("-o,--output", "FILE", output_,
                 "Where to save the model; without it, the model goes to standard output");
    declare_model_options(command);
    declare_search_options(command);
    data_.declare(command);
    reporter_.declare(command);
  }

  void declare_model_options(Command& command) {
    command.heading("The model (give one of --states, --init and --labels)");
    command.count("--states", options_.states, "Find this many hidden states", 1);
    command.text("--init", "MODEL", init_path_, "Improve this model");
    command.text("--labels", "COLUMN|FILE", labels_, "Count from the known state of each step");
    command.choice("--emission", options_.emission, Emission::families(),
                   "Text is categorical and fractions are gaussian; whole numbers need this");
    command.choice("--covariance", options_.covariance,
                   std::vector<std::string>{"full", "diagonal", "spherical", "tied"},
                   "For gaussian emissions (default full)");
    command.amount("--smoothing", options_.smoothing,
                   "Added to every count of --labels (default 0.1)");
    command.flag("--end", options_.end, true, "Learn the probability of ending in each state");
  }

  void declare_search_options(Command& command) {
    command.heading("Baum-Welch");
    command.count("--max-iterations", options_.max_iterations,
                  fmt::format("Stop after this many (default {})", options_.max_iterations));
    command.amount("--tolerance", options_.tolerance,
                   "Stop when the log-likelihood gains less than this; 0 never does");
    command.amount("--parameter-tolerance", options_.parameter_tolerance,
                   "Stop when no parameter changes by more than this");
    command.flag("--accelerate", options_.accelerate, true,
                 "Extrapolate along the EM steps (the default)");
    command.flag("--no-accelerate", options_.accelerate, false, "Take textbook EM steps");
    command.count("--seed", options_.seed, "For the starting values (default 0)");
    declare_threads(command, options_.threads);
    command.flag("--progress", progress_, true, "Report each iteration on standard error");
  }

  void run() override {
    check_arguments();
    const Dataset data = read();
    options_.labels = data.labels;
    if (progress_) options_.progress = tell_progress;
    const Fit result = fit(data.observations, options_);

    for (const std::string& note : result.notes) tell("note: " + note);
    if (result.stop_reason == StopReason::max_iterations) {
      tell(fmt::format("note: stopped at --max-iterations {}, before converging",
                       options_.max_iterations));
    }
    if (saves_to_file()) {
      result.model.save(output_);
      report(result);
    } else {
      standard_output().write(to_json(result.model));
      standard_output().flush();
      for (const auto& [name, value] : summarise(result)) tell(name + ": " + readable(value));
    }
  }

  bool saves_to_file() const { return !output_.empty() && output_ != "-"; }

  /// What can be found wrong before a long fit.
  void check_arguments() const {
    if (options_.states == 0 && init_path_.empty() && labels_.empty()) {
      throw UsageError("give --states N, --init MODEL or --labels COLUMN");
    }
    if (!labels_.empty() && !init_path_.empty()) {
      throw UsageError("--labels and --init cannot be used together");
    }
    if (init_path_ == "-" && data_.path == "-") {
      throw UsageError("--init and DATA cannot both be standard input");
    }
    if (!saves_to_file()) return;
    std::error_code absent;
    if (fs::equivalent(output_, data_.path, absent) || fs::equivalent(output_, labels_, absent)) {
      throw UsageError(fmt::format("-o {} would overwrite the data", output_));
    }
    if (!fs::is_directory(fs::absolute(output_).parent_path(), absent)) {
      throw Error(fmt::format("{}: cannot be written: its folder does not exist", output_));
    }
  }

  Dataset read() {
    ReadOptions& reading = data_.options;
    std::error_code absent;
    if (labels_ == "-" || (fs::exists(labels_, absent) && !fs::is_directory(labels_, absent))) {
      reading.label_file = labels_;
    } else {
      reading.labels = labels_;
    }
    if (!init_path_.empty()) reading.model = options_.init = load(init_path_);
    const bool needs_numbers =
        !options_.emission.empty() && !Emission::emits_symbols(options_.emission);
    if (needs_numbers && reading.values == Values::automatic) reading.values = Values::numbers;
    return data_.read();
  }

  void report(const Fit& result) const {
    if (reporter_.format() == Format::json) {
      return reporter_.print(history_sheet(result), summarise(result));
    }
    reporter_.print(summarise(result));
    if (reporter_.format() != Format::table) return;

    constexpr std::size_t most_parameters_shown = 500;
    standard_output().write("\n");
    if (result.free_parameters <= most_parameters_shown)
      return print_model(result.model, reporter_);
    standard_output().print("To see the model: markova show {}\n", output_);
  }

  FitOptions options_;
  std::string init_path_;
  std::string labels_;
  std::string output_;
  bool progress_ = false;
  DataArguments data_;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Verb> make_fit() { return std::make_unique<FitVerb>(); }

}  // namespace markova::cli
