#include "emission/column_words.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/checks.hpp"
#include "core/number_type.hpp"
#include "core/quote.hpp"
#include "emission/alphabet.hpp"
#include "emission/columns_family.hpp"

namespace markova::emission {

Observations column_of(const Observations& x, std::size_t column) {
  NumberView numbers = x.numbers();
  if (numbers.rows > 0) numbers.data = core::address(numbers, 0, column);
  numbers.columns = 1;
  return Observations::view(numbers).with_locator(x.locator());
}

bool has_words(const Observations& x, std::size_t column) {
  return !x.input().words.empty() && !x.input().words[column].empty();
}

Observations column_or_text(const Observations& x, std::size_t column) {
  if (!has_words(x, column)) return column_of(x, column);
  Buffer<std::int32_t> codes(x.steps());
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const double code = x.value(row, column);
    codes[row] = std::isnan(code) ? Observations::missing_code
                                  : static_cast<std::int32_t>(std::clamp(code, -2.0, 2e9));
  }
  return Observations::coded(std::move(codes), x.input().words[column]).with_locator(x.locator());
}

void require_numbers(const Observations& x, std::size_t column, std::string_view family) {
  if (!has_words(x, column)) return;
  const auto word_at = [&](std::size_t row) -> const std::string& {
    return x.input().words[column].at(static_cast<std::size_t>(x.value(row, column)));
  };
  // One stray word makes words of a column's numbers too, and is the one to name.
  const auto is_stray = [&](std::size_t row) {
    return word_at(row).find_first_not_of("0123456789.,+-eE") != std::string::npos;
  };
  auto rows = std::views::iota(0UZ, x.steps()) | std::views::filter([&](std::size_t row) {
                return !std::isnan(x.value(row, column));
              });
  if (rows.empty()) return;
  const auto stray = std::ranges::find_if(rows, is_stray);
  const std::size_t row = stray == rows.end() ? rows.front() : *stray;
  core::fail(
      "{}, {}: {} is a word, but {} emissions are numbers; words need a categorical column of "
      "mixed emissions",
      x.locate(row), core::column_name(x, column), core::quote(word_at(row)), family);
}

void recode_words(const Family& family, const Observations& x, std::size_t row,
                  std::span<double> values) {
  const auto parts = parts_of(family);
  for (std::size_t column = 0; column < std::min(values.size(), family.dimensions()); ++column) {
    if (!has_words(x, column) || std::isnan(values[column])) continue;
    const Family& part = parts.empty() ? family : *parts[column];
    const Alphabet* symbols = part.symbols();
    if (symbols == nullptr) return require_numbers(x, column, part.name());
    const std::string& word = x.input().words[column].at(static_cast<std::size_t>(values[column]));
    const std::int32_t index = symbols->find(word);
    if (index == Alphabet::unknown) {
      core::fail("{}, {}: the symbol {} is not one of the model's symbols ({})", x.locate(row),
                 core::column_name(x, column), core::quote(word), symbols->describe());
    }
    values[column] =
        symbols->takes_codes() ? index : std::stod(symbols->name(static_cast<std::size_t>(index)));
  }
}

std::vector<std::vector<std::string>> words_of_columns(const Family& family) {
  const auto parts = parts_of(family);
  std::vector<std::vector<std::string>> words;
  for (std::size_t column = 0; column < parts.size(); ++column) {
    const Alphabet* symbols = parts[column]->symbols();
    if (symbols == nullptr || symbols->words().empty()) continue;
    words.resize(family.dimensions());
    words[column] = symbols->words();
  }
  return words;
}

}  // namespace markova::emission
