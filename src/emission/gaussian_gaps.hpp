#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "emission/family.hpp"

// Rows that lack some columns of a correlated Gaussian.
//
// With the precision matrix P, the missing part M of a row has, given the rest O, the mean
// -P_MM^-1 P_MO z_O and the covariance P_MM^-1. The density of z_O is that of the row filled with
// this mean, divided by the peak of that conditional density. Only P_MM is ever factorised.
namespace markova::emission {

/// The missing columns given the others, under one covariance matrix.
struct Conditional {
  /// M x O and M x M.
  std::vector<double> slopes;
  std::vector<double> covariance;
  double log_peak = 0;
};

struct GapPattern {
  std::vector<std::size_t> missing;
  std::vector<std::size_t> observed;
  /// One for each matrix; none if nothing is observed.
  std::vector<Conditional> conditionals;
};

/// The patterns met so far, since most data has few. Threads may share it.
class GapPatterns {
 public:
  /// `whiteners` holds, for each matrix, W with W' W = P / 2. It must outlive this.
  GapPatterns(const Array& whiteners, std::size_t columns)
      : whiteners_(whiteners), columns_(columns) {}

  std::shared_ptr<const GapPattern> find(const std::vector<std::size_t>& missing) const;
  bool any() const;

 private:
  Conditional condition(const double* precision, const GapPattern& pattern) const;

  const Array& whiteners_;
  std::size_t columns_;
  mutable std::mutex mutex_;
  mutable Array precisions_;
  mutable std::map<std::vector<std::size_t>, std::shared_ptr<const GapPattern>> kept_;
  mutable std::size_t kept_doubles_ = 0;
};

/// The cells of one block that have gaps. `matrix` says whose covariance applies.
class Gaps {
 public:
  Gaps(const Cells& cells, const GapPatterns& patterns);

  bool empty() const { return groups_.empty(); }

  /// Fills the gaps of z = x - centre.
  void fill(std::size_t matrix, std::span<const double> mean, std::span<const double> centre,
            const Block& z) const;
  /// Turns the log-densities of the filled rows into those of the observed parts.
  void correct(std::size_t matrix, double* log_densities) const;
  /// Adds each cell's weighted conditional covariance to a matrix of sums of squares. A cell with
  /// nothing observed has its weight set to 0 instead.
  void add_uncertainty(std::size_t matrix, double* weights, double* sums, std::size_t stride) const;

 private:
  struct Group {
    std::shared_ptr<const GapPattern> pattern;
    std::span<const std::uint16_t> cells;
  };

  Block x_;
  std::vector<std::uint16_t> cells_;
  std::vector<Group> groups_;
};

}  // namespace markova::emission
