#pragma once

#include <vector>

#include "hmm/training/trainer.hpp"

namespace markova::hmm {

/// Ways out of a local maximum. EM cannot move a state past its neighbours, so it ends with two
/// states on one cluster and one state on two. Each of these merges two states that explain each
/// other's rows, and uses the one set free to split another.
class Rearrangements {
 public:
  /// The arguments must outlive it.
  Rearrangements(const Trainer& trainer, const Estimate& blank, const Estimate& fitted,
                 const Array& features);

  /// The most promising come first.
  std::size_t size() const { return moves_.size(); }
  Estimate make(std::size_t index) const;

 private:
  enum class Split : std::uint8_t { by_level, by_smoothed_level, by_misfit };
  struct Move {
    std::size_t freed;
    std::size_t into;
    std::size_t split;
    Split kind;
  };

  std::vector<std::pair<std::size_t, std::size_t>> cheapest_merges(std::size_t count) const;
  std::vector<double> split_scores(const Move& move, std::span<const double> weights) const;

  const Trainer& trainer_;
  const Estimate& blank_;
  const Estimate& fitted_;
  const Array& features_;
  std::size_t states_;
  Array posterior_;
  Array log_likelihoods_;
  std::vector<Move> moves_;
};

}  // namespace markova::hmm
