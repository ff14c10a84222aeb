#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/watch.hpp"
#include "emission/family.hpp"
#include "hmm/dynamics.hpp"
#include "markova/observations.hpp"

namespace markova::hmm {

/// Everything that inference sees. The sequences lie end to end on one tape of rows.
struct Problem {
  const Dynamics& dynamics;
  const emission::Density& density;
  /// Names the place of a bad value.
  const Observations& x;
  std::size_t threads = 0;
  /// The tape and where its sequences begin: those of `x`, or a part of them, or them reversed.
  NumberView tape = density.tape(x);
  std::span<const std::size_t> boundaries = x.boundaries();
  /// False takes each sequence as still running.
  bool ending = true;
  /// The named state of each row of the tape, or -1 where it is not known; empty if none is.
  std::span<const std::int32_t> known = {};
  /// For Pass::count: a weight of at most 1 for each sequence; empty if all are 1.
  std::span<const double> weights = {};
  core::Watch watch = {};
  /// If not null, the tape is that of `x` reversed, and `dynamics` moves against this chain.
  const Dynamics* reverses = nullptr;

  std::size_t states() const { return dynamics.states(); }
};

/// What a run computes for each cell, besides the score of each sequence.
enum class Pass : std::uint8_t {
  score,
  filter,
  /// log alpha, and the same before each step's observation.
  log_alpha,
  log_prediction,
  /// gamma, and gamma with the expected transitions.
  smooth,
  count,
  /// The best path; scores are then those of the paths.
  viterbi,
};

constexpr bool runs_backward(Pass pass) {
  return pass == Pass::smooth || pass == Pass::count || pass == Pass::viterbi;
}

constexpr bool wants_logarithms(Pass pass) {
  return pass == Pass::log_alpha || pass == Pass::log_prediction;
}

}  // namespace markova::hmm
