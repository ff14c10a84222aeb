#pragma once

#include "emission/family.hpp"

namespace markova::emission {

/// For a family `one` of a single column: that family in each of several independent columns, if
/// the parameters are N x D or the data has D columns.
std::shared_ptr<const Family> make_each(const Registration& one, const Parameters& parameters);
std::shared_ptr<const Family> blank_each(const Registration& one, const Request& request);

template <const Registration& kOne>
inline constexpr Registration for_each_column{
    kOne.name, false, [](const Parameters& parameters) { return make_each(kOne, parameters); },
    [](const Request& request) { return blank_each(kOne, request); }};

}  // namespace markova::emission
