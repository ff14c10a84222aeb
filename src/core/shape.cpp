#include "core/shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace markova::core {

std::string describe(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

void transpose(const double* from, std::size_t rows, std::size_t columns, std::size_t from_stride,
               double* to, std::size_t to_stride) {
  // A band of rows fills whole cache lines of `to`.
  constexpr std::size_t band = 8;
  for (std::size_t top = 0; top < rows; top += band) {
    const std::size_t bottom = std::min(rows, top + band);
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t i = top; i < bottom; ++i) to[j * to_stride + i] = from[i * from_stride + j];
    }
  }
}

Table reorder_columns(const Table& table, std::span<const std::size_t> order) {
  std::vector<std::size_t> place(order.size());
  for (std::size_t j = 0; j < order.size(); ++j) place[order[j]] = j;
  if (!table.is_sparse()) {
    Array dense = Array::uninitialized({table.rows(), table.columns()});
    table.for_each([&](std::size_t i, std::size_t j, double value) { dense(i, place[j]) = value; });
    return dense;
  }
  std::vector<Table::Entry> entries;
  table.for_each(
      [&](std::size_t i, std::size_t j, double value) { entries.push_back({i, place[j], value}); });
  return Table::sparse(table.rows(), table.columns(), std::move(entries));
}

}  // namespace markova::core
