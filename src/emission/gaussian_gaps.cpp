#include "emission/gaussian_gaps.hpp"

#include <cmath>
#include <map>
#include <numbers>

#include "core/fail.hpp"
#include "emission/cholesky.hpp"

namespace markova::emission {

Gaps::Gaps(const Cells& cells) : x_(cells.values) {
  std::map<std::vector<std::size_t>, std::size_t> known;
  std::vector<std::size_t> missing;
  for (std::size_t cell = 0; cells.missing && cell < x_.cells; ++cell) {
    missing.clear();
    for (std::size_t column = 0; column < x_.rows; ++column) {
      if (std::isnan(x_(column, cell))) missing.push_back(column);
    }
    if (missing.empty()) continue;
    const auto [entry, is_new] = known.try_emplace(missing, patterns_.size());
    if (is_new) patterns_.push_back({missing});
    patterns_[entry->second].cells.push_back(cell);
  }
}

void Gaps::condition(std::span<const double> half_precision, Pattern& pattern) {
  const std::size_t count = pattern.missing.size();
  work_.clear();
  for (const std::size_t i : pattern.missing) {
    for (const std::size_t j : pattern.missing)
      work_.push_back(2 * half_precision[i * x_.rows + j]);
  }
  if (!factorize(work_, count)) {
    core::fail("a covariance matrix is too close to singular to handle missing values");
  }
  pattern.log_peak = 0;
  for (std::size_t i = 0; i < count; ++i) {
    pattern.log_peak +=
        std::log(work_[i * count + i] * std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  }
  invert_lower(work_, count);
  pattern.covariance.resize(count * count);
  square_lower(work_, count, true, pattern.covariance);
}

void Gaps::fill(std::span<const double> half_precision, std::span<const double> mean,
                std::span<const double> centre, const Block& z) {
  for (Pattern& pattern : patterns_) {
    const std::size_t count = pattern.missing.size();
    if (is_blank(pattern)) {
      for (const std::size_t cell : pattern.cells) {
        for (std::size_t i = 0; i < count; ++i) z(i, cell) = 0;
      }
      continue;
    }
    condition(half_precision, pattern);
    for (const std::size_t cell : pattern.cells) {
      // work_ = P_MO z_O.
      work_.assign(count, 0.0);
      for (std::size_t column = 0; column < x_.rows; ++column) {
        if (std::isnan(x_(column, cell))) continue;
        const double doubled = 2 * (x_(column, cell) - mean[column]);
        for (std::size_t i = 0; i < count; ++i) {
          work_[i] += half_precision[pattern.missing[i] * x_.rows + column] * doubled;
        }
      }
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t column = pattern.missing[i];
        double value = mean[column] - centre[column];
        for (std::size_t j = 0; j < count; ++j)
          value -= pattern.covariance[i * count + j] * work_[j];
        z(column, cell) = value;
      }
    }
  }
}

void Gaps::correct(double* log_densities) const {
  for (const Pattern& pattern : patterns_) {
    for (const std::size_t cell : pattern.cells) {
      log_densities[cell] = is_blank(pattern) ? 0 : log_densities[cell] - pattern.log_peak;
    }
  }
}

void Gaps::add_uncertainty(double* weights, double* sums, std::size_t stride) const {
  for (const Pattern& pattern : patterns_) {
    if (is_blank(pattern)) {
      for (const std::size_t cell : pattern.cells) weights[cell] = 0;
      continue;
    }
    double weight = 0;
    for (const std::size_t cell : pattern.cells) weight += weights[cell];
    const double* covariance = pattern.covariance.data();
    for (const std::size_t i : pattern.missing) {
      for (const std::size_t j : pattern.missing) sums[i * stride + j] += weight * *covariance++;
    }
  }
}

}  // namespace markova::emission
