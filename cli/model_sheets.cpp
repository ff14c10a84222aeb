#include "model_sheets.hpp"

#include <algorithm>

#include "markova/data_file.hpp"
#include "markova/model_file.hpp"
#include "text_table.hpp"

namespace markova::cli {
namespace {

using Names = std::vector<std::string>;

/// A numeric parameter as a labelled matrix. A third axis is folded into the rows.
struct Matrix {
  std::string name;
  Table values;
  /// The state of each row; empty if all states share the parameter.
  Names states;
  /// What else tells the rows apart; may be empty.
  Names rows;
  /// Empty if there is one column that needs no name.
  Names columns;
  /// Shown to six decimals, which hides the dust that a fit leaves in place of zeros.
  bool is_probability = false;
};

struct Description {
  std::vector<std::pair<std::string, std::string>> words;
  std::vector<Matrix> matrices;
};

Names numbered(std::size_t count) {
  Names names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = std::to_string(i);
  return names;
}

Table as_table(const Array& array, std::size_t columns) {
  const auto values = array.values();
  return Array::from_values({values.size() / columns, columns}, {values.begin(), values.end()});
}

class Describer {
 public:
  explicit Describer(const HMM& model) : model_(model) {}

  Description describe() {
    const Names& states = model_.states();
    result_.words.emplace_back("family", model_.emission().family());
    result_.matrices.push_back({"start", as_table(model_.start(), 1), states, {}, {}});
    result_.matrices.push_back({"transitions", model_.transitions(), states, {}, states});
    if (const auto& end = model_.end()) {
      result_.matrices.push_back({"end", as_table(*end, 1), states, {}, {}});
    }
    for (Matrix& matrix : result_.matrices) matrix.is_probability = true;
    // Words and symbols say how to label the numbers, so they are taken first.
    const Parameters parameters = model_.emission().parameters();
    for (const auto& [name, value] : parameters) add_labels(name, value);
    for (const auto& [name, value] : parameters) add_numbers(name, value);
    return std::move(result_);
  }

 private:
  void add_labels(const std::string& name, const Parameter& value) {
    if (const auto* word = std::get_if<std::string>(&value)) {
      result_.words.emplace_back(name, *word);
      if (*word == "tied") shared_parameter_ = name + "s";
    } else if (const auto* words = std::get_if<Names>(&value)) {
      symbols_ = *words;
    } else if (const auto* codes = std::get_if<Array>(&value); codes && name == "symbols") {
      for (const double code : codes->values()) symbols_.push_back(fmt::format("{}", code));
    }
  }

  void add_numbers(const std::string& name, const Parameter& value) {
    if (const auto* table = std::get_if<Table>(&value)) {
      result_.matrices.push_back({name, *table, model_.states(), {}, axis(table->columns())});
    } else if (const auto* array = std::get_if<Array>(&value); array && name != "symbols") {
      add_array(name, *array);
    }
  }

  void add_array(const std::string& name, const Array& array) {
    std::span<const std::size_t> shape = array.shape();
    const bool per_state = name != shared_parameter_ && shape.front() == model_.state_count();
    if (per_state) shape = shape.subspan(1);
    Matrix matrix{name, as_table(array, shape.empty() ? 1 : shape.back()), {}, {}, {}};
    if (!shape.empty()) matrix.columns = axis(shape.back());
    const std::size_t rows_per_state =
        matrix.values.rows() / (per_state ? model_.state_count() : 1);
    const Names row_names = axis(rows_per_state);
    for (std::size_t row = 0; row < matrix.values.rows(); ++row) {
      if (per_state) matrix.states.push_back(model_.states()[row / rows_per_state]);
      if (shape.size() > 1) matrix.rows.push_back(row_names[row % rows_per_state]);
    }
    result_.matrices.push_back(std::move(matrix));
  }

  Names axis(std::size_t length) const {
    if (length == symbols_.size()) return symbols_;
    if (length == model_.emission().dimensions()) return column_names(model_.input(), length);
    return numbered(length);
  }

