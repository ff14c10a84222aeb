#pragma once

#include <vector>

#include "hmm/training/trainer.hpp"
#include "markova/fit.hpp"

namespace markova::hmm {

/// Ways out of a maximum with durations. A plain fit cannot tell states apart by how long they
/// last, so where two emit alike it leaves their stays to chance. These starts give such a state
/// longer or shorter stays, or give its rows to its twin and use it to split another state by
/// duration. There are none if every state is distinct. The data is in memory, and `blank` is
/// plain.
std::vector<Estimate> duration_variations(const Trainer& trainer, const Estimate& blank,
                                          const Estimate& fitted, FitOptions options);

}  // namespace markova::hmm
