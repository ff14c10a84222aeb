#include "hmm/training/trainer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "hmm/batches/source.hpp"
#include "hmm/training/extent.hpp"

namespace markova::hmm {
namespace {

std::vector<double> occupancy_of(const Dynamics& dynamics, const Statistics& statistics) {
  const Table& layout = dynamics.transitions();
  std::vector<double> occupancy(dynamics.named_states(), 0.0);
  for (std::size_t i = 0; i < dynamics.states(); ++i) {
    const double* counts = statistics.transitions.data();
    occupancy[dynamics.named(i)] +=
        statistics.end[i] +
        std::reduce(counts + layout.row_start(i), counts + layout.row_start(i + 1));
  }
  return occupancy;
}

}  // namespace

std::size_t Estimate::flaws() const {
  std::size_t count = floored.size();
  for (std::size_t j = 0; j < occupancy.size(); ++j) count += is_thin(j) ? 1 : 0;
  return count;
}

bool Estimate::is_thin(std::size_t state) const {
  return !occupancy.empty() &&
         occupancy[state] * family->least_share(state) < family->least_occupancy();
}

Problem problem_of(const Estimate& estimate, const emission::Density& density,
                   const TrainingData& data, std::size_t threads, const core::Watch& watch) {
  return {.dynamics = *estimate.dynamics,
          .density = density,
          .x = data.x,
          .threads = threads,
          .known = data.known,
          .watch = watch};
}

Estimate updated(const Dynamics& dynamics, const emission::Density& density, Statistics statistics,
                 const Rules& rules, bool generalises) {
  const auto resized = with_states(dynamics, statistics.start.size());
  const Dynamics& chain = resized ? *resized : dynamics;
  std::vector<double> occupancy = occupancy_of(chain, statistics);
  emission::Update emissions = generalises
                                   ? density.generalise(std::move(statistics.emission), rules)
                                   : density.update(std::move(statistics.emission), rules);
  ChainCounts counts{std::move(statistics.start), std::move(statistics.transitions),
                     std::move(statistics.end), std::move(statistics.form)};
  return {update_chain(chain, std::move(counts), rules), std::move(emissions.family),
          std::move(emissions.floored), std::move(occupancy)};
}

Evaluated Trainer::evaluated(Estimate estimate, const emission::Density& density,
                             Statistics statistics, bool generalises) const {
  const double log_likelihood = statistics.log_likelihood;
  Estimate next = updated(*estimate.dynamics, density, std::move(statistics), rules_, generalises);
  // Small weights do not make a state rest on fewer steps.
  const double unit = std::min(1.0, heaviest_weight(data_));
  for (double& steps : next.occupancy) steps /= unit;
  const double reached = log_likelihood + log_prior(estimate);
  return {std::move(estimate), reached, std::move(next), density.imputes()};
}

Evaluated Trainer::update(Estimate estimate, const Gather& gather, bool generalises) const {
  const auto density = bind_emission(*estimate.dynamics, *estimate.family, x());
  const Problem bound = problem_of(estimate, *density, data_, threads_, watch_);
  Statistics statistics =
      centred(*density, rules_, [&] { return gather_with_enough_ages(bound, gather); });
  return evaluated(std::move(estimate), *density, std::move(statistics), generalises);
}

Evaluated Trainer::update(Estimate estimate, Weighing weighing, bool generalises) const {
  if (data_.source == nullptr) {
    const auto gather = [&](const Problem& bound) { return statistics_of(weighing, bound, data_); };
    return update(std::move(estimate), gather, generalises);
  }
  // The outline gives a family of numbers the centres that all the data would. A bad symbol is for
  // its batch to name.
  const emission::Family& family = *estimate.family;
  const Observations bound = family.symbols() != nullptr ? no_rows_for(family) : x();
  const auto density = emission::bind(family, bound);
  bool imputed = false;
  Statistics statistics = centred(*density, rules_, [&] {
    Sums sums = ask(*this, Gathering{estimate, weighing, centres_of(*density)});
    imputed = sums.imputed();
    return std::move(sums).for_update(*density);
  });
  Evaluated result = evaluated(std::move(estimate), *density, std::move(statistics), generalises);
  result.imputed = imputed;
  return result;
}

Evaluated Trainer::step(Estimate estimate) const {
  return update(std::move(estimate),
                rules_.method == FitMethod::viterbi ? Weighing::best_path : Weighing::smoothed);
}

double Trainer::objective(const Estimate& estimate) const {
  const Scoring scoring =
      rules_.method == FitMethod::viterbi ? Scoring::best_path : Scoring::all_paths;
  return log_prior(estimate) + ask(*this, Scores{estimate, scoring});
}

double Trainer::labelled_objective(const Estimate& estimate) const {
  return log_prior(estimate) + ask(*this, Scores{estimate, Scoring::labels});
}

double Trainer::log_likelihood(const Estimate& estimate) const {
  return ask(*this, Scores{estimate, Scoring::likelihood});
}

bool Trainer::objective_is_likelihood() const {
  return rules_.prior.empty() && rules_.smoothing == 0 && data_.known.empty() &&
         rules_.method == FitMethod::baum_welch;
}

double Trainer::log_prior(const Estimate& estimate) const {
  if (rules_.prior.empty() && rules_.smoothing == 0) return 0;
  return hmm::log_prior(*estimate.dynamics, rules_) + estimate.family->log_prior(rules_);
}

}  // namespace markova::hmm
