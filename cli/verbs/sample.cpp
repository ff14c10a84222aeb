#include <algorithm>

#include "data_arguments.hpp"
#include "markova/covariates.hpp"
#include "step_columns.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

class SampleVerb final : public Verb {
  void declare(Command& command) override {
    command.name = "sample";
    command.summary = "Draw observations and their states from a model";
    command.examples = "  markova sample quakes.json --steps 1000 --seed 7 > simulated.csv";
    declare_model(command, model_path_);
    command.count("-n,--steps", steps_,
                  "Steps in a sequence (default 100); with end probabilities, the most steps", 1);
    declare_sampling(command, options_);
    command.text(
        "--given", "FILE", given_path_,
        "A table of the model's covariates or regressors; a step is drawn for each of its rows");
    reporter_.declare(command);
  }

  void run() override {
    const HMM model = load_hmm(model_path_);
    Dataset data;
    const bool regresses = model.emission().family() == "regression";
    if (!given_path_.empty()) {
      if (regresses) {
        data = read_regressors(given_path_, {.model = model});
        options_.regressors = data.observations;
      }
      if (!regresses || model.covariates()) {
        data = read_covariates(given_path_, {.model = model});
        options_.covariates = data.observations;
      }
      tell_notes(data.notes);
    } else if (regresses) {
      throw UsageError("the model is a regression; name a table of its regressors with --given");
    } else if (model.covariates()) {
      throw UsageError(
          "the model's transitions depend on covariates; name a table of them with --given");
    }
    const Sample sample = model.sample(steps_ == 0 && given_path_.empty() ? 100 : steps_, options_);
    // The table's times and groups hold only for a sample that has its shape.
    if (!std::ranges::equal(sample.observations.boundaries(), data.observations.boundaries()))
      data = {};
    data.observations = sample.observations.with_input(model.input());
    Sheet sheet = observed_step_sheet(data);
    sheet.add(covariate_columns(data.observations));
    sheet.columns.push_back(state_column(model, sample.states));
    reporter_.print(sheet);
  }

  std::string model_path_;
  std::string given_path_;
  std::size_t steps_ = 0;
  SampleOptions options_;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Verb> make_sample() { return std::make_unique<SampleVerb>(); }

}  // namespace markova::cli
