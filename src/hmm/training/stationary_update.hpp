#pragma once

#include "hmm/training/chain_update.hpp"

namespace markova::hmm {

/// The M-step of a stationary chain, which has no closed form. It is never worse than `old`.
/// `plain` is the stationary chain of the normalised counts.
std::shared_ptr<const Dynamics> update_stationary(const Dynamics& old, const ChainCounts& counts,
                                                  std::shared_ptr<const Dynamics> plain);

}  // namespace markova::hmm
