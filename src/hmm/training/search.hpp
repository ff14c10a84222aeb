#pragma once

#include "hmm/training/baum_welch.hpp"

namespace markova::hmm {

/// Makes short climbs from many starts and returns the most promising, ready to be taken further.
BaumWelch search(const Trainer& trainer, const Estimate& blank, const FitOptions& options,
                 const Stopping& stopping);

}  // namespace markova::hmm
