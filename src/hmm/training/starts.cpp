#include "hmm/training/starts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/matching.hpp"
#include "core/shape.hpp"
#include "hmm/training/assignment.hpp"
#include "hmm/training/features.hpp"

namespace markova::hmm {

Starts::Starts(const Trainer& trainer, Estimate blank, const Array& features,
               const FitOptions& options)
    : trainer_(trainer),
      blank_(std::move(blank)),
      features_(features),
      topology_(options.topology),
      seed_(options.seed),
      symbols_(Emission::emits_symbols(blank_.family->name())),
      rows_(trainer.x().steps()),
      states_(blank_.dynamics->states()) {}

Estimate Starts::make(std::size_t index) const {
  core::Random random(seed_, index);
  Array assignment = topology_ == Topology::left_to_right ? by_slices(index == 0, random)
                     : symbols_                           ? for_symbols(index, random)
                                                          : for_numbers(index, random);
  if (topology_ == Topology::banded) order_by_level(assignment);
  if (!trainer_.data().known.empty()) obey_labels(assignment, index == 0);
  // Three and the number of kinds have no common factor, so every kind meets every chain.
  constexpr std::array<std::optional<double>, 3> stays{std::nullopt, 0.9, std::nullopt};
  const bool in_time_order = topology_ == Topology::left_to_right;
  return estimate_from(trainer_, blank_, assignment,
                       in_time_order ? std::nullopt : stays[index % stays.size()]);
}

Array Starts::for_numbers(std::size_t index, core::Random& random) const {
  switch (index % 8) {
    case 0:
      return index == 0 ? by_rank(features_) : by_random_direction(random);
    case 1:
      return by_k_means(features_, random);
    case 2:
      return by_random_rows(usual_spill, random);
    case 3:
      return by_k_means(smoothed(features_, 1 + random.index(3)), random);
    case 4:
      return by_rank(smoothed(magnitudes(features_), index == 4 ? 2 : random_reach(random) - 1));
    case 5:
      return by_random_rows(0.3, random);
    case 6:
      return by_k_means(smoothed(features_, random_reach(random)), random);
    default:
      return assignment_of(nearest_centres(features_, spread_out_rows(features_, states_, random)),
                           states_);
  }
}

Array Starts::for_symbols(std::size_t index, core::Random& random) const {
  switch (index % 4) {
    case 0:
      return by_k_means(smoothed(features_, random_reach(random)), random);
    case 1:
      return by_k_means(smoothed(features_, 1 + random.index(4)), random);
    case 2:
      return by_random_direction(random);
    default:
      return by_random_rows(0.3, random);
  }
}

// Log-uniform, from 1 to a small share of what each state would get.
std::size_t Starts::random_reach(core::Random& random) const {
  const double longest =
      std::max(2.0, static_cast<double>(rows_) / static_cast<double>(8 * states_));
  return static_cast<std::size_t>(std::pow(longest, random.uniform()));
}

// Quantiles: equal shares of the rows, in order along their main direction.
Array Starts::by_rank(const Array& features) const {
  const std::vector<double> scores = principal_scores(features, std::vector<double>(rows_, 1.0));
  std::vector<double> cuts;
  std::vector<double> sorted = scores;
  std::ranges::sort(sorted);
  for (std::size_t j = 1; j < states_; ++j) cuts.push_back(sorted[j * rows_ / states_]);
  std::vector<std::size_t> labels(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    labels[row] =
        static_cast<std::size_t>(std::ranges::upper_bound(cuts, scores[row]) - cuts.begin());
  }
  return assignment_of(labels, states_);
}

Array Starts::by_k_means(const Array& features, core::Random& random) const {
  Array centres = spread_out_rows(features, states_, random);
  refine_centres(features, centres);
  return assignment_of(nearest_centres(features, centres), states_);
}

Array Starts::by_random_rows(double spill, core::Random& random) const {
  Array centres = Array::uninitialized({states_, features_.shape()[1]});
  for (std::size_t j = 0; j < states_; ++j) {
    std::ranges::copy(features_.row(random.index(rows_)), centres.row(j).begin());
    // Two states at the same point would stay equal for ever.
    for (double& value : centres.row(j)) value += 1e-3 * random.normal();
  }
  return assignment_of(nearest_centres(features_, centres), states_, spill);
}

// Broad, overlapping states, each leaning its own way.
Array Starts::by_random_direction(core::Random& random) const {
  const std::size_t size = features_.shape()[1];
  Array directions = Array::uninitialized({states_, size});
  for (double& value : directions.values())
    value = 1.5 * random.normal() / std::sqrt(static_cast<double>(size));
  Array assignment = Array::uninitialized({rows_, states_});
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::span<double> shares = assignment.row(row);
    for (std::size_t j = 0; j < states_; ++j) {
      const double lean = std::inner_product(&directions(j, 0), &directions(j, 0) + size,
                                             features_.row(row).begin(), 0.0);
      shares[j] = std::exp(std::clamp(lean, -5.0, 5.0));
    }
    const double sum = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share /= sum;
  }
  return assignment;
}

// Each sequence passes through the states in order, spending the same share of its time in each.
Array Starts::by_slices(bool equal, core::Random& random) const {
  std::vector<double> ends(states_);
  for (double& end : ends) end = equal ? 1 : 0.1 + random.exponential();
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::size_t> labels(rows_, 0);
  for (const auto [begin, end] : trainer_.data().stretches(rows_)) {
    for (std::size_t row = begin; row < end; ++row) {
      const double time =
          ends.back() * static_cast<double>(row - begin) / static_cast<double>(end - begin);
      labels[row] = static_cast<std::size_t>(std::upper_bound(ends.begin(), ends.end() - 1, time) -
                                             ends.begin());
    }
  }
  return assignment_of(labels, states_);
}

// In a band, neighbouring states are most likely those of neighbouring levels.
void Starts::order_by_level(Array& assignment) const {
  std::vector<double> levels(states_, 0.0);
  std::vector<double> weights(states_, 0.0);
  for (std::size_t k = 0; k < assignment.size(); ++k) {
    levels[k % states_] += assignment(k) * features_(k / states_, 0);
    weights[k % states_] += assignment(k);
  }
  std::vector<std::size_t> order(states_);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t j) { return levels[j] / weights[j]; });
  assignment = core::reorder_columns(std::move(assignment), order).to_dense();
}

// Gives each label the cluster that shares most rows with it, and each labelled row to its state.
void Starts::obey_labels(Array& assignment, bool labels_alone) const {
  const Path& known = trainer_.data().known;
  Array shared = Array::filled({states_, states_}, 0.0);
  for (std::size_t k = 0; k < assignment.size(); ++k) {
    if (known[k / states_] >= 0)
      shared(static_cast<std::size_t>(known[k / states_]), k % states_) += assignment(k);
  }
  if (topology_ == Topology::full)
    assignment =
        core::reorder_columns(std::move(assignment), core::best_matching(shared)).to_dense();
  const auto labelled = static_cast<double>(
      std::ranges::count_if(known, [](std::int32_t state) { return state >= 0; }));
  const double rest = labels_alone ? 0.1 * labelled / static_cast<double>(rows_) : 1;
  for (std::size_t k = 0; k < assignment.size(); ++k) {
    const std::int32_t state = known[k / states_];
    assignment(k) = state < 0                                        ? rest * assignment(k)
                    : static_cast<std::size_t>(state) == k % states_ ? 1
                                                                     : 1e-4;
  }
}

}  // namespace markova::hmm
