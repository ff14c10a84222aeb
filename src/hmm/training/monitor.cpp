#include "hmm/training/monitor.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "hmm/training/checkpoint.hpp"

namespace markova::hmm {
namespace {

StopReason run_reported(Climb& climb, const Trainer& trainer, const Stopping& stopping,
                        Monitor& monitor, double done) {
  double first_gain = 0;
  return climb.run(trainer, stopping, [&](const Climb& now) {
    // The last step is unlike the others, so a fit that resumes with a higher limit must redo it.
    if (monitor.checkpoint() != nullptr && now.history().size() <= stopping.max_iterations)
      monitor.checkpoint()->keep({now});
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

}  // namespace

void Monitor::search_once(std::vector<Climb>& climbs, std::size_t effort,
                          const std::function<void()>& search) {
  if (checkpoint_ == nullptr) return search();
  if (auto kept = checkpoint_->begin_stage(effort)) {
    climbs = std::move(*kept);
    return;
  }
  search();
  if (stopped()) return;
  checkpoint_->keep(climbs);
  checkpoint_->write();
}

StopReason finish(Climb& climb, const Trainer& trainer, const Stopping& stopping, Monitor& monitor,
                  double done) {
  if (monitor.stopped()) return StopReason::interrupted;
  Checkpoint* checkpoint = monitor.checkpoint();
  if (checkpoint == nullptr) return run_reported(climb, trainer, stopping, monitor, done);
  if (const auto kept = checkpoint->begin_stage()) {
    climb = kept->front();
    if (climb.history().size() > stopping.max_iterations) {
      core::fail("{}: this checkpoint is past max_iterations, which must be at least {}",
                 checkpoint->path().string(), climb.history().size());
    }
  }
  try {
    const StopReason reason = run_reported(climb, trainer, stopping, monitor, done);
    checkpoint->write();
    return reason;
  } catch (...) {
    checkpoint->write();
    throw;
  }
}

}  // namespace markova::hmm
