#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/cells.hpp"
#include "io/column_choice.hpp"
#include "io/preview.hpp"
#include "markova/data_file.hpp"

namespace markova::io {

/// Everything that must be settled before a data file is read from top to bottom.
struct Plan {
  std::string file;
  Dialect dialect;
  /// Never automatic.
  Layout layout = Layout::rows;
  /// The layout was chosen because the file seemed to be one line of numbers.
  bool expects_one_line = false;
  /// Records that start on this line or above are titles or the header.
  std::size_t last_heading_line = 0;

  bool symbols = false;
  NumberStyle style;

  /// For Layout::rows: cells in a row, the header (if any) and the columns to read.
  std::size_t width = 0;
  std::vector<std::string> names;
  ColumnChoice columns;

  InputFormat input;
  std::vector<std::string> notes;
};

/// `preview` must have a row.
Plan make_plan(const Preview& preview, const ReadOptions& options);

/// A line such as "# recalibrated", where a number would be expected.
inline bool is_comment(std::string_view first_cell) {
  return first_cell == "#" || first_cell.starts_with("# ");
}

}  // namespace markova::io
