#include "hmm/training/features.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace markova::hmm {
namespace {

double squared_distance(const double* a, const double* b, std::size_t size) {
  double sum = 0;
  for (std::size_t k = 0; k < size; ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

// Centres are found well enough from about a hundred rows each.
Array thinned(const Array& features, std::size_t centres) {
  const std::size_t rows = features.shape()[0];
  const std::size_t kept = std::min(rows, 128 * centres);
  Array sample = Array::uninitialized({kept, features.shape()[1]});
  for (std::size_t k = 0; k < kept; ++k)
    std::ranges::copy(features.row(k * rows / kept), sample.row(k).begin());
  return sample;
}

Array symbol_features(const Observations& x) {
  constexpr std::size_t size = 16;
  Array features = Array::filled({x.steps(), size}, 0.0);
  core::Random random(0);
  std::unordered_map<double, std::size_t> first_rows;
  for (std::size_t row = 0; row < x.steps(); ++row) {
    const double symbol = x.value(row);
    if (std::isnan(symbol)) continue;
    const auto [first, is_new] = first_rows.try_emplace(symbol, row);
    for (std::size_t k = 0; k < size; ++k)
      features(row, k) = is_new ? random.normal() : features(first->second, k);
  }
  return features;
}

}  // namespace

Array features_of(const Trainer& trainer, bool symbols) {
  const Observations& x = trainer.x();
  if (symbols) return symbol_features(x);
  Array features = Array::filled({x.steps(), x.columns()}, 0.0);
  for (std::size_t k = 0; k < features.size(); ++k) {
    const emission::ColumnScale& scale = trainer.rules().scales[k % x.columns()];
    const double value = (x.value(k / x.columns(), k % x.columns()) - scale.centre) / scale.spread;
    if (std::isfinite(value)) features(k) = std::clamp(value, -1e12, 1e12);
  }
  return features;
}

Array smoothed(const Array& features, std::size_t reach) {
  const std::size_t rows = features.shape()[0];
  const std::size_t size = features.shape()[1];
  Array sums = Array::filled({rows + 1, size}, 0.0);
  for (std::size_t k = 0; k < features.size(); ++k) sums(k + size) = sums(k) + features(k);
  Array means = Array::uninitialized(features.shape());
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t first = row - std::min(row, reach);
    const std::size_t last = std::min(rows, row + reach + 1);
    const double share = 1 / static_cast<double>(last - first);
    for (std::size_t k = 0; k < size; ++k) means(row, k) = (sums(last, k) - sums(first, k)) * share;
  }
  return means;
}

Array magnitudes(Array features) {
  for (double& value : features.values()) value = std::abs(value);
  return features;
}

Array spread_out_rows(const Array& features, std::size_t count, core::Random& random) {
  const Array sample = thinned(features, count);
  const std::size_t rows = sample.shape()[0];
  const std::size_t size = sample.shape()[1];
  Array centres = Array::uninitialized({count, size});
  std::vector<double> distances(rows, 1e30);
  std::vector<double> tried(rows);
  std::vector<double> best(rows);
  for (std::size_t j = 0; j < count; ++j) {
    const double total = std::reduce(distances.begin(), distances.end());
    double least = HUGE_VAL;
    for (std::size_t draw = 0; draw < (j == 0 ? 1 : 1 + count / 4); ++draw) {
      double target = random.uniform() * total;
      std::size_t chosen = 0;
      for (; chosen + 1 < rows && target >= distances[chosen]; ++chosen)
        target -= distances[chosen];
      for (std::size_t row = 0; row < rows; ++row) {
        tried[row] = std::min(
            distances[row],
            squared_distance(sample.data() + row * size, sample.data() + chosen * size, size));
      }
      if (const double left = std::reduce(tried.begin(), tried.end()); left < least) {
        least = left;
        best.swap(tried);
        std::ranges::copy(sample.row(chosen), centres.row(j).begin());
      }
    }
    distances.swap(best);
  }
  return centres;
}

void refine_centres(const Array& features, Array& centres) {
  const Array sample = thinned(features, centres.shape()[0]);
  for (int round = 0; round < 4; ++round) {
    const std::vector<std::size_t> labels = nearest_centres(sample, centres);
    std::vector<double> counts(centres.shape()[0], 0.0);
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const double share = 1 / ++counts[labels[row]];
      for (std::size_t k = 0; k < sample.shape()[1]; ++k)
        centres(labels[row], k) += share * (sample(row, k) - centres(labels[row], k));
    }
  }
}

std::vector<std::size_t> nearest_centres(const Array& features, const Array& centres) {
  const std::size_t size = features.shape()[1];
  std::vector<std::size_t> labels(features.shape()[0], 0);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    double least = HUGE_VAL;
    for (std::size_t j = 0; j < centres.shape()[0]; ++j) {
      const double distance =
          squared_distance(features.data() + row * size, centres.data() + j * size, size);
      labels[row] = distance < least ? j : labels[row];
      least = std::min(least, distance);
    }
  }
  return labels;
}

std::vector<double> principal_scores(const Array& features, std::span<const double> weights) {
  const std::size_t size = features.shape()[1];
  const double total = std::reduce(weights.begin(), weights.end()) + emission::least_weight;
  std::vector<double> mean(size, 0.0);
  for (std::size_t k = 0; k < features.size(); ++k)
    mean[k % size] += weights[k / size] / total * features(k);

  // The power method. It need only come close, since EM does the rest.
  std::vector<double> direction(size);
  for (std::size_t k = 0; k < size; ++k) direction[k] = 1 / static_cast<double>(k + 1);
  std::vector<double> scores(weights.size());
  for (std::size_t round = 0; round < (size == 1 ? 1 : 6); ++round) {
    std::vector<double> next(size, 0.0);
    for (std::size_t row = 0; row < scores.size(); ++row) {
      scores[row] = 0;
      for (std::size_t k = 0; k < size; ++k)
        scores[row] += (features(row, k) - mean[k]) * direction[k];
      for (std::size_t k = 0; k < size; ++k)
        next[k] += weights[row] * scores[row] * (features(row, k) - mean[k]);
    }
    const double length =
        std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 0.0));
    if (!(length > 0)) break;
    for (std::size_t k = 0; k < size; ++k) direction[k] = next[k] / length;
  }
  return scores;
}

}  // namespace markova::hmm
