#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace markova::cli {

/// Nothing, a flag, a count, a number (NaN is nothing too) or text that outlives the printing.
using Cell = std::variant<std::monostate, bool, std::size_t, double, std::string_view>;

struct Column {
  std::string name;
  std::function<Cell(std::size_t row)> cell;
  /// For people: show the numbers to six decimals rather than to six significant digits.
  bool is_probability = false;
};

/// A table whose cells are fetched as they are printed, so that results are never copied.
struct Sheet {
  std::string name;
  std::size_t rows = 0;
  std::vector<Column> columns = {};
};

/// Named single values.
using Summary = std::vector<std::pair<std::string, Cell>>;

}  // namespace markova::cli
