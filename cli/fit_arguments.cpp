#include "fit_arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "attendance.hpp"

namespace markova::cli {
namespace {

void add_prior(Prior& prior, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos)
    throw UsageError("expected NAME=VALUE, not '" + assignment + "'");
  std::vector<double> values;
  for (std::size_t before = equals; before != std::string::npos;
       before = assignment.find(':', before + 1)) {
    values.push_back(Command::parse_number(
        assignment.substr(before + 1, assignment.find(':', before + 1) - before - 1)));
  }
  std::string name = assignment.substr(0, equals);
  std::ranges::replace(name, '-', '_');
  prior[name] = values;
}

void add_state_counts(StateCounts& states, const std::string& text) {
  const auto [first, last] = Command::parse_range(text, 1);
  const StateCounts more = first == last ? StateCounts(first) : StateCounts::range(first, last);
  states.counts.insert(states.counts.end(), more.counts.begin(), more.counts.end());
}

std::string known_family(std::string name) {
  std::ranges::replace(name, '-', '_');
  const std::vector<std::string> families = Emission::families();
  if (std::ranges::find(families, name) == families.end())
    throw UsageError(fmt::format("expected one of {}, not '{}'", fmt::join(families, "|"), name));
  return name;
}

// One family; or one for each column, in order or as COLUMN=FAMILY.
void set_emission(FitOptions& options, const std::string& text) {
  const bool is_mixed = text.find_first_of(",=") != std::string::npos;
  options.emission = is_mixed ? "mixed" : known_family(text);
  options.families.clear();
  for (std::size_t first = 0; is_mixed && first <= text.size();) {
    const std::string item = text.substr(first, text.find(',', first) - first);
    const std::size_t equals = item.rfind('=');
    const bool is_named = equals != std::string::npos;
    if (is_named != (text.find('=') != std::string::npos))
      throw UsageError(fmt::format("expected COLUMN=FAMILY, not '{}'", item));
    options.families.emplace_back(is_named ? item.substr(0, equals) : "",
                                  known_family(is_named ? item.substr(equals + 1) : item));
    first += item.size() + 1;
  }
}

}  // namespace

void FitArguments::declare_model(Command& command) {
  command.add(Command::Kind::list, "--states", "N|N..M",
              "Find this many hidden states, or choose among several numbers",
              [this](const std::string& value) { add_state_counts(options.states, value); });
  command.add(
      Command::Kind::single, "--emission", "FAMILY|COLUMN=FAMILY,...",
      fmt::format("Text is categorical and fractions are gaussian; whole numbers need one of {}",
                  fmt::join(Emission::families(), ", ")),
      [this](const std::string& value) { set_emission(options, value); });
  command.count("--components", options.components,
                "Of each state of a gaussian_mixture (default 2)", 1);
  command.count("--lags", options.lags, "Of autoregressive emissions (default 1)", 1);
  command.choice("--covariance", options.covariance,
                 std::vector<std::string>{"full", "diagonal", "spherical", "tied", "tied_by_state"},
                 "For gaussian emissions (default full)");
  command.amount("--min-variance", options.min_variance, "No fitted variance is smaller");
  command.count("--order", options.order, "2 makes each move depend on the last two states", 1);
  command.add(Command::Kind::single, "--durations", "poisson|negative_binomial|free",
              "The lengths of stay, for a semi-Markov model", [this](const std::string& value) {
                options.durations = value;
                std::ranges::replace(options.durations, '-', '_');
              });
  command.count("--longest-duration", options.longest_duration,
                "The length from which free durations fall off geometrically", 1);
  command.flag("--end", options.end, true, "Learn the probability of ending in each state");
  command.choice("--topology", options.topology,
                 {{"full", Topology::full},
                  {"left-to-right", Topology::left_to_right},
                  {"banded", Topology::banded}},
                 "Which moves are allowed (default full)");
  command.count("--band", options.band, "The longest move of those topologies (default 1)", 1);
  command.choice<std::optional<Criterion>, Criterion>(
      "--criterion", options.criterion,
      {{"bic", Criterion::bic}, {"aic", Criterion::aic}, {"held-out", Criterion::held_out}},
      "How to choose among several --states (default bic)");
}

void FitArguments::declare_labels(Command& command) {
  command.text("--labels", "COLUMN|FILE", labels, "The known state of each step, or of some");
  command.amount(
      "--smoothing", options.smoothing,
      "Added to every count of --labels (default: 0.1, or back off if counts are sparse)");
  command.flag("--unseen", options.unseen, true,
               "Take symbols that the labelled data lacks (the default for words)");
  command.flag("--no-unseen", options.unseen, false,
               "Refuse them (the default for a small alphabet)");
}

void FitArguments::declare_controls(Command& command) {
  command.heading("Control");
  command.flag("--stationary", options.stationary, true,
               "Start from the stationary distribution of the transitions");
  command.list(
      "--freeze", "NAME,...", options.freeze,
      "Keep start, transitions, end, durations, covariates, emission or one of its parameters");
  command.add(Command::Kind::list, "--prior", "NAME=X[:X...],...",
              "Such as transitions=2,stay=10 or rates=10:30,rates_weight=1",
              [this](const std::string& value) { add_prior(options.prior, value); });
  command.add(Command::Kind::list, "--weights", "X,...", "One for each sequence: 2 counts it twice",
              [this](const std::string& value) {
                options.weights.push_back(Command::parse_number(value));
              });
  command.choice("--method", options.method,
                 {{"baum-welch", FitMethod::baum_welch}, {"viterbi", FitMethod::viterbi}},
                 "Count over all paths (the default), or along the best");

  command.heading("Iterations");
  command.count("--max-iterations", options.max_iterations,
                fmt::format("Stop after this many (default {})", options.max_iterations));
  command.amount("--tolerance", options.tolerance,
                 "Stop when the log-likelihood gains less than this; 0 never does");
  command.amount("--parameter-tolerance", options.parameter_tolerance,
                 "Stop when no parameter changes by more than this");
  command.flag("--accelerate", options.accelerate, true,
               "Extrapolate along the EM steps (the default)");
  command.flag("--no-accelerate", options.accelerate, false, "Take textbook EM steps");
  command.count("--seed", options.seed, "For the random choices (default 0)");
  declare_threads(command, options.threads);
  declare_progress(command, reports_iterations);
}

void FitArguments::prepare(DataArguments& data) const {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (labels == "-" || (fs::exists(labels, absent) && !fs::is_directory(labels, absent))) {
    data.options.label_file = labels;
  } else {
    data.options.labels = labels;
  }
  const auto is_categorical = [](const auto& column) { return column.second == "categorical"; };
  if (options.families.size() > 1 && std::ranges::any_of(options.families, is_categorical))
    data.options.values = Values::symbols;
  if (data.options.columns.empty()) {
    for (const auto& [column, family] : options.families) {
      if (!column.empty()) data.options.columns.push_back(column);
    }
  }
}

Dataset FitArguments::read(DataArguments& data) {
  prepare(data);
  Dataset dataset = data.read();
  options.labels = dataset.labels;
  return dataset;
}

}  // namespace markova::cli
