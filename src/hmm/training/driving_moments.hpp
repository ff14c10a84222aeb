#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "markova/observations.hpp"

namespace markova::hmm {

/// The sums of the products of (1, covariates - origin) over the rows that drive a move. The origin
/// is the first such row, which keeps the digits of timestamps and makes a constant exactly its
/// mean.
struct DrivingMoments {
  /// Of no rows.
  DrivingMoments() = default;
  /// Throws Error for a covariate that is not usable.
  explicit DrivingMoments(const Observations& x);

  /// Appends later rows.
  void operator+=(DrivingMoments later);

  /// All are empty without a row. The sums are the lower triangle of a square matrix.
  std::vector<double> origin;
  std::vector<double> sums;
  /// The least and the greatest value of each covariate.
  std::vector<std::pair<double, double>> ranges;
};

}  // namespace markova::hmm
