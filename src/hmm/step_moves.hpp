#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hmm/dynamics.hpp"
#include "markova/observations.hpp"

namespace markova::hmm {

class Logit;

/// The transitions out of one step at a time, for the methods that do not run on blocks. Those of a
/// chain without covariates never change, and cost nothing. A row is made when it is first used.
class StepMoves {
 public:
  /// `dynamics` must outlive it.
  explicit StepMoves(const Dynamics& dynamics);

  bool vary() const { return logit_ != nullptr; }
  /// Each of these chooses the step, and throws Error if a covariate is not usable.
  void leave(std::span<const double> covariates);
  void leave(const Observations& x, std::size_t row) {
    if (vary()) leave_row(x.covariates(), row, x);
  }
  /// A row of `covariates` themselves, whose place `places` names.
  void leave_row(const Observations& covariates, std::size_t row, const Observations& places);

  /// Logarithms, laid out like the chain's table: all of them, those of one row, or one.
  const Table& logarithms();
  std::span<const double> logarithms(std::size_t from);
  double logarithm(std::size_t from, std::size_t to);
  /// Viterbi's moves, with groups of one state.
  const kernels::Moves& max_plus();

 private:
  void make_row(std::size_t from);

  const Dynamics& dynamics_;
  const Logit* logit_;
  std::vector<double> covariates_;
  Table table_;
  std::vector<std::uint8_t> is_made_;
  std::vector<double> scores_;
  kernels::Moves into_;
};

}  // namespace markova::hmm
