#include "hmm/training/trainer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/probability.hpp"
#include "hmm/engine/engine.hpp"
#include "hmm/inference.hpp"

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

Problem Trainer::problem(const Estimate& estimate, const emission::Density& density) const {
  return {.dynamics = *estimate.dynamics,
          .density = density,
          .x = x(),
          .threads = threads_,
          .known = data_.known,
          .watch = watch_};
}

Evaluated Trainer::update(Estimate estimate, const Gather& gather, bool generalises) const {
  const auto density = bind_emission(*estimate.dynamics, *estimate.family, x());
  const Problem bound = problem(estimate, *density);
  Statistics statistics = gather_with_enough_ages(bound, gather);
  // Each round gains about sixteen digits, so this covers the range of a double.
  for (int round = 0; round < 20 && density->recentre(statistics.emission, rules_); ++round)
    statistics = gather_with_enough_ages(bound, gather);
  const auto resized = with_states(bound.dynamics, statistics.start.size());
  const Dynamics& chain = resized ? *resized : bound.dynamics;

  std::vector<double> occupancy = occupancy_of(chain, statistics);
  // Small weights do not make a state rest on fewer steps.
  const double unit = data_.weights.empty() ? 1 : std::min(1.0, std::ranges::max(data_.weights));
  for (double& steps : occupancy) steps /= unit;
  emission::Update emissions = generalises
                                   ? density->generalise(std::move(statistics.emission), rules_)
                                   : density->update(std::move(statistics.emission), rules_);
  ChainCounts counts{std::move(statistics.start), std::move(statistics.transitions),
                     std::move(statistics.end), std::move(statistics.form)};
  Estimate next{update_chain(chain, std::move(counts), rules_), std::move(emissions.family),
                std::move(emissions.floored), std::move(occupancy)};
  const double reached = statistics.log_likelihood + log_prior(estimate);
  return {std::move(estimate), reached, std::move(next)};
}

Evaluated Trainer::step(Estimate estimate) const {
  return update(std::move(estimate), [this](const Problem& bound) {
    if (rules_.method == FitMethod::baum_welch) return expected_statistics(bound, data_.weights);
    Decoding best = viterbi(bound);
    Statistics statistics = counted_statistics(bound, best.states, data_.weights);
    statistics.log_likelihood = data_.total(std::move(best.per_sequence));
    return statistics;
  });
}

double Trainer::objective(const Estimate& estimate) const {
  return log_prior(estimate) + with_problem(estimate, [this](const Problem& bound) {
           const double sum =
               data_.total(rules_.method == FitMethod::viterbi ? viterbi(bound).per_sequence
                                                               : score_sequences(bound));
           return sum == core::impossible ? require_possible(bound) : sum;
         });
}

double Trainer::labelled_objective(const Estimate& estimate) const {
  const double sum = with_problem(estimate, [this](const Problem& bound) {
    return data_.total(joint_scores(bound, data_.known));
  });
  // The long way names the step that is impossible.
  return sum == core::impossible ? objective(estimate) : sum + log_prior(estimate);
}

double Trainer::log_likelihood(const Estimate& estimate) const {
  return with_problem(
      estimate, [this](const Problem& bound) { return data_.total(score_sequences(bound)); },
      false);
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
