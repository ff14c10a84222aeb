// Makes families of several columns, from their parameters or for a fit.

#include "emission/columns.hpp"

#include <algorithm>
#include <utility>

#include "core/checks.hpp"
#include "core/probability.hpp"
#include "core/quote.hpp"
#include "emission/column_words.hpp"
#include "emission/columns_family.hpp"
#include "emission/parameter_reader.hpp"

namespace markova::emission {
namespace {

using Names = std::vector<std::string>;

// Calls `make`, and names the column in its error.
template <class Make>
std::shared_ptr<const Family> in_column(const std::string& column, Make make) {
  try {
    return make();
  } catch (const Error& error) {
    core::fail("{}: {}", column, error.what());
  }
}

std::shared_ptr<const Family> blank_part(const Registration& family, const Request& request,
                                         const Names& names, std::size_t column) {
  if (!family.emits_symbols) require_numbers(request.x, column, family.name);
  return in_column(core::column_name(request.x, column), [&] {
    return family.blank({.x = column_or_text(request.x, column),
                         .states = request.states,
                         .covariance = {},
                         .rules = rules_of(request.rules, names, column),
                         .components = request.components});
  });
}

const Registration& family_of_one_column(std::string_view name) {
  for (const std::string_view other :
       {"bigram", "multinomial", "autoregressive", "regression", "precomputed", "mixed"}) {
    if (name == other) core::fail("{} emissions cannot be one of several mixed columns", name);
  }
  return find_family(name);
}

Names words_of(const Parameters& parameters, std::string_view name) {
  const auto found = std::ranges::find(parameters, name, &Parameters::value_type::first);
  const auto* words = found == parameters.end() ? nullptr : std::get_if<Names>(&found->second);
  if (words == nullptr || words->empty())
    core::fail("mixed emissions need the parameter '{}', with a word for each column", name);
  return *words;
}

std::shared_ptr<const Family> make_mixed(const Parameters& parameters) {
  Names names = words_of(parameters, "columns");
  const Names families = words_of(parameters, "column_families");
  core::check_names(names, "columns");
  if (families.size() != names.size())
    core::fail("there are {} families for {} columns", families.size(), names.size());
  std::vector<Parameters> shares(names.size());
  for (const auto& [key, value] : parameters) {
    if (key == "columns" || key == "column_families") continue;
    const std::size_t dot = key.rfind('.');
    const auto owner = std::ranges::find(names, key.substr(0, dot));
    if (dot == std::string::npos || owner == names.end())
      core::fail("the parameter '{}' must be written as COLUMN.NAME, for one of the columns", key);
    shares[static_cast<std::size_t>(owner - names.begin())].emplace_back(key.substr(dot + 1),
                                                                         value);
  }
  ColumnParts parts;
  for (std::size_t column = 0; column < names.size(); ++column) {
    parts.push_back(in_column(fmt::format("column {}", core::quote(names[column])), [&] {
      auto part = family_of_one_column(families[column]).make(shares[column]);
      if (part->dimensions() != 1) core::fail("its parameters are those of several columns");
      if (column > 0 && part->states() != parts[0]->states())
        core::fail("it has {} states, but the first has {}", part->states(), parts[0]->states());
      return part;
    }));
  }
  return side_by_side(std::move(parts), std::move(names));
}

std::string_view family_named(const Request& request, std::string_view column) {
  for (const bool exactly : {true, false}) {
    for (const auto& [name, family] : request.families) {
      if (exactly ? name == column : same_heading(name, column)) return family;
    }
  }
  core::fail("emission gives no family for the column {}", core::quote(column));
}

std::shared_ptr<const Family> blank_mixed(const Request& request) {
  const std::size_t columns = request.x.columns();
  if (request.families.size() != columns) {
    core::fail("mixed emissions need a family for each of the {} columns, but were given {}",
               columns, request.families.size());
  }
  Names names = request.x.input().columns;
  const bool by_name = !names.empty() && !request.families[0].first.empty();
  for (std::size_t column = names.size(); column < columns; ++column) {
    const std::string& given = request.families[column].first;
    names.push_back(given.empty() ? std::to_string(column) : given);
  }
  core::check_names(names, "columns");
  ColumnParts parts;
  for (std::size_t column = 0; column < columns; ++column) {
    const std::string_view family =
        by_name ? family_named(request, names[column]) : request.families[column].second;
    parts.push_back(blank_part(family_of_one_column(family), request, names, column));
  }
  return side_by_side(std::move(parts), std::move(names));
}

}  // namespace

extern constexpr Registration mixed{"mixed", false, make_mixed, blank_mixed};

std::shared_ptr<const Family> make_each(const Registration& one, const Parameters& parameters) {
  if (parameters.empty()) return one.make(parameters);
  std::vector<std::string_view> keys;
  for (const auto& entry : parameters) keys.emplace_back(entry.first);
  const ParameterReader reader(one.name, parameters, keys);
  const Array first = reader.per_state(keys[0]);
  const std::size_t states = first.shape()[0];
  std::vector<Parameters> shares(first.size() / states);
  for (const std::string_view key : keys) {
    const Array values = reader.like(key, keys[0]);
    for (std::size_t column = 0; column < shares.size(); ++column) {
      Array own = Array::uninitialized({states});
      for (std::size_t j = 0; j < states; ++j) own(j) = values.row(j)[column];
      shares[column].emplace_back(key, std::move(own));
    }
  }
  if (shares.size() == 1) return one.make(shares[0]);
  ColumnParts parts;
  for (const Parameters& share : shares) {
    parts.push_back(
        in_column(fmt::format("column {}", parts.size()), [&] { return one.make(share); }));
  }
  return side_by_side(std::move(parts), Names());
}

std::shared_ptr<const Family> blank_each(const Registration& one, const Request& request) {
  if (request.x.columns() == 1) return one.blank(request);
  ColumnParts parts;
  for (std::size_t column = 0; column < request.x.columns(); ++column)
    parts.push_back(blank_part(one, request, {}, column));
  return side_by_side(std::move(parts), Names());
}

}  // namespace markova::emission
