#pragma once

#include <algorithm>
#include <string_view>

#include "hmm/training/climb.hpp"

namespace markova::hmm {

class Checkpoint;

/// Tells the caller how a fit is going, and remembers whether it was asked to stop. It is used on
/// the calling thread only.
class Monitor {
 public:
  /// `checkpoint` may be null.
  Monitor(const FitOptions& options, Checkpoint* checkpoint)
      : callback_(options.progress), watch_{options.interrupt}, checkpoint_(checkpoint) {}

  Checkpoint* checkpoint() const { return checkpoint_; }
  /// Calls `search`, which sets `climbs`, unless the checkpoint has them from a search of the same
  /// `effort`.
  void search_once(std::vector<Climb>& climbs, std::size_t effort,
                   const std::function<void()>& search);

  const core::Watch& watch() const { return watch_; }
  bool stopped() const { return declined_ || watch_.expired(); }

  /// The next fit is number `index` of `count`.
  void begin_part(std::size_t index, std::size_t count) {
    index_ = static_cast<double>(index);
    count_ = static_cast<double>(count);
  }

  /// `fraction` is that of the present fit. False if the work should stop.
  bool report(std::string_view stage, const Climb& best, double fraction) {
    done_ = std::max(done_, (index_ + fraction) / count_);
    if (callback_ && !stopped() && !best.history().empty()) {
      declined_ = !callback_({stage, best.estimate().dynamics->named_states(),
                              best.history().size() - 1, best.objective(), done_});
    }
    return !stopped();
  }

 private:
  ProgressCallback callback_;
  core::Watch watch_;
  Checkpoint* checkpoint_;
  bool declined_ = false;
  double index_ = 0;
  double count_ = 1;
  double done_ = 0;
};

/// Runs a climb to its end, reporting each iteration as the fractions from `done` to 1. It goes
/// on from where the monitor's checkpoint has it.
StopReason finish(Climb& climb, const Trainer& trainer, const Stopping& stopping, Monitor& monitor,
                  double done);

}  // namespace markova::hmm
