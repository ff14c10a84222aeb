#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "markova/observations.hpp"
#include "markova/results.hpp"

namespace markova::hmm {

class Source;

/// The rows [begin, end), within one sequence.
struct Stretch {
  std::size_t begin;
  std::size_t end;
};

/// What a fit learns from.
struct TrainingData {
  Observations x;
  /// One for each sequence, or none.
  std::vector<double> weights = {};
  /// The state of each row, or -1; empty if none is known.
  Path known = {};
  /// If not null, the data is in its batches, and the above is only an outline of them.
  const Source* source = nullptr;

  double weight(std::size_t sequence) const { return weights.empty() ? 1 : weights[sequence]; }
  /// The sum of the sequences' scores, by their weights.
  double total(std::vector<double> scores) const;
  /// A copy in which each stretch is a sequence.
  TrainingData excerpt(std::span<const Stretch> stretches) const;
  /// A copy with a gap at each row that has no label.
  TrainingData labelled() const;
  /// The sequences that count, cut into stretches of at most `longest` rows.
  std::vector<Stretch> stretches(std::size_t longest) const;
};

/// A copy of `x` in which the values for which `is_gap(row, column)` holds are missing.
Observations with_gaps(const Observations& x,
                       const std::function<bool(std::size_t, std::size_t)>& is_gap);

}  // namespace markova::hmm
