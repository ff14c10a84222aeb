#pragma once

#include "emission/family.hpp"

// Columns that are independent given the state, each with a family of its own.
namespace markova::emission {

using ColumnParts = std::vector<std::shared_ptr<const Family>>;

/// With `names`, it is the family "mixed", and a parameter is called "column.parameter". Without,
/// the parts are of one family, whose parameters are N x D. Nothing is checked.
std::shared_ptr<const Family> side_by_side(ColumnParts parts, std::vector<std::string> names);
/// Empty unless the family is one of those.
std::span<const std::shared_ptr<const Family>> parts_of(const Family& family);

/// Readers find a column by its name in any case.
bool same_heading(std::string_view one, std::string_view other);

/// What of `rules` concerns one column, under the names that its family knows.
UpdateRules rules_of(const UpdateRules& rules, const std::vector<std::string>& names,
                     std::size_t column);

}  // namespace markova::emission
