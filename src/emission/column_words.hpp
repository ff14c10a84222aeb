#pragma once

#include "emission/family.hpp"

// A table may have words in some columns. Such a column holds indices into its own list of them.
namespace markova::emission {

bool has_words(const Observations& x, std::size_t column);
/// A view of one column's numbers, which `x` must outlive.
Observations column_of(const Observations& x, std::size_t column);
/// The same, but as text if it holds words.
Observations column_or_text(const Observations& x, std::size_t column);

/// Throws Error if this column of a table holds words.
void require_numbers(const Observations& x, std::size_t column, std::string_view family);
/// Turns the `values` of a row of a table with words into the numbers that stand for the family's
/// own words. Throws Error for a word that it does not take.
void recode_words(const Family& family, const Observations& x, std::size_t row,
                  std::span<double> values);
/// As Emission::words().
std::vector<std::vector<std::string>> words_of_columns(const Family& family);

}  // namespace markova::emission
