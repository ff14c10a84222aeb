// Chooses the number of states.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/checks.hpp"
#include "hmm/checking.hpp"
#include "hmm/training/coordinates.hpp"
#include "hmm/training/extent.hpp"
#include "hmm/training/fitter.hpp"

namespace markova::hmm {
namespace {

struct Split {
  TrainingData training;
  TrainingData held_out;
};

// Every fifth sequence if there are enough, and otherwise the last fifth of each.
Split hold_out_a_fifth(const TrainingData& data, bool whole_sequences) {
  const std::vector<Stretch> sequences = data.stretches(data.x.steps());
  std::vector<Stretch> kept;
  std::vector<Stretch> held;
  for (std::size_t s = 0; s < sequences.size(); ++s) {
    const auto [begin, end] = sequences[s];
    const std::size_t cut = sequences.size() >= 5 || whole_sequences ? (s % 5 == 4 ? begin : end)
                                                                     : end - (end - begin) / 5;
    if (cut > begin) kept.push_back({begin, cut});
    if (cut < end) held.push_back({cut, end});
  }
  if (held.empty())
    core::fail("there is too little data to hold out a fifth of it; give held_out, or use BIC");
  return {data.excerpt(kept), data.excerpt(held)};
}

// A fitted start describes the sequences that it was fitted to, and from one it is certain. New
// data is scored from the long run instead, unless there were enough sequences to learn a start.
double score_held_out(const Setup& setup, const TrainingData& training,
                      const TrainingData& held_out, Estimate estimate) {
  const Dynamics& chain = estimate.dynamics->plain();
  const bool keeps_start =
      sequences_of(training) >= 4 || setup.options().topology == Topology::left_to_right;
  if (!keeps_start) {
    Array start = Array::filled({chain.states()}, 0.0);
    std::ranges::copy(stationary_distribution(*estimate.dynamics).values(), start.data());
    estimate.dynamics = estimate.dynamics->with_plain(std::make_shared<Dynamics>(
        std::move(start), chain.transitions(), chain.end(), chain.named_states()));
  }
  const Trainer scorer(held_out, setup.rules(), setup.options().threads);
  try {
    const Estimate blank = setup.at_full_order(setup.first_estimate(estimate.family->states()));
    return scorer.log_likelihood(made_possible(estimate, blank, scorer));
  } catch (const Error& error) {
    core::fail("held_out: {}", error.what());
  }
}

// A column that is floored in every state is a property of the data, and not a collapse.
bool has_collapsed(const Estimate& estimate) {
  std::map<std::size_t, std::size_t> floored_states;
  for (const emission::Floored& floored : estimate.floored) ++floored_states[floored.column];
  const auto in_some = [&](const auto& column) {
    return column.second < estimate.family->states();
  };
  return estimate.flaws() > estimate.floored.size() || std::ranges::any_of(floored_states, in_some);
}

}  // namespace

Fit choose_states(const Setup& setup, Monitor& monitor) {
  const FitOptions& options = setup.options();
  const Criterion criterion =
      options.criterion.value_or(options.held_out ? Criterion::held_out : Criterion::bic);
  const bool splits = criterion == Criterion::held_out && !options.held_out;
  std::optional<Split> split;
  if (options.held_out) {
    core::require_data(*options.held_out);
    split = {setup.data(), {*options.held_out}};
  } else if (splits) {
    // A bad value must be named by its place in the data, and not in a part of it.
    Trainer(setup.data(), setup.rules(), options.threads)
        .log_likelihood(setup.first_estimate(setup.state_counts()[0]));
    split =
        hold_out_a_fifth(setup.data(), options.end || options.topology == Topology::left_to_right);
  }

  const std::vector<std::size_t>& counts = setup.state_counts();
  const std::size_t parts = counts.size() + (splits ? 1 : 0);
  std::vector<Candidate> table;
  std::optional<Fit> best;
  std::pair<bool, double> best_rank;
  std::size_t floored_with_fewest = 0;
  std::pair<double, std::size_t> least_loss{HUGE_VAL, 0};
  for (std::size_t k = 0; k < counts.size() && (k == 0 || !monitor.stopped()); ++k) {
    monitor.begin_part(k, parts);
    auto [fit, estimate] =
        fit_states(setup, split ? split->training : setup.data(), counts[k], monitor);
    if (best && fit.stop_reason == StopReason::interrupted) break;
    Candidate row{fit.model, fit.free_parameters, fit.log_likelihood,     fit.aic, fit.bic,
                  {},        fit.converged,       has_collapsed(estimate)};
    if (split && !monitor.stopped())
      row.held_out = score_held_out(setup, split->training, split->held_out, estimate);

    // With enough states, each value of a discrete column gets its own, and all are floored.
    const std::size_t floored_columns = estimate.floored.size() / counts[k];
    if (k == 0) floored_with_fewest = floored_columns;
    row.collapsed |= floored_columns > floored_with_fewest;
    const double loss = criterion == Criterion::held_out ? -row.held_out.value_or(core::impossible)
                        : criterion == Criterion::aic    ? row.aic
                                                         : row.bic;
    if (const std::pair rank(row.collapsed, loss); !best || rank < best_rank) {
      best = std::move(fit);
      best_rank = rank;
    }
    least_loss = std::min(least_loss, {loss, counts[k]});
    table.push_back(std::move(row));
  }

  Fit chosen =
      std::move(*best);  // NOLINT(bugprone-unchecked-optional-access): the first is always kept.
  if (splits) {
    monitor.begin_part(counts.size(), parts);
    Fit whole = monitor.stopped()
                    ? chosen
                    : fit_states(setup, setup.data(), chosen.model.state_count(), monitor).fit;
    if (whole.stop_reason != StopReason::interrupted && !monitor.stopped()) {
      chosen = std::move(whole);
    } else {
      chosen.notes.emplace_back(
          "this model, and its likelihood, are of the data that was not held out");
    }
  }
  if (least_loss.first < best_rank.second) {
    chosen.notes.push_back(
        fmt::format("{} states scored better, but only with a state that collapsed; fit them alone "
                    "if such a state is real",
                    least_loss.second));
  }
  if (monitor.stopped()) {
    chosen.stop_reason = StopReason::interrupted;
    chosen.converged = false;
  }
  chosen.comparison = std::move(table);
  return chosen;
}

}  // namespace markova::hmm
