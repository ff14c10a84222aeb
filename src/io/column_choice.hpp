#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/table_shape.hpp"

namespace markova::io {

/// The part that each column of a table plays, by index.
struct ColumnChoice {
  std::vector<std::size_t> observed;
  std::optional<std::size_t> time;
  std::optional<std::size_t> labels;
};

ColumnChoice choose_columns(std::string_view file, const TableShape& table,
                            const ReadOptions& options);

/// The column's heading, or else its number from 1.
std::string column_name(const std::vector<std::string>& names, std::size_t column);

}  // namespace markova::io
