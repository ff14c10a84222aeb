#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

#include "markova/array.hpp"

namespace markova {

/// A matrix that is stored either whole or as its listed entries (compressed sparse rows).
class Table {
 public:
  struct Entry {
    std::size_t row;
    std::size_t column;
    double value;
  };

  Table() = default;
  /// Dense. The array must have two axes.
  Table(Array dense);
  Table(std::initializer_list<Array::Literal> rows) : Table(Array(rows)) {}

  /// Entries may come in any order; one that is repeated or outside the shape is an Error.
  static Table sparse(std::size_t rows, std::size_t columns, std::vector<Entry> entries);

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  bool is_sparse() const { return !row_starts_.empty(); }

  /// The stored values, row after row, each row by rising column.
  std::span<double> values() { return values_; }
  std::span<const double> values() const { return values_; }
  /// Where row `i` begins in values(); `i` may be rows().
  std::size_t row_start(std::size_t i) const { return is_sparse() ? row_starts_[i] : i * columns_; }
  std::span<double> row(std::size_t i) {
    return values().subspan(row_start(i), row_start(i + 1) - row_start(i));
  }
  std::span<const double> row(std::size_t i) const {
    return values().subspan(row_start(i), row_start(i + 1) - row_start(i));
  }
  /// The column of `row(i)[k]`.
  std::size_t column(std::size_t i, std::size_t k) const {
    return is_sparse() ? column_indices_[row_starts_[i] + k] : k;
  }

  /// Calls `visit(row, column, value)` for each stored value, in the order of values().
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (std::size_t i = 0; i < rows_; ++i) {
      const auto stored = row(i);
      for (std::size_t k = 0; k < stored.size(); ++k) visit(i, column(i, k), stored[k]);
    }
  }

  /// The index of (i, j) in values(), or values().size() if it is not stored.
  std::size_t find(std::size_t i, std::size_t j) const;
  double operator()(std::size_t i, std::size_t j) const;
  Array to_dense() const;
  Table transposed() const;
  /// The same stored places, with these values.
  Table with_values(Buffer<double> values) const;

  friend bool operator==(const Table&, const Table&) = default;

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  Buffer<double> values_;
  std::vector<std::size_t> row_starts_;
  std::vector<std::size_t> column_indices_;
};

}  // namespace markova
