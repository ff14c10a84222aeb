#include "markova/table.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/fail.hpp"
#include "core/shape.hpp"

namespace markova {

Table::Table(Array dense) {
  if (dense.rank() != 2) {
    core::fail("a table needs rows and columns, but the shape is {}",
               core::describe(dense.shape()));
  }
  rows_ = dense.shape()[0];
  columns_ = dense.shape()[1];
  values_ = std::move(dense.values_);
}

Table Table::sparse(std::size_t rows, std::size_t columns, std::vector<Entry> entries) {
  constexpr std::size_t longest_side = 100'000'000;
  if (std::max(rows, columns) > longest_side) {
    core::fail("a sparse table of {} x {} is past the limit of {} on a side", rows, columns,
               longest_side);
  }
  const auto place = [](const Entry& entry) { return std::pair(entry.row, entry.column); };
  if (!std::ranges::is_sorted(entries, {}, place)) std::ranges::sort(entries, {}, place);

  Table table;
  table.rows_ = rows;
  table.columns_ = columns;
  table.row_starts_.assign(rows + 1, 0);
  table.values_.reserve(entries.size());
  table.column_indices_.reserve(entries.size());
  for (std::size_t k = 0; k < entries.size(); ++k) {
    const Entry& entry = entries[k];
    if (entry.row >= rows || entry.column >= columns) {
      core::fail("the entry at row {}, column {} is outside a table of {} x {}", entry.row,
                 entry.column, rows, columns);
    }
    if (k > 0 && place(entry) == place(entries[k - 1])) {
      core::fail("the entry at row {}, column {} is given twice", entry.row, entry.column);
    }
    ++table.row_starts_[entry.row + 1];
    table.values_.push_back(entry.value);
    table.column_indices_.push_back(entry.column);
  }
  std::partial_sum(table.row_starts_.begin(), table.row_starts_.end(), table.row_starts_.begin());
  return table;
}

std::size_t Table::find(std::size_t i, std::size_t j) const {
  if (!is_sparse()) return i * columns_ + j;
  const std::size_t* first = column_indices_.data() + row_starts_[i];
  const std::size_t* last = column_indices_.data() + row_starts_[i + 1];
  const std::size_t* found = std::lower_bound(first, last, j);
  return found != last && *found == j ? static_cast<std::size_t>(found - column_indices_.data())
                                      : values_.size();
}

double Table::operator()(std::size_t i, std::size_t j) const {
  const std::size_t index = find(i, j);
  return index < values_.size() ? values_[index] : 0.0;
}

Array Table::to_dense() const {
  Array dense = Array::filled({rows_, columns_}, 0.0);
  for_each([&](std::size_t i, std::size_t j, double value) { dense(i, j) = value; });
  return dense;
}

Table Table::with_values(Buffer<double> values) const {
  if (values.size() != values_.size()) {
    core::fail("{} values were given for a table that stores {}", values.size(), values_.size());
  }
  Table table;
  table.rows_ = rows_;
  table.columns_ = columns_;
  table.values_ = std::move(values);
  table.row_starts_ = row_starts_;
  table.column_indices_ = column_indices_;
  return table;
}

Table Table::transposed() const {
  if (!is_sparse()) {
    Array flipped = Array::uninitialized({columns_, rows_});
    core::transpose(values_.data(), rows_, columns_, columns_, flipped.data(), rows_);
    return flipped;
  }
  std::vector<Entry> entries;
  entries.reserve(values_.size());
  for_each([&](std::size_t i, std::size_t j, double value) { entries.push_back({j, i, value}); });
  return sparse(columns_, rows_, std::move(entries));
}

}  // namespace markova
