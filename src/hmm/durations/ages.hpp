#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "hmm/engine/problem.hpp"
#include "hmm/training/statistics.hpp"

// Keeps Poisson and negative binomial durations exact. Their chain is right for each path that ends
// its stays before the oldest age, and gives every other path at least its true probability. So if
// those others are negligible in the chain, in a sum or in a ranking, they are in the model too.
// Otherwise the chain is lengthened. Nothing here changes a chain without such durations.
namespace markova::hmm {

/// The most probability that the oldest age may have at a step.
inline constexpr double negligible_age = 1e-11;

/// Gives a problem longer and longer chains.
class Lengthener {
 public:
  /// `given` must outlive it.
  explicit Lengthener(const Problem& given);

  Problem problem() const;
  /// Null if the chain is the given one.
  std::shared_ptr<const Dynamics> resized() const { return resized_; }
  /// Whether no path at all can reach an age that is only a bound.
  bool is_ample() const;
  /// An Error at the model's limit.
  void lengthen();

  /// The first result of `compute(problem)` for which `is_exact(problem, result)`.
  template <class Compute, class Test>
  auto until(const Compute& compute, const Test& is_exact) {
    for (;; lengthen()) {
      const Problem longer = problem();
      auto result = compute(longer);
      if (is_ample() || is_exact(longer, result)) return result;
    }
  }

 private:
  const Dynamics& chain() const { return resized_ ? *resized_ : given_.dynamics; }
  void resize(std::size_t ages);

  const Problem& given_;
  /// One more than the longest sequence; 0 if every chain is exact.
  std::size_t ample_ = 0;
  std::shared_ptr<const Dynamics> resized_;
};

/// A chain that is exact for Pass::smooth or Pass::viterbi; null if the problem's is. It costs a
/// pass, which the functions of exact.hpp save.
std::shared_ptr<const Dynamics> with_enough_ages(const Problem& problem, Pass pass);

/// What `gather` finds with enough ages, which its counts show without a pass of their own. They
/// may be laid out for another number of ages than the problem's chain.
Statistics gather_with_enough_ages(const Problem& problem,
                                   const std::function<Statistics(const Problem&)>& gather);

/// The same problem with `dynamics`, a chain of the same model.
Problem with_chain(const Problem& problem, const Dynamics& dynamics);

/// The chain of the same model that has this many running states; null if `dynamics` has.
std::shared_ptr<const Dynamics> with_states(const Dynamics& dynamics, std::size_t states);

/// The number of ages to try after the chain's own; an Error if it is at the model's limit.
std::size_t more_ages(const Dynamics& chain);

}  // namespace markova::hmm
