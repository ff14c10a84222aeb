#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/probability.hpp"
#include "hmm/training/trainer.hpp"
#include "markova/fit.hpp"

namespace markova::core {
class Archive;
}

namespace markova::hmm {

struct Stopping {
  std::size_t max_iterations = 0;
  double tolerance = 0;
  double parameter_tolerance = 0;
};

/// EM from one start. It can be paused and taken further.
class Climb {
 public:
  /// Called after each iteration; false interrupts.
  using Observer = std::function<bool(const Climb&)>;

  /// To read an archive into.
  Climb() = default;
  /// An objective below `trivial` is no better than that of one state.
  Climb(Estimate start, bool accelerate, double trivial = core::impossible)
      : here_{std::move(start), core::impossible}, accelerate_(accelerate), trivial_(trivial) {}

  /// `max_iterations` counts those of earlier calls too, which must have had the same data.
  StopReason run(const Trainer& trainer, const Stopping& stopping, const Observer& observer = {});

  const Estimate& estimate() const { return here_.estimate; }
  /// -inf, with no history, until the start has been evaluated.
  double objective() const { return here_.objective; }
  const std::vector<double>& history() const { return history_; }
  /// Of the last plain step.
  double gain() const { return gain_; }
  /// Why run() would not take another step, if it would not.
  std::optional<StopReason> finished(const Stopping& stopping) const;

  bool is_trivial() const { return here_.objective < trivial_; }
  /// A flaw can buy any likelihood, so it never wins on likelihood.
  bool is_better_than(const Climb& other) const;

  void fields(core::Archive& archive);

 private:
  void plain_step(const Trainer& trainer, const Stopping& stopping);
  void extrapolate(const Trainer& trainer);
  void move_to(Evaluated next);

  Evaluated here_;
  /// The estimate from which a plain step led here.
  std::optional<Estimate> before_;
  std::vector<double> history_;
  bool accelerate_ = false;
  double trivial_ = core::impossible;
  bool just_extrapolated_ = false;
  double longest_leap_ = 4;
  double gain_ = -core::impossible;
  double change_ = -core::impossible;
};

}  // namespace markova::hmm
