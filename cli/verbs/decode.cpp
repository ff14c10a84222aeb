#include "data_arguments.hpp"
#include "step_columns.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

/// The first step of each run of one state within a sequence, and lastly the number of steps.
std::vector<std::size_t> run_starts(const Observations& x, const Path& states) {
  std::vector<std::size_t> starts;
  const auto boundaries = x.boundaries();
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    for (std::size_t t = boundaries[s]; t < boundaries[s + 1]; ++t) {
      if (t == boundaries[s] || states[t] != states[t - 1]) starts.push_back(t);
    }
  }
  starts.push_back(x.steps());
  return starts;
}

Sheet run_sheet(const Dataset& data, const Column& state, const std::vector<std::size_t>& starts) {
  const auto at_first = [&starts](const Column& column) {
    return [&starts, column](std::size_t run) { return column.cell(starts[run]); };
  };
  const Column time = time_column(data);
  Sheet sheet{"runs", starts.size() - 1};
  if (data.observations.sequences() > 1) {
    sheet.columns.push_back({"sequence", at_first(sequence_column(data.observations))});
  }
  sheet.columns.insert(
      sheet.columns.end(),
      {{"first", at_first(time)},
       {"last", [&starts, time](std::size_t run) { return time.cell(starts[run + 1] - 1); }},
       {"steps", [&starts](std::size_t run) { return Cell(starts[run + 1] - starts[run]); }},
       {"state", at_first(state)}});
  return sheet;
}

class DecodeVerb final : public InferenceVerb {
  void describe(Command& command) override {
    command.name = "decode";
    command.summary = "The most likely state at each step";
    command.examples =
        "  markova decode quakes.json earthquakes.csv --runs\n"
        "  echo red white red | markova decode boxes.json -";
    command.choice("--method", options_.method,
                   {{"viterbi", DecodeMethod::viterbi}, {"posterior", DecodeMethod::posterior}},
                   "The best whole path (the default), or the best state at each step alone");
    command.flag("--runs", runs_, true, "A row for each run of one state, not for each step");
    declare_threads(command, options_.threads);
  }

  void report(const HMM& model, const Dataset& data, const Reporter& reporter) override {
    const Decoding decoding = model.decode(data.observations, options_);
    const Summary summary = {{"log_probability", decoding.log_probability}};
    const Column state = state_column(model, decoding.states);
    if (runs_) {
      const std::vector<std::size_t> starts = run_starts(data.observations, decoding.states);
      return reporter.print(run_sheet(data, state, starts), summary);
    }
    Sheet sheet = observed_step_sheet(data);
    sheet.columns.push_back(state);
    reporter.print(sheet, summary);
  }

  DecodeOptions options_;
  bool runs_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_decode() { return std::make_unique<DecodeVerb>(); }

}  // namespace markova::cli
