#pragma once

#include <memory>
#include <span>

#include "emission/rules.hpp"
#include "hmm/dynamics.hpp"

namespace markova::hmm {

struct Rules : emission::UpdateRules {
  bool stationary = false;
  FitMethod method = FitMethod::baum_welch;
  /// EM squares an unused transition at each step, which gains nothing that a double can show and
  /// soon forces wide arithmetic on every pass. A transition does not fall below this.
  double least_transition = 0;
};

/// Weights for each probability of a chain, laid out like it.
struct ChainCounts {
  std::vector<double> start;
  Buffer<double> transitions;
  std::vector<double> end;
  /// The sums that a ChainForm needs besides.
  Buffer<double> form = {};
};

/// The counts as the probabilities of a plain chain. What is frozen, and a row with no counts, stay
/// as in `old`.
std::shared_ptr<const Dynamics> normalize(const Dynamics& old, ChainCounts counts,
                                          const Rules& rules);

/// Adds those of the prior and of smoothing.
void add_pseudo_counts(const Dynamics& plain, const Rules& rules, ChainCounts& counts);

/// The M-step: the same with the prior's counts, and for a stationary chain with the start's
/// dependence on the transitions. A chain that has a form leaves it to that.
std::shared_ptr<const Dynamics> update_chain(const Dynamics& old, ChainCounts counts,
                                             const Rules& rules);

/// Up to a constant. Throws Error if the prior does not suit the chain.
double log_prior(const Dynamics& dynamics, const Rules& rules);

/// The chain with its stationary distribution as its start.
std::shared_ptr<const Dynamics> made_stationary(Table transitions);

}  // namespace markova::hmm
