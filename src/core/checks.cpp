#include "core/checks.hpp"

#include <cmath>

#include "core/number_type.hpp"

namespace markova::core {

std::string column_name(const Observations& x, std::size_t column) {
  const auto& names = x.input().columns;
  return names.empty() ? fmt::format("column {}", column)
                       : fmt::format("column {}", quote(names[column]));
}

void require_data(const Observations& x) {
  if (x.steps() == 0) fail("there are no observations");
}

std::size_t observed_rows(const Observations& x, std::size_t first, std::size_t last) {
  const NumberView view = x.numbers();
  const bool text = x.is_text();
  if (!text && !is_floating(view.type)) return last - first;
  return visit_number_type(view.type, [&](auto zero) {
    const auto is_missing = [&](std::size_t row, std::size_t column) {
      const double value =
          read_number<decltype(zero)>(address(view, static_cast<std::ptrdiff_t>(row), column));
      return text ? value == Observations::missing_code : std::isnan(value);
    };
    std::size_t missing = 0;
    for (std::size_t row = first; row < last; ++row) {
      std::size_t column = 0;
      while (column < view.columns && is_missing(row, column)) ++column;
      missing += static_cast<std::size_t>(column == view.columns);
    }
    return last - first - missing;
  });
}

bool has_values(const Observations& x) {
  return observed_rows(x, 0, 1) > 0 || observed_rows(x, 0, x.steps()) > 0;
}

bool has_gaps(const Observations& x) {
  for (std::size_t k = 0; k < x.steps() * x.columns(); ++k) {
    if (std::isnan(x.value(k / x.columns(), k % x.columns()))) return true;
  }
  return false;
}

}  // namespace markova::core
