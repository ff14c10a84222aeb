#include "emission/rules.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/shape.hpp"

namespace markova::emission {
namespace {

// The prior, if there is one. It may be one number, or have the shape with or without its first
// axis.
const Array* find_prior(const Prior& prior, std::string_view name, const Shape& shape) {
  const auto found = prior.find(name);
  if (found == prior.end()) return nullptr;
  const Shape& given = found->second.shape();
  if (found->second.size() != 1 && given != shape &&
      !std::equal(given.begin(), given.end(), shape.begin() + 1, shape.end())) {
    core::fail("the prior '{}' has shape {}, but it must be one number{} or have shape {}", name,
               core::describe(given), shape.size() > 1 ? ", be one row for all states," : "",
               core::describe(shape));
  }
  return &found->second;
}

}  // namespace

bool UpdateRules::freezes(std::string_view name) const {
  return std::ranges::find(frozen, name) != frozen.end();
}

PseudoCounts UpdateRules::pseudo_counts(std::string_view name, std::size_t rows,
                                        std::size_t columns) const {
  if (prior.empty()) return {smoothing, nullptr, columns};
  return {smoothing, find_prior(prior, name, rows == 1 ? Shape{columns} : Shape{rows, columns}),
          columns};
}

Belief UpdateRules::belief(std::string_view name, const Shape& shape,
                           std::size_t shared_axes) const {
  Belief belief{Array::filled(shape, 0.0), Array::filled(shape, 0.0)};
  const Array* given = find_prior(prior, name, shape);
  if (given == nullptr) return belief;

  const Array& weights = prior.at(std::string(name) + "_weight");
  const std::size_t axes = shape.size() - shared_axes;
  if (weights.size() != 1 &&
      (weights.rank() > axes ||
       !std::ranges::equal(weights.shape(), std::span(shape).first(weights.rank())))) {
    core::fail("the prior '{}_weight' has shape {}, but it must be one number{}", name,
               core::describe(weights.shape()), axes > 0 ? ", or one for each state" : "");
  }
  const std::size_t sharing = belief.values.size() / weights.size();
  for (std::size_t k = 0; k < belief.values.size(); ++k) {
    belief.weights(k) = weights(k / sharing);
    belief.values(k) = (*given)(k % given->size());
  }
  return belief;
}

}  // namespace markova::emission
