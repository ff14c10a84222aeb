#include "hmm/batches/transfers.hpp"

#include "hmm/logit.hpp"
#include "hmm/model.hpp"

namespace markova::core {

// These are found through the archive's namespace, so they cannot be in an unnamed one.
// NOLINTBEGIN(misc-use-anonymous-namespace)
static void transfer(Archive& archive, Durations& durations) {
  auto& [family, means, sizes, probabilities, stay] = durations;
  archive(family, means, sizes, probabilities, stay);
}

static void transfer(Archive& archive, Covariates& covariates) {
  auto& [coefficients, centre] = covariates;
  archive(coefficients, centre);
}

static void transfer(Archive& archive, emission::Floored& floored) {
  archive(floored.state, floored.column);
}

static void transfer(Archive& archive, hmm::Logit::Findings::Unbounded& coefficient) {
  archive(coefficient.from, coefficient.to, coefficient.covariate);
}

static void transfer(Archive& archive, hmm::Logit::Findings& findings) {
  auto& [scales, outliers, redundant, unbounded] = findings;
  archive(scales, outliers, redundant, unbounded);
}
// NOLINTEND(misc-use-anonymous-namespace)

// It goes as the model that a user would see, whose constructor changes no bit of it.
void transfer(Archive& archive, hmm::Estimate& estimate) {
  bool is_there = estimate.family != nullptr;
  archive(is_there, estimate.floored, estimate.occupancy);
  if (!is_there) return;
  // Durations may have been given more ages than they start with.
  std::size_t running = archive.reads() ? 0 : estimate.dynamics->states();
  Array start;
  Table transitions;
  HMMOptions options;
  std::string family;
  Parameters parameters;
  std::vector<std::string> covariates;
  hmm::Logit::Findings findings;
  if (!archive.reads()) {
    const HMM model = hmm::model_of(*estimate.dynamics, Emission(estimate.family));
    start = model.start();
    transitions = model.transitions();
    options = {.end = model.end(),
               .order = model.order(),
               .durations = model.durations(),
               .covariates = model.covariates()};
    if (const hmm::Logit* logit = logit_of(*estimate.dynamics)) {
      covariates = logit->names();
      findings = logit->findings();
    }
    family = estimate.family->name();
    parameters = estimate.family->parameters();
  }
  archive(running, start, transitions, options.end, options.order, options.durations,
          options.covariates, family, parameters, covariates, findings);
  if (!archive.reads()) return;
  const HMM model(std::move(start), std::move(transitions), Emission(family, parameters),
                  std::move(options));
  estimate.dynamics = model.implementation().dynamics;
  if (auto resized = with_states(*estimate.dynamics, running))
    estimate.dynamics = std::move(resized);
  if (const hmm::Logit* logit = logit_of(*estimate.dynamics)) {
    estimate.dynamics = estimate.dynamics->with_form(*std::make_shared<hmm::Logit>(
        logit->effects(), std::move(covariates), std::move(findings)));
  }
  estimate.family = model.emission().implementation();
}

void transfer(Archive& archive, hmm::TrainingData& data) {
  archive(data.x, data.weights, data.known);
}

void transfer(Archive& archive, Batch& batch) {
  auto& [x, labels, weights, groups] = batch;
  archive(x, labels, weights, groups);
}

void transfer(Archive& archive, emission::ColumnScale& scale) {
  auto& [observed, centre, spread, variance_floor, dependent, varies] = scale;
  archive(observed, centre, spread, variance_floor, dependent, varies);
}

}  // namespace markova::core
