#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "emission/columns.hpp"
#include "emission/law.hpp"
#include "emission/special.hpp"
#include "kernels/densities.hpp"
#include "kernels/sums.hpp"

// What several laws are built from.
namespace markova::emission {

inline constexpr double tiniest = std::numeric_limits<double>::min();
inline constexpr double hugest = std::numeric_limits<double>::max();
inline constexpr Support positive_numbers{
    std::numeric_limits<double>::denorm_min(), hugest, false,
    "positive; for data with exact zeros, put zero_inflated_ before the family's name"};
/// A fitted state without units is no tighter than this: a relative deviation of 0.0003.
inline constexpr double tightest = 1e7;

inline double typical_size(const ColumnScale& scale) {
  return std::max(scale.centre, scale.spread);
}

/// Gives a law the name and the slots that its class declares.
template <class Self, class Base = Law>
class Declared : public Base {
 public:
  std::string_view name() const final { return Self::family; }
  std::span<const Slot> slots() const final { return Self::declared; }

 private:
  friend Self;
  Declared() = default;
};

/// log p = intercept + slopes . features(x), with two features, whose sums are the statistics.
class TwoFeatures : public Law {
 public:
  // Each state's slopes, and then its intercepts, as kernels::linear_form takes them.
  std::vector<double> constants(std::span<const Theta> thetas) const final {
    std::vector<double> values(4 * thetas.size(), 0.0);
    for (std::size_t j = 0; j < thetas.size(); ++j) {
      const auto [intercept, first, second] = coefficients(thetas[j]);
      values[2 * j] = first;
      values[2 * j + 1] = second;
      values[2 * (thetas.size() + j)] = intercept;
    }
    return values;
  }
  void log_likelihoods(const LawCells& cells, const Block& out) const final {
    kernels::linear_form(terms(cells, 0).slice(1, 2), cells.constants.data(),
                         &cells.constants[2 * out.rows], cells.scratch.data, out);
    for (std::size_t j = 0; j < out.rows; ++j)
      sharpen(cells.thetas[j], cells.x.data, {out.row(j), out.cells});
  }
  std::size_t statistics_size() const final { return 3; }
  void accumulate(const LawCells& cells, const Block& weights, double* statistics) const final {
    kernels::add_products(weights, terms(cells, 1), false, statistics);
  }

 private:
  virtual void features(const Block& x, double* first, double* second) const = 0;
  /// The intercept and the two slopes.
  virtual std::array<double, 3> coefficients(const Theta& theta) const = 0;
  /// Writes the log-likelihoods again for a state so tight that the large terms have cancelled.
  virtual void sharpen(const Theta& /*theta*/, const double* /*x*/,
                       std::span<double> /*out*/) const {}

  Block terms(const LawCells& cells, double constant) const {
    std::fill_n(cells.scratch.data, cells.x.cells, constant);
    features(cells.x, cells.scratch.row(1), cells.scratch.row(2));
    return cells.scratch.slice(0, 3);
  }
};

/// Moves slot 0 by the mean of moments that were taken about it, in units of `unit`, and returns
/// the sum of squares about where it then is. What cancellation has taken is not believed to be 0.
inline double move_mean(std::span<const double> moments, double unit, Move& move) {
  if (!move.is_free(0)) return moments[2];
  const double shift = moments[1] / moments[0];
  move.set(0, move[0] + unit * shift);
  return std::max(moments[2] - shift * moments[1], 1e-13 * moments[2]);
}

}  // namespace markova::emission
