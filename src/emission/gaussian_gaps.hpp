#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "emission/family.hpp"

namespace markova::emission {

/// The cells of a block that lack some columns of a correlated Gaussian.
///
/// With the precision matrix P, the missing part M of a row has, given the rest O, the mean
/// -P_MM^-1 P_MO z_O and the covariance P_MM^-1. The density of z_O is that of the row filled with
/// this mean, divided by the peak of that conditional density. Only P_MM is ever factorised.
class Gaps {
 public:
  explicit Gaps(const Cells& cells);

  bool empty() const { return patterns_.empty(); }

  /// Begins on one state: fills the gaps of z = x - centre. `half_precision` is P / 2.
  void fill(std::span<const double> half_precision, std::span<const double> mean,
            std::span<const double> centre, const Block& z);
  /// Turns that state's log-densities of the filled rows into those of the observed parts.
  void correct(double* log_densities) const;
  /// Adds each cell's weighted conditional covariance to a matrix of sums of squares. A cell with
  /// nothing observed has its weight set to 0 instead.
  void add_uncertainty(double* weights, double* sums, std::size_t stride) const;

 private:
  struct Pattern {
    std::vector<std::size_t> missing;
    std::vector<std::size_t> cells = {};
    // For the state in hand.
    std::vector<double> covariance = {};
    double log_peak = 0;
  };

  void condition(std::span<const double> half_precision, Pattern& pattern);
  bool is_blank(const Pattern& pattern) const { return pattern.missing.size() == x_.rows; }

  Block x_;
  std::vector<Pattern> patterns_;
  std::vector<double> work_;
};

}  // namespace markova::emission
