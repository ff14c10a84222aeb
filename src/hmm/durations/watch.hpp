#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hmm/durations/oldest_age.hpp"
#include "hmm/engine/problem.hpp"
#include "hmm/engine/sink.hpp"

namespace markova::hmm {

/// Looks on at a pass, and notes the rows at which the oldest age may matter. After a forward pass
/// a row may be in doubt though it does not: its state is out of range, or never counts again.
class AgeWatch final : public Sink {
 public:
  /// `problem` must outlive it.
  AgeWatch(const Problem& problem, Pass pass);

  void take(std::size_t job, const Yield& yield) override;
  /// Runs the pass for this alone. A sequence that is impossible scores -inf.
  std::vector<double> run();
  /// Whether the pass was exact.
  bool is_clear() const;

 private:
  bool is_doubtful(const Block& values, std::size_t state, std::size_t cell) const;

  const Problem& problem_;
  Pass pass_;
  OldestAge oldest_;
  /// By row, so that a job that runs again replaces what it found.
  std::vector<std::uint8_t> doubts_;
};

}  // namespace markova::hmm
