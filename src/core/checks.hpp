#pragma once

#include <cstddef>
#include <string>

#include "core/fail.hpp"
#include "markova/observations.hpp"

namespace markova::core {

/// "column 'Close'", or "column 2" if the columns have no names.
std::string column_name(const Observations& x, std::size_t column);

void require_data(const Observations& x);

/// Those of the rows [first, last) that are not wholly missing.
std::size_t observed_rows(const Observations& x, std::size_t first, std::size_t last);
/// Whether any value is there, and whether any is missing.
bool has_values(const Observations& x);
bool has_gaps(const Observations& x);

}  // namespace markova::core
