#pragma once

#include <vector>

#include "markova/observations.hpp"

namespace markova::emission {

/// Where a column lies and how finely it varies. All of it moves with a change of units, which is
/// what makes a fit independent of them.
struct ColumnScale {
  /// False if every value is missing.
  bool observed = false;
  double centre = 0;
  /// Positive, even for a constant column.
  double spread = 1;
  /// No fitted variance is smaller. It comes from the gaps between neighbouring values, not from
  /// the total variance, which says nothing of tight states that lie far apart.
  double variance_floor = 1e-12;
  /// It is a linear function of the columns before it.
  bool dependent = false;
  /// False if every value is the same, so that the spread and the floor say nothing of the units.
  bool varies = false;
};

/// From a fixed sample of the rows; empty for text.
std::vector<ColumnScale> column_scales(const Observations& x);

}  // namespace markova::emission
