#pragma once

#include <memory>
#include <optional>

#include "hmm/engine/problem.hpp"
#include "hmm/model.hpp"

namespace markova::hmm {

/// A model bound to observations for the length of one call. Both must outlive it.
class Bound {
 public:
  /// `known` is as in RunOptions. For Pass::filter the sequences are taken as still running. With
  /// durations the chain may have too few ages for them: see durations/exact.hpp.
  Bound(const Model& model, const Observations& x, std::size_t threads,
        const std::optional<Observations>& known = {}, Pass purpose = Pass::smooth);

  const Problem& operator*() const { return problem_; }

 private:
  std::unique_ptr<emission::Density> density_;
  Path known_;
  Problem problem_;
};

/// The index of the state of each row of `x`. Text names a state, and a number is its index, as
/// decode gives it, even if the names are numbers too. With `allow_gaps`, a missing one is -1.
Path read_states(const Model& model, const Observations& states, const Observations& x,
                 bool allow_gaps);

}  // namespace markova::hmm
