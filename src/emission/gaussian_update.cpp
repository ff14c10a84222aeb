// The Gaussian M-step, with its priors and floors.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/linear_algebra.hpp"
#include "emission/gaussian.hpp"

namespace markova::emission {
namespace {

Belief mean_belief(const GaussianFamily& family, const UpdateRules& rules) {
  return rules.belief("means", family.means().shape(), family.has_matrices() ? 1 : 0);
}

// One number means that variance in each column, and no covariance.
Belief covariance_belief(const GaussianFamily& family, const UpdateRules& rules) {
  Belief belief =
      rules.belief("covariances", family.covariances().shape(), family.has_matrices() ? 2 : 0);
  const std::size_t size = family.matrix_size();
  if (!rules.prior.contains("covariances")) return belief;
  const bool one_number = rules.prior.at("covariances").size() == 1;
  for (std::size_t k = 0; one_number && k < belief.values.size(); ++k) {
    if (k % size != k / size % size) belief.values(k) = 0;
  }
  Array factors = belief.values;
  for (std::size_t first = 0; first < factors.size(); first += size * size) {
    const std::span<double> matrix = belief.values.values().subspan(first, size * size);
    for (std::size_t k = 0; k < matrix.size(); ++k)
      matrix[k] = matrix[std::max(k, k % size * size + k / size)];
    // The least rise of its diagonal makes a semidefinite matrix definite.
    for (std::size_t k = first; k < first + size * size; k += size + 1)
      factors(k) += 1e-9 * factors(k) + std::numeric_limits<double>::min();
    if (!core::factorize(factors.values().subspan(first, size * size), size)) {
      core::fail("the prior 'covariances' must be positive semidefinite");
    }
  }
  return belief;
}

// Adds weight * (a - b)(a - b)' of one state to whatever of it `squares` keeps.
void add_offset(const GaussianFamily& family, std::size_t state, std::span<const double> weights,
                const Array& a, const Array& b, Array& squares) {
  const std::size_t columns = family.dimensions();
  const auto offset = [&](std::size_t column) {
    return a(state * columns + column) - b(state * columns + column);
  };
  for (std::size_t i = 0; i < columns; ++i) {
    if (weights[i] == 0) continue;
    double* place = squares.data() + family.covariance_index(state, i);
    if (!family.has_matrices()) *place += weights[i] * offset(i) * offset(i);
    for (std::size_t k = 0; family.has_matrices() && k < columns; ++k)
      place[i * columns + k] += weights[i] * (offset(i) * offset(k));
  }
}

// log |S| + tr(S^-1 scatter), which the M-step minimises.
double misfit(std::span<const double> covariance, std::span<const double> scatter,
              std::size_t size) {
  std::vector<double> factor(covariance.begin(), covariance.end());
  if (!core::factorize(factor, size)) return HUGE_VAL;
  core::invert_lower(factor, size);
  std::vector<double> precision(factor.size());
  core::square_lower(factor, size, true, precision);
  double sum = std::inner_product(precision.begin(), precision.end(), scatter.begin(), 0.0);
  for (std::size_t i = 0; i < size; ++i) sum -= 2 * std::log(factor[i * size + i]);
  return sum;
}

}  // namespace

Moments::Moments(const GaussianFamily& family)
    : weights(Array::filled(family.means().shape(), 0.0)),
      means(family.means()),
      squares(Array::filled(family.covariances().shape(), 0.0)) {}

Update GaussianFamily::updated(Moments moments, const UpdateRules& rules) const {
  const Belief location = mean_belief(*this, rules);
  Array means = rules.freezes("means") ? means_ : moments.means;
  for (std::size_t k = 0; k < means.size(); ++k) {
    const double weight = location.weights(k);
    if (weight > 0 && !rules.freezes("means"))
      means(k) += (location.values(k) - means(k)) * weight / (moments.weights(k) + weight);
  }

  // Columns or states that share a covariance pool their weights.
  const std::size_t area = matrix_size() * matrix_size();
  const Belief spread = covariance_belief(*this, rules);
  std::vector<double> pooled(covariances_.size() / area);
  for (std::size_t k = 0; k < pooled.size(); ++k) pooled[k] = spread.weights(k * area);
  for (std::size_t j = 0; j < states(); ++j) {
    add_offset(*this, j, moments.weights.row(j), moments.means, means, moments.squares);
    add_offset(*this, j, location.weights.row(j), location.values, means, moments.squares);
    for (std::size_t i = 0; i < dimensions() / matrix_size(); ++i)
      pooled[covariance_index(j, i) / area] += moments.weights.row(j)[i];
  }
  Array covariances = covariances_;
  for (std::size_t k = 0; k < covariances.size(); ++k) {
    if (pooled[k / area] >= least_weight)
      covariances(k) =
          (moments.squares(k) + spread.weights(k) * spread.values(k)) / pooled[k / area];
  }
  return with(std::move(means), std::move(covariances), rules);
}

// -(w log |S| + tr(S^-1 Q)) / 2 for each covariance S, where Q holds the squares that the priors
// add.
double GaussianFamily::log_prior(const UpdateRules& rules) const {
  if (rules.prior.empty()) return 0;
  const Belief location = mean_belief(*this, rules);
  const Belief spread = covariance_belief(*this, rules);
  Array squares = spread.values;
  for (std::size_t k = 0; k < squares.size(); ++k) squares(k) *= spread.weights(k);
  for (std::size_t j = 0; j < states(); ++j)
    add_offset(*this, j, location.weights.row(j), location.values, means_, squares);

  const std::size_t size = matrix_size();
  Array inverses = roots_;
  std::vector<double> precision(size * size);
  double sum = 0;
  for (std::size_t first = 0; first < inverses.size(); first += size * size) {
    const std::span<double> inverse = inverses.values().subspan(first, size * size);
    core::invert_lower(inverse, size);
    core::square_lower(inverse, size, true, precision);
    for (std::size_t i = 0; i < size; ++i)
      sum += spread.weights(first) * std::log(inverse[i * size + i]);
    for (std::size_t k = 0; k < precision.size(); ++k) sum -= precision[k] * squares(first + k) / 2;
  }
  return sum;
}

Update GaussianFamily::with(Array means, Array covariances, const UpdateRules& rules) const {
  if (rules.freezes("covariances"))
    return {std::make_shared<GaussianFamily>(type_, std::move(means), covariances_)};
  std::vector<double> floors;
  floors.reserve(rules.scales.size());
  for (const ColumnScale& scale : rules.scales) {
    // One floor for all states, or they would gain likelihood by shrinking the floor with the rest.
    const double shared =
        has_matrices() && scale.dependent ? 1e-7 * scale.spread * scale.spread : 0;
    floors.push_back(std::max(scale.variance_floor, shared));
  }
  if (type_ == Covariance::spherical) floors = {std::ranges::min(floors)};

  Update update;
  const auto note = [&](std::size_t state, std::size_t column) {
    for (std::size_t k = 0; k < sharing_; ++k) update.floored.push_back({state + k, column});
  };
  for (std::size_t j = 0; j < states(); j += sharing_) {
    const std::span<double> own = covariances.values().subspan(covariance_index(j));
    if (has_matrices()) {
      const std::span<double> matrix = own.first(floors.size() * floors.size());
      const std::vector<double> scatter(matrix.begin(), matrix.end());
      const std::vector<std::size_t> raised = core::raise_to_floors(matrix, floors);
      for (const std::size_t column : raised) note(j, column);
      // These floors move with the matrix, so the raised one may be a step down.
      const auto old = covariances_.values().subspan(covariance_index(j), matrix.size());
      if (!raised.empty() &&
          misfit(matrix, scatter, floors.size()) > misfit(old, scatter, floors.size())) {
        std::ranges::copy(old, matrix.begin());
      }
      continue;
    }
    for (std::size_t column = 0; column < floors.size(); ++column) {
      if (own[column] > floors[column]) continue;
      own[column] = std::max(own[column], floors[column]);
      note(j, column);
    }
  }
  update.family = std::make_shared<GaussianFamily>(type_, std::move(means), std::move(covariances));
  return update;
}

bool recentre_if_far(double weight, double sum, double squares, double variance_floor,
                     double& centre) {
  if (weight < least_weight) return false;
  const double shift = sum / weight;
  const double variance = std::max(squares / weight - shift * shift, variance_floor);
  if (!(shift * shift > 1e4 * variance) || centre + shift == centre) return false;
  centre += shift;
  return true;
}

}  // namespace markova::emission
