#include "markova/emission.hpp"

#include "core/fail.hpp"
#include "emission/column_words.hpp"
#include "emission/family.hpp"

namespace markova {

Emission::Emission(std::string_view family, const Parameters& parameters)
    : family_(emission::find_family(family).make(parameters)) {}

Emission::Emission(std::shared_ptr<const emission::Family> family) : family_(std::move(family)) {}

bool Emission::emits_symbols(std::string_view family) {
  return emission::find_family(family).emits_symbols;
}

std::string_view Emission::family() const { return family_->name(); }
std::size_t Emission::states() const { return family_->states(); }
std::size_t Emission::dimensions() const { return family_->dimensions(); }
Parameters Emission::parameters() const { return family_->parameters(); }
std::vector<std::vector<std::string>> Emission::words() const {
  return emission::words_of_columns(*family_);
}

std::size_t Emission::free_parameters() const {
  std::size_t count = 0;
  for (const emission::Group& group : family_->groups()) count += group.free_parameters;
  return count;
}

Parameter Emission::parameter(std::string_view name) const {
  for (auto& [key, value] : parameters()) {
    if (key == name) return std::move(value);
  }
  core::fail("this {} emission has no parameter '{}'", family(), name);
}

Array Emission::array(std::string_view name) const {
  Parameter value = parameter(name);
  if (auto* dense = std::get_if<Array>(&value)) return std::move(*dense);
  if (const auto* table = std::get_if<Table>(&value)) return table->to_dense();
  core::fail("the parameter '{}' is text, not numbers", name);
}

Observations emission::Family::sample_like(const Path& states, const Observations& x,
                                           core::Random& random) const {
  std::vector<std::size_t> lengths(x.sequences());
  for (std::size_t s = 0; s < lengths.size(); ++s)
    lengths[s] = x.boundaries()[s + 1] - x.boundaries()[s];
  return sample(states, lengths, random);
}

std::unique_ptr<emission::Density> emission::bind(const Family& family, const Observations& x) {
  if (x.is_text() && !Emission::emits_symbols(family.name())) {
    core::fail("the observations are text, but {} emissions are numbers", family.name());
  }
  if (x.columns() != family.dimensions()) {
    core::fail("the observations have {} column{}, but the model's emissions have {}", x.columns(),
               x.columns() == 1 ? "" : "s", family.dimensions());
  }
  for (std::size_t column = 0; family.name() != "mixed" && column < x.input().words.size();
       ++column)
    require_numbers(x, column, family.name());
  return family.bind(x);
}

}  // namespace markova
