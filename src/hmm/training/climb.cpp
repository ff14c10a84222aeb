#include "hmm/training/climb.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "emission/gaussian_mixture.hpp"
#include "emission/lines.hpp"
#include "hmm/batches/source.hpp"
#include "hmm/training/coordinates.hpp"

namespace markova::hmm {
namespace {

// A smaller gain may have either sign, by the order in which the data was summed. Taking it for
// none keeps a fit's course the same however the data is cut into batches.
double rounding_of(double objective) { return 2e-15 * std::abs(objective); }

// Rounded down to five bits. The length of a leap is a ratio of small differences, and if it
// followed their last digits, each leap would magnify the rounding of those before.
double coarse(double length) {
  int exponent = 0;
  const double fraction = std::frexp(length, &exponent);
  return std::ldexp(std::floor(32 * fraction), exponent - 5);
}

}  // namespace

StopReason Climb::run(const Trainer& trainer, const Stopping& stopping, const Observer& observer) {
  const bool leaps = accelerate_ && trainer.rules().method == FitMethod::baum_welch;
  try {
    if (history_.empty()) {
      move_to(stopping.max_iterations == 0
                  ? Evaluated{here_.estimate, trainer.objective(here_.estimate)}
                  : trainer.step(here_.estimate));
    }
    while (!finished(stopping)) {
      // A fit always ends on a plain step, whose model obeys every rule of the update.
      if (leaps && history_.size() < stopping.max_iterations && !just_extrapolated_)
        extrapolate(trainer);
      if (just_extrapolated_ && observer && !observer(*this)) break;
      plain_step(trainer, stopping);
      if (observer && !observer(*this)) break;
    }
  } catch (const core::Interrupted&) {
    return StopReason::interrupted;
  }
  return finished(stopping).value_or(StopReason::interrupted);
}

std::optional<StopReason> Climb::finished(const Stopping& stopping) const {
  if (stopping.tolerance > 0 && gain_ < stopping.tolerance) return StopReason::tolerance;
  if (stopping.parameter_tolerance > 0 && change_ <= stopping.parameter_tolerance)
    return StopReason::parameter_tolerance;
  if (history_.size() > stopping.max_iterations) return StopReason::max_iterations;
  return std::nullopt;
}

bool Climb::is_better_than(const Climb& other) const {
  const auto rank = [](const Climb& climb) {
    const std::size_t floored = climb.estimate().floored.size();
    const std::size_t flaws = climb.estimate().flaws();
    // Identical states avoid every floor by being one state. A state on many equal values says
    // more than that, and one on a few says less.
    const int tier = floored > 0 && flaws > floored ? 2 : climb.is_trivial() ? 1 : 0;
    const double luck =
        emission::gain_by_chance(*climb.estimate().family, climb.estimate().occupancy);
    return std::tuple(climb.history_.empty(), tier, floored, flaws, luck - climb.objective());
  };
  return rank(*this) < rank(other);
}

void Climb::plain_step(const Trainer& trainer, const Stopping& stopping) {
  if (!here_.next.family) here_ = trainer.step(here_.estimate);
  const bool last = history_.size() == stopping.max_iterations;
  Evaluated next =
      last ? Evaluated{here_.next, trainer.objective(here_.next)} : trainer.step(here_.next);

  gain_ = next.objective - here_.objective;
  // Only rounding or a floor can make a step lose; the better model is kept.
  if (stopping.tolerance > 0 && gain_ < rounding_of(here_.objective)) {
    gain_ = std::min(gain_, 0.0);
    // It is as good as at any floor that the next steps meet.
    for (const Estimate* later : {&here_.next, &next.next}) {
      if (later->floored.size() > here_.estimate.floored.size())
        here_.estimate.floored = later->floored;
    }
    here_.estimate.occupancy = here_.next.occupancy;
    return;
  }
  if (stopping.parameter_tolerance > 0) change_ = largest_change(here_.estimate, next.estimate);
  // The step after a leap mends its overshoot, and says little about where EM is heading.
  before_ = accelerate_ && !std::exchange(just_extrapolated_, false) ? std::optional(here_.estimate)
                                                                     : std::nullopt;
  move_to(std::move(next));
}

// SQUAREM (Varadhan and Roland): with r the first of two EM steps and v the second less the first,
// leap to start + 2 a r + a^2 v for a = |r| / |v|, where steps that shrink geometrically would end.
void Climb::extrapolate(const Trainer& trainer) {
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
  const double leap = std::min(longest_leap_, coarse(std::sqrt(r_squared / v_squared)));
  for (std::size_t k = 0; k < point.size(); ++k) point[k] += leap * (2 * r[k] + leap * v[k]);

  try {
    Estimate candidate = estimate_at(point, here_.next, trainer.rules());
    Evaluated landed =
        candidate.family ? trainer.step(std::move(candidate)) : Evaluated{{}, core::impossible};
    just_extrapolated_ = landed.objective - here_.objective >= rounding_of(here_.objective) &&
                         landed.next.floored.size() <= here_.next.floored.size();
    if (just_extrapolated_) move_to(std::move(landed));
  } catch (const SourceError&) {
    throw;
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

void Climb::fields(core::Archive& archive) {
  archive(here_.estimate, here_.objective, here_.next, before_, history_, accelerate_, trivial_,
          just_extrapolated_, longest_leap_, gain_, change_);
  // Steps and leaps go on from these two.
  for (Estimate* estimate : {&here_.estimate, &here_.next}) {
    bool is_grown = estimate->family && emission::is_grown_mixture(*estimate->family);
    archive(is_grown);
    if (is_grown && archive.reads()) estimate->family = emission::as_grown(*estimate->family);
  }
}

void Climb::move_to(Evaluated next) {
  here_ = std::move(next);
  history_.push_back(here_.objective);
}

}  // namespace markova::hmm
