#include "core/matching.hpp"

#include <algorithm>
#include <limits>

namespace markova::core {

// An auction would need a tolerance; this is the Hungarian method, exact in O(n^3). Rows join one
// at a time, each by the path of reassignments that loses least at the columns' present prices.
std::vector<std::size_t> best_matching(const Array& gains) {
  const std::size_t size = gains.shape()[0];
  const std::size_t none = size;
  std::vector<double> prices(size, 0.0);
  std::vector<std::size_t> column_of(size, none);
  std::vector<std::size_t> row_of(size, none);
  const auto profit = [&](std::size_t row, std::size_t column) {
    return gains(row, column) - prices[column];
  };

  for (std::size_t joining = 0; joining < size; ++joining) {
    std::vector<double> losses(size, std::numeric_limits<double>::infinity());
    std::vector<std::size_t> bidder(size, none);
    std::vector<bool> settled(size, false);
    std::size_t column = none;
    for (std::size_t row = joining; row != none; row = row_of[column]) {
      const double given_up = row == joining ? 0 : losses[column] + profit(row, column);
      column = none;
      for (std::size_t other = 0; other < size; ++other) {
        if (settled[other]) continue;
        if (const double loss = given_up - profit(row, other); loss < losses[other]) {
          losses[other] = loss;
          bidder[other] = row;
        }
        if (column == none || losses[other] < losses[column]) column = other;
      }
      settled[column] = true;
    }
    for (std::size_t other = 0; other < size; ++other) {
      if (settled[other]) prices[other] += losses[column] - losses[other];
    }
    while (column != none) {
      const std::size_t row = bidder[column];
      row_of[column] = row;
      std::swap(column, column_of[row]);
    }
  }
  return column_of;
}

}  // namespace markova::core
