#pragma once

#include "emission/family.hpp"

namespace markova::emission {

/// For a family `one` of a single column: that family in each of several independent columns, if
/// the parameters are N x D or the data has D columns.
std::shared_ptr<const Family> make_each(const Registration& one, const Parameters& parameters);
std::shared_ptr<const Family> blank_each(const Registration& one, const Request& request);

/// Throws Error if this column of a table holds words.
void require_numbers(const Observations& x, std::size_t column, std::string_view family);
/// Turns the `values` of a row of a table with words into the numbers that stand for the family's
/// own words. Throws Error for a word that it does not take.
void recode_words(const Family& family, const Observations& x, std::size_t row,
                  std::span<double> values);
/// As Emission::words().
std::vector<std::vector<std::string>> words_of_columns(const Family& family);

template <const Registration& kOne>
inline constexpr Registration for_each_column{
    kOne.name, false, [](const Parameters& parameters) { return make_each(kOne, parameters); },
    [](const Request& request) { return blank_each(kOne, request); }};

}  // namespace markova::emission
