#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "emission/column_scale.hpp"
#include "markova/fit.hpp"

namespace markova::emission {

/// What a Dirichlet prior and smoothing add to each count of a table.
class PseudoCounts {
 public:
  PseudoCounts(double each, const Array* concentrations, std::size_t columns)
      : each_(each), concentrations_(concentrations), columns_(columns) {}

  bool any() const { return each_ > 0 || concentrations_ != nullptr; }
  double operator()(std::size_t row, std::size_t column) const {
    if (concentrations_ == nullptr) return each_;
    return each_ + (*concentrations_)((row * columns_ + column) % concentrations_->size()) - 1;
  }

 private:
  double each_;
  const Array* concentrations_;
  std::size_t columns_;
};

/// A conjugate prior, as if `weights` steps with these values had been seen. Both are in the
/// parameter's shape, and are zeros if there is no prior.
struct Belief {
  Array weights;
  Array values;
};

/// How an update may move the parameters.
struct UpdateRules {
  /// One for each column of numeric data.
  std::vector<ColumnScale> scales = {};
  /// Added to every count of a symbol or a move.
  double smoothing = 0;
  /// When counting from labels, sparse counts back off to coarser ones in place of `smoothing`.
  bool backs_off = false;
  /// When counting from labels, a family of symbols gains a rule for those that it has not seen.
  bool unseen = false;
  std::vector<std::string> frozen = {};
  Prior prior = {};

  bool freezes(std::string_view name) const;
  /// Both throw Error if the prior of that name does not suit the shape.
  PseudoCounts pseudo_counts(std::string_view name, std::size_t rows, std::size_t columns) const;
  /// The last `shared_axes` axes, such as those of a matrix, have one weight between them.
  Belief belief(std::string_view name, const Shape& shape, std::size_t shared_axes = 0) const;
};

}  // namespace markova::emission
