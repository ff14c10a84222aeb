#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "emission/column_scale.hpp"

// Scales of data that is not all at hand.
namespace markova::emission {

/// A column, and a value of it that is not wanted; NaN if any is.
using Unwanted = std::pair<std::size_t, double>;

/// All that column_scales() asks of the data.
class ScaleSample {
 public:
  virtual ~ScaleSample() = default;
  /// These rows, which rise, end to end.
  virtual std::vector<double> rows(std::span<const std::size_t> rows) const = 0;
  /// For each column, its first `count` finite values but for the one that is not wanted.
  virtual std::vector<std::vector<double>> others(std::span<const Unwanted> columns,
                                                  std::size_t count) const = 0;
};

class SampleInMemory final : public ScaleSample {
 public:
  explicit SampleInMemory(const Observations& x) : x_(x) {}

  std::vector<double> rows(std::span<const std::size_t> rows) const override;
  std::vector<std::vector<double>> others(std::span<const Unwanted> columns,
                                          std::size_t count) const override;

 private:
  const Observations& x_;
};

std::vector<ColumnScale> column_scales(const ScaleSample& sample, std::size_t steps,
                                       std::size_t columns);

/// A scale for two sets of data together, where they cannot be sampled again. Its floor is no
/// higher than either's.
ColumnScale merged(const ColumnScale& one, const ColumnScale& other);

}  // namespace markova::emission
