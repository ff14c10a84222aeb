#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "markova/array.hpp"

namespace markova {

/// What follows some sequences. Each array has a row for each step ahead, sequence after sequence,
/// and everything but `running` is given that the sequence is still running at that step.
struct Forecast {
  /// Rows for each sequence.
  std::size_t steps = 0;
  /// The probability that the sequence has not ended; 1 without end probabilities. Where it is 0,
  /// the other arrays hold NaN.
  Array running;
  /// A column for each state: its probability.
  Array states;

  /// For numbers, a column for each of the data's, on the scale of the emission: with a transform,
  /// these describe that step's transformed value. The median and the bounds are exact quantiles of
  /// the mixture over states, and each bound leaves out at most (1 - level) / 2. Past 1,024
  /// paths, an autoregression merges similar ones, which moves those shares by about 1e-5.
  Array mean = {};
  Array median = {};
  Array lower = {};
  Array upper = {};
  double level = 0;

  /// For symbols, a column for each of `symbols`: its probability.
  std::vector<std::string> symbols = {};
  Array probabilities = {};
};

}  // namespace markova
