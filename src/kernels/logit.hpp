#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/recursion.hpp"

// Transitions from covariates, by multinomial logit. A block of moves has a row for each transition
// that is not zero, in the order of the states that they leave; a block of covariates has a row for
// each, less its centre.
namespace markova::kernels::logit {

struct Terms {
  std::size_t states = 0;
  /// The moves out of state i are the rows [starts[i], starts[i + 1]).
  const std::uint32_t* starts = nullptr;
  /// For each move, the logarithm of its probability at the centre, and then its coefficients.
  const double* coefficients = nullptr;
  /// For each state, the probability of all its moves together.
  const double* totals = nullptr;
};

/// Takes the centres from the covariates. One that is NaN, or larger than `limit`, becomes 0, and
/// the result is then false.
bool centre(const Block& covariates, const double* centres, double limit);

// The weights of the moves in each semiring.
void scaled(const Terms& terms, const Block& covariates, const Block& out);
void max_plus(const Terms& terms, const Block& covariates, const Block& out);
void wide(const Terms& terms, const Block& covariates, const Block& mantissas,
          const Block& exponents);

/// xi in each cell, from the planes that scaled::backward() left.
void expected_moves(const Moves& out_of, const Planes& planes, const Block& xi);

/// With n the sum of xi over the moves out of a state, and p their scaled weights as shares of 1:
/// `weights` becomes p, `expected` n p, and `xi` becomes xi - n p. `moved` is the sum of all n.
void residuals(const Terms& terms, const Block& weights, const Block& xi, const Block& expected,
               double* moved);

/// For each move and each covariate, adds to `sums` the covariate's 16th powers in the cells where
/// `moved` is not 0. `shares` are from residuals(), and `room` is a block like them.
///
/// Where a move's logit is m below its state's highest, for m over far_behind + 2 * longest_change,
/// the covariate first shrinks by 2 * longest_change / (m - far_behind). A step of the coefficients
/// that changes a logit by longest_change at the shrunk covariate then still leaves it far behind.
void add_powers(const Terms& terms, const Block& covariates, const Block& shares,
                const double* moved, const Block& room, double* sums);
inline constexpr double far_behind = 30;
inline constexpr double longest_change = 10;
/// No covariate counts as larger.
inline constexpr double largest_in_powers = 0x1p60;

}  // namespace markova::kernels::logit
