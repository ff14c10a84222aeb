#include "emission/gaussian.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/linear_algebra.hpp"
#include "core/shape.hpp"
#include "emission/parameter_reader.hpp"

namespace markova {
namespace emission {
namespace {

constexpr std::array<std::string_view, 5> type_names{"full", "diagonal", "spherical", "tied",
                                                     "tied_by_state"};
constexpr double least_variance = std::numeric_limits<double>::min();

std::string_view name_of(Covariance type) { return type_names[static_cast<std::size_t>(type)]; }

Covariance parse_type(std::string_view name) {
  const auto* found = std::ranges::find(type_names, name);
  if (found >= type_names.end() - 1) {
    core::fail(
        "covariance is '{}', but it must be full, diagonal, spherical or tied, or for a mixture "
        "tied_by_state",
        name);
  }
  return static_cast<Covariance>(found - type_names.begin());
}

Shape covariance_shape(Covariance type, std::size_t states, std::size_t columns) {
  if (type == Covariance::tied) return {columns, columns};
  if (type == Covariance::spherical || columns == 1) return {states};
  return type == Covariance::full ? Shape{states, columns, columns} : Shape{states, columns};
}

// Matrices computed in single precision are symmetric only to its rounding.
void symmetrize(Array& matrices, std::size_t size) {
  for (std::size_t first = 0; first < matrices.size(); first += size * size) {
    const auto index = [&](std::size_t i, std::size_t j) { return first + i * size + j; };
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        double& below = matrices(index(i, j));
        double& above = matrices(index(j, i));
        const double scale =
            std::sqrt(std::abs(matrices(index(i, i)))) * std::sqrt(std::abs(matrices(index(j, j))));
        if (std::abs(below - above) > 1e-6 * scale) {
          core::fail("{} is {} and {} is {}, but a covariance matrix is symmetric",
                     element_name("covariances", matrices, index(j, i)), above,
                     element_name("covariances", matrices, index(i, j)), below);
        }
        below = above = below + (above - below) / 2;
      }
    }
  }
}

std::shared_ptr<const Family> make_gaussian(const Parameters& parameters) {
  const ParameterReader reader("gaussian", parameters, {"covariance", "means", "covariances"});
  Array means = reader.per_state("means");
  Array covariances = reader.array("covariances");
  const std::size_t states = means.shape()[0];
  const std::size_t columns = means.size() / states;

  Covariance type = Covariance::diagonal;
  if (const std::string named = reader.word("covariance"); !named.empty()) {
    type = parse_type(named);
  } else if (covariances.rank() == 3) {
    type = Covariance::full;
  } else if (covariances.rank() == 1 && columns > 1) {
    type = Covariance::spherical;
  }
  const Shape expected = covariance_shape(type, states, columns);
  const bool one_each = columns == 1 && covariances.size() == expected[0] &&
                        covariances.shape()[0] == expected[0] && covariances.rank() <= 3;
  if (covariances.shape() != expected && !one_each) {
    core::fail("covariances has shape {}, but {} covariance with means of shape {} needs {}",
               core::describe(covariances.shape()), name_of(type), core::describe(means.shape()),
               core::describe(expected));
  }
  if (type == Covariance::full || type == Covariance::tied) symmetrize(covariances, columns);
  return std::make_shared<GaussianFamily>(type, std::move(means), std::move(covariances));
}

std::shared_ptr<const Family> blank_gaussian(const Request& request) {
  const Covariance type =
      request.covariance.empty() ? Covariance::full : parse_type(request.covariance);
  const std::vector<ColumnScale>& scales = request.rules.scales;
  const std::size_t columns = scales.size();
  const bool matrices = type == Covariance::full || type == Covariance::tied;
  Array means = Array::uninitialized(per_state_shape(request.states, columns));
  Array covariances = Array::filled(covariance_shape(type, request.states, columns), 0.0);
  for (std::size_t k = 0; k < means.size(); ++k) means(k) = scales[k % columns].centre;
  for (std::size_t k = 0; k < covariances.size(); ++k) {
    if (matrices && k % columns != k / columns % columns) continue;
    const ColumnScale& scale = scales[type == Covariance::spherical ? 0 : k % columns];
    covariances(k) = std::max(scale.spread * scale.spread, scale.variance_floor);
  }
  return std::make_shared<GaussianFamily>(type, std::move(means), std::move(covariances));
}

}  // namespace

extern constexpr Registration gaussian{"gaussian", false, make_gaussian, blank_gaussian};

GaussianFamily::GaussianFamily(Covariance type, Array means, Array covariances)
    : type_(type),
      means_(std::move(means)),
      covariances_(std::move(covariances)),
      roots_(covariances_),
      sharing_(means_.shape()[0] / (type == Covariance::tied ? 1 : covariances_.shape()[0])) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(means_.values(), is_finite) ||
      !std::ranges::all_of(roots_.values(), is_finite)) {
    core::fail("the observations are too large: their variance is past the range of a double");
  }
  const std::size_t area = matrix_size() * matrix_size();
  for (std::size_t k = 0; k < roots_.size(); k += area) {
    if (has_matrices()) {
      if (core::factorize(roots_.values().subspan(k, area), dimensions())) continue;
      core::fail("{} is not positive definite", type == Covariance::tied
                                                    ? "covariances"
                                                    : fmt::format("covariances[{}]", k / area));
    }
    if (roots_(k) < least_variance) {
      core::fail("{} is {}, but a variance must be positive",
                 element_name("covariances", roots_, k), roots_(k));
    }
    roots_(k) = std::sqrt(roots_(k));
  }
}

