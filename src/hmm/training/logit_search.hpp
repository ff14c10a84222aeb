#pragma once

#include "hmm/training/monitor.hpp"

namespace markova::hmm {

/// A start for a fit with covariates that does not rest on the best plain model alone. It is
/// searched for in `part`, which is some or all of the trainer's data, in memory.
Estimate search_with_covariates(const Trainer& trainer, TrainingData part, const Estimate& blank,
                                const Estimate& plain, const FitOptions& options,
                                const Stopping& stopping, Monitor& monitor);

}  // namespace markova::hmm
