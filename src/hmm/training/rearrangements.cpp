#include "hmm/training/rearrangements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/parallel.hpp"
#include "hmm/inference.hpp"
#include "hmm/training/assignment.hpp"
#include "hmm/training/features.hpp"
#include "markova/error.hpp"

namespace markova::hmm {

Rearrangements::Rearrangements(const Trainer& trainer, const Estimate& blank,
                               const Estimate& fitted, const Array& features, std::size_t threads)
    : trainer_(trainer),
      blank_(blank),
      features_(features),
      states_(fitted.dynamics->states()),
      removals_(states_) {
  core::parallel_for(states_, threads,
                     [&](std::size_t state) { removals_[state] = remove(fitted, state); });
  std::erase_if(removals_, [](const Removal& removal) { return !removal.rest.estimate.family; });
  // A collapsed state's likelihood is not real, so nothing is lost with it.
  const auto is_sound = [&](std::size_t state) {
    const auto floored = std::ranges::count(fitted.floored, state, &emission::Floored::state);
    return static_cast<std::size_t>(floored) <= fitted.floored.size() / states_ &&
           !fitted.is_thin(state);
  };
  std::ranges::stable_sort(removals_, {}, [&](const Removal& removal) {
    return std::pair(is_sound(removal.state), -removal.rest.objective);
  });
  removals_.resize(std::min<std::size_t>(3, removals_.size()));
  for (Removal& removal : removals_) {
    trainer.with_problem(removal.rest.estimate, [&](const Problem& problem) {
      removal.posterior = state_table(problem, Pass::smooth);
      removal.log_likelihoods = log_likelihood_table(problem);
    });
  }

  constexpr std::array kinds{Split::by_smoothed_level, Split::by_level, Split::by_misfit};
  for (std::size_t effort = 0; effort < removals_.size() + kinds.size(); ++effort) {
    for (std::size_t r = 0; r <= effort && r < removals_.size(); ++r) {
      for (std::size_t split = 0; effort - r < kinds.size() && split < states_; ++split) {
        if (split != removals_[r].state) moves_.push_back({r, split, kinds[effort - r]});
      }
    }
    // Two states that are almost alike can share their stays out in many ways, each a maximum.
    for (std::size_t k = 0;
         effort == 0 && !fitted.occupancy.empty() && k < states_ * removals_.size() / 2; ++k) {
      const Removal& removal = removals_[k % removals_.size()];
      std::vector<double> gains = removal.rest.next.occupancy;
      for (std::size_t j = 0; j < states_; ++j)
        gains[j] = j == removal.state ? -HUGE_VAL : gains[j] - fitted.occupancy[j];
      moves_.push_back({k % removals_.size(),
                        static_cast<std::size_t>(std::ranges::max_element(gains) - gains.begin()),
                        Split::by_chance});
    }
  }
  // The states of a regression differ in their residuals, which the features do not show.
  const bool has_lines = fitted.family->is_conditional() && fitted.family->least_occupancy() > 0;
  for (std::size_t k = 0; has_lines && !removals_.empty() && k < bands * states_; ++k) {
    if (k % states_ != removals_[0].state)
      moves_.push_back({0, k % states_, Split::by_band, k / states_});
  }
}

// Nothing leads to the state, and the others get a few steps to take over its rows.
Rearrangements::Removal Rearrangements::remove(const Estimate& fitted, std::size_t state) const {
  const Dynamics& chain = *fitted.dynamics;
  ChainCounts counts{std::vector<double>(states_, 1.0), Buffer<double>(states_ * states_),
                     std::vector<double>(states_, 0.0)};
  counts.start[state] = 0;
  chain.transitions().for_each([&](std::size_t i, std::size_t j, double probability) {
    const double by_way_of_it = chain.transitions()(i, state) * chain.transitions()(state, j);
    counts.transitions[i * states_ + j] = j == state ? 0 : probability + by_way_of_it + 1e-4;
  });
  if (const auto& end = chain.end()) counts.end.assign(end->values().begin(), end->values().end());
  try {
    Evaluated rest = trainer_.step({normalize(chain, std::move(counts), Rules()), fitted.family});
    for (int step = 0; step < 3; ++step) rest = trainer_.step(std::move(rest.next));
    return {state, std::move(rest)};
  } catch (const Error&) {
    // The data has been read before, so this must be the only state that can emit some row.
    return {};
  }
}

std::vector<double> Rearrangements::split_scores(const Move& move,
                                                 std::span<const double> weights) const {
  if (move.kind == Split::by_level) return principal_scores(features_, weights);
  const Removal& removal = removals_[move.removal];
  const bool by_misfit = move.kind == Split::by_misfit;
  // Smoothing by the state's own weights keeps its neighbours in time out of the mean.
  const std::size_t size = by_misfit ? 1 : features_.shape()[1];
  Array weighted = Array::uninitialized({weights.size(), size});
  for (std::size_t k = 0; k < weighted.size(); ++k) {
    const double weight = weights[k / size];
    weighted(k) = weight < 1e-6 ? 0
                                : weight * (by_misfit ? removal.log_likelihoods(k, move.split)
                                                      : features_(k));
  }
  // Two states that pass for one each last about as long as it does.
  const double stay = removal.rest.estimate.dynamics->transitions()(move.split, move.split);
  const auto reach =
      static_cast<std::size_t>(std::clamp((by_misfit ? 0.2 : 0.4) / (1 - stay), 1.0, 50.0));
  Array local = smoothed(weighted, reach);
  const Array totals =
      smoothed(Array::from_values({weights.size(), 1}, {weights.begin(), weights.end()}), reach);
  for (std::size_t k = 0; k < local.size(); ++k) local(k) /= std::max(totals(k / size), 1e-6);
  return principal_scores(local, weights);
}

// A narrow state may lie anywhere inside a wide one, so each band of its quantiles is tried.
std::vector<double> Rearrangements::band_scores(const Move& move) const {
  const emission::Family& family = *removals_[move.removal].rest.estimate.family;
  std::vector<double> scores(trainer_.x().steps());
  for (std::size_t row = 0; row < scores.size(); ++row) {
    const double share = std::exp(family.tails_at(move.split, trainer_.x(), row, 0).below);
    scores[row] = 0.5 - std::abs(share * bands - static_cast<double>(move.band) - 0.5);
  }
  return scores;
}

// Each stay in the state goes to one side or the other as a whole.
std::vector<double> Rearrangements::chance_scores(std::size_t index,
                                                  std::span<const double> weights) {
  core::Random random(index);
  std::vector<double> scores(weights.size(), 1.0);
  for (std::size_t row = 1; row < scores.size(); ++row) {
    scores[row] =
        weights[row] > 0.5 && weights[row - 1] <= 0.5 ? random.uniform() - 0.5 : scores[row - 1];
  }
  return scores;
}

Estimate Rearrangements::make(std::size_t index) const {
  const Move& move = moves_[index];
  const Removal& removal = removals_[move.removal];
  Array assignment = removal.posterior;
  std::vector<double> weights(assignment.shape()[0]);
  for (std::size_t row = 0; row < weights.size(); ++row) weights[row] = assignment(row, move.split);
  const std::vector<double> scores = move.kind == Split::by_chance ? chance_scores(index, weights)
                                     : move.kind == Split::by_band ? band_scores(move)
                                                                   : split_scores(move, weights);
  // More of the other rows would make a band wide again.
  const double spill = move.kind == Split::by_band ? 1e-3 : usual_spill;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    const double share = scores[row] > 0 ? 1 - spill : spill;
    assignment(row, removal.state) = share * weights[row];
    assignment(row, move.split) = (1 - share) * weights[row];
  }
  return estimate_from(trainer_, {blank_.dynamics, removal.rest.estimate.family}, assignment,
                       std::nullopt);
}

}  // namespace markova::hmm
