#include "markova/fit.hpp"

#include <cmath>
#include <filesystem>

#include "fit_arguments.hpp"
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

Sheet comparison_sheet(const Fit& result) {
  const std::vector<Candidate>& rows = result.comparison;
  const auto column = [&rows](std::string name, auto field) {
    return Column{std::move(name),
                  [&rows, field](std::size_t r) { return Cell(std::invoke(field, rows[r])); }};
  };
  Sheet sheet{"comparison",
              rows.size(),
              {column("states", [](const Candidate& row) { return row.model.state_count(); }),
               column("free_parameters", &Candidate::free_parameters),
               column("log_likelihood", &Candidate::log_likelihood), column("aic", &Candidate::aic),
               column("bic", &Candidate::bic)}};
  if (rows[0].held_out) {
    sheet.columns.push_back(column(
        "held_out", [](const Candidate& row) { return row.held_out.value_or(std::nan("")); }));
  }
  sheet.columns.push_back(column("converged", &Candidate::converged));
  sheet.columns.push_back(column("collapsed", &Candidate::collapsed));
  sheet.columns.push_back(column("chosen", [&result](const Candidate& row) {
    return row.model.state_count() == result.model.state_count();
  }));
  return sheet;
}

void tell_comparison(const Sheet& sheet) {
  for (std::size_t row = 0; row < sheet.rows; ++row) {
    std::string line;
    for (const Column& column : sheet.columns)
      line +=
          fmt::format("{}{} {}", line.empty() ? "" : ", ", column.name, readable(column.cell(row)));
    tell(line);
  }
}

/// "3", or a range such as "1..6".
void add_state_counts(StateCounts& states, const std::string& text) {
  const std::size_t dots = text.find("..");
  const std::size_t first = Command::parse_count(text.substr(0, dots), 1);
  const StateCounts more =
      dots == std::string::npos
          ? StateCounts(first)
          : StateCounts::range(first, Command::parse_count(text.substr(dots + 2), first));
  states.counts.insert(states.counts.end(), more.counts.begin(), more.counts.end());
}

class FitVerb final : public Verb {
  void declare(Command& command) override {
    command.name = "fit";
    command.summary = "Learn a model, by Baum-Welch or by counting labelled states";
    command.examples =
        "  markova fit earthquakes.csv --states 3 --emission poisson -o quakes.json\n"
        "  markova fit prices.csv --time date --columns return --states 1..5 -o market.json\n"
        "  markova fit words.txt --labels tags.txt -o tagger.json";
    command.text("-o,--output", "FILE", output_,
                 "Where to save the model; without it, the model goes to standard output");
    declare_model_options(command);
    fit_.declare_controls(command);
    data_.declare(command);
    reporter_.declare(command);
  }

  void declare_model_options(Command& command) {
    command.heading("The model (give --states, --init or --labels)");
    command.add(Command::Kind::list, "--states", "N|N..M",
                "Find this many hidden states, or choose among several numbers",
                [this](const std::string& value) { add_state_counts(options_.states, value); });
    command.text("--init", "MODEL", init_path_, "Improve this model");
    fit_.declare_labels(command);
    command.choice("--emission", options_.emission, Emission::families(),
                   "Text is categorical and fractions are gaussian; whole numbers need this");
    command.choice("--covariance", options_.covariance,
                   std::vector<std::string>{"full", "diagonal", "spherical", "tied"},
                   "For gaussian emissions (default full)");
    command.flag("--end", options_.end, true, "Learn the probability of ending in each state");
    command.choice("--topology", options_.topology,
                   {{"full", Topology::full},
                    {"left-to-right", Topology::left_to_right},
                    {"banded", Topology::banded}},
                   "Which moves are allowed (default full)");
    command.count("--band", options_.band, "The longest move of those topologies (default 1)", 1);
    command.choice<std::optional<Criterion>, Criterion>(
        "--criterion", options_.criterion,
        {{"bic", Criterion::bic}, {"aic", Criterion::aic}, {"held-out", Criterion::held_out}},
        "How to choose among several --states (default bic)");
    command.text("--held-out", "FILE", held_out_path_, "Choose by the likelihood of this data");
  }

  void run() override {
    check_arguments();
    const Dataset data = read();
    const Fit result = [&] {
      const Attendance attendance(fit_);
      return fit(data.observations, options_);
    }();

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
      if (!result.comparison.empty()) tell_comparison(comparison_sheet(result));
      for (const auto& [name, value] : summarise(result)) tell(name + ": " + readable(value));
    }
    if (result.stop_reason != StopReason::interrupted) return;
    tell("note: interrupted; this is the best model so far");
    throw Interrupted();
  }

  bool saves_to_file() const { return !output_.empty() && output_ != "-"; }

  /// What can be found wrong before a long fit.
  void check_arguments() const {
    if (options_.states.counts.empty() && init_path_.empty() && fit_.labels.empty()) {
      throw UsageError("give --states N, --init MODEL or --labels COLUMN");
    }
    if (!saves_to_file()) return;
    std::error_code absent;
    if (fs::equivalent(output_, data_.path, absent) ||
        fs::equivalent(output_, fit_.labels, absent) ||
        fs::equivalent(output_, held_out_path_, absent)) {
      throw UsageError(fmt::format("-o {} would overwrite the data", output_));
    }
    if (!fs::is_directory(fs::absolute(output_).parent_path(), absent)) {
      throw Error(fmt::format("{}: cannot be written: its folder does not exist", output_));
    }
  }

  Dataset read() {
    ReadOptions& reading = data_.options;
    if (!init_path_.empty()) options_.init = data_.load_model(init_path_);
    const bool needs_numbers =
        !options_.emission.empty() && !Emission::emits_symbols(options_.emission);
    if (needs_numbers && reading.values == Values::automatic) reading.values = Values::numbers;
    Dataset data = fit_.read(data_);
    if (held_out_path_.empty()) return data;

    // It is read as the data was, whatever it would have been taken for alone.
    DataArguments held_out{held_out_path_, reading};
    held_out.options.labels.clear();
    held_out.options.label_file.clear();
    held_out.options.columns = data.observations.input().columns.empty()
                                   ? reading.columns
                                   : data.observations.input().columns;
    held_out.options.values = data.observations.is_text() ? Values::symbols : Values::numbers;
    options_.held_out = held_out.read().observations;
    return data;
  }

  void report(const Fit& result) const {
    if (!result.comparison.empty()) {
      reporter_.print(comparison_sheet(result), summarise(result));
    } else if (reporter_.format() == Format::json) {
      reporter_.print(history_sheet(result), summarise(result));
    } else {
      reporter_.print(summarise(result));
    }
    if (reporter_.format() != Format::table) return;

    constexpr std::size_t most_parameters_shown = 500;
    standard_output().write("\n");
    if (result.free_parameters <= most_parameters_shown)
      return print_model(result.model, reporter_);
    standard_output().print("To see the model: markova show {}\n", output_);
  }

  FitArguments fit_;
  FitOptions& options_ = fit_.options;
  std::string init_path_;
  std::string held_out_path_;
  std::string output_;
  DataArguments data_;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Verb> make_fit() { return std::make_unique<FitVerb>(); }

}  // namespace markova::cli
