#pragma once

#include <cstddef>
#include <limits>
#include <string>

#include "core/fail.hpp"
#include "markova/observations.hpp"

namespace markova::core {

/// "column 'Close'", or "column 2" if the columns have no names.
std::string column_name(const Observations& x, std::size_t column);

void require_data(const Observations& x);

/// The rows that are not wholly missing. It may stop counting once it has `enough`.
std::size_t observed_rows(const Observations& x,
                          std::size_t enough = std::numeric_limits<std::size_t>::max());

}  // namespace markova::core
