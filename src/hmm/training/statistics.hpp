#pragma once

#include <vector>

#include "hmm/engine/problem.hpp"
#include "markova/results.hpp"

namespace markova::hmm {

/// All that an update needs to know of the data. Those of two sets of sequences merge by addition.
struct Statistics {
  /// Zeros.
  Statistics(const Dynamics& dynamics, std::size_t emission_size);

  double log_likelihood = 0;
  /// How often each state is first and last.
  std::vector<double> start;
  std::vector<double> end;
  /// Laid out like the values of the table of transitions.
  Buffer<double> transitions;
  /// In the family's own layout.
  Buffer<double> emission;
};

// In each of these, `weights` has a number for each sequence, or is empty.

/// Baum-Welch's E-step: the weights are smoothed probabilities.
Statistics expected_statistics(Problem problem, std::span<const double> weights,
                               bool with_emissions = true);

/// The weights are 1 along a known path. `log_likelihood` is not set.
Statistics counted_statistics(const Problem& problem, const Path& path,
                              std::span<const double> weights);

}  // namespace markova::hmm
