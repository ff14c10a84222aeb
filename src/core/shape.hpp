#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "markova/array.hpp"
#include "markova/table.hpp"

namespace markova::core {

/// "(3, 2)".
std::string describe(const Shape& shape);

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit;
}
constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
  return divide_up(count, unit) * unit;
}

/// `to` becomes the transpose of the rows x columns matrix `from`.
void transpose(const double* from, std::size_t rows, std::size_t columns, std::size_t from_stride,
               double* to, std::size_t to_stride);

/// Column j of the result is column order[j] of `table`.
Table reorder_columns(const Table& table, std::span<const std::size_t> order);

}  // namespace markova::core
