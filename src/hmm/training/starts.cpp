#include "hmm/training/starts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "hmm/engine/cell_reader.hpp"

namespace markova::hmm {
namespace {

// Every state gets this share of every row, so that none starts collapsed or rules a symbol out.
constexpr double spill = 0.01;

double squared_distance(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

Array from_labels(std::span<const std::size_t> labels, std::size_t states, double spilt = spill) {
  Array weights = Array::filled({labels.size(), states}, spilt / static_cast<double>(states));
  for (std::size_t row = 0; row < labels.size(); ++row) weights(row, labels[row]) += 1 - spilt;
  return weights;
}

// k-means++: each centre is a row drawn in proportion to its squared distance from those before.
Array spread_out_rows(const Array& features, std::size_t count, core::Random& random) {
  const std::size_t rows = features.shape()[0];
  Array centres = Array::uninitialized({count, features.shape()[1]});
  std::vector<double> distances(rows, 1.0);
  for (std::size_t j = 0; j < count; ++j) {
    double target = random.uniform() * std::reduce(distances.begin(), distances.end());
    std::size_t chosen = 0;
    while (chosen + 1 < rows && (target -= distances[chosen]) >= 0) ++chosen;
    std::ranges::copy(features.row(chosen), centres.row(j).begin());
    for (std::size_t row = 0; row < rows; ++row) {
      const double distance = squared_distance(features.row(row), centres.row(j));
      distances[row] = j == 0 ? distance : std::min(distances[row], distance);
    }
  }
  return centres;
}

std::vector<std::size_t> nearest_centres(const Array& features, const Array& centres) {
  std::vector<std::size_t> labels(features.shape()[0], 0);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    double least = squared_distance(features.row(row), centres.row(0));
    for (std::size_t j = 1; j < centres.shape()[0]; ++j) {
      const double distance = squared_distance(features.row(row), centres.row(j));
      labels[row] = distance < least ? j : labels[row];
      least = std::min(least, distance);
    }
  }
  return labels;
}

void move_to_means(const Array& features, std::span<const std::size_t> labels, Array& centres) {
  std::vector<double> counts(centres.shape()[0], 0.0);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const double share = 1 / ++counts[labels[row]];
    const auto centre = centres.row(labels[row]);
    for (std::size_t k = 0; k < centre.size(); ++k)
      centre[k] += share * (features(row, k) - centre[k]);
  }
}

Statistics weighted_statistics(const Problem& problem, const Array& weights, double stay) {
  const std::size_t states = problem.states();
  Statistics statistics(problem.dynamics, problem.density.statistics_size());
  const auto add_block = [&](std::size_t first, std::size_t rows, const emission::Cells& cells,
                             const Block& block) {
    std::fill_n(block.data, states * block.stride, 0.0);
    core::transpose(weights.row(first).data(), rows, states, states, block.data, block.stride);
    problem.density.accumulate(cells, block, statistics.emission.data());
  };
  for_each_block(problem.density, problem.x, states, add_block);

  const double ending =
      static_cast<double>(problem.x.sequences()) / static_cast<double>(problem.x.steps());
  std::ranges::fill(statistics.start, 1.0);
  std::ranges::fill(statistics.end, ending);
  double* count = statistics.transitions.data();
  problem.dynamics.transitions().for_each([&](std::size_t i, std::size_t j, double /*old*/) {
    *count++ = (1 - stay) / static_cast<double>(states) + (i == j ? stay : 0);
  });
  return statistics;
}

}  // namespace

Starts::Starts(const Trainer& trainer, Estimate blank, bool symbols, std::uint64_t seed)
    : trainer_(trainer),
      blank_(std::move(blank)),
      symbols_(symbols),
      seed_(seed),
      states_(blank_.dynamics->states()) {
  const Observations& x = trainer.x();
  features_ = Array::filled({x.steps(), symbols ? 0 : x.columns()}, 0.0);
  for (std::size_t row = 0; row < x.steps() && !symbols; ++row) {
    for (std::size_t column = 0; column < x.columns(); ++column) {
      const emission::ColumnScale& scale = trainer.rules().scales[column];
      const double value = (x.value(row, column) - scale.centre) / scale.spread;
      if (std::isfinite(value)) features_(row, column) = std::clamp(value, -1e100, 1e100);
    }
  }
}

Estimate Starts::make(std::size_t index) const {
  core::Random random(seed_, index);
  const Array assigned = weights(index, random);
  constexpr std::array stays{0.8, 0.0, 0.95};
  const double stay = stays[index % stays.size()];
  return trainer_
      .update(blank_,
              [&](const Problem& problem) { return weighted_statistics(problem, assigned, stay); })
      .next;
}

Array Starts::weights(std::size_t index, core::Random& random) const {
  if (symbols_) return index % 2 == 0 ? by_time(random) : by_symbol(random);
  if (index == 0 || index == 2) return by_rank(index == 2);
  return index % 8 == 5 ? by_time(random) : by_centres(index, random);
}

// Equal shares of the rows, in order of their level or of their distance from the centre.
Array Starts::by_rank(bool of_spread) const {
  const std::size_t rows = features_.shape()[0];
  std::vector<std::pair<double, std::size_t>> ranked(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto values = features_.row(row);
    ranked[row] = {of_spread ? std::inner_product(values.begin(), values.end(), values.begin(), 0.0)
                             : values[0],
                   row};
  }
  std::ranges::sort(ranked);
  std::vector<std::size_t> labels(rows);
  for (std::size_t rank = 0; rank < rows; ++rank)
    labels[ranked[rank].second] = rank * states_ / rows;
  return from_labels(labels, states_);
}

// k-means from spread-out rows, or the neighbourhoods of rows drawn at random.
Array Starts::by_centres(std::size_t index, core::Random& random) const {
  Array centres = spread_out_rows(features_, states_, random);
  if (index % 2 == 0) {
    for (std::size_t j = 0; j < states_; ++j) {
      std::ranges::copy(features_.row(random.index(features_.shape()[0])), centres.row(j).begin());
    }
    return from_labels(nearest_centres(features_, centres), states_, index % 4 == 0 ? 0.3 : spill);
  }
  for (int round = 0; round < 4; ++round)
    move_to_means(features_, nearest_centres(features_, centres), centres);
  return from_labels(nearest_centres(features_, centres), states_);
}

// Each state takes stretches of time at random.
Array Starts::by_time(core::Random& random) const {
  const std::size_t rows = trainer_.x().steps();
  const std::size_t stretches = std::min(rows, states_ * (1 + random.index(4)));
  std::vector<std::size_t> labels(rows);
  for (std::size_t k = 0; k < stretches; ++k) {
    const std::size_t state = stretches <= states_ ? k : random.index(states_);
    std::fill(labels.data() + k * rows / stretches, labels.data() + (k + 1) * rows / stretches,
              state);
  }
  return from_labels(labels, states_);
}

// Each symbol is shared out among the states at random.
Array Starts::by_symbol(core::Random& random) const {
  const Observations& x = trainer_.x();
  Array weights = Array::filled({x.steps(), states_}, 0.0);
  std::unordered_map<double, std::size_t> first_rows;
  for (std::size_t row = 0; row < x.steps(); ++row) {
    if (std::isnan(x.value(row))) continue;
    const auto [first, is_new] = first_rows.try_emplace(x.value(row), row);
    for (std::size_t j = 0; j < states_; ++j)
      weights(row, j) = is_new ? spill + random.exponential() : weights(first->second, j);
  }
  return weights;
}

}  // namespace markova::hmm
