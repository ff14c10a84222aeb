#include "io/row_reader.hpp"

#include <algorithm>

#include "io/errors.hpp"
#include "io/time_order.hpp"

namespace markova::io {

void RowReader::add(const Record& record, Collector& collector) {
  if (record.line <= plan_.last_heading_line) return;
  if (plan_.layout != Layout::rows) return add_values(record.line, record.cells, collector);
  // A lone "" is how CSV writers keep the gap in a single column from looking like a blank line.
  const bool is_quoted_gap = plan_.width == 1 && record.cells.size() == 1;
  if (!is_quoted_gap && all_empty(record.cells)) {
    blank_rows_.push_back({record.line, !record.cells.empty()});
  } else if (plan_.symbols || !is_comment(record.cells.front())) {
    settle_blank_rows(collector);
    add_row(record.line, record.cells, collector);
  }
}

std::vector<std::string> RowReader::finish() const {
  if (total_line_ != 0) {
    fail_at(plan_.file, total_line_, "the last row is a total, not an observation; remove it");
  }
  if (sum_line_ != 0) {
    fail_at(plan_.file, sum_line_,
            "the last row holds the sum of those above it, so it seems to be a total; remove it, "
            "or use --keep-order if it is an observation");
  }
  if (skipped_ == 0 || options_.blank_lines != BlankLines::automatic) return {};
  return {fmt::format("passed over {}; --blank-lines can make them gaps or the ends of sequences",
                      counted(skipped_, "empty row"))};
}

/// Each value is a step.
void RowReader::add_values(std::size_t line, Cells cells, Collector& collector) {
  // Spreadsheets pad short rows with separators.
  while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
  if (cells.empty() && options_.blank_lines == BlankLines::split) collector.end_sequence();
  if (!cells.empty() && !plan_.symbols && is_comment(cells.front())) comment_line_ = line;
  if (cells.empty() || line == comment_line_) return;
  if (data_line_ != 0 && line != data_line_ && plan_.layout == Layout::lines) {
    if (plan_.expects_one_line) {
      fail_at(plan_.file, line,
              "these lines of numbers could be rows, sequences or one sequence; use --layout "
              "rows, lines or single");
    }
    collector.end_sequence();
  }
  data_line_ = line;
  collector.add_steps(line, cells.size());
  for (const std::string_view cell : cells) collector.add_value(cell, 0);
}

void RowReader::add_row(std::size_t line, Cells cells, Collector& collector) {
  if (cells.size() < plan_.width || !all_empty(cells.subspan(plan_.width))) {
    fail_at(plan_.file, line, "this line has {}, but most have {}; {}",
            counted(cells.size(), "value"), plan_.width,
            plan_.names.empty()
                ? "use --layout lines if each line is a sequence, or --layout single if all are one"
                : "correct it, or name the separator with --delimiter");
  }
  data_line_ = line;
  total_line_ = is_total(cells.front()) ? line : 0;
  const std::optional<std::size_t> time = plan_.columns.time;
  const std::optional<std::size_t> group = plan_.columns.group;
  if (time && cells[*time].empty() && !options_.keep_order && total_line_ == 0) {
    fail_at(plan_.file, line,
            "the time column {} is empty; correct or remove the row, or use --keep-order",
            quote(column_name(plan_.names, *time)));
  }
  if (group && cells[*group].empty() && total_line_ == 0) {
    fail_at(plan_.file, line, "the group column {} is empty; every row needs its group",
            quote(column_name(plan_.names, *group)));
  }
  if (group && options_.blank_lines == BlankLines::missing) last_group_ = cells[*group];
  add_cells(line, cells, collector);
  if (!plan_.symbols && !options_.keep_order) {
    watch_sums(line, cells.front(), collector.last_numbers());
  }
}

void RowReader::watch_sums(std::size_t line, std::string_view first_cell,
                           std::span<const double> values) {
  const ColumnChoice& columns = plan_.columns;
  const bool has_names = columns.labels != 0 && std::ranges::count(columns.observed, 0) == 0;
  const auto is_named = [&] {
    // A letter or two is more likely a code than a word for "total".
    constexpr std::size_t shortest_word = 3;
    if (!has_names || first_cell == last_name_ || month_number(first_cell)) return false;
    return first_cell.empty() ||
           (first_cell.size() >= shortest_word && classify(first_cell) == CellKind::word);
  };
  const bool is_sum = sums_.are_in(values, true) && (is_named() || sums_.are_in(values, false));
  sum_line_ = is_sum ? line : 0;
  sums_.add(values);
  if (has_names) last_name_ = first_cell;
}

void RowReader::add_cells(std::size_t line, Cells cells, Collector& collector) const {
  const ColumnChoice& columns = plan_.columns;
  collector.add_steps(line, 1);
  for (const std::size_t c : columns.observed) collector.add_value(cells[c], c);
  for (const std::size_t c : columns.covariates) collector.add_covariate(cells[c], c);
  if (columns.labels) collector.add_label(cells[*columns.labels]);
  if (columns.time) collector.add_time(cells[*columns.time]);
  if (columns.group) collector.add_group(cells[*columns.group]);
  for (std::size_t i = 0; const std::size_t c : columns.spare) collector.add_spare(i++, cells[c]);
}

/// In CSV a gap keeps its separators, and keeps its time or other cells if the table has any.
BlankLines RowReader::meaning_of(const BlankRow& row) const {
  if (options_.blank_lines != BlankLines::automatic) return options_.blank_lines;
  const bool has_other_columns = plan_.width > plan_.columns.observed.size();
  if (plan_.columns.group ||
      (plan_.dialect.is_csv() && plan_.width > 1 && (!row.has_separators || has_other_columns))) {
    return BlankLines::skip;
  }
  fail_at(plan_.file, row.line,
          "this empty row could be a missing step, the end of a sequence or nothing; use "
          "--blank-lines missing, split or skip");
}

/// Blank rows count only once a row follows them, since those at the end mean nothing.
void RowReader::settle_blank_rows(Collector& collector) {
  if (blank_rows_.empty()) return;
  if (data_line_ == 0 && (plan_.names.empty() || plan_.columns.group)) blank_rows_.clear();
  for (const BlankRow& row : blank_rows_) {
    const BlankLines meaning = meaning_of(row);
    if (meaning == BlankLines::skip) ++skipped_;
    if (meaning == BlankLines::split) collector.end_sequence();
    if (meaning != BlankLines::missing) continue;
    std::vector<std::string_view> cells(plan_.width);
    if (plan_.columns.group) cells[*plan_.columns.group] = last_group_;
    add_cells(row.line, cells, collector);
  }
  blank_rows_.clear();
}

bool RowReader::is_total(std::string_view first_cell) const {
  const bool is_data =
      plan_.columns.labels == 0 || (plan_.symbols && plan_.columns.observed.front() == 0);
  return !is_data && is_total_word(first_cell);
}

}  // namespace markova::io
