#include "hmm/training/rearrangements.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "hmm/inference.hpp"
#include "hmm/training/assignment.hpp"
#include "hmm/training/features.hpp"

namespace markova::hmm {

Rearrangements::Rearrangements(const Trainer& trainer, const Estimate& blank,
                               const Estimate& fitted, const Array& features)
    : trainer_(trainer),
      blank_(blank),
      fitted_(fitted),
      features_(features),
      states_(fitted.dynamics->states()) {
  trainer.with_problem(fitted, [this](const Problem& problem) {
    posterior_ = state_table(problem, Pass::smooth);
    log_likelihoods_ = log_likelihood_table(problem);
  });
  // One row that a state rules out must not outweigh all the others.
  for (std::size_t row = 0; row < posterior_.shape()[0]; ++row) {
    const double least = std::ranges::max(log_likelihoods_.row(row)) - 30;
    for (double& value : log_likelihoods_.row(row)) value = std::max(value, least);
  }

  const bool symbols = Emission::emits_symbols(fitted.family->name());
  const std::array kinds{symbols ? Split::by_smoothed_level : Split::by_level,
                         symbols ? Split::by_level : Split::by_smoothed_level, Split::by_misfit};
  const auto merges = cheapest_merges(3);
  for (std::size_t effort = 0; effort < merges.size() + kinds.size(); ++effort) {
    for (std::size_t m = 0; m <= effort && m < merges.size(); ++m) {
      for (std::size_t split = 0; effort - m < kinds.size() && split < states_; ++split) {
        if (split != merges[m].first)
          moves_.push_back({merges[m].first, merges[m].second, split, kinds[effort - m]});
      }
    }
  }
}

// By the likelihood lost if the second state, unchanged, took over the rows of the first.
std::vector<std::pair<std::size_t, std::size_t>> Rearrangements::cheapest_merges(
    std::size_t count) const {
  Array losses = Array::filled({states_, states_}, 0.0);
  for (std::size_t k = 0; k < posterior_.size(); ++k) {
    const auto row = log_likelihoods_.row(k / states_);
    for (std::size_t j = 0; posterior_(k) > 1e-3 && j < states_; ++j)
      losses(k % states_, j) += posterior_(k) * (log_likelihoods_(k) - row[j]);
  }
  // A collapsed state's likelihood is not real, so nothing is lost with it.
  for (const emission::Floored& floored : fitted_.floored) {
    for (double& loss : losses.row(floored.state)) loss *= 1e-6;
  }
  std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
  for (std::size_t i = 0; i < states_; ++i) {
    for (std::size_t j = 0; j < i; ++j)
      pairs.push_back(std::min(std::tuple(losses(i, j), i, j), std::tuple(losses(j, i), j, i)));
  }
  std::ranges::sort(pairs);
  std::vector<std::pair<std::size_t, std::size_t>> merges;
  for (const auto& [loss, freed, into] : pairs) {
    const bool repeats =
        std::ranges::find(merges, freed, &std::pair<std::size_t, std::size_t>::first) !=
        merges.end();
    if (merges.size() < count && !repeats) merges.emplace_back(freed, into);
  }
  return merges;
}

std::vector<double> Rearrangements::split_scores(const Move& move,
                                                 std::span<const double> weights) const {
  if (move.kind == Split::by_level) return principal_scores(features_, weights);
  // Smoothing by the state's own weights keeps its neighbours in time out of the mean.
  const std::size_t size = move.kind == Split::by_misfit ? 1 : features_.shape()[1];
  Array weighted = Array::uninitialized({weights.size(), size});
  for (std::size_t k = 0; k < weighted.size(); ++k) {
    weighted(k) = weights[k / size] *
                  (move.kind == Split::by_misfit ? log_likelihoods_(k, move.split) : features_(k));
  }
  const std::size_t reach = move.kind == Split::by_misfit ? 1 : 3;
  Array local = smoothed(weighted, reach);
  const Array totals =
      smoothed(Array::from_values({weights.size(), 1}, {weights.begin(), weights.end()}), reach);
  for (std::size_t k = 0; k < local.size(); ++k) local(k) /= std::max(totals(k / size), 1e-6);
  return principal_scores(local, weights);
}

Estimate Rearrangements::make(std::size_t index) const {
  const Move& move = moves_[index];
  Array assignment = posterior_;
  std::vector<double> weights(assignment.shape()[0]);
  for (std::size_t row = 0; row < weights.size(); ++row) {
    assignment(row, move.into) += std::exchange(assignment(row, move.freed), 0);
    weights[row] = assignment(row, move.split);
  }
  const std::vector<double> scores = split_scores(move, weights);
  for (std::size_t row = 0; row < weights.size(); ++row) {
    const double share = scores[row] > 0 ? 0.95 : 0.05;
    assignment(row, move.freed) = share * weights[row];
    assignment(row, move.split) = (1 - share) * weights[row];
  }
  return estimate_from(trainer_, {blank_.dynamics, fitted_.family}, assignment, std::nullopt);
}

}  // namespace markova::hmm
