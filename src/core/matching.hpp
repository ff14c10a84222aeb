#pragma once

#include <cstddef>
#include <vector>

#include "markova/array.hpp"

namespace markova::core {

/// The column for each row of a square matrix, all different, with the largest total.
std::vector<std::size_t> best_matching(const Array& gains);

}  // namespace markova::core
