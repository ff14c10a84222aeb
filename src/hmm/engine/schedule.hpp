#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hmm/engine/plan.hpp"
#include "kernels/transfer.hpp"

namespace markova::hmm {

/// Something that happens to one lane just before a step.
struct Event {
  enum class Kind : std::uint8_t {
    /// The lane's first step: the start of a sequence, or the middle of one.
    start,
    guess,
    /// The seams at the two ends of its piece.
    entry,
    exit,
    /// A sequence ends, and the next one starts or the lane falls idle.
    restart,
    finish,
    /// The lane falls idle in the middle of a sequence.
    stop,
  };

  std::size_t step;
  /// The sequence that the lane is in until then.
  std::size_t sequence;
  std::uint8_t lane;
  Kind kind;
  /// Whether the step before belongs to the piece, and not to an overlap.
  bool after_own_step;

  bool starts_sequence() const { return kind == Kind::start || kind == Kind::restart; }
  bool ends_sequence() const { return kind == Kind::restart || kind == Kind::finish; }
  bool ends_stretch() const { return ends_sequence() || kind == Kind::stop; }
};

/// A batch laid out in time. All its pieces begin at the same step, after the longest overlap.
class Schedule {
 public:
  Schedule(const Problem& problem, Pass pass, const Plan& plan, const Batch& batch);

  std::size_t steps() const { return events_.back().step; }
  /// The step at which the pieces begin.
  std::size_t lead() const { return lead_; }
  /// Those of the steps [first, last), in order.
  std::span<const Event> events(std::size_t first, std::size_t last) const;

  /// For a block that begins at step `first`: its rows, and which cells of its `steps` steps belong
  /// to the pieces.
  kernels::CellRows rows(std::size_t first) const;
  kernels::LiveRounds live(std::size_t first, std::size_t steps) const;

 private:
  std::size_t lanes_;
  std::size_t lead_ = 0;
  /// Each lane's row at step 0, and the length of its piece.
  std::array<std::ptrdiff_t, kernels::max_lanes> origins_{};
  std::array<std::size_t, kernels::max_lanes> lengths_{};
  std::vector<Event> events_;
};

}  // namespace markova::hmm