bool GaussianFamily::has_matrices() const {
  return dimensions() > 1 && type_ != Covariance::diagonal && type_ != Covariance::spherical;
}

std::size_t GaussianFamily::covariance_index(std::size_t state, std::size_t column) const {
  if (type_ == Covariance::spherical) return state;
  const std::size_t first = state / sharing_ * dimensions();
  return has_matrices() ? first * dimensions() : first + column;
}

std::size_t GaussianFamily::column_of_root(std::size_t k) const {
  if (type_ == Covariance::spherical) return 0;
  return (has_matrices() ? k / dimensions() : k) % dimensions();
}

std::vector<Group> GaussianFamily::groups() const {
  const std::size_t size = covariances_.size();
  return {{"means", means_.size()}, {"covariances", (size + size / matrix_size()) / 2}};
}

Parameters GaussianFamily::parameters() const {
  return {{"covariance", std::string(name_of(type_))},
          {"means", means_},
          {"covariances", covariances_}};
}

std::unique_ptr<Density> GaussianFamily::bind(const Observations& /*x*/) const {
  return has_matrices() ? full_density(*this) : diagonal_density(*this);
}

Observations GaussianFamily::sample(const Path& path, std::span<const std::size_t> /*lengths*/,
                                    core::Random& random) const {
  const std::size_t columns = dimensions();
  Array values = Array::uninitialized({path.size(), columns});
  std::vector<double> noise(columns);
  for (std::size_t t = 0; t < path.size(); ++t) {
    const auto state = static_cast<std::size_t>(path[t]);
    for (std::size_t i = 0; i < columns; ++i) {
      noise[i] = random.normal();
      const double* root = roots_.data() + covariance_index(state, i);
      const double deviation =
          has_matrices() ? std::inner_product(noise.data(), &noise[i] + 1, root + i * columns, 0.0)
                         : *root * noise[i];
      values(t, i) = means_(state * columns + i) + deviation;
    }
  }
  return values;
}

std::shared_ptr<const Family> GaussianFamily::reordered(std::span<const std::size_t> order) const {
  std::vector<std::size_t> runs(order.size() / sharing_);
  for (std::size_t k = 0; k < runs.size(); ++k) runs[k] = order[k * sharing_] / sharing_;
  return std::make_shared<GaussianFamily>(
      type_, reorder_rows(means_, order),
      type_ == Covariance::tied ? covariances_ : reorder_rows(covariances_, runs));
}

void GaussianFamily::append_coordinates(const UpdateRules& rules, std::vector<double>& out) const {
  for (std::size_t k = 0; k < means_.size(); ++k) {
    const ColumnScale& scale = rules.scales[k % dimensions()];
    out.push_back((means_(k) - scale.centre) / scale.spread);
  }
  for (std::size_t k = 0; k < roots_.size(); ++k) {
    out.push_back(roots_(k) / rules.scales[column_of_root(k)].spread);
  }
}

std::shared_ptr<const Family> GaussianFamily::at(std::span<const double> coordinates,
                                                 const UpdateRules& rules) const {
  Array means = means_;
  for (std::size_t k = 0; k < means.size() && !rules.freezes("means"); ++k) {
    const ColumnScale& scale = rules.scales[k % dimensions()];
    means(k) = scale.centre + coordinates[k] * scale.spread;
  }
  Array roots = roots_;
  for (std::size_t k = 0; k < roots.size(); ++k) {
    roots(k) = coordinates[means.size() + k] * rules.scales[column_of_root(k)].spread;
    if (!(std::abs(roots(k)) < 1e150)) return nullptr;
  }
  Array covariances = roots;
  const std::size_t size = matrix_size();
  for (std::size_t k = 0; k < roots.size(); k += size * size) {
    core::square_lower(roots.values().subspan(k), size, false, covariances.values().subspan(k));
  }
  return with(std::move(means), std::move(covariances), rules).family;
}

double GaussianFamily::variance(std::size_t state, std::size_t column) const {
  const std::size_t diagonal = has_matrices() ? column * (dimensions() + 1) : 0;
  return covariances_(covariance_index(state, column) + diagonal);
}

Tails GaussianFamily::tails(std::size_t state, std::size_t column, double value) const {
  return normal_tails((value - means_(state * dimensions() + column)) /
                      std::sqrt(variance(state, column)));
}

std::optional<Marginal> GaussianFamily::marginal(std::size_t state, std::size_t column) const {
  return Marginal{means_(state * dimensions() + column), variance(state, column)};
}

}  // namespace emission

Gaussian::Gaussian(Array means, Array covariances, const GaussianOptions& options)
    : Emission("gaussian", {{"covariance", options.covariance},
                            {"means", std::move(means)},
                            {"covariances", std::move(covariances)}}) {}

}  // namespace markova