  const HMM& model_;
  Names symbols_;
  /// A word parameter such as `covariance: tied` says that `covariances` has no axis of states.
  std::string shared_parameter_;
  Description result_;
};

Cell name_at(const Names& names, std::size_t i) { return names.empty() ? Cell() : Cell(names[i]); }

Column name_column(std::string heading, const Names& names) {
  return {std::move(heading), [&names](std::size_t row) { return Cell(names[row]); }};
}

Sheet grid_sheet(const Matrix& matrix) {
  Sheet sheet{matrix.name, matrix.values.rows()};
  if (!matrix.states.empty()) sheet.columns.push_back(name_column("state", matrix.states));
  if (!matrix.rows.empty()) sheet.columns.push_back(name_column("", matrix.rows));
  for (std::size_t c = 0; c < matrix.values.columns(); ++c) {
    sheet.columns.push_back({matrix.columns.empty() ? "value" : matrix.columns[c],
                             [&matrix, c](std::size_t row) { return Cell(matrix.values(row, c)); },
                             matrix.is_probability});
  }
  return sheet;
}

/// A state to a column, for a long list of symbols.
Sheet transposed_sheet(const Matrix& matrix) {
  Sheet sheet{matrix.name, matrix.values.columns(), {name_column("", matrix.columns)}};
  for (std::size_t i = 0; i < matrix.values.rows(); ++i) {
    sheet.columns.push_back({"state " + matrix.states[i], [&matrix, i](std::size_t row) {
                               return Cell(matrix.values(i, row));
                             }});
  }
  return sheet;
}

/// A row for each word and for each stored number.
Sheet entry_sheet(std::span<const std::pair<std::string, std::string>> words,
                  std::span<const Matrix> matrices) {
  struct Entry {
    const Matrix* matrix;
    Table::Entry at;
  };
  const auto entries = std::make_shared<std::vector<Entry>>();
  for (const Matrix& matrix : matrices) {
    matrix.values.for_each([&](std::size_t row, std::size_t column, double value) {
      entries->push_back({&matrix, {row, column, value}});
    });
  }
  const auto cells = [words, entries](std::size_t row) -> std::array<Cell, 5> {
    if (row < words.size()) return {words[row].first, {}, {}, {}, words[row].second};
    const auto& [matrix, at] = (*entries)[row - words.size()];
    return {matrix->name, name_at(matrix->states, at.row), name_at(matrix->rows, at.row),
            name_at(matrix->columns, at.column), at.value};
  };
  Sheet sheet{"entries", words.size() + entries->size()};
  for (const char* name : {"parameter", "state", "row", "column", "value"}) {
    sheet.columns.push_back(
        {name, [cells, c = sheet.columns.size()](std::size_t row) { return cells(row)[c]; }});
  }
  return sheet;
}

Sheet readable_sheet(const Matrix& matrix) {
  constexpr std::size_t most_columns = 12;
  if (matrix.values.columns() <= most_columns) return grid_sheet(matrix);
  if (matrix.values.is_sparse()) {
    Sheet sheet = entry_sheet({}, {&matrix, 1});
    std::erase_if(sheet.columns, [](const Column& column) {
      return column.name == "parameter" || column.name == "row";
    });
    return sheet;
  }
  const bool is_wide = matrix.values.columns() > matrix.values.rows();
  return is_wide && matrix.rows.empty() && !matrix.states.empty() ? transposed_sheet(matrix)
                                                                  : grid_sheet(matrix);
}

}  // namespace

void print_model(const HMM& model, const Reporter& reporter) {
  if (reporter.format() == Format::json) return standard_output().write(to_json(model));
  const Description description = Describer(model).describe();
  if (reporter.format() == Format::csv) {
    return reporter.print(entry_sheet(description.words, description.matrices));
  }
  Summary summary = {{"states", model.state_count()}};
  summary.insert(summary.end(), description.words.begin(), description.words.end());
  const std::string columns = fmt::format("{}", fmt::join(model.input().columns, ", "));
  if (!columns.empty()) summary.emplace_back("columns", columns);
  if (model.input().characters) summary.emplace_back("characters", true);
  print_text_summary(summary);
  for (const Matrix& matrix : description.matrices) {
    standard_output().print("\n{}\n", matrix.name);
    print_text_table(readable_sheet(matrix));
  }
}

}  // namespace markova::cli
