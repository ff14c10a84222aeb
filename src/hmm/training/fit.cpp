#include "markova/fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "hmm/model.hpp"
#include "hmm/training/baum_welch.hpp"
#include "hmm/training/report.hpp"
#include "hmm/training/search.hpp"
#include "hmm/training/supervised.hpp"

namespace markova {
namespace {

using hmm::Estimate;
using hmm::Trainer;

constexpr double default_smoothing = 0.1;
// A fit without a starting model has a dense table of transitions.
constexpr std::size_t most_states = 10'000;

void require_amount(std::string_view name, double value) {
  if (!(value >= 0) || std::isinf(value))
    core::fail("{} is {}, but it must be 0 or more, and finite", name, value);
}

void check(const FitOptions& options) {
  if (options.init && options.labels) core::fail("give either init or labels, not both");
  if (options.states == 0 && !options.init && !options.labels) {
    core::fail("give the number of states (at least 1), a starting model as init, or labels");
  }
  if (options.smoothing && !options.labels)
    core::fail("smoothing applies only to a fit from labels");
  require_amount("smoothing", options.smoothing.value_or(0));
  require_amount("tolerance", options.tolerance.value_or(0));
  require_amount("parameter_tolerance", options.parameter_tolerance);
}

void check_against(const HMM& init, const FitOptions& options) {
  if (options.states != 0 && options.states != init.state_count()) {
    core::fail("states is {}, but init has {}", options.states, init.state_count());
  }
  if (!options.emission.empty() && options.emission != init.emission().family()) {
    core::fail("emission is '{}', but that of init is {}", options.emission,
               init.emission().family());
  }
  if (!options.covariance.empty() &&
      Parameter(options.covariance) != init.emission().parameter("covariance")) {
    core::fail("covariance is '{}', but init has another type", options.covariance);
  }
  if (options.end && !init.end()) core::fail("end probabilities were asked for, but init has none");
}

std::string_view family_for(const Observations& x, const FitOptions& options) {
  if (!options.emission.empty()) return options.emission;
  if (x.is_text()) return "categorical";
  if (!options.covariance.empty()) return "gaussian";
  for (std::size_t row = 0; row < x.steps(); ++row) {
    for (std::size_t column = 0; column < x.columns(); ++column) {
      const double value = x.value(row, column);
      // Past 2^53 every double is whole.
      if (std::abs(value) >= 0x1p53 || std::abs(value - std::round(value)) > 0) return "gaussian";
    }
  }
  core::fail(
      "the observations are whole numbers, so say what they are with emission: poisson for counts, "
      "categorical for codes, or gaussian for measurements");
}

Estimate blank_estimate(const Trainer& trainer, std::size_t states, const FitOptions& options) {
  const Observations& x = trainer.x();
  if (states > most_states)
    core::fail("{} states are past the limit of {} for a fit without init", states, most_states);
  const emission::Registration& family = emission::find_family(family_for(x, options));
  if (x.is_text() && !family.emits_symbols)
    core::fail("the observations are text, but {} emissions are numbers", family.name);
  if (!options.covariance.empty() && family.name != "gaussian") {
    core::fail("covariance applies to gaussian emissions, not {}", family.name);
  }
  for (std::size_t column = 0; column < trainer.rules().scales.size(); ++column) {
    if (!trainer.rules().scales[column].observed)
      core::fail("{} has no finite value", core::column_name(x, column));
  }
  return {hmm::uniform_dynamics(states, options.end),
          family.blank({x, states, options.covariance, trainer.rules()})};
}

hmm::Stopping stopping_for(const Observations& x, const FitOptions& options) {
  const double usual = std::max(1e-6, 1e-10 * static_cast<double>(x.steps()));
  return {options.max_iterations,
          options.tolerance.value_or(options.parameter_tolerance > 0 ? 0 : usual),
          options.parameter_tolerance, options.progress};
}

Fit with_course(Fit fit, const hmm::BaumWelch& climb, StopReason reason) {
  fit.history = climb.history();
  fit.iterations = fit.history.size() - 1;
  fit.stop_reason = reason;
  fit.converged = reason == StopReason::tolerance || reason == StopReason::parameter_tolerance;
  return fit;
}

Fit fit_labels(const Trainer& trainer, const Observations& labels, const FitOptions& options) {
  const Observations& x = trainer.x();
  const auto names = emission::Alphabet::of(labels);
  const Path path = hmm::read_labels(*names, labels, x);
  if (options.states != 0 && options.states != names->size()) {
    core::fail("states is {}, but the labels name {}", options.states, names->size());
  }
  std::vector<std::string> states(names->size());
  for (std::size_t j = 0; j < states.size(); ++j) states[j] = names->name(j);

  const Estimate counted =
      hmm::count_along(trainer, blank_estimate(trainer, states.size(), options), path);
  Fit fit = hmm::report(counted, trainer.score(counted), std::move(states), x.input(), 0, x);
  fit.history = {fit.log_likelihood};
  fit.converged = true;
  fit.stop_reason = StopReason::counted;
  return fit;
}

Fit fit_from(const Trainer& trainer, const HMM& init, const FitOptions& options) {
  check_against(init, options);
  const hmm::Model& model = init.implementation();
  hmm::BaumWelch climb({model.dynamics, model.emission.implementation()}, options.accelerate);
  const StopReason reason = climb.climb(trainer, stopping_for(trainer.x(), options));

  // EM cannot move a zero, so it is not a free parameter.
  auto zeros = std::ranges::count(init.start().values(), 0.0) +
               std::ranges::count(init.transitions().values(), 0.0);
  if (const auto& end = init.end()) zeros += std::ranges::count(end->values(), 0.0);
  const InputFormat& input = init.input() == InputFormat() ? trainer.x().input() : init.input();
  return with_course(hmm::report(climb.estimate(), climb.log_likelihood(), init.states(), input,
                                 static_cast<std::size_t>(zeros), trainer.x()),
                     climb, reason);
}

Fit fit_states(const Trainer& trainer, const FitOptions& options) {
  const Observations& x = trainer.x();
  const hmm::Stopping stopping = stopping_for(x, options);
  hmm::BaumWelch climb =
      hmm::search(trainer, blank_estimate(trainer, options.states, options), options, stopping);
  const StopReason reason = climb.climb(trainer, stopping);
  return with_course(
      hmm::report(hmm::in_order(climb.estimate()), climb.log_likelihood(), {}, x.input(), 0, x),
      climb, reason);
}

}  // namespace

std::string_view to_string(StopReason reason) {
  constexpr std::array<std::string_view, 5> names{"tolerance", "parameter_tolerance",
                                                  "max_iterations", "interrupted", "counted"};
  return names.at(static_cast<std::size_t>(reason));
}

Fit fit(const Observations& x, const FitOptions& options) {
  check(options);
  core::require_data(x);
  if (core::observed_rows(x, 1) == 0) core::fail("every observation is missing");
  const emission::UpdateRules rules{
      emission::column_scales(x),
      options.labels ? options.smoothing.value_or(default_smoothing) : 0};
  const Trainer trainer(x, rules, options.threads);
  if (options.labels) return fit_labels(trainer, *options.labels, options);
  return options.init ? fit_from(trainer, *options.init, options) : fit_states(trainer, options);
}

}  // namespace markova
