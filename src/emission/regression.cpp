#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/linear_algebra.hpp"
#include "core/shape.hpp"
#include "emission/law.hpp"
#include "emission/lines.hpp"
#include "emission/parameter_reader.hpp"

namespace markova::emission {
namespace {

constexpr double not_known = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t most_lags = 100;
constexpr std::size_t most_terms = 2000;

void require_symmetric(Array& matrices, std::size_t size) {
  for (std::size_t k = 0; k < matrices.size(); ++k) {
    const std::size_t first = k - k % (size * size);
    const std::size_t row = k / size % size;
    const std::size_t column = k % size;
    const std::size_t mirror = first + column * size + row;
    const double scale = std::sqrt(std::abs(matrices(first + row * (size + 1)))) *
                         std::sqrt(std::abs(matrices(first + column * (size + 1))));
    if (std::abs(matrices(k) - matrices(mirror)) > 1e-8 * scale) {
      core::fail("{} is {}, but {} is {}; the matrix must be symmetric",
                 element_name("variances", matrices, k), matrices(k),
                 element_name("variances", matrices, mirror), matrices(mirror));
    }
    matrices(mirror) = matrices(k);
  }
}

Shape variances_shape(std::size_t states, std::size_t size) {
  return size == 1 ? Shape{states} : Shape{states, size, size};
}

Shape coefficients_shape(std::size_t states, std::size_t size, std::size_t terms) {
  return size == 1 ? Shape{states, terms} : Shape{states, terms / size, size, size};
}

template <bool kLagged>
std::shared_ptr<const Family> make_lines(const Parameters& parameters) {
  const ParameterReader reader(kLagged ? "autoregressive" : "regression", parameters,
                               {"intercepts", "coefficients", "variances"});
  Lines lines{reader.per_state("intercepts"), reader.array("coefficients"),
              reader.array("variances")};
  const std::size_t states = lines.states();
  const std::size_t size = lines.responses();
  if (lines.intercepts.rank() == 2 && (size == 1 || !kLagged)) {
    core::fail("intercepts has shape {}, but for one response it must be ({})",
               core::describe(lines.intercepts.shape()), states);
  }
  const auto require_shape = [&](std::string_view name, const Array& given, const Shape& wanted) {
    if (given.shape() == wanted) return;
    core::fail("{} has shape {}, but with intercepts of shape {} it must be {}", name,
               core::describe(given.shape()), core::describe(lines.intercepts.shape()),
               core::describe(wanted));
  };
  require_shape("variances", lines.variances, variances_shape(states, size));
  // The axis of the lags may be left out if there is one.
  if (const std::span<const double> slopes = lines.coefficients.values();
      lines.coefficients.shape() == lines.variances.shape()) {
    lines.coefficients =
        Array::from_values(coefficients_shape(states, size, size), {slopes.begin(), slopes.end()});
  }
  const std::size_t lags = lines.coefficients.rank() > 1 ? lines.coefficients.shape()[1] : 1;
  require_shape("coefficients", lines.coefficients,
                coefficients_shape(states, size, std::max<std::size_t>(lags, 1) * size));
  require_symmetric(lines.variances, size);
  return std::make_shared<RegressionFamily>(kLagged, std::move(lines));
}

template <bool kLagged>
std::shared_ptr<const Family> blank_lines(const Request& request) {
  const std::size_t states = request.states;
  const std::size_t size = kLagged ? request.x.columns() : 1;
  const std::size_t lags = request.lags.value_or(1);
  if (kLagged && (lags == 0 || lags > most_lags))
    core::fail("lags is {}, but it must be from 1 to {}", lags, most_lags);
  const std::size_t terms = kLagged ? lags * size : request.x.columns() - 1;
  if (terms == 0)
    core::fail("regression emissions need the response and then at least one more column");
  if (terms > most_terms)
    core::fail("each response would have {} coefficients, past the limit of {}", terms, most_terms);
  Lines lines{Array::uninitialized(per_state_shape(states, size)),
              Array::filled(coefficients_shape(states, size, terms), 0.0),
              Array::filled(variances_shape(states, size), 0.0)};
  for (std::size_t k = 0; k < states * size; ++k) {
    const ColumnScale& scale = request.rules.scales[k % size];
    lines.intercepts(k) = scale.centre;
    lines.variances(k * size + k % size) =
        std::max(scale.spread * scale.spread, scale.variance_floor);
  }
  return std::make_shared<RegressionFamily>(kLagged, std::move(lines));
}

}  // namespace

RegressionFamily::RegressionFamily(bool is_lagged, Lines lines)
    : is_lagged_(is_lagged), lines_(std::move(lines)), roots_(lines_.variances) {
  for (std::size_t j = 0; j < lines_.states(); ++j) {
    if (!std::ranges::all_of(roots_.row(j), [](double value) { return std::isfinite(value); }))
      core::fail("the observations are too large: their variance is past the range of a double");
    if (lines_.responses() == 1) Slot{"variances", Slot::Kind::positive}.check(roots_, j);
    if (!core::factorize(roots_.row(j), lines_.responses()))
      core::fail("variances[{}] is not positive definite", j);
  }
}

Update RegressionFamily::with(Lines moved, const UpdateRules& rules) const {
  std::vector<double> floors(lines_.responses());
  for (std::size_t d = 0; d < floors.size(); ++d) floors[d] = rules.scales[d].variance_floor;
  Update result;
  for (std::size_t j = 0; j < states() && !rules.freezes("variances"); ++j) {
    for (const std::size_t column : core::raise_to_floors(moved.variances.row(j), floors))
      result.floored.push_back({j, column});
  }
  result.family = std::make_shared<RegressionFamily>(is_lagged_, std::move(moved));
  return result;
}

std::vector<Group> RegressionFamily::groups() const {
  return {{"intercepts", lines_.intercepts.size()},
          {"coefficients", lines_.coefficients.size()},
          {"variances", lines_.intercepts.size() * (lines_.responses() + 1) / 2}};
}

Parameters RegressionFamily::parameters() const {
  return {{"intercepts", lines_.intercepts},
          {"coefficients", lines_.coefficients},
          {"variances", lines_.variances}};
}

// It solves level = intercepts + (the sum of the coefficients) level.
std::vector<double> RegressionFamily::level(std::size_t state) const {
  const std::size_t size = lines_.responses();
  std::vector<double> pull(size * size, 0.0);
  for (std::size_t d = 0; d < size; ++d) {
    pull[d * size + d] = 1;
    for (std::size_t k = 0; k < lines_.terms(); ++k)
      pull[d * size + k % size] -= lines_.coefficients(lines_.slope(state, d, k));
  }
  const std::span<const double> intercepts = lines_.intercepts.row(state);
  std::vector<double> result(intercepts.begin(), intercepts.end());
  core::solve(pull, result);
  if (!std::isfinite(std::reduce(result.begin(), result.end()))) std::ranges::fill(result, 0.0);
  return result;
}

// Before a sequence begins, the values are at the level of its first state.
void RegressionFamily::draw(const Path& path, std::size_t first, std::size_t last, Array& values,
                            core::Random& random) const {
  if (first == last) return;
  const std::size_t size = lines_.responses();
  const std::vector<double> before =
      is_lagged_ ? level(static_cast<std::size_t>(path[first])) : std::vector<double>();
  std::vector<double> noise(size);
  for (std::size_t t = first; t < last; ++t) {
    const auto state = static_cast<std::size_t>(path[t]);
    const auto term = [&](std::size_t k) {
      if (!is_lagged_) return values(t, k + 1);
      return t - first > k / size ? values(t - 1 - k / size, k % size) : before[k % size];
    };
    for (std::size_t d = 0; d < size; ++d) {
      noise[d] = random.normal();
      if (t - first < memory() && !std::isnan(values(t, d))) continue;
      values(t, d) = std::inner_product(noise.data(), noise.data() + d + 1,
                                        &roots_.row(state)[d * size], lines_.mean(state, d, term));
      if (is_lagged_ && !std::isfinite(values(t, d)))
        core::fail("the autoregression is explosive: step {} of a sample overflows", t - first);
    }
  }
}

Observations RegressionFamily::sample(const Path& path, std::span<const std::size_t> lengths,
                                      core::Random& random) const {
  if (!is_lagged_)
    core::fail("regression emissions can be sampled only at given regressors, which are missing");
  Array values = Array::filled({path.size(), dimensions()}, not_known);
  for (std::size_t first = 0; const std::size_t length : lengths) {
    draw(path, first, first + length, values, random);
    first += length;
  }
  return values;
}

Observations RegressionFamily::sample_like(const Path& path, const Observations& x,
                                           core::Random& random) const {
  Array values = Array::uninitialized({x.steps(), x.columns()});
  for (std::size_t k = 0; k < values.size(); ++k)
    values(k) = x.value(k / x.columns(), k % x.columns());
  for (std::size_t s = 0; s < x.sequences(); ++s)
    draw(path, x.boundaries()[s], x.boundaries()[s + 1], values, random);
  return values;
}

Tails RegressionFamily::tails(std::size_t /*state*/, std::size_t /*column*/,
                              double /*value*/) const {
  return {not_known, not_known};
}

Tails RegressionFamily::tails_at(std::size_t state, const Observations& x, std::size_t row,
                                 std::size_t column) const {
  const std::size_t size = lines_.responses();
  if (column >= size || row - x.boundaries()[x.sequence_of(row)] < memory())
    return {not_known, not_known};
  const double expected = lines_.mean(state, column, [&](std::size_t k) {
    return x.value(is_lagged_ ? row - 1 - k / size : row, source(k));
  });
  const double variance = lines_.variances.row(state)[column * (size + 1)];
  return normal_tails((x.value(row, column) - expected) / std::sqrt(variance));
}

double RegressionFamily::log_prior(const UpdateRules& rules) const {
  refuse_priors(*this, rules);
  return 0;
}

double RegressionFamily::least_share(std::size_t state) const {
  double ratio = 1;
  for (std::size_t j = 0; j < states(); ++j) {
    for (std::size_t k = 0; k < roots_.row(j).size(); k += lines_.responses() + 1)
      ratio = std::max(ratio, roots_.row(j)[k] / roots_.row(state)[k]);
  }
  return 2 / std::clamp(ratio, 2.0, 4.0);
}

std::shared_ptr<const Family> RegressionFamily::reordered(
    std::span<const std::size_t> order) const {
  return std::make_shared<RegressionFamily>(
      is_lagged_,
      Lines{reorder_rows(lines_.intercepts, order), reorder_rows(lines_.coefficients, order),
            reorder_rows(lines_.variances, order)});
}

// For each state and response: the slopes, the mean at the centre of the terms, and its row of the
// Cholesky factor.
void RegressionFamily::append_coordinates(const UpdateRules& rules,
                                          std::vector<double>& out) const {
  const std::size_t size = lines_.responses();
  const auto centre = [&](std::size_t k) { return rules.scales[source(k)].centre; };
  for (std::size_t j = 0; j < states(); ++j) {
    for (std::size_t d = 0; d < size; ++d) {
      const ColumnScale& response = rules.scales[d];
      for (std::size_t k = 0; k < lines_.terms(); ++k) {
        out.push_back(lines_.coefficients(lines_.slope(j, d, k)) * rules.scales[source(k)].spread /
                      response.spread);
      }
      out.push_back((lines_.mean(j, d, centre) - response.centre) / response.spread);
      for (const double root : roots_.row(j).subspan(d * size, d + 1))
        out.push_back(root / response.spread);
    }
  }
}

std::shared_ptr<const Family> RegressionFamily::at(std::span<const double> coordinates,
                                                   const UpdateRules& rules) const {
  const std::size_t size = lines_.responses();
  const double* next = coordinates.data();
  Lines moved = lines_;
  std::vector<double> root(size * size, 0.0);
  double total = 0;
  for (std::size_t j = 0; j < states(); ++j) {
    for (std::size_t d = 0; d < size; ++d) {
      const ColumnScale& response = rules.scales[d];
      double intercept = response.centre + next[lines_.terms()] * response.spread;
      for (std::size_t k = 0; k < lines_.terms(); ++k) {
        const ColumnScale& scale = rules.scales[source(k)];
        double& slope = moved.coefficients(lines_.slope(j, d, k));
        if (!rules.freezes("coefficients")) slope = next[k] * response.spread / scale.spread;
        intercept -= slope * scale.centre;
      }
      next += lines_.terms() + 1;
      if (!rules.freezes("intercepts")) moved.intercepts.row(j)[d] = intercept;
      total += intercept;
      for (double& value : std::span(root).subspan(d * size, d + 1)) {
        value = *next++ * response.spread;
        total += value * value;
      }
    }
    if (!rules.freezes("variances")) core::square_lower(root, size, false, moved.variances.row(j));
  }
  return std::isfinite(total) ? with(std::move(moved), rules).family : nullptr;
}

// P of T steps can be picked in about T^P ways, each of which gives a line and its width; and the
// luckiest of that many tries gains about the logarithm of their number.
double gain_by_chance(const Family& family, std::span<const double> occupancy) {
  const auto* own = dynamic_cast<const RegressionFamily*>(&family);
  if (own == nullptr) return 0;
  const Lines& lines = own->lines();
  const auto log_volume = [&](std::size_t state) {
    double sum = 0;
    for (std::size_t d = 0; d < lines.responses(); ++d)
      sum += std::log2(own->roots().row(state)[d * (lines.responses() + 1)]);
    return sum;
  };
  const double steps = std::reduce(occupancy.begin(), occupancy.end());
  if (steps <= 1) return 0;
  double usual = 0;
  for (std::size_t j = 0; j < occupancy.size(); ++j) usual += occupancy[j] / steps * log_volume(j);
  // A state with under a tenth of the steps counts from half the usual width, and in full from a
  // quarter.
  double narrow = 0;
  for (std::size_t j = 0; j < occupancy.size(); ++j)
    narrow += occupancy[j] < steps / 10 ? std::clamp(usual - log_volume(j) - 1, 0.0, 1.0) : 0;
  return narrow * static_cast<double>(1 + lines.terms() + lines.responses()) * std::log(steps);
}

std::vector<std::size_t> constant_regressors(const Family& family,
                                             std::span<const ColumnScale> scales) {
  std::vector<std::size_t> columns;
  for (std::size_t column = family.dimensions() - family.regressors(); column < scales.size();
       ++column) {
    if (!scales[column].varies) columns.push_back(column);
  }
  return columns;
}

extern constexpr Registration autoregressive{"autoregressive", false, make_lines<true>,
                                             blank_lines<true>};
extern constexpr Registration regression{"regression", false, make_lines<false>,
                                         blank_lines<false>};

}  // namespace markova::emission
