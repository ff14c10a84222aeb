#include "hmm/training/baum_welch.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/probability.hpp"
#include "markova/error.hpp"

namespace markova::hmm {
namespace {

std::vector<double> coordinates_of(const Estimate& estimate, const emission::UpdateRules& rules) {
  const Dynamics& dynamics = *estimate.dynamics;
  std::vector<double> point;
  core::append_roots(dynamics.start().values(), point);
  core::append_roots(dynamics.transitions().values(), point);
  if (const auto& end = dynamics.end()) core::append_roots(end->values(), point);
  estimate.family->append_coordinates(rules, point);
  return point;
}

// The family is null if the point has no model.
Estimate estimate_at(std::span<const double> point, const Estimate& like,
                     const emission::UpdateRules& rules) {
  const Dynamics& dynamics = *like.dynamics;
  const auto take = [&point](std::size_t size) {
    Buffer<double> weights(size);
    core::square(point.first(size), weights);
    point = point.subspan(size);
    return weights;
  };
  const Buffer<double> start = take(dynamics.states());
  Buffer<double> transitions = take(dynamics.transitions().values().size());
  const Buffer<double> end = take(dynamics.end() ? dynamics.states() : 0);
  return {normalize_counts(dynamics, start, std::move(transitions), end, 0),
          like.family->at(point, rules), like.floored, like.occupancy};
}

}  // namespace

StopReason BaumWelch::climb(const Trainer& trainer, const Stopping& stopping) {
  if (history_.empty()) {
    move_to(stopping.max_iterations == 0 ? Evaluated{here_.estimate, trainer.score(here_.estimate)}
                                         : trainer.step(here_.estimate));
  }
  while (!converged_ && history_.size() <= stopping.max_iterations) {
    // A fit always ends on a plain step, whose model obeys every rule of the update.
    if (accelerate_ && before_ && history_.size() < stopping.max_iterations) extrapolate(trainer);
    converged_ = plain_step(trainer, stopping);
    const bool go_on =
        !stopping.progress || stopping.progress({history_.size() - 1, here_.log_likelihood});
    if (!go_on && !converged_) return StopReason::interrupted;
  }
  return converged_.value_or(StopReason::max_iterations);
}

std::optional<StopReason> BaumWelch::plain_step(const Trainer& trainer, const Stopping& stopping) {
  if (!here_.next.family) here_ = trainer.step(here_.estimate);
  const bool last = history_.size() == stopping.max_iterations;
  Evaluated next =
      last ? Evaluated{here_.next, trainer.score(here_.next)} : trainer.step(here_.next);

  const double gain = next.log_likelihood - here_.log_likelihood;
  // Only rounding or a floor can make a step lose; the better model is kept.
  if (stopping.tolerance > 0 && gain < 0) return StopReason::tolerance;
  const bool settled =
      stopping.parameter_tolerance > 0 &&
      largest_change(here_.estimate, next.estimate) <= stopping.parameter_tolerance;
  // The step after a leap mends its overshoot, and says little about where EM is heading.
  before_ = accelerate_ && !std::exchange(just_extrapolated_, false) ? std::optional(here_.estimate)
                                                                     : std::nullopt;
  move_to(std::move(next));
  if (stopping.tolerance > 0 && gain < stopping.tolerance) return StopReason::tolerance;
  return settled ? std::optional(StopReason::parameter_tolerance) : std::nullopt;
}

// SQUAREM (Varadhan and Roland): with r the first of two EM steps and v the second less the first,
// leap to start + 2 a r + a^2 v for a = |r| / |v|, where steps that shrink geometrically would end.
void BaumWelch::extrapolate(const Trainer& trainer) {
  if (!before_ || !here_.next.family) return;
  std::vector<double> point = coordinates_of(*before_, trainer.rules());
  std::vector<double> r = coordinates_of(here_.estimate, trainer.rules());
  std::vector<double> v = coordinates_of(here_.next, trainer.rules());
  double r_squared = 0;
  double v_squared = 0;
  for (std::size_t k = 0; k < point.size(); ++k) {
    v[k] -= r[k];
    r[k] -= point[k];
    v[k] -= r[k];
    r_squared += r[k] * r[k];
    v_squared += v[k] * v[k];
  }
  if (!(r_squared > v_squared)) return;
  const double leap = std::min(longest_leap_, std::sqrt(r_squared / v_squared));
  for (std::size_t k = 0; k < point.size(); ++k) point[k] += leap * (2 * r[k] + leap * v[k]);

  try {
    Estimate candidate = estimate_at(point, here_.next, trainer.rules());
    Evaluated landed =
        candidate.family ? trainer.step(std::move(candidate)) : Evaluated{{}, core::impossible};
    just_extrapolated_ = landed.log_likelihood >= here_.log_likelihood &&
                         landed.next.floored.size() <= here_.next.floored.size();
    if (just_extrapolated_) move_to(std::move(landed));
  } catch (const Error&) {
    // The data has been read before, so the leap must have landed on a model that rules it out.
    just_extrapolated_ = false;
  }
  if (!just_extrapolated_) {
    longest_leap_ = std::max(2.0, leap / 2);
  } else if (leap == longest_leap_) {
    longest_leap_ = std::min(1e6, 4 * leap);
  }
}

void BaumWelch::move_to(Evaluated next) {
  here_ = std::move(next);
  history_.push_back(here_.log_likelihood);
}

}  // namespace markova::hmm
