#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "emission/lines.hpp"
#include "hmm/online/filter.hpp"
#include "hmm/online/normal_mixture.hpp"
#include "markova/forecast.hpp"

namespace markova::hmm {

/// The values ahead of a regression or an autoregression. Along one path of states they are normal,
/// so their distribution is a mixture over the paths. Once those are too many, similar paths into a
/// state are merged, which keeps the mean and the variance exact.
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
    /// The family's terms. All but the first `drawn_` were observed.
    Normal terms;
  };

  void draw(Branch& branch) const;
  void describe(std::size_t column, Forecast& forecast, std::size_t row) const;

  const emission::Lines& lines_;
  const Dynamics& dynamics_;
  bool remembers_;
  std::vector<Branch> branches_;
  std::size_t drawn_ = 0;
};

}  // namespace markova::hmm
