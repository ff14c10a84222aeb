#include "emission/column_scale.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/linear_algebra.hpp"
#include "emission/scale_sample.hpp"

namespace markova::emission {
namespace {

constexpr std::size_t sample_size = 128;

// Evenly spaced rows, and pairs of neighbours.
class SampledRows {
 public:
  SampledRows(const ScaleSample& sample, std::size_t steps, std::size_t columns)
      : columns_(columns) {
    const std::size_t count = std::min(sample_size, steps);
    for (std::size_t k = 0; k < count; ++k) singles.push_back(k * steps / count);
    rows_ = singles;
    const bool relates = columns > 1 && columns <= 2000 && steps > 0;
    const std::size_t pairs = relates ? std::min(steps - 1, std::max(sample_size, 4 * columns)) : 0;
    for (std::size_t k = 0; k < pairs; ++k) {
      const std::size_t row = firsts_of_pairs.emplace_back(k * (steps - 1) / pairs);
      rows_.insert(rows_.end(), {row, row + 1});
    }
    std::ranges::sort(rows_);
    rows_.erase(std::ranges::unique(rows_).begin(), rows_.end());
    values_ = sample.rows(rows_);
  }

  const double* operator[](std::size_t row) const {
    return &values_[columns_ *
                    static_cast<std::size_t>(std::ranges::lower_bound(rows_, row) - rows_.begin())];
  }

  std::vector<std::size_t> singles;
  std::vector<std::size_t> firsts_of_pairs;

 private:
  std::size_t columns_;
  std::vector<std::size_t> rows_;
  std::vector<double> values_;
};

// Where evenly spaced rows show no value, one is sought out; and where only one, those that differ.
void add_rare_values(const ScaleSample& sample, std::vector<std::vector<double>>& columns) {
  for (const bool has_none : {true, false}) {
    std::vector<Unwanted> sought;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const std::vector<double>& values = columns[c];
      if (values.empty() == has_none &&
          std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) {
        sought.emplace_back(c, has_none ? std::nan("") : values[0]);
      }
    }
    if (sought.empty()) continue;
    const auto found = sample.others(sought, has_none ? 1 : 2 * sample_size);
    for (std::size_t k = 0; k < sought.size(); ++k) {
      std::vector<double>& values = columns[sought[k].first];
      values.insert(values.end(), found[k].begin(), found[k].end());
      values.resize(std::min(values.size(), 2 * sample_size));
    }
  }
}

ColumnScale measure(std::vector<double> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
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
void find_dependent_columns(const SampledRows& rows, std::vector<ColumnScale>& scales) {
  const std::size_t columns = scales.size();
  std::vector<double> squares(columns * columns, 0.0);
  std::vector<double> direction(columns);
  std::size_t used = 0;
  for (const std::size_t row : rows.firsts_of_pairs) {
    const double* values = rows[row];
    for (std::size_t i = 0; i < columns; ++i)
      direction[i] = (values[columns + i] - values[i]) / scales[i].spread;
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

std::vector<double> SampleInMemory::rows(std::span<const std::size_t> rows) const {
  std::vector<double> values;
  for (const std::size_t row : rows) {
    for (std::size_t c = 0; c < x_.columns(); ++c) values.push_back(x_.value(row, c));
  }
  return values;
}

std::vector<std::vector<double>> SampleInMemory::others(std::span<const Unwanted> columns,
                                                        std::size_t count) const {
  std::vector<std::vector<double>> found;
  for (const auto& [column, unwanted] : columns) {
    std::vector<double>& values = found.emplace_back();
    for (std::size_t row = 0; row < x_.steps() && values.size() < count; ++row) {
      const double value = x_.value(row, column);
      if (std::isfinite(value) && value != unwanted) values.push_back(value);
    }
  }
  return found;
}

std::vector<ColumnScale> column_scales(const ScaleSample& sample, std::size_t steps,
                                       std::size_t columns) {
  const SampledRows rows(sample, steps, columns);
  std::vector<std::vector<double>> values(columns);
  for (const std::size_t row : rows.singles) {
    const double* own = rows[row];
    for (std::size_t c = 0; c < columns; ++c) {
      if (std::isfinite(own[c])) values[c].push_back(own[c]);
    }
  }
  add_rare_values(sample, values);
  std::vector<ColumnScale> scales(columns);
  std::ranges::transform(values, scales.begin(), measure);
  if (!rows.firsts_of_pairs.empty()) find_dependent_columns(rows, scales);
  return scales;
}

std::vector<ColumnScale> column_scales(const Observations& x) {
  if (x.is_text()) return {};
  return column_scales(SampleInMemory(x), x.steps(), x.columns());
}

ColumnScale merged(const ColumnScale& one, const ColumnScale& other) {
  if (!one.observed || !other.observed) return one.observed ? one : other;
  // Sets of one value each show their units only by how far apart they lie.
  ColumnScale scale = measure({one.centre, other.centre});
  for (const ColumnScale& part : {one, other}) {
    if (!part.varies) continue;
    if (!scale.varies) scale = part;
    scale.spread = std::max(scale.spread, part.spread);
    scale.variance_floor = std::min(scale.variance_floor, part.variance_floor);
  }
  scale.dependent = one.dependent && other.dependent;
  return scale;
}

}  // namespace markova::emission
