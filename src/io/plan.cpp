#include "io/plan.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "io/data_format.hpp"
#include "io/delimiter.hpp"
#include "io/errors.hpp"
#include "io/table_shape.hpp"

namespace markova::io {
namespace {

bool reads_symbols(const ReadOptions& options, Tally cells) {
  return options.values == Values::automatic ? cells.is_text() : options.values == Values::symbols;
}

/// `columns` are those that will be read; all, if there are none.
NumberStyle find_number_style(const Preview& preview, PreviewRows body,
                              const std::vector<std::size_t>& columns, const ReadOptions& options) {
  if (options.decimal) return {*options.decimal, true};
  std::size_t points = 0;
  std::size_t commas = 0;
  std::optional<char> beside_groups;
  std::optional<std::pair<std::size_t, std::string_view>> doubtful;
  const auto weigh = [&](const PreviewRow& row, std::size_t c) {
    if (c >= row.cells.size()) return;
    const std::string& cell = row.cells[c];
    if (row.kinds[c] == CellKind::number_like) {
      // 1,234.5 and 1,234,567 can be read in only one way.
      for (const char mark : {'.', ','}) {
        if (parse_number(cell, {mark, true})) beside_groups = mark;
      }
    }
    if (row.kinds[c] != CellKind::number) return;
    // Semicolons are the habit of places that write a thousand as 1.000.
    if (has_thousands_form(cell, ',') ||
        (preview.dialect.delimiter == ';' && has_thousands_form(cell, '.'))) {
      if (!doubtful) doubtful.emplace(row.line, cell);
    } else {
      points += cell.find('.') != cell.npos ? 1 : 0;
      commas += cell.find(',') != cell.npos ? 1 : 0;
    }
  };
  for (const PreviewRow& row : body) {
    for (const std::size_t c : columns) weigh(row, c);
    for (std::size_t c = 0; columns.empty() && c < row.cells.size(); ++c) weigh(row, c);
  }
  if (beside_groups) return {*beside_groups, true};
  if (doubtful && points + commas == 0) {
    fail_at(preview.file, doubtful->first,
            "{} could have a decimal mark or a thousands separator; name the decimal mark with "
            "--decimal point or --decimal comma",
            quote(doubtful->second));
  }
  return {commas > points ? ',' : '.', false};
}

/// "12,5" under no header of two names is either one number or two.
void refuse_doubtful_commas(const Preview& preview, const TableShape& table,
                            const ReadOptions& options) {
  const bool two_columns_meant = options.delimiter || options.decimal ||
                                 (options.model && options.model->input().columns.empty() &&
                                  options.model->emission().dimensions() == 2);
  if (preview.dialect.delimiter != ',' || table.width != 2 || !table.names.empty() ||
      two_columns_meant) {
    return;
  }
  const auto is_one_number = [](const PreviewRow& row) {
    const std::string joined = fmt::format("{}", fmt::join(row.cells, ","));
    return is_missing_number(joined) || parse_number(joined, {','});
  };
  // A title that names the wanted column is the header of a single column.
  const bool chosen_by_number = chooses_columns(options) && table.titles.empty();
  if (!chosen_by_number && !table.body.empty() && std::ranges::all_of(table.body, is_one_number)) {
    fail_at(preview.file, table.body.front().line,
            "the commas could separate two columns or be decimal marks; use --delimiter comma or "
            "--decimal comma");
  }
}

void pass_over(PreviewRows titles, Plan& plan) {
  if (titles.empty()) return;
  plan.last_heading_line = titles.back().line;
  plan.notes.push_back(describe_titles(titles));
}

Plan plan_sequences(const Preview& preview, const ReadOptions& options, Layout layout) {
  Plan plan;
  plan.layout = layout;
  PreviewRows body = preview.rows;
  if (options.header == true) {
    plan.last_heading_line = body.front().line;
    body = body.subspan(1);
  }
  plan.symbols = reads_symbols(options, tally(body));
  if (plan.symbols) return plan;
  const PreviewRows titles = leading_titles(body);
  if (titles.size() < body.size()) pass_over(titles, plan);
  plan.style = find_number_style(preview, body, {}, options);
  return plan;
}

Plan plan_rows(const Preview& preview, const TableShape& table, const ReadOptions& options) {
  Plan plan;
  pass_over(table.titles, plan);
  plan.last_heading_line = std::max(plan.last_heading_line, table.header_line);
  if (table.header_is_guess) {
    plan.notes.push_back(
        fmt::format("took line {} for a header; use --no-header if it is data", table.header_line));
  }
  plan.width = table.width;
  plan.names = table.names;
  plan.columns = choose_columns(preview.file, table, options);

  const std::vector<std::size_t>& observed = plan.columns.observed;
  plan.symbols =
      observed.size() == 1 && reads_symbols(options, tally(table.body, observed.front()));
  std::vector<std::size_t> numbers = plan.columns.covariates;
  if (!plan.symbols) numbers.insert(numbers.end(), observed.begin(), observed.end());
  if (!numbers.empty()) plan.style = find_number_style(preview, table.body, numbers, options);
  for (const std::size_t c : plan.columns.covariates)
    plan.input.covariates.push_back(column_name(table.names, c));
  if (!table.names.empty() || !options.columns.empty()) {
    for (const std::size_t c : observed) plan.input.columns.push_back(column_name(table.names, c));
  }
  const auto name_if = [&](bool named, std::optional<std::size_t> column) {
    return named && column ? column_name(table.names, *column) : "";
  };
  const InputFormat remembered = options.model ? options.model->input() : InputFormat();
  plan.input.time = name_if(!options.time.empty() || !remembered.time.empty(), plan.columns.time);
  plan.input.group = name_if(true, plan.columns.group);
  if (!plan.columns.group) plan.absent_group = remembered.group;
  plan.input.labels = name_if(true, plan.columns.labels);
  if (plan.columns.transformed && options.model) plan.input.columns = remembered.columns;
  if (plan.columns.group && options.blank_lines == BlankLines::split) {
    fail_in(preview.file, "sequences come from --group or from --blank-lines split, not both");
  }
  const bool columns_were_free = options.columns.empty() && !options.model;
  if (columns_were_free && !table.names.empty() && table.width > 1) {
    plan.notes.push_back(fmt::format("observing {}; choose other columns with --columns",
                                     fmt::join(plan.input.columns, ", ")));
  }
  return plan;
}

/// Whether plain text is lines of symbols, as against numbers or a table with named columns.
bool is_running_text(const Preview& preview, const ReadOptions& options) {
  const PreviewRows rows = preview.rows;
  if (preview.dialect.is_csv() || chooses_columns(options) || options.header == true) return false;
  if (preview.dialect.characters) return true;
  const CommonWidth width = common_width(rows);
  const bool rectangular = rows.size() > 1 && 10 * width.rows >= 9 * rows.size();
  if (rectangular && options.model && names_model_columns(rows.front(), *options.model)) {
    return false;
  }
  if (options.values != Values::automatic) return options.values == Values::symbols;
  for (std::size_t c = 0; rectangular && c < width.cells; ++c) {
    if (tally(rows, c).is_numeric()) return false;
  }
  const PreviewRows below_titles = rows.subspan(leading_titles(rows).size());
  return tally(rows).is_text() &&
         (2 * below_titles.size() < rows.size() || tally(below_titles).is_text());
}

/// Whether the first of a column of words stands apart from a few categories below it.
bool could_head_column(PreviewRows rows, const ReadOptions& options) {
  const std::string& top = rows.front().cells.front();
  if (options.header.has_value() || rows.front().kinds.front() != CellKind::word) return false;
  std::set<std::string> below;
  for (const PreviewRow& row : rows.subspan(1)) below.insert(row.cells.front());
  const std::vector<std::string> symbols = text_symbols(options.model);
  return !below.empty() && !below.contains(top) && std::ranges::count(symbols, top) == 0 &&
         3 * below.size() <= 2 * (rows.size() - 1);
}

Plan plan_running_text(const Preview& preview, const ReadOptions& options) {
  const PreviewRows rows = preview.rows;
  const auto has_several = [](const PreviewRow& row) { return row.cells.size() > 1; };
  const auto several = static_cast<std::size_t>(std::ranges::count_if(rows, has_several));
  if (several == 0 || options.layout == Layout::rows) {
    TableShape column;
    column.width = 1;
    column.body = rows;
    const bool could_be_headed =
        several == 0 && !preview.dialect.characters && could_head_column(rows, options);
    // A file's name would have said that it is CSV, but standard input has none.
    if (could_be_headed && preview.file == file_name("-")) {
      column.names = rows.front().cells;
      column.header_line = rows.front().line;
      column.header_is_guess = true;
      column.body = rows.subspan(1);
    }
    Plan plan = plan_rows(preview, column, options);
    if (could_be_headed && !column.header_is_guess) {
      plan.notes.push_back(fmt::format("took {} for data; use --header if it is a heading",
                                       quote(rows.front().cells.front())));
    }
    plan.symbols = options.values != Values::numbers;
    return plan;
  }
  if (2 * several < rows.size()) {
    fail_at(preview.file, std::ranges::find_if(rows, has_several)->line,
            "this line has several symbols, but most have one; use --layout lines if each line is "
            "a sequence, --layout single if all are one, --delimiter tab if a symbol may have "
            "spaces, or --skip to pass over a title");
  }
  Plan plan;
  plan.layout = Layout::lines;
  plan.symbols = options.values != Values::numbers;
  return plan;
}

/// One row of distinct words is what an export of nothing looks like.
void refuse_lone_header(const Preview& preview, const ReadOptions& options) {
  const PreviewRow& row = preview.rows.front();
  const bool has_symbols = options.model && options.values == Values::symbols;
  if (preview.rows.size() > 1 || options.header.has_value() || has_symbols) return;
  if (tally(preview.rows).words == std::set(row.cells.begin(), row.cells.end()).size() &&
      tally(preview.rows).words == row.cells.size()) {
    fail_at(preview.file, row.line,
            "there is no data below what looks like a header; use --no-header if this is data");
  }
}

Plan plan_layout(const Preview& preview, const ReadOptions& options) {
  if (options.layout == Layout::lines || options.layout == Layout::single) {
    if (chooses_columns(options)) {
      fail_in(
          preview.file,
          "--columns, --time, --group, --covariates and a column of --labels need --layout rows");
    }
    return plan_sequences(preview, options, options.layout);
  }
  if (is_running_text(preview, options)) return plan_running_text(preview, options);

  refuse_lone_header(preview, options);
  const TableShape table = find_table(preview, options);
  refuse_doubtful_commas(preview, table, options);
  const bool is_one_step = options.model && options.model->emission().dimensions() == table.width;
  const bool is_one_line = table.names.empty() && table.body.size() == 1 && table.width > 1;
  if (is_one_line && !is_one_step && options.layout != Layout::rows && !chooses_columns(options)) {
    Plan plan = plan_sequences(preview, options, Layout::lines);
    plan.expects_one_line = !plan.symbols;
    return plan;
  }
  return plan_rows(preview, table, options);
}

}  // namespace

bool chooses_columns(const ReadOptions& options) {
  return !options.columns.empty() || !options.time.empty() || !options.group.empty() ||
         !options.labels.empty() || !options.covariates.empty() ||
         (options.model && !options.model->input().covariates.empty());
}

ReadOptions complete_options(ReadOptions options, TextInput first_lines) {
  const bool is_table = chooses_columns(options) || options.delimiter;
  if (options.characters == true && is_table) {
    throw Error("--characters reads plain text, which has no columns or delimiter to choose");
  }
  if (options.model && !options.characters) {
    std::string_view first;
    first_lines.read_line(first);
    options.characters = options.model->input().characters && !is_table && !is_own_header(first);
  }
  if (options.model && !options.transform) options.transform = options.model->input().transform;
  if (options.values != Values::automatic) return options;
  if (options.model) {
    options.values = text_symbols(options.model).empty() ? Values::numbers : Values::symbols;
  } else if (options.characters == true) {
    options.values = Values::symbols;
  } else if (options.transform.value_or(Transform::none) != Transform::none) {
    options.values = Values::numbers;
  }
  return options;
}

Dialect find_dialect(const std::filesystem::path& path, TextInput first_lines,
                     const ReadOptions& options) {
  if (options.characters == true) return {.characters = true};
  if (options.delimiter) return {*options.delimiter};
  return {find_delimiter(path, std::move(first_lines), options)};
}

Plan make_plan(const Preview& preview, const ReadOptions& options) {
  Plan plan = plan_layout(preview, options);
  plan.file = preview.file;
  plan.dialect = preview.dialect;
  plan.input.characters = preview.dialect.characters;
  plan.input.transform = options.transform.value_or(Transform::none);
  if (!plan.columns.transformed) plan.transform = plan.input.transform;
  if (plan.symbols) plan.symbols_like_gaps = text_symbols(options.model);
  std::erase_if(plan.symbols_like_gaps, std::not_fn(is_missing_symbol));
  return plan;
}

}  // namespace markova::io
