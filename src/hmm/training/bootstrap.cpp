#include "markova/bootstrap.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/checks.hpp"
#include "core/matching.hpp"
#include "core/parallel.hpp"
#include "hmm/covariates.hpp"
#include "hmm/inference.hpp"
#include "hmm/model.hpp"
#include "hmm/training/report.hpp"
#include "hmm/training/setup.hpp"
#include "hmm/training/supervised.hpp"

namespace markova {
namespace hmm {
namespace {

struct Replicate {
  std::vector<double> values;
  bool converged = false;
  bool collapsed = false;
};

class Resampler {
 public:
  explicit Resampler(const Setup& setup)
      : setup_(setup),
        x_(setup.data().x),
        model_(setup.first_estimate(setup.state_counts()[0])),
        has_gaps_(core::has_gaps(x_)) {
    if (!x_.has_covariates()) return;
    if (model_.dynamics->end()) {
      core::fail(
          "a model with end probabilities draws sequences of other lengths, for which there are no "
          "covariates");
    }
    covariates_.emplace(x_.covariates().with_lengths(lengths_of(x_)), "covariates", x_.sequences(),
                        0, x_.steps());
  }

  const Estimate& model() const { return model_; }

  // Empty if it was interrupted.
  Replicate run(std::size_t index) const {
    const FitOptions& options = setup_.options();
    core::Random random(options.seed, index);
    Path states;
    const TrainingData data = draw(states, random);
    const Trainer trainer(data, setup_.rules(), 1, {options.interrupt});
    Replicate replicate;
    try {
      Climb climb(model_, options.accelerate);
      const StopReason reason =
          setup_.fully_labelled() ? StopReason::counted : climb.run(trainer, setup_.stopping());
      if (reason == StopReason::interrupted) return {};
      const Estimate fitted = setup_.fully_labelled() ? count_labels(trainer, model_)
                                                      : matched(trainer, climb.estimate(), states);
      replicate.converged = reason != StopReason::max_iterations;
      replicate.collapsed = fitted.flaws() > 0;
      for (const auto& [name, array] : numeric_parameters(*fitted.dynamics, *fitted.family)) {
        replicate.values.insert(replicate.values.end(), array.values().begin(),
                                array.values().end());
      }
    } catch (const core::Interrupted&) {
      return {};
    }
    return replicate;
  }

 private:
  static std::vector<std::size_t> lengths_of(const Observations& x) {
    std::vector<std::size_t> lengths(x.sequences());
    for (std::size_t s = 0; s < lengths.size(); ++s)
      lengths[s] = x.boundaries()[s + 1] - x.boundaries()[s];
    return lengths;
  }

  // A model with end probabilities chooses its own lengths, so gaps and labels have no place to
  // keep.
  TrainingData draw(Path& states, core::Random& random) const {
    const bool ends = model_.dynamics->end().has_value();
    std::vector<std::size_t> lengths = lengths_of(x_);
    for (std::size_t& length : lengths) length = ends && length > 0 ? 100 * x_.steps() : length;
    states = sample_states(*model_.dynamics, lengths, x_.columns(), random,
                           covariates_ ? &*covariates_ : nullptr);
    Observations drawn = ends ? model_.family->sample(states, lengths, random)
                              : model_.family->sample_like(states, x_, random);
    if (covariates_) drawn = drawn.with_covariates(x_.covariates());
    const auto is_gap = [this](std::size_t row, std::size_t column) {
      return std::isnan(x_.value(row, column));
    };
    TrainingData data{(has_gaps_ && !ends ? with_gaps(drawn, is_gap) : drawn).with_lengths(lengths),
                      setup_.data().weights};
    const Path& known = setup_.data().known;
    if (known.empty()) return data;
    data.known = states;
    for (std::size_t row = 0; row < states.size(); ++row) {
      if (known[row % known.size()] < 0) data.known[row] = -1;
    }
    return data;
  }

  // Each true state gets the fitted state that claims most of its steps. Labels, frozen values,
  // priors and zeros fix the states' meanings, so they are then left as they are.
  Estimate matched(const Trainer& trainer, const Estimate& fitted, const Path& states) const {
    const std::size_t count = fitted.dynamics->named_states();
    const Rules& rules = trainer.rules();
    const bool fixed =
        !trainer.data().known.empty() || !rules.frozen.empty() || setup_.has_prior_by_state(count);
    if (fixed) return fitted;
    const Array posterior = trainer.with_problem(
        fitted, [](const Problem& problem) { return state_table(problem, Pass::smooth); });
    Array shared = Array::filled({count, count}, 0.0);
    for (std::size_t k = 0; k < posterior.size(); ++k)
      shared(static_cast<std::size_t>(states[k / count]), k % count) += posterior(k);
    const std::vector<std::size_t> order = core::best_matching(shared);
    const Estimate relabelled = reordered(model_, order);
    return same_structure(relabelled, model_) ? reordered(fitted, order) : fitted;
  }

  static bool same_structure(const Estimate& a, const Estimate& b) {
    const auto places = [](const Table& table) {
      std::vector<std::pair<std::size_t, std::size_t>> all;
      table.for_each([&](std::size_t i, std::size_t j, double p) {
        if (p > 0 || table.is_sparse()) all.emplace_back(i, j);
      });
      return all;
    };
    const auto is_sparse = [](const auto& parameter) {
      return std::holds_alternative<Table>(parameter.second);
    };
    return places(a.dynamics->plain().transitions()) == places(b.dynamics->plain().transitions()) &&
           std::ranges::none_of(a.family->parameters(), is_sparse);
  }

