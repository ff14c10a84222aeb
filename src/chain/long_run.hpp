#pragma once

#include <span>
#include <vector>

#include "markova/table.hpp"

namespace markova::chain {

/// The share of time that a chain spends in each state in the long run. It is the stationary
/// distribution; `start` matters only where there are several. Each row must sum to 1.
std::vector<double> long_run_distribution(const Table& transitions, std::span<const double> start);

}  // namespace markova::chain
