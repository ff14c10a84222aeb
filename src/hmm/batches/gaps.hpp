#pragma once

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "markova/observations.hpp"

namespace markova::hmm {

/// A column of nothing but gaps does not show that it is one of words. If either of these is such
/// a column and the other is words, it takes the other's form.
inline void match_gaps(Observations& one, Observations& other) {
  if (one.is_text() == other.is_text()) return;
  Observations& numbers = one.is_text() ? other : one;
  const Observations& words = one.is_text() ? one : other;
  const auto is_gap = [&](std::size_t row) { return std::isnan(numbers.value(row)); };
  if (numbers.columns() != 1 ||
      !std::ranges::all_of(std::views::iota(0UZ, numbers.steps()), is_gap))
    return;
  std::vector<std::size_t> lengths(numbers.sequences());
  const auto cuts = numbers.boundaries();
  std::ranges::transform(cuts.subspan(1), cuts, lengths.begin(), std::minus());
  Observations gaps =
      Observations::coded(Buffer<std::int32_t>(numbers.steps(), Observations::missing_code), {})
          .with_lengths(lengths);
  if (numbers.has_covariates()) gaps = gaps.with_covariates(numbers.covariates());
  numbers = gaps.with_input(words.input());
}

}  // namespace markova::hmm
