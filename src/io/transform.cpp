#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "markova/series.hpp"

namespace markova {
namespace {

constexpr std::array<std::string_view, 4> transform_names = {"none", "log", "difference",
                                                             "log-return"};
constexpr std::array<std::string_view, 6> data_format_names = {"plain",   "sentences", "tagged",
                                                               "columns", "conllu",    "fasta"};

/// Python's spelling, with an underscore, is taken too.
template <class Choice>
Choice choice_named(std::string_view what, std::span<const std::string_view> names,
                    std::string_view name) {
  std::string spelling(name);
  std::ranges::replace(spelling, '_', '-');
  const auto found = std::ranges::find(names, spelling);
  if (found == names.end()) {
    core::fail("the {} is {}; it must be one of {}", what, core::quote(name),
               fmt::join(names, ", "));
  }
  return static_cast<Choice>(found - names.begin());
}

bool takes_logarithm(Transform transform) {
  return transform == Transform::log || transform == Transform::log_return;
}

/// The values of `x`, or their logarithms.
Buffer<double> levels_of(const Observations& x, Transform transform) {
  const std::size_t width = x.columns();
  Buffer<double> levels(x.steps() * width);
  for (std::size_t row = 0; row < x.steps(); ++row) {
    for (std::size_t c = 0; c < width; ++c) {
      const double value = x.value(row, c);
      if (std::isinf(value) || (value <= 0 && takes_logarithm(transform))) {
        const auto& names = x.input().columns;
        core::fail("{}: {}{} has no {}; correct it or leave a gap", x.locate(row), value,
                   names.empty() ? "" : fmt::format(" in column {}", core::quote(names[c])),
                   takes_logarithm(transform) ? "finite logarithm" : "difference");
      }
      levels[row * width + c] = takes_logarithm(transform) ? std::log(value) : value;
    }
  }
  return levels;
}

Observations like(const Observations& x, Buffer<double> values,
                  const std::vector<std::size_t>& lengths, Transform transform) {
  InputFormat input = x.input();
  input.transform = transform;
  const std::size_t rows = std::reduce(lengths.begin(), lengths.end());
  const Shape shape = x.columns() == 1 ? Shape{rows} : Shape{rows, x.columns()};
  return Observations(Array::from_values(shape, std::move(values)))
      .with_lengths(lengths)
      .with_input(std::move(input));
}

}  // namespace

std::string_view name_of(Transform transform) {
  return transform_names.at(static_cast<std::size_t>(transform));
}

std::string_view name_of(DataFormat format) {
  return data_format_names.at(static_cast<std::size_t>(format));
}

Transform transform_named(std::string_view name) {
  return choice_named<Transform>("transform", transform_names, name);
}

DataFormat format_named(std::string_view name) {
  return choice_named<DataFormat>("format", data_format_names, name);
}

std::size_t rows_consumed(Transform transform) {
  return transform == Transform::difference || transform == Transform::log_return ? 1 : 0;
}

Observations transformed(const Observations& x, Transform transform) {
  if (transform == Transform::none) return x;
  if (x.is_text() || !x.input().words.empty())
    core::fail("the transform {} needs numbers, not symbols", name_of(transform));
  Buffer<double> values = levels_of(x, transform);
  const std::size_t width = x.columns();
  const std::size_t consumed = rows_consumed(transform);
  const auto cuts = x.boundaries();

  std::vector<std::size_t> lengths;
  // Where each sequence ends afterwards, and how many rows have been used up by then.
  std::vector<std::pair<std::size_t, std::size_t>> shifts;
  std::size_t rows = 0;
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    const std::size_t first = std::min(cuts[s] + consumed, cuts[s + 1]);
    const std::size_t shift = first - rows;
    for (std::size_t i = first * width; consumed > 0 && i < cuts[s + 1] * width; ++i) {
      values[i - shift * width] = values[i] - values[i - width];
    }
    rows += lengths.emplace_back(cuts[s + 1] - first);
    shifts.emplace_back(rows, shift);
  }
  values.resize(rows * width);

  Observations result = like(x, std::move(values), lengths, transform);
  if (x.has_covariates()) {
    RowOrder order{std::vector<std::size_t>(x.steps()), {}};
    std::iota(order.rows.begin(), order.rows.end(), 0);
    for (std::size_t s = 0; s < x.sequences(); ++s) order.lengths.push_back(cuts[s + 1] - cuts[s]);
    result = result.with_covariates(
        take_rows(x.covariates(), without_consumed(std::move(order), transform)));
  }
  if (!x.locator()) return result;
  return result.with_locator([before = x.locator(), shifts, end = x.steps()](std::size_t row) {
    const auto sequence =
        std::ranges::find_if(shifts, [row](const auto& shift) { return row < shift.first; });
    return before(sequence == shifts.end() ? end : row + sequence->second);
  });
}

Observations untransformed(const Observations& x, Transform transform) {
  if (transform == Transform::none || x.is_text()) return x;
  const std::size_t width = x.columns();
  const std::size_t consumed = rows_consumed(transform);
  const auto cuts = x.boundaries();
  Buffer<double> values;
  values.reserve((x.steps() + consumed * x.sequences()) * width);
  std::vector<std::size_t> lengths;
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    values.insert(values.end(), consumed * width, 0.0);
    for (std::size_t row = cuts[s]; row < cuts[s + 1]; ++row) {
      for (std::size_t c = 0; c < width; ++c) {
        values.push_back(x.value(row, c) + (consumed > 0 ? values[values.size() - width] : 0));
      }
    }
    lengths.push_back(cuts[s + 1] - cuts[s] + consumed);
  }
  if (takes_logarithm(transform)) {
    for (double& value : values) value = std::exp(value);
  }
  return like(x, std::move(values), lengths, Transform::none);
}

}  // namespace markova
