#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "emission/family.hpp"

namespace markova::emission {

/// One column of what is emitted when the state is uncertain. The family must have marginals.
class Mixture {
 public:
  /// `weights` are the probabilities of the states.
  Mixture(const Family& family, std::size_t column, std::span<const double> weights);

  /// For angles, the mean direction; NaN if they have none.
  double mean() const;
  /// The least x with P(X <= x) >= share, which lies strictly between 0 and 1. Angles are
  /// taken to lie within half a turn of their mean direction.
  double quantile(double share) const;

 private:
  struct Part {
    std::size_t state;
    double weight;
    Marginal marginal;
  };

  /// P(X <= value) - share.
  double excess(double value, double share) const;
  /// For angles: the probability from -pi to `angle`, to which each further turn adds 1.
  double wound(double angle) const;

  const Family& family_;
  std::size_t column_;
  std::vector<Part> parts_;
};

}  // namespace markova::emission
