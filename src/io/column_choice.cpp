#include "io/column_choice.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "io/errors.hpp"
#include "io/spare_columns.hpp"
#include "io/time_order.hpp"

namespace markova::io {
namespace {

using Indices = std::vector<std::size_t>;

constexpr std::array<std::string_view, 8> sure_time_names = {
    "date", "datetime", "timestamp", "year", "step", "日期", "年份", "年"};

class ColumnChooser {
 public:
  ColumnChooser(std::string_view file, const TableShape& table, const ReadOptions& options)
      : file_(file), table_(table), options_(options), all_(table.width) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  ColumnChoice choose() {
    if (!options_.time.empty()) choice_.time = claim(options_.time, "--time");
    if (!options_.group.empty()) choice_.group = claim(options_.group, "--group");
    if (!options_.labels.empty()) choice_.labels = claim(options_.labels, "--labels");
    for (const std::string& name : options_.columns) {
      choice_.observed.push_back(claim(name, "--columns"));
    }
    choose_covariates();
    if (choice_.observed.empty() && options_.model) choose_for(*options_.model);
    if (options_.model) recall(options_.model->input());
    if (!choice_.group) choice_.group = find_sequence_numbers();
    if (!choice_.time) choice_.time = find_time();
    if (!options_.keep_order) choice_.spare = find_spare();
    if (choice_.observed.empty()) choice_.observed = find_observed();
    check_observed();
    if (choice_.time && !choice_.group && !options_.keep_order) {
      refuse_mixed_series(file_, table_, *choice_.time, unclaimed(), "--keep-order");
    }
    return choice_;
  }

  std::size_t claim(const std::string& name, std::string_view flag) const {
    const auto column = find(name);
    if (!column) fail_in(file_, "no column {} for {}; {}", quote(name), flag, describe_table());
    if (is_claimed(*column)) fail_in(file_, "column {} is chosen twice", quote(name));
    return *column;
  }

 private:
  std::string list(const Indices& columns) const {
    constexpr std::size_t most_listed = 20;
    std::vector<std::string> names;
    for (const std::size_t c : std::span(columns).first(std::min(columns.size(), most_listed))) {
      names.push_back(table_.names.empty() ? column_name({}, c)
                                           : quote(column_name(table_.names, c)));
    }
    if (columns.size() > most_listed) names.emplace_back("...");
    return fmt::format("{}", fmt::join(names, ", "));
  }

  std::string describe_table() const {
    if (!table_.names.empty()) return "the columns are " + list(all_);
    return fmt::format("the file has {} and no header, so give a number from 1",
                       counted(table_.width, "column"));
  }

