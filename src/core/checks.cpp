#include "core/checks.hpp"

#include <cmath>

#include "core/number_type.hpp"

namespace markova::core {

std::string column_name(const Observations& x, std::size_t column) {
  const auto& names = x.input().columns;
  return names.empty() ? fmt::format("column {}", column)
                       : fmt::format("column '{}'", names[column]);
}

void require_data(const Observations& x) {
  if (x.steps() == 0) fail("there are no observations");
}

std::size_t observed_rows(const Observations& x, std::size_t enough) {
  const NumberView view = x.numbers();
  const bool text = x.is_text();
  if (!text && !is_floating(view.type)) return x.steps();
  return visit_number_type(view.type, [&](auto zero) {
    const auto is_missing = [&](std::size_t row, std::size_t column) {
      const double value =
          read_number<decltype(zero)>(address(view, static_cast<std::ptrdiff_t>(row), column));
      return text ? value == Observations::missing_code : std::isnan(value);
    };
    std::size_t missing = 0;
    for (std::size_t row = 0; row < view.rows; ++row) {
      if (row - missing >= enough) return enough;
      std::size_t column = 0;
      while (is_missing(row, column) && ++column < view.columns) {
      }
      if (column == view.columns) ++missing;
    }
    return view.rows - missing;
  });
}

}  // namespace markova::core
