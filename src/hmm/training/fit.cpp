#include "markova/fit.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "core/checks.hpp"
#include "emission/custom.hpp"
#include "hmm/model.hpp"
#include "hmm/training/checkpoint.hpp"
#include "hmm/training/extent.hpp"
#include "hmm/training/fitter.hpp"
#include "hmm/training/forms.hpp"
#include "hmm/training/report.hpp"
#include "hmm/training/search.hpp"
#include "hmm/training/supervised.hpp"

namespace markova {
namespace hmm {
namespace {

struct Course {
  Estimate estimate;
  std::vector<double> history;
  StopReason reason;
  bool trivial = false;
  /// As Climb::gain().
  double gain = 0;
};

Estimate from_labels(const Setup& setup, const TrainingData& data, std::size_t threads,
                     const Estimate& first) {
  const Trainer counter(data, setup.rules(), threads);
  Estimate counted = count_labels(counter, first, !setup.options().init);
  if (counted.dynamics->order() < setup.order())
    counted.dynamics = count_second_order(counter, counted);
  if (!setup.has_form() || counted.dynamics->form() != nullptr) return counted;
  Estimate opened = setup.at_full_order(std::move(counted));
  if (!setup.fully_labelled()) return opened;
  return count_labels(counter, {opened.dynamics, first.family}, true);
}

Course climb_from(const Estimate& start, const Setup& setup, const Trainer& trainer,
                  Monitor& monitor) {
  Climb climb(start, setup.options().accelerate);
  const StopReason reason = finish(climb, trainer, setup.stopping(), monitor, 0);
  return {climb.estimate(), climb.history(), reason, false, climb.gain()};
}

Course take_course(const Setup& setup, const Trainer& trainer, const Estimate& first,
                   Monitor& monitor) {
  const FitOptions& options = setup.options();
  if (setup.fully_labelled()) {
    Estimate counted = from_labels(setup, trainer.data(), trainer.threads(), first);
    const double objective =
        Trainer(trainer.data(), trainer.rules(), trainer.threads()).labelled_objective(counted);
    return {std::move(counted), {objective}, StopReason::counted};
  }
  if (options.init) return climb_from(first, setup, trainer, monitor);
  // Words are too many for a search, and those that have no label are taken as unseen.
  if (setup.rules().unseen) {
    const TrainingData labelled = trainer.data().labelled();
    return climb_from(from_labels(setup, labelled, trainer.threads(), first), setup, trainer,
                      monitor);
  }
  Ascent ascent = search(trainer, first, options, setup.stopping(), monitor);
  if (setup.has_form() && ascent.reason != StopReason::interrupted) {
    ascent.rivals.insert(ascent.rivals.begin(), ascent.climb.estimate());
    ascent = search_form(trainer, first, ascent.rivals, options, setup.stopping(), monitor);
  }
  const Climb& climb = ascent.climb;
  const StopReason reason = ascent.reason;
  const bool sorts = setup.may_reorder(first.dynamics->states());
  Course course{sorts ? in_order(climb.estimate()) : climb.estimate(), climb.history(), reason,
                climb.is_trivial() && reason != StopReason::interrupted, climb.gain()};
  if (setup.order() == 1 && setup.has_form() == (course.estimate.dynamics->form() != nullptr))
    return course;
  // The search is at order 1, where a pass is N times cheaper. Unlike that, a form changes the
  // score.
  if (setup.has_form()) course.history.clear();
  course.estimate = setup.at_full_order(std::move(course.estimate));
  return reason == StopReason::interrupted ? course
                                           : climb_from(course.estimate, setup, trainer, monitor);
}

// Whoever interrupted is waiting, so a score that is still needed gets only a moment.
double log_likelihood_of(const Course& course, const Trainer& trainer) {
  if (!course.history.empty() && trainer.objective_is_likelihood()) return course.history.back();
  core::Watch patience;
  if (course.reason == StopReason::interrupted)
    patience.deadline = core::Watch::Clock::now() + std::chrono::milliseconds(400);
  try {
    return Trainer(trainer.data(), trainer.rules(), trainer.threads(), patience)
        .log_likelihood(course.estimate);
  } catch (const core::Interrupted&) {
    return std::numeric_limits<double>::quiet_NaN();
  }
}

// What `init` remembers, except where this data was ordered, grouped or transformed in its own way.
InputFormat remembered_input(InputFormat input, const std::optional<HMM>& init) {
  if (!init || init->input() == InputFormat()) return input;
  InputFormat merged = init->input();
  if (!input.time.empty()) merged.time = std::move(input.time);
  if (!input.group.empty()) merged.group = std::move(input.group);
  if (input.transform != Transform::none) merged.transform = input.transform;
  return merged;
}

}  // namespace

Fitted fit_states(const Setup& setup, const TrainingData& data, std::size_t states,
                  Monitor& monitor) {
  const FitOptions& options = setup.options();
  const Trainer trainer(data, setup.rules(), options.threads, monitor.watch());
  const Estimate first = setup.first_estimate(states);
  Course course = take_course(setup, trainer, first, monitor);

  const Dynamics& chain = *course.estimate.dynamics;
  Fit fit{model_of(chain, Emission(course.estimate.family), setup.state_names(states),
                   remembered_input(data.x.input(), options.init)),
          log_likelihood_of(course, trainer)};
  fit.iterations = std::max<std::size_t>(course.history.size(), 1) - 1;
  fit.history = std::move(course.history);
  fit.stop_reason = course.reason;
  fit.converged =
      course.reason != StopReason::max_iterations && course.reason != StopReason::interrupted;
  // Counting chooses which words and pairs have parameters of their own.
  const auto& family = course.estimate.family;
  const bool chose = options.labels && (family->takes_unseen() || family->memory() > 0);
  fit.free_parameters = setup.free_parameters(
      setup.at_full_order({first.dynamics, chose ? family : first.family}), chain.form());
  const auto count = static_cast<double>(fit.free_parameters);
  fit.aic = 2 * count - 2 * fit.log_likelihood;
  fit.bic = count * std::log(observed_steps(data)) - 2 * fit.log_likelihood;
  fit.notes = notes_on(course.estimate, fit.model.states(), data);
  if (course.trivial)
    fit.notes.emplace_back("the states explain the data no better than one state would");
  if (course.gain < -1e-3 - 1e-9 * std::abs(fit.log_likelihood) &&
      emission::has_custom_part(*family)) {
    fit.converged = false;
    fit.notes.push_back(
        fmt::format("a step lowered the log-likelihood by {:.3g}, so this is no maximum; check "
                    "that the update of your family suits its log_density",
                    -course.gain));
  }
  if (std::isnan(fit.log_likelihood))
    fit.notes.emplace_back("the fit was interrupted before this model was scored on all the data");
  return {std::move(fit), std::move(course.estimate)};
}

Fit fit_all(const Setup& setup) {
  const FitOptions& options = setup.options();
  std::optional<Checkpoint> checkpoint;
  Monitor monitor(options, options.checkpoint.empty() ? nullptr : &checkpoint.emplace(setup));
  if (options.states.counts.size() > 1) return choose_states(setup, monitor);
  return fit_states(setup, setup.data(), setup.state_counts()[0], monitor).fit;
}

}  // namespace hmm

StateCounts StateCounts::range(std::size_t first, std::size_t last) {
  constexpr std::size_t most = 10'000;
  if (first > last || last > most)
    core::fail("states {} to {} is not a rising range of at most {}", first, last, most);
  StateCounts all;
  while (first <= last) all.counts.push_back(first++);
  return all;
}

std::string_view to_string(StopReason reason) {
  constexpr std::array<std::string_view, 5> names{"tolerance", "parameter_tolerance",
                                                  "max_iterations", "interrupted", "counted"};
  return names.at(static_cast<std::size_t>(reason));
}

Fit fit(const Observations& x, const FitOptions& options) {
  return hmm::fit_all(hmm::Setup(x, options));
}

}  // namespace markova
