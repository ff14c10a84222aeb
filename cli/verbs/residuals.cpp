#include "data_arguments.hpp"
#include "step_columns.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

class ResidualsVerb final : public InferenceVerb {
  void describe(Command& command) override {
    command.name = "residuals";
    command.summary = "Pseudo-residuals, which are standard normal if the model is right";
    command.examples = "  markova residuals quakes.json earthquakes.csv --kind ordinary";
    command.choice("--kind", options_.kind,
                   {{"forecast", ResidualKind::forecast}, {"ordinary", ResidualKind::ordinary}},
                   "Each step given those before it (the default), or given all the others");
    declare_threads(command, options_.threads);
  }

  void report(const HMM& model, const Dataset& data, const Reporter& reporter) override {
    const Observations& x = data.observations;
    const Array residuals = model.residuals(x, options_);
    const std::vector<std::string> names = column_names(x.input(), x.columns());
    Sheet sheet = observed_step_sheet(data);
    for (std::size_t c = 0; c < x.columns(); ++c) {
      sheet.columns.push_back(
          {x.columns() == 1 ? "residual" : "residual(" + names[c] + ")",
           [&residuals, c](std::size_t row) { return Cell(residuals(row, c)); }});
    }
    reporter.print(sheet);
  }

  ResidualOptions options_;
};

}  // namespace

std::unique_ptr<Verb> make_residuals() { return std::make_unique<ResidualsVerb>(); }

}  // namespace markova::cli
