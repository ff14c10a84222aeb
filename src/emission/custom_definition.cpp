#include "emission/custom_definition.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "core/fail.hpp"
#include "core/probability.hpp"
#include "core/quote.hpp"
#include "core/shape.hpp"
#include "emission/special.hpp"

namespace markova::emission {
namespace {

// Far above any real log-density, and low enough that their sums stay finite.
constexpr double largest_log_density = 1e100;

Support support_of(CustomFamily::Support support) {
  constexpr double least = std::numeric_limits<double>::denorm_min();
  constexpr double most = std::numeric_limits<double>::max();
  constexpr std::array<Support, 5> supports{
      {{-most, most, false, "finite"},
       {least, most, false, "positive"},
       {0, most, false, "0 or more"},
       {least, 1 - 0x1p-53, false, "strictly between 0 and 1"},
       all_counts}};
  return supports.at(static_cast<std::size_t>(support));
}

Slot::Kind kind_of(CustomFamily::Range range) {
  using enum Slot::Kind;
  constexpr std::array kinds{real,     location,    deviation,  positive,
                             positive, probability, probability};
  return kinds.at(static_cast<std::size_t>(range));
}

// Names also stand in files, in lists on the command line and after a column's name and a dot.
void check_spelling(std::string_view what, std::string_view name) {
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  if (name.empty() || name.find_first_not_of(allowed) != name.npos) {
    core::fail("{} is {}, but it must be made of ASCII letters, digits and underscores", what,
               core::quote(name));
  }
}

void check_form(const CustomFamily::Form& form) {
  constexpr std::size_t largest = 1U << 20U;
  check_spelling("the name of a family", form.name);
  if (form.columns == 0 || form.columns > largest)
    core::fail("{} has {} columns, but it must have from 1 to {}", form.name, form.columns,
               largest);
  if (form.parameters.empty()) core::fail("{} must declare a parameter", form.name);
  std::set<std::string_view> taken{"family", "emission", "start",      "transitions", "end",
                                   "stay",   "symbols",  "covariance", "durations",   "covariates"};
  for (const auto& [name, range, size] : form.parameters) {
    check_spelling("the name of a parameter", name);
    if (!taken.insert(name).second)
      core::fail("{} cannot call a parameter '{}': the name is in use", form.name, name);
    const std::size_t least = range == CustomFamily::Range::distribution ? 2 : 1;
    if (size < least || size > largest)
      core::fail("'{}' has size {}, but it must be from {} to {}", name, size, least, largest);
  }
}

}  // namespace

Definition::Definition(std::shared_ptr<const CustomFamily> family)
    : code(std::move(family)), support(support_of(form().support)) {
  check_form(form());
  for (const auto& [name, range, size] : form().parameters) {
    for (std::size_t k = 0; k < size; ++k)
      elements.push_back({range, {name, kind_of(range)}, k % form().columns});
  }
}

Shape Definition::shape(std::size_t rows) const {
  return form().columns == 1 ? Shape{rows} : Shape{rows, form().columns};
}

bool Definition::supports(double value) const {
  return !std::isnan(value) && !support.excludes(value);
}

std::string Definition::describe(Numbers theta) const {
  std::vector<std::string> parts;
  for (const auto& [name, range, size] : form().parameters) {
    parts.push_back(fmt::format("{} = {:g}", name, fmt::join(theta.first(size), " ")));
    theta = theta.subspan(size);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void Definition::require_shape(std::string_view method, const Array& result,
                               const Shape& wanted) const {
  if (result.shape() == wanted) return;
  core::fail("{} of {} returned shape {}, but it must be {}", method, form().name,
             core::describe(result.shape()), core::describe(wanted));
}

Array Definition::log_density(const Array& x, Numbers theta) const {
  Array result = code->log_density(x, theta);
  require_shape("log_density", result, {x.shape()[0]});
  for (std::size_t row = 0; row < result.size(); ++row) {
    if (result(row) <= largest_log_density) continue;
    core::fail("log_density of {} returned {} at {}, with {}; it must be a number or -inf",
               form().name, result(row), fmt::join(x.row(row), " "), describe(theta));
  }
  return result;
}

std::size_t Definition::statistics_count(const Array& x, Numbers theta) const {
  if (statistics_count_ == 0) {
    const std::optional<Array> result = code->statistics(x, theta);
    // Other ranks are refused once there are enough rows to show the mistake.
    if (result && !result->empty()) statistics_count_ = result->size() / x.shape()[0];
  }
  return statistics_count_;
}

Array Definition::statistics(const Array& x, Numbers theta) const {
  Array result = code->statistics(x, theta).value_or(Array());
  require_shape("statistics", result, {statistics_count_, x.shape()[0]});
  return result;
}

std::vector<double> Definition::update(Numbers means, Numbers theta) const {
  std::vector<double> next = code->update(means, theta);
  if (next.size() != theta.size()) {
    core::fail("update of {} returned {} numbers, but a state has {}", form().name, next.size(),
               theta.size());
  }
  return next;
}

Array Definition::sample(std::size_t rows, std::uint64_t seed, Numbers theta) const {
  std::optional<Array> draws = code->sample(rows, seed, theta);
  if (!draws)
    core::fail("{} emissions cannot be sampled: the family defines no sample", form().name);
  require_shape("sample", *draws, shape(rows));
  for (const double value : draws->values()) {
    if (supports(value)) continue;
    core::fail("sample of {} returned {}, with {}, which is not {}", form().name, value,
               describe(theta), support.description);
  }
  return std::move(*draws);
}

Tails Definition::tails(double value, Numbers theta) const {
  const auto after = [&](double place) {
    const std::optional<double> share =
        code->cdf(std::clamp(place, support.lowest, support.highest), theta);
    if (!share || form().columns > 1)
      core::fail("residuals need a cdf of one column, and {} has none", form().name);
    if (place < support.lowest) return Tails{core::impossible, 0};
    if (place > support.highest) return Tails{0, core::impossible};
    if (std::isnan(*share) || std::abs(*share - 0.5) > 0.5 + 1e-9) {
      core::fail("cdf of {} returned {} at {}, with {}", form().name, *share, place,
                 describe(theta));
    }
    // A tail that was rounded away is not impossible.
    const double kept = std::clamp(*share, 1e-300, 1 - 0x1p-53);
    return Tails{std::log(kept), std::log1p(-kept)};
  };
  return support.whole ? count_tails(value, after) : after(value);
}

std::optional<Marginal> Definition::marginal(Numbers theta) const {
  const auto moments = code->moments(theta);
  if (!moments || form().columns > 1) return {};
  if (!std::isfinite(moments->mean + moments->variance) || moments->variance < 0) {
    core::fail("moments of {} returned the mean {} and the variance {}, with {}", form().name,
               moments->mean, moments->variance, describe(theta));
  }
  return Marginal{moments->mean, moments->variance, support.whole};
}

}  // namespace markova::emission