  const Setup& setup_;
  const Observations& x_;
  Estimate model_;
  bool has_gaps_;
  std::optional<RowsAhead> covariates_;
};

// The k-th of n sorted values stands at k / (n + 1), which gives an interval its stated level.
double quantile(std::span<const double> sorted, double level) {
  const auto last = static_cast<double>(sorted.size() - 1);
  const double place = std::clamp(level * (last + 2) - 1, 0.0, last);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - static_cast<double>(below));
}

Interval summarise(std::string name, const Array& estimate, std::span<const Replicate> replicates,
                   std::size_t offset, double level) {
  Interval interval{std::move(name), estimate, estimate, estimate, estimate};
  std::vector<double> values(replicates.size());
  const auto count = static_cast<double>(values.size());
  for (std::size_t k = 0; k < estimate.size(); ++k) {
    for (std::size_t r = 0; r < values.size(); ++r) values[r] = replicates[r].values[offset + k];
    std::ranges::sort(values);
    interval.lower(k) = quantile(values, (1 - level) / 2);
    interval.upper(k) = quantile(values, (1 + level) / 2);
    const double first = values[0];
    for (double& value : values) value -= first;
    const double mean = std::reduce(values.begin(), values.end()) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    interval.standard_error(k) = std::sqrt(squares / (count - 1));
  }
  return interval;
}

std::vector<Replicate> run_all(const Resampler& resampler, std::size_t count,
                               const FitOptions& options) {
  // Progress is reported between rounds, on the calling thread.
  constexpr std::size_t round = 32;
  std::vector<Replicate> replicates;
  while (replicates.size() < count && !core::Watch{options.interrupt}.expired()) {
    const std::size_t first = replicates.size();
    replicates.resize(std::min(count, first + round));
    core::parallel_for(replicates.size() - first, options.threads,
                       [&](std::size_t k) { replicates[first + k] = resampler.run(first + k); });
    const FitProgress progress{
        .stage = "bootstrap",
        .states = resampler.model().dynamics->named_states(),
        .iteration = replicates.size(),
        .fraction = static_cast<double>(replicates.size()) / static_cast<double>(count)};
    if (options.progress && !options.progress(progress)) break;
  }
  std::erase_if(replicates, [](const Replicate& replicate) { return replicate.values.empty(); });
  return replicates;
}

}  // namespace
}  // namespace hmm

Bootstrap bootstrap(const HMM& model, const Observations& x, const BootstrapOptions& options) {
  constexpr std::size_t most_values = std::size_t{1} << 28U;
  if (std::isnan(options.level) || options.level <= 0 || options.level >= 1)
    core::fail("level is {}, but it must lie between 0 and 1", options.level);
  if (model.order() > 1 || options.fit.order > 1)
    core::fail("the bootstrap is for models of order 1");
  const std::size_t most = most_values / (model.free_parameters() + 3 * model.state_count());
  if (options.replicates < 2 || options.replicates > most) {
    core::fail("replicates is {}, but for this model it must lie between 2 and {}",
               options.replicates, most);
  }
  FitOptions refit = options.fit;
  refit.init = model;
  refit.states = {};
  refit.topology = Topology::full;
  refit.band = 1;
  refit.unseen = {};
  refit.symbols = {};
  refit.criterion = {};
  refit.held_out = {};
  refit.durations = {};
  refit.longest_duration = {};
  if (!refit.checkpoint.empty()) core::fail("the bootstrap takes no checkpoint");
  // A model's file does not say that it was fitted as stationary, but its start shows it.
  const bool start_is_free =
      !refit.prior.contains("start") && std::ranges::count(refit.freeze, "start") == 0;
  if (start_is_free && !model.end() && !model.durations() && !model.covariates() &&
      model.state_count() > 1 && model.state_count() <= 100) {
    const auto same = [](double a, double b) { return a > 0 && std::abs(a - b) < 1e-12; };
    refit.stationary |=
        std::ranges::equal(model.start().values(), model.stationary_distribution().values(), same);
  }
  const hmm::Setup setup(x, refit);
  // Only the shape of `x` is used, but data that does not suit the model is a mistake.
  model.score(x, {refit.threads});
  const hmm::Resampler resampler(setup);
  const std::vector<hmm::Replicate> replicates = hmm::run_all(resampler, options.replicates, refit);
  if (replicates.size() < 2)
    core::fail("the bootstrap was interrupted before two replicates were done");

  Bootstrap result{.intervals = {}, .replicates = replicates.size(), .notes = {}};
  std::size_t offset = 0;
  for (auto& [name, estimate] :
       hmm::numeric_parameters(*resampler.model().dynamics, *resampler.model().family)) {
    if (name != "start" || x.sequences() > 1 || refit.stationary) {
      result.intervals.push_back(hmm::summarise(name, estimate, replicates, offset, options.level));
    }
    offset += estimate.size();
  }
  if (const auto unfinished = std::ranges::count(replicates, false, &hmm::Replicate::converged);
      unfinished > 0) {
    result.notes.push_back(fmt::format("{} of {} replicates stopped at max_iterations", unfinished,
                                       replicates.size()));
  }
  if (const auto collapsed = std::ranges::count(replicates, true, &hmm::Replicate::collapsed);
      collapsed > 0) {
    result.notes.push_back(
        fmt::format("in {} of {} replicates a state collapsed or was hardly used", collapsed,
                    replicates.size()));
  }
  return result;
}

}  // namespace markova
