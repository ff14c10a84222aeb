#pragma once

#include <vector>

#include "hmm/engine/problem.hpp"
#include "markova/results.hpp"

namespace markova::hmm {

/// All that an update needs to know of the data. Those of two sets of sequences merge by addition.
struct Statistics {
  /// Of no data.
  Statistics() = default;
  /// Zeros.
  Statistics(const Dynamics& dynamics, std::size_t emission_size);

  /// An array that is shorter in one of them counts as padded with zeros.
  Statistics& operator+=(const Statistics& other);

  double log_likelihood = 0;
  /// How often each state is first and last.
  std::vector<double> start;
  std::vector<double> end;
  /// Laid out like the values of the table of transitions.
  Buffer<double> transitions;
  /// In the family's own layout.
  Buffer<double> emission;
  /// What the chain's form needs besides, in its own layout.
  Buffer<double> form;
};

// In each of these, `weights` has a number for each sequence, or is empty.

/// Baum-Welch's E-step: the weights are smoothed probabilities.
Statistics expected_statistics(Problem problem, std::span<const double> weights,
                               bool with_emissions = true);

/// Adds the starts, moves and ends of a path of named states, in which -1 is a state not known.
void count_moves(const Dynamics& dynamics, std::span<const std::size_t> boundaries,
                 const Path& path, std::span<const double> weights, Statistics& statistics);

/// The weights are 1 along such a path. `log_likelihood` is not set.
Statistics counted_statistics(const Problem& problem, const Path& path,
                              std::span<const double> weights);

}  // namespace markova::hmm
