#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/table_shape.hpp"

namespace markova::io {

/// The part that each column of a table plays, by index.
struct ColumnChoice {
  std::vector<std::size_t> observed;
  /// Those of them that hold words, in a table that may also have numbers.
  std::vector<std::size_t> words;
  std::vector<std::size_t> covariates;
  std::optional<std::size_t> time;
  std::optional<std::size_t> group;
  std::optional<std::size_t> labels;
  /// Other columns that may show which way the rows run.
  std::vector<std::size_t> spare;
  /// The observed columns are headed like "log-return(Close)", so the model's transform is done.
  bool transformed = false;
};

ColumnChoice choose_columns(std::string_view file, const TableShape& table,
                            const ReadOptions& options);

/// The column that `flag` gives by its name, in any case, or by its number from 1.
std::size_t choose_column(std::string_view file, const TableShape& table, const std::string& name,
                          std::string_view flag);

/// Whether a heading cannot be that of a measurement, as "time" can.
bool is_sure_time_name(std::string_view name);
/// Whether this is a fraction under "step", which is then a measurement and does not count rows.
bool is_step_length(std::string_view name, std::string_view cell);
/// Whether a heading is that of a time which does not repeat in a cycle.
bool is_time_name(std::string_view name);

/// The column's heading, or else its number from 1.
std::string column_name(const std::vector<std::string>& names, std::size_t column);

/// Dates that recur once for each word of one of the `others` belong to several series, which is an
/// Error. `remedy` says how to have them read as one.
void refuse_mixed_series(std::string_view file, const TableShape& table, std::size_t time,
                         std::span<const std::size_t> others, std::string_view remedy);

}  // namespace markova::io
