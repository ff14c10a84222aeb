#include "io/table_shape.hpp"

#include <algorithm>
#include <map>

#include "io/errors.hpp"

namespace markova::io {
namespace {

bool is_mostly_words(const PreviewRow& row) { return tally({&row, 1}).is_text(); }

/// A column given by its number says nothing about the header.
bool names_all(const PreviewRow& row, std::vector<std::string> names) {
  std::erase_if(names, [](const std::string& name) { return std::ranges::all_of(name, is_digit); });
  return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
    return std::ranges::any_of(row.cells,
                               [&](const std::string& cell) { return same_name(cell, name); });
  });
}

class TableFinder {
 public:
  TableFinder(const Preview& preview, const ReadOptions& options)
      : preview_(preview), rows_(preview.rows), options_(options) {
    const std::size_t cells = common_width(rows_).cells;
    std::vector<Tally> tallies(cells);
    used_.resize(cells);
    for (const PreviewRow& row : rows_) {
      if (row.cells.size() != cells) continue;
      for (std::size_t c = 0; c < cells; ++c) {
        tallies[c].add(row.kinds[c]);
        if (!row.cells[c].empty()) used_[c] = true;
      }
    }
    while (!used_.empty() && !used_.back()) used_.pop_back();
    for (std::size_t c = 0; c < used_.size(); ++c) {
      if (tallies[c].is_numeric()) numeric_columns_.push_back(c);
    }
  }

  TableShape find() const {
    if (options_.header != false) {
      if (const auto named = row_with_wanted_names()) return with_header(*named);
    }
    const std::size_t first = first_table_row();
    if (first == rows_.size()) return without_header(0);
    if (options_.header.has_value()) {
      return *options_.header ? with_header(first) : without_header(first);
    }
    if (!fits(rows_[first]) || rows_.size() == 1) return without_header(first);
    return numeric_columns_.empty() ? find_above_text(first) : find_above_numbers(first);
  }

 private:
  bool fits(const PreviewRow& row) const {
    return row.cells.size() >= used_.size() &&
           std::ranges::all_of(std::span(row.cells).subspan(used_.size()), &std::string::empty);
  }

  /// The first column is exempt: pandas and R leave their row index unnamed.
  bool fills(const PreviewRow& row) const {
    if (!fits(row)) return false;
    for (std::size_t c = 1; c < used_.size(); ++c) {
      if (used_[c] && row.cells[c].empty()) return false;
    }
    return true;
  }

  Tally over_numeric_columns(const PreviewRow& row) const {
    Tally total;
    for (const std::size_t c : numeric_columns_) total.add(row.kinds[c]);
    return total;
  }

  bool holds_numbers(const PreviewRow& row) const {
    return fits(row) && over_numeric_columns(row).numbers > 0;
  }

  /// pandas heads unnamed columns ",0,1".
  static bool has_numbered_headings(const PreviewRow& row) {
    for (std::size_t c = 1; c < row.cells.size(); ++c) {
      if (row.cells[c] != std::to_string(c - 1)) return false;
    }
    return row.cells.front().empty();
  }

