#include "emission/quantiles.hpp"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <numeric>

#include "emission/special.hpp"

namespace markova::emission {

Mixture::Mixture(const Family& family, std::size_t column, std::span<const double> weights)
    : family_(family), column_(column) {
  for (std::size_t j = 0; j < weights.size(); ++j) {
    const std::optional<Marginal> marginal = family.marginal(j, column);
    if (marginal && weights[j] > 0) parts_.push_back({j, weights[j], *marginal});
  }
}

double Mixture::mean() const {
  double sum = 0;
  if (!family_.is_angle(column_)) {
    for (const Part& part : parts_) sum += part.weight * part.marginal.mean;
    return sum;
  }
  double sines = 0;
  for (const auto& [state, weight, marginal] : parts_) {
    sum += weight * (1 - marginal.variance) * std::cos(marginal.mean);
    sines += weight * (1 - marginal.variance) * std::sin(marginal.mean);
  }
  return std::hypot(sum, sines) > 1e-12 ? std::atan2(sines, sum) : std::nan("");
}

double Mixture::wound(double angle) const {
  const double rest = std::remainder(angle, 2 * std::numbers::pi);
  return std::round((angle - rest) / (2 * std::numbers::pi)) + excess(rest, 0);
}

// From each state's smaller tail, so that the tails still count between two far modes.
double Mixture::excess(double value, double share) const {
  double passed = 0;
  double tails = 0;
  for (const Part& part : parts_) {
    const auto [below, above] = family_.tails(part.state, column_, value);
    if (above < below) passed += part.weight;
    tails += part.weight * (above < below ? -std::exp(above) : std::exp(below));
  }
  return (passed - share) + tails;
}

double Mixture::quantile(double share) const {
  if (family_.is_angle(column_)) {
    const double cut = mean() - std::numbers::pi;
    if (std::isnan(cut)) return cut;
    const double target = wound(cut) + share;
    return cut + falling_root([&](double arc) { return target - wound(cut + arc); }, 1e-12,
                              2 * std::numbers::pi);
  }
  // By Chebyshev's inequality, every state's own quantile is within this many of its deviations.
  const double reach = 2 / std::sqrt(std::min(share, 1 - share));
  constexpr double far = std::numeric_limits<double>::infinity();
  double low = far;
  double high = -far;
  double narrowest = far;
  for (const Part& part : parts_) {
    const double deviation = std::sqrt(part.marginal.variance);
    low = std::min(low, std::nextafter(part.marginal.mean - reach * deviation, -far));
    high = std::max(high, std::nextafter(part.marginal.mean + reach * deviation, far));
    narrowest = std::min(narrowest, deviation);
  }

  if (parts_[0].marginal.whole) {
    low = std::max(-1.0, std::floor(low));
    high = std::ceil(high);
    // Halfway to the next count, the lower tail is P(X <= count).
    for (double middle = 0; (middle = std::floor(std::midpoint(low, high))) > low && middle < high;)
      (excess(middle + 0.5, share) < 0 ? low : high) = middle;
    return high;
  }
  // A positive number's quantile may be far smaller than its deviation, or lie in a mass at 0.
  constexpr double tiny = std::numeric_limits<double>::min();
  const auto is_never_negative = [&](const Part& part) {
    return family_.tails(part.state, column_, -tiny).below == -far;
  };
  if (std::ranges::all_of(parts_, is_never_negative)) {
    const double root = falling_root([&](double value) { return -excess(value, share); }, tiny,
                                     std::numeric_limits<double>::max());
    return root == tiny ? 0 : root;
  }
  // Tails that are too heavy to have a variance reach further.
  while (excess(low, share) > 0) low -= high - low;
  while (excess(high, share) < 0) high += high - low;
  if (std::isinf(high - low)) return std::numeric_limits<double>::quiet_NaN();
  const auto is_close = [narrowest](double a, double b) {
    return b - a <= std::max(1e-13 * narrowest, 0x1p-51 * std::abs(a));
  };
  std::uintmax_t most_rounds = 10'000;
  const auto [below, above] = boost::math::tools::toms748_solve(
      [&](double value) { return excess(value, share); }, low, high, is_close, most_rounds);
  return std::midpoint(below, above);
}

}  // namespace markova::emission
