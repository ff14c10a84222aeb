#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "emission/lines.hpp"
#include "hmm/online/filter.hpp"
#include "markova/forecast.hpp"

namespace markova::hmm {

/// The values ahead of a regression or an autoregression. Along one path of states they are normal,
/// so their distribution is a mixture over the paths. Once those are too many, the paths into each
/// state are merged, which keeps the mean exact and leaves the quantiles unknown.
class LineForecast {
 public:
  /// Starts from what `filter` predicts. `history` is the rows that the family remembers, the
  /// oldest first. The family and the filter's chain must outlive it.
  LineForecast(const emission::RegressionFamily& family, const Filter& filter,
               std::span<const double> history);

  /// Describes the next value in a row of `forecast`. An autoregression has no `regressors`.
  void emit(std::span<const double> regressors, Forecast& forecast, std::size_t row);
  /// Goes on to the step after it.
  void move(const Table& log_transitions);

 private:
  struct Branch {
    std::size_t state;
    double weight;
    /// Of the family's terms.
    std::vector<double> means;
    /// Of the first `drawn_` terms; the others were observed.
    std::vector<double> covariance = {};
  };

  void draw(Branch& branch) const;
  void describe(std::size_t column, Forecast& forecast, std::size_t row) const;

  const emission::Lines& lines_;
  const Dynamics& dynamics_;
  bool remembers_;
  std::vector<Branch> branches_;
  std::size_t drawn_ = 0;
  bool is_exact_ = true;
};

}  // namespace markova::hmm
