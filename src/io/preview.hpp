#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "io/cells.hpp"
#include "io/records.hpp"

namespace markova::io {

/// How many of some cells are of each kind.
struct Tally {
  std::size_t numbers = 0;
  std::size_t number_like = 0;
  std::size_t words = 0;

  void add(CellKind kind);
  /// Words must be the majority to make text, so that a stray one is an error and not a symbol.
  bool is_text() const { return words > numbers + number_like; }
  bool is_numeric() const { return !is_text() && numbers + number_like > 0; }
};

struct PreviewRow {
  std::size_t line = 0;
  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
};

using PreviewRows = std::span<const PreviewRow>;

/// The first rows that hold anything, from which the form of a file is worked out.
struct Preview {
  Preview(TextInput first_lines, Dialect how, std::span<const std::string> missing);

  std::string file;
  Dialect dialect;
  std::vector<PreviewRow> rows;
};

Tally tally(PreviewRows rows);
/// Rows too short to have the column are passed over.
Tally tally(PreviewRows rows, std::size_t column);

}  // namespace markova::io
