#include "emission/custom.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "core/shape.hpp"
#include "emission/columns_family.hpp"
#include "emission/parameter_reader.hpp"

namespace markova::emission {
namespace {

using Range = CustomFamily::Range;

// A positive parameter whose square, or its inverse's, is no longer a number has run away.
constexpr double runaway = 1e150;

// Brings a theta without NaN within the limits of a fit. Returns the column in which it had
// collapsed, if any.
std::optional<std::size_t> confine(const Definition& definition, std::span<double> theta,
                                   const UpdateRules& rules) {
  std::optional<std::size_t> collapsed;
  for (std::size_t k = 0; k < theta.size(); ++k) {
    const auto& [range, slot, column] = definition.elements[k];
    if (slot.kind == Slot::Kind::probability) theta[k] = std::clamp(theta[k], 0.0, 1.0);
    if (slot.kind != Slot::Kind::positive && slot.kind != Slot::Kind::deviation) continue;
    const double floor = rules.scales[column].variance_floor;
    const double least = range == Range::variance    ? floor
                         : range == Range::deviation ? std::sqrt(floor)
                                                     : 1 / runaway;
    const double most = std::max(least, range == Range::variance ? runaway * runaway : runaway);
    if (theta[k] <= least || theta[k] >= most) collapsed = column;
    theta[k] = std::clamp(theta[k], least, most);
  }
  for (const auto& [name, range, size] : definition.form().parameters) {
    if (range == Range::distribution) {
      const double sum = std::reduce(theta.data(), theta.data() + size);
      for (double& share : theta.first(size)) share /= sum;
    }
    theta = theta.subspan(size);
  }
  return collapsed;
}

bool is_finite(std::span<const double> theta) {
  return std::ranges::all_of(theta, [](double value) { return std::isfinite(value); });
}

std::vector<double> usual_start(const Definition& definition, const UpdateRules& rules) {
  std::vector<double> theta;
  for (const auto& [range, slot, column] : definition.elements) {
    const ColumnScale& scale = rules.scales[column];
    theta.push_back(range == Range::real        ? 0
                    : range == Range::location  ? scale.centre
                    : range == Range::deviation ? scale.spread
                    : range == Range::variance  ? scale.spread * scale.spread
                    : range == Range::positive  ? 1
                                                : 0.5);
  }
  return theta;
}

// A few hundred of the valid rows, evenly spaced.
Array spaced_rows(const Definition& definition, const Observations& x) {
  const std::size_t columns = x.columns();
  const std::size_t space = 1 + x.steps() / 512;
  Buffer<double> values;
  for (std::size_t row = 0; row < x.steps();) {
    bool is_valid = true;
    for (std::size_t column = 0; column < columns; ++column)
      is_valid &= definition.supports(values.emplace_back(x.value(row, column)));
    if (!is_valid) values.resize(values.size() - columns);
    row += is_valid ? space : 1;
  }
  Shape shape = definition.shape(values.size() / columns);
  return Array::from_values(std::move(shape), std::move(values));
}

}  // namespace

std::vector<Group> CustomStates::groups() const {
  std::vector<Group> all;
  for (const auto& [name, range, size] : definition_.form().parameters)
    all.push_back({name, states() * (range == Range::distribution ? size - 1 : size)});
  return all;
}

Parameters CustomStates::parameters() const {
  Parameters all;
  std::size_t first = 0;
  for (const auto& [name, range, size] : definition_.form().parameters) {
    Array values = Array::uninitialized(per_state_shape(states(), size));
    for (std::size_t j = 0; j < states(); ++j)
      std::ranges::copy(thetas_.row(j).subspan(first, size), values.row(j).begin());
    all.emplace_back(name, std::move(values));
    first += size;
  }
  return all;
}

// The user's update moves all parameters at once, and is no maximum with some of them put back.
bool CustomStates::is_frozen(const UpdateRules& rules) const {
  const auto& declared = definition_.form().parameters;
  const auto freezes = [&](const auto& parameter) { return rules.freezes(parameter.name); };
  if (std::ranges::none_of(declared, freezes)) return false;
  if (std::ranges::all_of(declared, freezes)) return true;
  core::fail("the parameters of {} emissions can only be frozen all together", name());
}

// A state on a few equal values may divide 0 by 0. It keeps its parameters and counts as collapsed,
// unless no state does better, which is more likely a mistake in the update.
Update CustomStates::updated(std::span<const double> sums, const UpdateRules& rules) const {
  Array thetas = thetas_;
  if (is_frozen(rules)) return {std::make_shared<CustomStates>(definition_, std::move(thetas))};
  const std::size_t size = sums.size() / states();
  if (size == 1)
    core::fail("{} emissions cannot be fitted: the family defines no statistics", name());
  Update result;
  std::string failure;
  bool moved = false;
  for (std::size_t j = 0; j < states(); ++j) {
    const double weight = sums[j * size];
    if (weight < least_weight) continue;
    std::vector<double> means(size - 1);
    for (std::size_t k = 0; k < means.size(); ++k) means[k] = sums[j * size + 1 + k] / weight;
    const std::vector<double> given = definition_.update(means, thetas_.row(j));
    std::vector<double> next = given;
    std::optional<std::size_t> collapsed = confine(definition_, next, rules);
    if (is_finite(next)) {
      std::ranges::copy(next, thetas.row(j).begin());
      moved = true;
    } else {
      failure = fmt::format("update of {} returned {} for the mean statistics {:g}", name(),
                            definition_.describe(given), fmt::join(means, ", "));
      collapsed = 0;
    }
    if (collapsed) result.floored.push_back({j, *collapsed});
  }
  if (!moved && !failure.empty()) throw Error(failure);
  result.family = std::make_shared<CustomStates>(definition_, std::move(thetas));
  return result;
}

Observations CustomStates::sample(const Path& path, std::span<const std::size_t> /*lengths*/,
                                  core::Random& random) const {
  std::vector<std::size_t> counts(states(), 0);
  for (const std::int32_t state : path) ++counts[static_cast<std::size_t>(state)];
  std::vector<Array> draws(states());
  for (std::size_t j = 0; j < states(); ++j) {
    const auto seed = static_cast<std::uint64_t>(random.uniform() * 0x1p53);
    if (counts[j] > 0) draws[j] = definition_.sample(counts[j], seed, thetas_.row(j));
  }
  Array values = Array::uninitialized(definition_.shape(path.size()));
  for (std::size_t t = path.size(); t-- > 0;) {
    const auto state = static_cast<std::size_t>(path[t]);
    std::ranges::copy(draws[state].row(--counts[state]), values.row(t).begin());
  }
  return as_sample(std::move(values), definition_.support.whole);
}

// A forecast takes its quantiles from the tails.
std::optional<Marginal> CustomStates::marginal(std::size_t state, std::size_t /*column*/) const {
  const std::optional<Marginal> own = definition_.marginal(thetas_.row(state));
  if (!own || !definition_.code->cdf(std::round(own->mean), thetas_.row(state))) return {};
  return own;
}

double CustomStates::log_prior(const UpdateRules& rules) const {
  refuse_priors(*this, rules);
  return 0;
}

double CustomStates::least_occupancy() const {
  const std::size_t for_each_column = core::divide_up(definition_.elements.size(), dimensions());
  return definition_.support.whole ? 0 : static_cast<double>(for_each_column) + 2;
}

double CustomStates::sort_key(std::size_t state) const {
  const std::optional<Marginal> own = definition_.marginal(thetas_.row(state));
  return own ? own->mean : thetas_(state, 0);
}

std::shared_ptr<const Family> CustomStates::reordered(std::span<const std::size_t> order) const {
  return std::make_shared<CustomStates>(definition_, reorder_rows(thetas_, order));
}

void CustomStates::append_coordinates(const UpdateRules& rules, std::vector<double>& out) const {
  for (std::size_t k = 0; k < thetas_.size(); ++k) {
    const auto& [range, slot, column] = definition_.elements[k % definition_.elements.size()];
    out.push_back(slot.coordinate(thetas_(k), rules.scales[column]));
  }
}

std::shared_ptr<const Family> CustomStates::at(std::span<const double> coordinates,
                                               const UpdateRules& rules) const {
  Array thetas = thetas_;
  if (is_frozen(rules)) return std::make_shared<CustomStates>(definition_, std::move(thetas));
  for (std::size_t k = 0; k < thetas.size(); ++k) {
    const auto& [range, slot, column] = definition_.elements[k % definition_.elements.size()];
    thetas(k) = slot.value_at(coordinates[k], rules.scales[column]);
  }
  for (std::size_t j = 0; j < states(); ++j) confine(definition_, thetas.row(j), rules);
  if (!is_finite(thetas.values())) return nullptr;
  return std::make_shared<CustomStates>(definition_, std::move(thetas));
}

bool has_custom_part(const Family& family) {
  return dynamic_cast<const CustomStates*>(&family) != nullptr ||
         std::ranges::any_of(parts_of(family),
                             [](const auto& part) { return has_custom_part(*part); });
}

std::shared_ptr<const Family> make_custom(const Definition& definition,
                                          const Parameters& parameters) {
  const CustomFamily::Form& form = definition.form();
  std::vector<std::string_view> names;
  names.reserve(form.parameters.size());
  for (const auto& parameter : form.parameters) names.emplace_back(parameter.name);
  const ParameterReader reader(form.name, parameters, names);
  const std::size_t states = reader.per_state(names[0]).shape()[0];
  Array thetas = Array::uninitialized({states, definition.elements.size()});
  std::size_t first = 0;
  for (const auto& [name, range, size] : form.parameters) {
    const Array values =
        range == Range::distribution ? reader.distributions(name) : reader.array(name);
    if (const Shape wanted = per_state_shape(states, size); values.shape() != wanted) {
      core::fail("{} has shape {}, but it must be {}", name, core::describe(values.shape()),
                 core::describe(wanted));
    }
    for (std::size_t k = 0; k < values.size(); ++k) {
      definition.elements[first].slot.check(values, k);
      thetas(k / size, first + k % size) = values(k);
    }
    first += size;
  }
  return std::make_shared<CustomStates>(definition, std::move(thetas));
}

std::shared_ptr<const Family> blank_custom(const Definition& definition, const Request& request) {
  const CustomFamily::Form& form = definition.form();
  if (request.x.columns() != form.columns) {
    core::fail("the observations have {} column{}, but {} emissions have {}", request.x.columns(),
               request.x.columns() == 1 ? "" : "s", form.name, form.columns);
  }
  const Array rows = spaced_rows(definition, request.x);
  std::vector<double> theta = rows.empty() ? std::vector<double>() : definition.code->start(rows);
  if (theta.empty()) theta = usual_start(definition, request.rules);
  if (theta.size() != definition.elements.size()) {
    core::fail("start of {} returned {} numbers, but a state has {}", form.name, theta.size(),
               definition.elements.size());
  }
  confine(definition, theta, request.rules);
  if (!is_finite(theta))
    core::fail("start of {} returned {}", form.name, definition.describe(theta));
  Array thetas = Array::uninitialized({request.states, theta.size()});
  for (std::size_t k = 0; k < thetas.size(); ++k) thetas(k) = theta[k % theta.size()];
  return std::make_shared<CustomStates>(definition, std::move(thetas));
}

}  // namespace markova::emission
