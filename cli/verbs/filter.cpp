#include "data_arguments.hpp"
#include "step_columns.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

class FilterVerb final : public InferenceVerb {
  void describe(Command& command) override {
    command.name = "filter";
    command.summary = "Each state's probability at each step, given only the past and present";
    command.examples = "  markova filter quakes.json earthquakes.csv";
    declare_threads(command, options_.threads);
  }

  void report(const HMM& model, const Dataset& data, const Reporter& reporter) override {
    reporter.print(probability_sheet(model, data, model.filter(data.observations, options_)));
  }

  RunOptions options_;
};

}  // namespace

std::unique_ptr<Verb> make_filter() { return std::make_unique<FilterVerb>(); }

}  // namespace markova::cli
