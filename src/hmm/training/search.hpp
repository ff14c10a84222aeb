#pragma once

#include "hmm/training/monitor.hpp"

namespace markova::hmm {

struct Ascent {
  Climb climb;
  StopReason reason;
  /// The next best maxima that were found, if any.
  std::vector<Estimate> rivals = {};
};

/// Finds the best model in the form of `blank`: short climbs from many starts, longer ones from the
/// best of those, rearrangements of the winner, and then a climb to the end on all the data.
/// If it is interrupted, the climb may not have been evaluated on all the data, and has no history.
Ascent search(const Trainer& trainer, const Estimate& blank, const FitOptions& options,
              const Stopping& stopping, Monitor& monitor);

/// Takes the best of these ranked climbs to its end.
Ascent conclude(std::vector<Climb> climbs, const Trainer& trainer, const Stopping& stopping,
                Monitor& monitor);

}  // namespace markova::hmm
