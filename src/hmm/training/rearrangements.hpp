#pragma once

#include <vector>

#include "hmm/training/trainer.hpp"

namespace markova::hmm {

/// Ways out of a local maximum. EM cannot move a state past its neighbours, so it ends with two
/// states on one cluster and one state on two. Each of these removes a state that the others can
/// best do without, and uses it to split another.
class Rearrangements {
 public:
  /// The arguments must outlive it.
  Rearrangements(const Trainer& trainer, const Estimate& blank, const Estimate& fitted,
                 const Array& features, std::size_t threads);

  /// The most promising come first.
  std::size_t size() const { return moves_.size(); }
  Estimate make(std::size_t index) const;

 private:
  enum class Split : std::uint8_t { by_level, by_smoothed_level, by_misfit, by_chance, by_band };
  /// The fit without one state.
  struct Removal {
    std::size_t state = 0;
    Evaluated rest = {};
    Array posterior = {};
    Array log_likelihoods = {};
  };
  struct Move {
    std::size_t removal;
    std::size_t split;
    Split kind;
    std::size_t band = 0;
  };

  Removal remove(const Estimate& fitted, std::size_t state) const;
  static std::vector<double> chance_scores(std::size_t index, std::span<const double> weights);
  std::vector<double> band_scores(const Move& move) const;
  std::vector<double> split_scores(const Move& move, std::span<const double> weights) const;

  static constexpr std::size_t bands = 8;

  const Trainer& trainer_;
  const Estimate& blank_;
  const Array& features_;
  std::size_t states_;
  std::vector<Removal> removals_;
  std::vector<Move> moves_;
};

}  // namespace markova::hmm
