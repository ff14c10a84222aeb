#include "hmm/training/monitor.hpp"

#include <cmath>

namespace markova::hmm {

StopReason finish(Climb& climb, const Trainer& trainer, const Stopping& stopping, Monitor& monitor,
                  double done) {
  if (monitor.stopped()) return StopReason::interrupted;
  double first_gain = 0;
  return climb.run(trainer, stopping, [&](const Climb& now) {
    first_gain = std::max(first_gain, now.gain());
    // EM's gains shrink geometrically, so their logarithm heads for the tolerance at a steady pace.
    const double by_gain =
        stopping.tolerance > 0 && now.gain() > stopping.tolerance
            ? std::log(first_gain / now.gain()) / std::log(first_gain / stopping.tolerance)
            : 0;
    const double by_count = static_cast<double>(now.history().size() - 1) /
                            static_cast<double>(stopping.max_iterations);
    return monitor.report(
        "fit", now, now.finished(stopping) ? 1 : done + (1 - done) * std::max(by_gain, by_count));
  });
}

}  // namespace markova::hmm
