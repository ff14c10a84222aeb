#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/preview.hpp"
#include "markova/data_file.hpp"

namespace markova::io {

/// Where the table lies in a preview: below any title, and perhaps under a header.
struct TableShape {
  /// Cells in a row, not counting columns at the end that are empty throughout.
  std::size_t width = 0;
  /// The header's cells, or nothing.
  std::vector<std::string> names;
  PreviewRows titles;
  /// The line of the header, or 0.
  std::size_t header_line = 0;
  /// The header was taken for one only because its words do not recur below it.
  bool header_is_guess = false;
  PreviewRows body;
};

TableShape find_table(const Preview& preview, const ReadOptions& options);

/// The commonest number of cells in a row, and how many rows have it.
struct CommonWidth {
  std::size_t cells = 0;
  std::size_t rows = 0;
};
CommonWidth common_width(PreviewRows rows);

/// The rows above the first that is not mostly words.
PreviewRows leading_titles(PreviewRows rows);
/// The note that says they were passed over.
std::string describe_titles(PreviewRows titles);

/// The headings of the model's columns before its transform.
std::vector<std::string> untransformed_names(const HMM& model);
/// Whether `row` has the names of all the columns that `model` was fitted to.
bool names_model_columns(const PreviewRow& row, const HMM& model);

/// The model's symbols, if they are words.
std::vector<std::string> text_symbols(const std::optional<HMM>& model);
/// Those of one of a model's mixed columns.
std::vector<std::string> known_words(const std::optional<HMM>& model, std::size_t column);

}  // namespace markova::io