  template <class Test>
  std::optional<std::size_t> only_heading(std::string_view name, Test matches) const {
    Indices found;
    for (std::size_t c = 0; c < table_.names.size(); ++c) {
      if (matches(table_.names[c], name)) found.push_back(c);
    }
    if (found.size() > 1) {
      fail_at(file_, table_.header_line, "columns {} and {} are both named {}; give its number",
              found[0] + 1, found[1] + 1, quote(name));
    }
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  std::optional<std::size_t> find(const std::string& name) const {
    if (const auto exact = only_heading(name, std::equal_to())) return exact;
    if (const auto alike = only_heading(name, same_name)) return alike;
    for (const std::size_t c : all_) {
      if (name == column_name({}, c)) return c;
    }
    return std::nullopt;
  }

  bool is_claimed(std::size_t column) const {
    return choice_.time == column || choice_.group == column || choice_.labels == column ||
           std::ranges::count(choice_.observed, column) > 0;
  }

  /// A covariate may play another part too, such as the time or an observation, but only if named.
  bool is_free(std::size_t column) const {
    return !is_claimed(column) && std::ranges::count(choice_.covariates, column) == 0;
  }

  void choose_covariates() {
    const bool are_the_models = options_.covariates.empty() && options_.model;
    const auto& names = are_the_models ? options_.model->input().covariates : options_.covariates;
    for (const std::string& name : names) {
      const auto column = find(name);
      if (!column && are_the_models) {
        fail_in(file_, "the model has a covariate {}, but {}; choose with --covariates",
                quote(name), describe_table());
      }
      if (!column)
        fail_in(file_, "no column {} for --covariates; {}", quote(name), describe_table());
      if (std::ranges::count(choice_.covariates, *column) > 0)
        fail_in(file_, "column {} is chosen twice", quote(name));
      if (tally(table_.body, *column).is_text()) {
        fail_in(file_, "the covariate {} holds text; write a category as columns of 0 and 1",
                quote(name));
      }
      choice_.covariates.push_back(*column);
    }
  }

  /// All of the columns, or none.
  Indices find_all(const std::vector<std::string>& names) const {
    Indices found;
    for (const std::string& name : names) {
      const auto column = find(name);
      if (!column) return {};
      found.push_back(*column);
    }
    return found;
  }

  void choose_for(const HMM& model) {
    choice_.observed = find_all(untransformed_names(model));
    if (!choice_.observed.empty()) return;
    choice_.observed = find_all(column_names(model.input(), model.emission().dimensions()));
    choice_.transformed = !choice_.observed.empty();
    if (choice_.transformed || table_.names.empty()) return;
    for (const std::string& name : model.input().columns) {
      if (find(name)) continue;
      fail_in(file_, "the model was fitted to a column {}, but {}; choose with --columns",
              quote(name), describe_table());
    }
  }

  /// A file may well lack these: it can hold one series, with no dates and no labels.
  void recall(const InputFormat& input) {
    const auto take = [&](std::optional<std::size_t>& role, const std::string& name) {
      const auto column = role || name.empty() ? std::nullopt : find(name);
      if (column && !is_claimed(*column)) role = column;
    };
    take(choice_.time, input.time);
    take(choice_.group, input.group);
    if (!options_.labelled || !options_.label_file.empty()) return;
    take(choice_.labels, input.labels);
    take(choice_.labels, "state");
  }

  /// The column of our own output, as against a running number of that name.
  std::optional<std::size_t> find_sequence_numbers() const {
    const auto& names = table_.names;
    const auto named = std::ranges::find_if(
        names, [](const std::string& name) { return same_name(name, "sequence"); });
    const auto column = static_cast<std::size_t>(named - names.begin());
    if (names.size() < 2 || named == names.end() || is_claimed(column)) return std::nullopt;
    std::vector<std::string_view> cells;
    for (const PreviewRow& row : table_.body) {
      if (column < row.cells.size()) cells.emplace_back(row.cells[column]);
    }
    const std::size_t distinct = std::set(cells.begin(), cells.end()).size();
    const bool repeats = tally(table_.body, column).is_numeric() ? distinct < cells.size()
                                                                 : 2 * distinct <= cells.size();
    const bool is_ours = column == 0 && same_name(names[1], "step");
    return repeats || is_ours ? std::optional(column) : std::nullopt;
  }

  /// Leaves out an unnamed row index, and unnamed columns that are empty.
  Indices unclaimed() const {
    Indices columns;
    for (const std::size_t c : all_) {
      const bool named = !table_.names.empty() && !table_.names[c].empty();
      const bool is_index = c == 0 && table_.width > 1 && !table_.names.empty();
      const bool is_empty = std::ranges::all_of(table_.body, [&](const PreviewRow& row) {
        return c >= row.cells.size() || row.cells[c].empty();
      });
      if (is_free(c) && (named || (!is_index && !is_empty))) columns.push_back(c);
    }
    return columns;
  }

  std::string_view group_of(const PreviewRow& row) const {
    return choice_.group && *choice_.group < row.cells.size() ? row.cells[*choice_.group]
                                                              : std::string_view();
  }

  std::string_view first_cell(std::size_t column) const {
    if (table_.body.empty() || column >= table_.body.front().cells.size()) return {};
    return table_.body.front().cells[column];
  }

  /// How surely a column is the time.
  enum class TimeSign : std::uint8_t { none, name, clock, dates };

  TimeSign time_sign(std::size_t column) const {
    // These may also be measurements, such as a reaction time, or may repeat in a cycle.
    static constexpr std::array<std::string_view, 8> likely_names = {
        "time", "t", "step", "day", "week", "month", "index", "时间"};
    const std::string name = column_name(table_.names, column);
    std::map<std::string_view, TimeOrder> orders;
    bool ordered = true;
    bool is_sure = is_sure_time_name(name);
    std::size_t dates = 0;
    for (const PreviewRow& row : table_.body) {
      if (column >= row.cells.size()) continue;
      const TimeOrder::Step step = orders[group_of(row)].add(row.cells[column]);
      ordered = ordered && step == TimeOrder::Step::in_order;
      is_sure = is_sure && !is_step_length(name, row.cells[column]);
      const bool is_date =
          row.kinds[column] != CellKind::number || is_compact_date(row.cells[column]);
      if (step != TimeOrder::Step::unreadable && is_date) ++dates;
    }
    const bool is_named = is_sure || (ordered && is_one_of(name, likely_names));
    if (2 * dates <= table_.body.size()) return is_named ? TimeSign::name : TimeSign::none;
    return is_clock_time(first_cell(column)) ? TimeSign::clock : TimeSign::dates;
  }

  /// Those that the first rows rule out are left, so that an ordinary table pays nothing for them.
  Indices find_spare() const {
    Indices columns = unclaimed();
    if (choice_.observed.empty()) {
      // All are about to be observed, but some may not have been meant for that.
      const bool has_others = columns.size() > 1 && !table_.names.empty() && !options_.model;
      std::erase_if(columns, [&](std::size_t c) {
        if (!choice_.time) return c > 0 || !has_others;
        return !is_part_of_time(column_name(table_.names, c), first_cell(c));
      });
    }
    if (choice_.time) return times_may_repeat(*choice_.time) ? columns : Indices();
    std::erase_if(columns, [&](std::size_t c) { return !may_descend(c); });
    return columns;
  }

  bool times_may_repeat(std::size_t time) const {
    constexpr std::size_t rows_that_show_it = 500;
    std::set<std::pair<std::string_view, std::string_view>> times;
    return table_.body.size() < rows_that_show_it ||
           std::ranges::any_of(
               table_.body,
               [&](const PreviewRow& row) {
                 return time < row.cells.size() &&
                        !times.emplace(group_of(row), row.cells[time]).second;
               });
  }

  bool may_descend(std::size_t column) const {
    std::map<std::string_view, Descent> descents;
    return std::ranges::all_of(table_.body, [&](const PreviewRow& row) {
      return column >= row.cells.size() ||
             descents.try_emplace(group_of(row), column == 0).first->second.add(row.cells[column]);
    });
  }

  /// The clock beside a date, or a month's name beside a year, is no observation.
  Indices find_observed() const {
    Indices columns = unclaimed();
    const auto is_finer_time = [&](std::size_t c) { return is_part_of_time("", first_cell(c)); };
    if (choice_.time && !std::ranges::all_of(columns, is_finer_time)) {
      std::erase_if(columns, is_finer_time);
    }
    return columns;
  }

  std::optional<std::size_t> find_time() const {
    Indices candidates = unclaimed();
    if (choice_.observed.empty() && candidates.size() < 2) candidates.clear();
    // A year that drives the moves still orders the rows.
    for (const std::size_t c : choice_.covariates) {
      if (!is_claimed(c) && is_sure_time_name(column_name(table_.names, c)))
        candidates.push_back(c);
    }
    if (choice_.observed.empty() && candidates.empty()) return std::nullopt;
    if (!table_.names.empty() && table_.names.front().empty() && !is_claimed(0)) {
      candidates.push_back(0);
    }
    std::optional<std::size_t> time;
    TimeSign best = TimeSign::none;
    for (const std::size_t c : candidates) {
      const TimeSign sign = time_sign(c);
      if (sign == TimeSign::dates) return c;
      // A clock is the time only if no coarser one stands beside it.
      if (sign == TimeSign::none || best == TimeSign::name || sign == best) continue;
      time = c;
      best = sign;
    }
    return time;
  }

  /// Even one such as "10-19" or "3+".
  bool has_a_word(std::size_t column) const {
    return std::ranges::any_of(table_.body, [column](const PreviewRow& row) {
      if (column >= row.cells.size() || row.kinds[column] == CellKind::missing) return false;
      return row.kinds[column] != CellKind::number &&
             !parse_number(row.cells[column], {'.', true}) &&
             !parse_number(row.cells[column], {',', true});
    });
  }

  void check_observed() {
    const Indices& observed = choice_.observed;
    if (observed.empty()) fail_in(file_, "no column is left to observe; {}", describe_table());
    const std::string_view advice =
        table_.names.empty() ? "choose with --columns, or use --layout lines if each line is a "
                               "sequence (and --delimiter space for plain text)"
                             : "choose with --columns";
    if (options_.model && options_.model->emission().dimensions() != observed.size()) {
      fail_in(file_, "the model takes {}, but here there {} {} ({}); {}",
              counted(options_.model->emission().dimensions(), "column"),
              observed.size() == 1 ? "is" : "are", observed.size(), list(observed), advice);
    }
    for (std::size_t k = 0; k < observed.size(); ++k) {
      const std::size_t c = observed[k];
      const bool is_text = observed.size() > 1 && tally(table_.body, c).is_text();
      if (options_.model
              ? !known_words(options_.model, k).empty()
              : options_.values == Values::symbols && observed.size() > 1 && has_a_word(c)) {
        choice_.words.push_back(c);
      } else if (is_text) {
        fail_in(file_, "column {} holds text, which can only be observed alone, not among {}; {}",
                list({c}), list(observed), advice);
      }
    }
  }

  std::string_view file_;
  const TableShape& table_;
  const ReadOptions& options_;
  Indices all_;
  ColumnChoice choice_;
};

}  // namespace

ColumnChoice choose_columns(std::string_view file, const TableShape& table,
                            const ReadOptions& options) {
  return ColumnChooser(file, table, options).choose();
}

std::size_t choose_column(std::string_view file, const TableShape& table, const std::string& name,
                          std::string_view flag) {
  return ColumnChooser(file, table, {}).claim(name, flag);
}

void refuse_mixed_series(std::string_view file, const TableShape& table, std::size_t time,
                         std::span<const std::size_t> others, std::string_view remedy) {
  const auto distinct_with = [&](std::size_t column) {
    std::set<std::pair<std::string_view, std::string_view>> pairs;
    for (const PreviewRow& row : table.body) {
      if (row.cells.size() >= table.width) pairs.emplace(row.cells[time], row.cells[column]);
    }
    return pairs.size();
  };
  const auto name = [&](std::size_t column) {
    return table.names.empty() ? column_name({}, column) : quote(column_name(table.names, column));
  };
  const std::size_t rows = table.body.size();
  const bool holds_numbers = std::ranges::any_of(table.body, [&](const PreviewRow& row) {
    return time < row.cells.size() && row.kinds[time] == CellKind::number &&
           !is_compact_date(row.cells[time]);
  });
  if (holds_numbers || 3 * distinct_with(time) > 2 * rows) return;
  for (const std::size_t c : others) {
    if (!tally(table.body, c).is_text() || distinct_with(c) < rows) continue;
    if (month_number(table.body.front().cells[c])) continue;
    fail_in(file,
            "the times in column {0} recur for each value of column {1}; use --group {1} if each "
            "is a series of its own, or {2} if the rows are one sequence",
            name(time), name(c), remedy);
  }
}

bool is_sure_time_name(std::string_view name) { return is_one_of(name, sure_time_names); }

bool is_step_length(std::string_view name, std::string_view cell) {
  return same_name(name, "step") && std::ranges::any_of(std::string_view(".,"), [&](char mark) {
           const std::optional<double> number = parse_number(cell, {.decimal = mark});
           return number && *number != std::floor(*number) && !has_thousands_form(cell, ',');
         });
}

bool is_time_name(std::string_view name) {
  return is_sure_time_name(name) || same_name(name, "time") || same_name(name, "t");
}

std::string column_name(const std::vector<std::string>& names, std::size_t column) {
  return names.empty() || names[column].empty() ? std::to_string(column + 1) : names[column];
}

}  // namespace markova::io
