#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "hmm/engine/problem.hpp"
#include "hmm/training/statistics.hpp"

// Keeps Poisson and negative binomial durations exact. Their chain is right up to its oldest age,
// and from there on overstates how long a stay may last. So if a pass gives the oldest age no
// weight, the true model gives none to any later one. Otherwise the chain is lengthened.
// Nothing here changes a chain without such durations.
namespace markova::hmm {

/// The most probability that the oldest age may have at a step.
inline constexpr double negligible_age = 1e-11;

/// A chain that is exact for this pass, and for `ahead` steps after it; null if the problem's is.
std::shared_ptr<const Dynamics> with_enough_ages(const Problem& problem, Pass pass,
                                                 std::size_t ahead = 0);

/// What `gather` finds with enough ages, which its counts show without a pass of their own. They
/// may be laid out for another number of ages than the problem's chain.
Statistics gather_with_enough_ages(const Problem& problem,
                                   const std::function<Statistics(const Problem&)>& gather);

/// The same problem with `dynamics`, a chain of the same model.
Problem with_chain(const Problem& problem, const Dynamics& dynamics);

/// The chain of the same model that has this many running states; null if `dynamics` has.
std::shared_ptr<const Dynamics> with_states(const Dynamics& dynamics, std::size_t states);

}  // namespace markova::hmm
