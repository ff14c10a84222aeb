#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/block.hpp"
#include "kernels/wishlist.hpp"

// The arguments that the three recursions (scaled.hpp, wide.hpp, max_plus.hpp) have in common.
// A kernel runs a few steps and knows nothing of sequences: its caller edits a lane's state
// between calls, where one sequence ends and the next begins.
namespace markova::kernels {

/// Doubles between the rows of a dense matrix: an odd number of cache lines, so that a tile's rows
/// fall in different cache sets.
constexpr std::size_t dense_stride(std::size_t states) { return ((states + 7) / 8 | 1U) * 8; }

/// The states in a group of sparse moves, where `all_lanes` is lanes().
constexpr std::size_t group_width(std::size_t lanes, std::size_t all_lanes) {
  return lanes == 1 ? all_lanes / 2 : 1;
}

/// Whether a dense sum of products takes only the busy lanes, `lanes_in_tile` at a time.
inline constexpr std::size_t lanes_in_tile = 4;
constexpr bool skips_idle_lanes(std::size_t states, std::size_t busy, std::size_t lanes) {
  return states >= 48 && 2 * busy <= lanes;
}

/// The step out[j] = sum over i of in[i] * weight(i, j), in some semiring.
struct Moves {
  std::size_t states = 0;

  /// Dense weights, or null. Both orders are kept; rows are aligned, and padded to dense_stride()
  /// with the semiring's zero. Scaled and max-plus moves of up to four states are always dense.
  const double* by_output = nullptr;
  const double* by_input = nullptr;

  /// Dense max-plus moves of more than four states also have these, padded like a row: weight(j,
  /// j), and bounds with weight(i, j) <= leaving[i] + entering[j] for i != j. No `leaving` is above
  /// 0.
  const double* staying = nullptr;
  const double* leaving = nullptr;
  const double* entering = nullptr;

  /// Otherwise group j of the outputs has the terms k in [starts[j], starts[j + 1]), by rising
  /// input. A group is one state, or for one stretch the group_width() states of a vector. A term
  /// is then a piece of a diagonal: as many inputs, from inputs[k] on, and as many weights.
  const std::uint32_t* starts = nullptr;
  const std::int32_t* inputs = nullptr;
  const double* weights = nullptr;
  /// Wide only.
  const double* exponents = nullptr;

  /// If not null, the weights vary: for the move out of a cell, term k has the weight and the
  /// exponent at places[k] + cell. Such moves are sparse, and their groups are single states.
  const std::size_t* places = nullptr;
};

/// The steps [first, last) of a block. Step t of a lane is the cell `t * lanes + lane`.
struct Steps {
  /// lanes(), or 1.
  std::size_t lanes = 1;
  std::size_t first = 0;
  std::size_t last = 0;
};

/// A block's likelihoods, which the forward kernel replaces with what the backward kernel needs.
struct Planes {
  Block first;
  Block second;
  /// For each cell, the logarithm of the factor taken out of its likelihoods; null if none was.
  double* offsets = nullptr;
  /// The planes that will be used next, if they may be out of cache.
  const double* upcoming = nullptr;
  /// Other memory to fetch, and how much of it at each step.
  const Wishlist* wishes = nullptr;
  std::size_t wishes_per_step = 0;
  /// The lanes from this one on are idle throughout.
  std::size_t busy_lanes = max_lanes;
  /// Those that may share a very large product, which gives the same bits; 0 is every core.
  std::size_t threads = 1;
};

/// Vectors over states are indexed `state * lanes + lane`, and aligned. They are padded to whole
/// vectors with the semiring's zero, and have a vector of 0.0 on each side.
struct ForwardState {
  /// The coming step's states before its observation, and the last step's after it.
  double* predicted = nullptr;
  double* current = nullptr;
  /// Wide only.
  double* predicted_exponents = nullptr;
  double* current_exponents = nullptr;

  /// For each lane, both vectors are short by the factor 2^shift * e^offset.
  double* shift = nullptr;
  double* offset = nullptr;
  /// Scaled only, and one number: the least non-zero prediction seen in any lane.
  double* lowest = nullptr;
  /// Max-plus only: the steps until pruning is tried again, and the steps' worth of time that it
  /// has lately lost.
  double* pause = nullptr;
};

struct BackwardState {
  /// What one step hands to the step before it, and room for one more vector. See each kernel.
  double* carried = nullptr;
  double* work = nullptr;
  /// The answer at the first step run, for lanes whose stretch ends there.
  double* ending = nullptr;
  /// For each lane, 1 if its transitions are to be counted and 0 if not.
  double* counting = nullptr;
  /// Wide only: room for three more vectors.
  double* work_exponents = nullptr;
  double* alpha = nullptr;
  double* alpha_exponents = nullptr;
};

}  // namespace markova::kernels
