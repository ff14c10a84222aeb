#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "markova/table.hpp"

namespace markova::core {

/// Seeded draws that are the same on every standard library, which std::*_distribution's are not.
class Random {
 public:
  /// Different `stream`s of one seed are independent.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0);

  /// In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  /// In [0, count).
  std::size_t index(std::size_t count);
  double normal();
  double exponential();
  std::int64_t poisson(double rate);

 private:
  std::mt19937_64 engine_;
};

/// Draws a column from a row of probabilities.
class RowSampler {
 public:
  explicit RowSampler(Table probabilities);

  /// A column whose probability is not zero.
  std::size_t draw(std::size_t row, Random& random) const;

 private:
  Table cumulative_;
};

}  // namespace markova::core