  std::optional<std::size_t> row_with_wanted_names() const {
    std::vector<std::string> wanted = options_.columns;
    wanted.insert(wanted.end(), {options_.time, options_.group, options_.labels});
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (!fits(rows_[i])) continue;
      if (names_all(rows_[i], wanted)) return i;
      if (options_.model && names_model_columns(rows_[i], *options_.model)) return i;
      // Among words, a name further down is data.
      if (numeric_columns_.empty() && fills(rows_[i])) break;
    }
    return std::nullopt;
  }

  std::size_t first_table_row() const {
    std::size_t i = 0;
    while (i < rows_.size() && !fills(rows_[i]) && !holds_numbers(rows_[i]) &&
           is_mostly_words(rows_[i])) {
      ++i;
    }
    return i;
  }

  TableShape find_above_numbers(std::size_t first) const {
    // Notes about an export can be as wide as the table; a blank line sets them apart.
    for (std::size_t i = first + 1; i < rows_.size() && !holds_numbers(rows_[i - 1]); ++i) {
      const bool follows_blank = rows_[i].line > rows_[i - 1].line + 1;
      if (follows_blank && fills(rows_[i]) && !holds_numbers(rows_[i]) &&
          over_numeric_columns(rows_[i]).words > 0) {
        first = i;
      }
    }
    const Tally cells = over_numeric_columns(rows_[first]);
    if ((cells.words > 0 && cells.numbers > 0) || has_numbered_headings(rows_[first])) {
      fail_at(preview_.file, rows_[first].line,
              "this could be a header or a row of data; use --header or --no-header, or --skip {} "
              "if the table starts further down",
              rows_[first].line);
    }
    return cells.words > 0 ? with_header(first) : without_header(first);
  }

  TableShape find_above_text(std::size_t first) const {
    const std::vector<std::string> symbols = text_symbols(options_.model);
    const PreviewRow& top = rows_[first];
    for (std::size_t c = 0; c < used_.size(); ++c) {
      const std::string& cell = top.cells[c];
      const auto repeats_it = [&](const PreviewRow& row) {
        return fits(row) && row.cells[c] == cell;
      };
      if (cell.empty()) continue;
      if (top.kinds[c] == CellKind::missing || std::ranges::count(symbols, cell) > 0 ||
          std::ranges::any_of(rows_.subspan(first + 1), repeats_it)) {
        return without_header(first);
      }
    }
    TableShape shape = with_header(first);
    shape.header_is_guess = true;
    return shape;
  }

  TableShape without_header(std::size_t first) const {
    TableShape shape;
    shape.width = used_.size();
    shape.titles = rows_.first(first);
    shape.body = rows_.subspan(first);
    return shape;
  }

  TableShape with_header(std::size_t header) const {
    TableShape shape = without_header(header);
    shape.names = rows_[header].cells;
    shape.names.resize(shape.width);
    shape.header_line = rows_[header].line;
    shape.body = rows_.subspan(header + 1);
    return shape;
  }

  const Preview& preview_;
  PreviewRows rows_;
  const ReadOptions& options_;
  std::vector<bool> used_;
  std::vector<std::size_t> numeric_columns_;
};

}  // namespace

TableShape find_table(const Preview& preview, const ReadOptions& options) {
  return TableFinder(preview, options).find();
}

CommonWidth common_width(PreviewRows rows) {
  CommonWidth common;
  std::map<std::size_t, std::size_t> rows_by_width;
  for (const PreviewRow& row : rows) {
    const std::size_t count = ++rows_by_width[row.cells.size()];
    // Later rows win ties, since titles come first.
    if (count >= common.rows) common = {row.cells.size(), count};
  }
  return common;
}

PreviewRows leading_titles(PreviewRows rows) {
  return {rows.begin(), std::ranges::find_if_not(rows, is_mostly_words)};
}

std::string describe_titles(PreviewRows titles) {
  return fmt::format("passed over {} of text at the top, starting {}",
                     counted(titles.size(), "line"),
                     quote(fmt::format("{}", fmt::join(titles.front().cells, " "))));
}

std::vector<std::string> untransformed_names(const HMM& model) {
  return column_names({.columns = model.input().columns}, model.emission().dimensions());
}

bool names_model_columns(const PreviewRow& row, const HMM& model) {
  return names_all(row, untransformed_names(model)) ||
         names_all(row, column_names(model.input(), model.emission().dimensions()));
}

std::vector<std::string> text_symbols(const std::optional<HMM>& model) {
  if (!model) return {};
  for (auto& [name, value] : model->emission().parameters()) {
    auto* const words = std::get_if<std::vector<std::string>>(&value);
    if (name == "symbols" && words != nullptr) return std::move(*words);
  }
  return {};
}

std::vector<std::string> known_words(const std::optional<HMM>& model, std::size_t column) {
  if (!model || column >= model->input().words.size()) return {};
  return model->input().words[column];
}

}  // namespace markova::io
