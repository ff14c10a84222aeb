#pragma once

#include <cmath>
#include <limits>
#include <markova/custom_family.hpp>
#include <numbers>
#include <random>

/// A family of your own: the time that a drifting random walk takes to reach a level, which is a
/// usual model of response times.
class InverseGaussian final : public markova::CustomFamily {
 public:
  using Array = markova::Array;

  InverseGaussian()
      : CustomFamily({.name = "inverse_gaussian",
                      .parameters = {{"means", Range::positive}, {"shapes", Range::positive}},
                      .support = Support::positive}) {}

  Array log_density(const Array& x, Theta theta) const override {
    const double peak = std::log(theta[1] / (2 * std::numbers::pi));
    Array result = x;
    for (double& value : result.values()) {
      const double excess = value / theta[0] - 1;
      value = (peak - 3 * std::log(value) - theta[1] * excess * excess / value) / 2;
    }
    return result;
  }

  std::optional<Array> statistics(const Array& x, Theta /*theta*/) const override {
    Array result = Array::uninitialized({2, x.size()});
    for (std::size_t row = 0; row < x.size(); ++row) {
      result(0, row) = x(row);
      result(1, row) = 1 / x(row);
    }
    return result;
  }

  std::vector<double> update(std::span<const double> means, Theta /*theta*/) const override {
    const double spread = means[0] * means[1] - 1;
    // On equal values this is only rounding. An infinite shape tells the fit of the collapse.
    return {means[0], spread > 1e-9 ? means[0] / spread : std::numeric_limits<double>::infinity()};
  }

  std::vector<double> start(const Array& x) const override { return {x(0), x(0)}; }

  // Michael, Schucany and Haas's method: one of the two values that give a squared normal draw.
  std::optional<Array> sample(std::size_t rows, std::uint64_t seed, Theta theta) const override {
    std::mt19937_64 random(seed);
    std::normal_distribution<double> normal;
    std::uniform_real_distribution<double> uniform;
    Array result = Array::uninitialized({rows});
    for (double& value : result.values()) {
      const double half = std::pow(normal(random), 2) * theta[0] / (2 * theta[1]);
      const double ratio = 1 + half + std::sqrt(half * (2 + half));
      value = uniform(random) * (1 + ratio) < ratio ? theta[0] / ratio : theta[0] * ratio;
    }
    return result;
  }
};
