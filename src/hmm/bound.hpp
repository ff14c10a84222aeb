#pragma once

#include <memory>
#include <optional>

#include "hmm/engine/problem.hpp"
#include "hmm/model.hpp"

namespace markova::hmm {

/// A model bound to observations for the length of one call. Both must outlive it.
class Bound {
 public:
  /// What the call computes, for which a model with durations must have enough ages. A filter takes
  /// the sequences as still running, and may be followed for `ahead` more steps.
  struct Purpose {
    Pass pass;
    std::size_t ahead = 0;
  };

  /// `known` is as in RunOptions.
  Bound(const Model& model, const Observations& x, std::size_t threads,
        const std::optional<Observations>& known = {}, Purpose purpose = {Pass::smooth, 0});

  const Problem& operator*() const { return problem_; }

 private:
  std::unique_ptr<emission::Density> density_;
  Path known_;
  Problem given_;
  std::shared_ptr<const Dynamics> resized_;
  Problem problem_;
};

/// The index of the state of each row of `x`. Text names a state, and a number is its index, as
/// decode gives it, even if the names are numbers too. With `allow_gaps`, a missing one is -1.
Path read_states(const Model& model, const Observations& states, const Observations& x,
                 bool allow_gaps);

}  // namespace markova::hmm
