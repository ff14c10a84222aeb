#pragma once

#include <optional>
#include <vector>

#include "hmm/training/trainer.hpp"
#include "markova/fit.hpp"

namespace markova::hmm {

struct Stopping {
  std::size_t max_iterations = 0;
  double tolerance = 0;
  double parameter_tolerance = 0;
  std::function<bool(const FitProgress&)> progress = {};
};

/// One climb from one start. It can be paused and taken further.
class BaumWelch {
 public:
  BaumWelch(Estimate start, bool accelerate) : here_{std::move(start)}, accelerate_(accelerate) {}

  /// `max_iterations` counts those of earlier calls too, which must have had the same data.
  StopReason climb(const Trainer& trainer, const Stopping& stopping);

  const Estimate& estimate() const { return here_.estimate; }
  double log_likelihood() const { return here_.log_likelihood; }
  const std::vector<double>& history() const { return history_; }

 private:
  std::optional<StopReason> plain_step(const Trainer& trainer, const Stopping& stopping);
  void extrapolate(const Trainer& trainer);
  void move_to(Evaluated next);

  Evaluated here_;
  /// The estimate from which a plain step led here.
  std::optional<Estimate> before_;
  std::vector<double> history_;
  bool accelerate_;
  bool just_extrapolated_ = false;
  double longest_leap_ = 4;
  std::optional<StopReason> converged_;
};

}  // namespace markova::hmm
