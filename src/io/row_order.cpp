#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>

#include "core/fail.hpp"
#include "core/own.hpp"
#include "io/column_choice.hpp"
#include "io/errors.hpp"
#include "io/order_notes.hpp"
#include "io/readers.hpp"
#include "io/spare_columns.hpp"
#include "io/time_order.hpp"
#include "markova/series.hpp"

namespace markova {
namespace {

using io::place_of_row;

RowOrder gather_sequences(const Observations& x, const RowKeys& keys) {
  RowOrder order{.rows = std::vector<std::size_t>(x.steps())};
  if (keys.sequences.empty()) {
    std::iota(order.rows.begin(), order.rows.end(), 0);
    for (std::size_t s = 0; s < x.sequences(); ++s) {
      order.lengths.push_back(x.boundaries()[s + 1] - x.boundaries()[s]);
    }
    return order;
  }
  if (keys.sequences.size() != x.steps()) {
    core::fail("there are {} groups for {} rows", keys.sequences.size(), x.steps());
  }
  order.lengths.assign(keys.sequence_count, 0);
  for (std::size_t row = 0; row < x.steps(); ++row) {
    const auto sequence = static_cast<std::size_t>(keys.sequences[row]);
    if (sequence >= keys.sequence_count) {
      core::fail("{}: the group is missing; every row needs one", place_of_row(x, row));
    }
    ++order.lengths[sequence];
  }
  std::vector<std::size_t> next(order.lengths.size());
  std::exclusive_scan(order.lengths.begin(), order.lengths.end(), next.begin(), std::size_t{0});
  for (std::size_t row = 0; row < x.steps(); ++row) {
    order.rows[next[static_cast<std::size_t>(keys.sequences[row])]++] = row;
  }
  return order;
}

/// Follows the times of one sequence. An empty text is the time of a row that was left blank.
template <class Times>
void follow_times(const Observations& x, const RowKeys& keys, const Times& times,
                  std::span<const std::size_t> rows, io::TimeOrder& trend, std::size_t& ties) {
  constexpr bool is_text = std::is_same_v<Times, TextColumn>;
  if (times.size() != x.steps())
    core::fail("there are {} times for {} rows", times.size(), x.steps());
  for (const std::size_t row : rows) {
    if constexpr (is_text) {
      if (times[row].empty()) continue;
    }
    const io::TimeOrder::Step step = trend.add(times[row]);
    ties += trend.is_tied() ? 1 : 0;
    if (step == io::TimeOrder::Step::in_order) continue;
    std::string time = "the value";
    if constexpr (is_text) time = core::quote(times[row]);
    core::fail("{}: {} in {} is {}, or {}", place_of_row(x, row), time, keys.time_place,
               step == io::TimeOrder::Step::unreadable
                   ? "not a number or a date; correct or remove the row"
                   : "out of order; sort the rows, name the group if there are several series",
               keys.remedy);
  }
}

/// `sequence` is in order, and `spelling` knows how its dates are written.
void find_equal_times(const RowKeys& keys, io::TiedRows sequence, const io::TimeOrder& spelling,
                      std::vector<io::TiedRows>& runs) {
  io::TimeOrder trend;
  trend.agree_with(spelling);
  const auto is_tied = [&](std::size_t row) {
    if (const auto* texts = std::get_if<const TextColumn*>(&keys.times)) {
      trend.add((**texts)[row]);
    } else {
      trend.add(std::get<std::span<const double>>(keys.times)[row]);
    }
    return trend.is_tied();
  };
  io::find_ties(sequence, is_tied, runs);
}

void put_oldest_first(const Observations& x, const RowKeys& keys, RowOrder& order) {
  std::vector<std::span<std::size_t>> sequences;
  for (std::size_t first = 0; const std::size_t length : order.lengths) {
    sequences.push_back(std::span(order.rows).subspan(first, length));
    first += length;
  }
  // Each sequence may run its own way, but all spell their dates alike.
  io::TimeOrder spelling;
  std::vector<io::TimeOrder> trends(sequences.size());
  for (std::size_t s = 0; s < sequences.size(); ++s) {
    trends[s].agree_with(spelling);
    if (const auto* texts = std::get_if<const TextColumn*>(&keys.times)) {
      follow_times(x, keys, **texts, sequences[s], trends[s], order.ties);
    } else {
      follow_times(x, keys, std::get<std::span<const double>>(keys.times), sequences[s], trends[s],
                   order.ties);
    }
    spelling.agree_with(trends[s]);
  }
  std::vector<io::TiedRows> runs;
  for (std::size_t s = 0; s < sequences.size(); ++s) {
    trends[s].agree_with(spelling);
    const io::TimeOrder::Direction direction = trends[s].direction();
    if (direction == io::TimeOrder::Direction::ambiguous) {
      core::fail(
          "{}: the dates in {} run forwards or backwards, depending on which field is the day; "
          "write them like 2024-12-31, or {}",
          place_of_row(x, sequences[s].front()), keys.time_place, keys.remedy);
    }
    if (direction == io::TimeOrder::Direction::unknown) {
      io::refuse_unknown_months(place_of_row(x, sequences[s].front()), keys.time_place,
                                keys.remedy);
    }
    const bool reversed = direction == io::TimeOrder::Direction::backwards;
    if (reversed) std::ranges::reverse(sequences[s]);
    order.reversed += reversed ? 1 : 0;
    if (order.ties > 0) find_equal_times(keys, {sequences[s], reversed}, spelling, runs);
  }
  order.ties = io::order_ties(x, keys, std::move(runs));
}

template <class Number>
Buffer<Number> copy_rows(const Observations& x, std::span<const std::size_t> rows) {
  Buffer<Number> values(rows.size() * x.columns());
  for (std::size_t i = 0; const std::size_t row : rows) {
    for (std::size_t c = 0; c < x.columns(); ++c) {
      const double value = x.value(row, c);
      const bool is_gap = std::is_integral_v<Number> && std::isnan(value);
      values[i++] = is_gap ? Observations::missing_code : static_cast<Number>(value);
    }
  }
  return values;
}

bool takes_all_in_place(const RowOrder& order, std::size_t rows) {
  return order.rows.size() == rows && std::ranges::is_sorted(order.rows);
}

/// The first place in `order` at which whole numbers leap further than they do elsewhere.
std::optional<std::size_t> find_leap(const RowOrder& order, const TextColumn& times) {
  std::vector<std::int64_t> strides(order.rows.size());
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (std::size_t i = 0; const std::size_t length : order.lengths) {
    std::int64_t before = 0;
    for (std::size_t step = 0; step < length; ++step, ++i) {
      const std::string_view text = times[order.rows[i]];
      const char* const first = std::to_address(text.begin());
      std::int32_t time = 0;
      const auto [stop, error] = std::from_chars(first, first + text.size(), time);
      if (error != std::errc() || stop != first + text.size()) return std::nullopt;
      if (step > 0) strides[i] = time - before;
      if (strides[i] > 0) least = std::min(least, strides[i]);
      before = time;
    }
  }
  const auto leap = std::ranges::find_if(strides, [&](std::int64_t one) { return one > least; });
  if (leap == strides.end()) return std::nullopt;
  return static_cast<std::size_t>(leap - strides.begin());
}

}  // namespace

void io::note_times(const RowOrder& order, const RowKeys& keys, std::string_view heading,
                    std::vector<std::string>& notes) {
  if (order.reversed > 0) {
    const std::size_t sequences = order.lengths.size();
    notes.push_back(fmt::format(
        "{} runs newest first{}, so the rows were reversed", keys.time_place,
        sequences == 1 ? "" : fmt::format(" in {} of {} sequences", order.reversed, sequences)));
  }
  if (order.ties > 0) {
    notes.push_back(fmt::format("{} repeats in {}; several series in one table need --group",
                                keys.time_place, counted(order.ties, "row")));
  }
  // Under other headings, such as "date" over 20240131, whole numbers need not count steps.
  static constexpr std::array<std::string_view, 4> counters = {"step", "t", "time", "year"};
  const auto* const times = std::get_if<const TextColumn*>(&keys.times);
  if (times == nullptr || !is_one_of(heading, counters)) return;
  if (const auto leap = find_leap(order, **times)) {
    notes.push_back(fmt::format(
        "{} skips from {} to {}, which counts as one step; add a row of NA for each step between",
        keys.time_place, (**times)[order.rows[*leap - 1]], (**times)[order.rows[*leap]]));
  }
}

bool looks_like_time(std::string_view heading, std::string_view first_value) {
  if (io::TimeOrder().add(first_value) == io::TimeOrder::Step::unreadable) return false;
  if (io::is_step_length(heading, first_value)) return false;
  return io::is_sure_time_name(heading) || io::is_compact_date(first_value) ||
         io::classify(first_value) != io::CellKind::number;
}

RowOrder order_rows(const Observations& x, const RowKeys& keys) {
  RowOrder order = gather_sequences(x, keys);
  for (const SpareColumn& column : keys.spare) {
    if (column.cells->size() == x.steps()) continue;
    core::fail("column {} has {} cells for {} rows", core::quote(column.name), column.cells->size(),
               x.steps());
  }
  if (std::holds_alternative<std::monostate>(keys.times)) {
    io::refuse_descents(x, keys, order);
  } else {
    put_oldest_first(x, keys, order);
  }
  return order;
}

RowOrder without_consumed(RowOrder order, Transform transform) {
  std::size_t kept = 0;
  std::size_t end = 0;
  for (std::size_t& length : order.lengths) {
    end += length;
    length -= std::min(length, rows_consumed(transform));
    for (std::size_t i = end - length; i < end; ++i) order.rows[kept++] = order.rows[i];
  }
  order.rows.resize(kept);
  return order;
}

Observations take_rows(const Observations& x, const RowOrder& order) {
  if (std::ranges::any_of(order.rows, [&](std::size_t row) { return row >= x.steps(); })) {
    core::fail("a row is wanted beyond the {} that there are", x.steps());
  }
  if (takes_all_in_place(order, x.steps())) return x.with_lengths(order.lengths);
  Observations taken = x.is_text()
                           ? Observations::coded(copy_rows<std::int32_t>(x, order.rows),
                                                 {x.vocabulary().begin(), x.vocabulary().end()})
                           : core::own(copy_rows<double>(x, order.rows), NumberType::float64,
                                       order.rows.size(), x.columns());
  if (x.has_covariates()) taken = taken.with_covariates(take_rows(x.covariates(), order));
  const auto rows = std::make_shared<const std::vector<std::size_t>>(order.rows);
  return taken.with_lengths(order.lengths)
      .with_input(x.input())
      .with_locator([before = x.locator(), rows, end = x.steps()](std::size_t row) {
        const std::size_t source = row < rows->size() ? (*rows)[row] : end;
        return before ? before(source) : fmt::format("row {}", source);
      });
}

void io::take_labels_and_times(Dataset& data, const RowOrder& order) {
  if (data.labels) data.labels = take_rows(*data.labels, order);
  if (data.time_name.empty() || takes_all_in_place(order, data.times.size())) return;
  TextColumn times;
  for (const std::size_t row : order.rows) times.push_back(data.times[row]);
  data.times = std::move(times);
}

}  // namespace markova
