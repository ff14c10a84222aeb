#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "markova/fit.hpp"

namespace markova {

struct BootstrapOptions {
  std::size_t replicates = 500;
  double level = 0.95;
  /// Those of the fit that made the model, so that each replicate is fitted in the same way. Its
  /// seed, threads, progress and interrupt apply to the bootstrap; its choice of a start does not.
  FitOptions fit = {};
};

/// The arrays have the parameter's shape; for a sparse table, they are its stored values.
struct Interval {
  /// "start", "transitions", "end", or a parameter of the emission.
  std::string name;
  Array estimate;
  Array lower;
  Array upper;
  Array standard_error;
};

struct Bootstrap {
  /// "start" is left out for one sequence, which says too little about it, unless it is stationary.
  std::vector<Interval> intervals;
  /// Fewer than were asked for if it was interrupted.
  std::size_t replicates = 0;
  /// Sentences about replicates that did not converge or that collapsed.
  std::vector<std::string> notes;
};

/// Percentile intervals by the parametric bootstrap: data with the lengths and gaps of `x` is drawn
/// from the model and fitted again, and the states of each fit are matched to the model's.
Bootstrap bootstrap(const HMM& model, const Observations& x, const BootstrapOptions& options = {});

}  // namespace markova
