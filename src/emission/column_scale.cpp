#include "emission/column_scale.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/linear_algebra.hpp"

namespace markova::emission {
namespace {

constexpr std::size_t sample_size = 128;

// Sorted. If evenly spaced rows show nothing but one value, the rows that differ are sought out.
std::vector<double> sample_column(const Observations& x, std::size_t column) {
  std::vector<double> values;
  const std::size_t count = std::min(sample_size, x.steps());
  for (std::size_t k = 0; k < count; ++k) {
    const double value = x.value(k * x.steps() / count, column);
    if (std::isfinite(value)) values.push_back(value);
  }
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) {
    for (std::size_t row = 0; row < x.steps() && values.size() < 2 * sample_size; ++row) {
      const double value = x.value(row, column);
      if (std::isfinite(value) && (values.empty() || value != values[0])) values.push_back(value);
    }
  }
  std::ranges::sort(values);
  return values;
}

ColumnScale measure(std::vector<double> values) {
  if (values.empty()) return {};
  ColumnScale scale{.observed = true, .centre = values[values.size() / 2]};
  const auto repeats = std::ranges::unique(values);
  values.erase(repeats.begin(), repeats.end());
  double least_deviation = std::sqrt(scale.variance_floor);
  scale.varies = values.size() > 1;
  if (scale.varies) {
    const std::size_t quarter = values.size() / 4;
    scale.spread = values[values.size() - 1 - quarter] - values[quarter];
    std::adjacent_difference(values.begin(), values.end(), values.begin());
    const auto small_gap = values.begin() + 1 + static_cast<std::ptrdiff_t>(values.size() / 10);
    std::nth_element(values.begin() + 1, small_gap, values.end());
    least_deviation = 1e-3 * *small_gap;
  }
  // A mean is itself rounded, and a variance must stay a normal number.
  least_deviation = std::max({least_deviation, 1e-15 * std::abs(scale.centre), 1e-150});
  scale.variance_floor = least_deviation * least_deviation;
  return scale;
}

// Looks at the directions from each sampled row to the next, all at one length: far-apart clusters
// would pass for a line otherwise.
void find_dependent_columns(const Observations& x, std::vector<ColumnScale>& scales) {
  const std::size_t columns = scales.size();
  const std::size_t count = std::min(x.steps() - 1, std::max(sample_size, 4 * columns));
  std::vector<double> squares(columns * columns, 0.0);
  std::vector<double> direction(columns);
  std::size_t used = 0;
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t row = k * (x.steps() - 1) / count;
    for (std::size_t i = 0; i < columns; ++i)
      direction[i] = (x.value(row + 1, i) - x.value(row, i)) / scales[i].spread;
    const double length =
        std::inner_product(direction.begin(), direction.end(), direction.begin(), 0.0);
    if (!std::isnormal(length)) continue;
    ++used;
    for (std::size_t i = 0; i < columns; ++i) {
      const double share = direction[i] / length;
      for (std::size_t j = 0; j <= i; ++j) squares[i * columns + j] += share * direction[j];
    }
  }
  if (used < 2 * columns) return;
  for (const std::size_t column :
       core::raise_to_floors(squares, std::vector<double>(columns, 1e-100))) {
    scales[column].dependent = squares[column * (columns + 1)] > 1e-50;
  }
}

}  // namespace

std::vector<ColumnScale> column_scales(const Observations& x) {
  std::vector<ColumnScale> scales;
  for (std::size_t column = 0; column < x.columns() && !x.is_text(); ++column) {
    scales.push_back(measure(sample_column(x, column)));
  }
  if (scales.size() > 1 && scales.size() <= 2000) find_dependent_columns(x, scales);
  return scales;
}

}  // namespace markova::emission
