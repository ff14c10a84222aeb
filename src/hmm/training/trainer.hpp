#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "emission/family.hpp"
#include "hmm/durations/ages.hpp"
#include "hmm/second_order.hpp"
#include "hmm/training/chain_update.hpp"
#include "hmm/training/data.hpp"
#include "hmm/training/measures.hpp"

namespace markova::hmm {

/// A model during a fit, with what the update that made it had to say.
struct Estimate {
  std::shared_ptr<const Dynamics> dynamics;
  std::shared_ptr<const emission::Family> family;
  std::vector<emission::Floored> floored = {};
  /// The expected number of steps in each state; empty if no update made it.
  std::vector<double> occupancy = {};

  /// The states that are floored, or rest on too few steps for their spread to mean anything.
  std::size_t flaws() const;
  /// Whether the state, or one of its components, rests on so few.
  bool is_thin(std::size_t state) const;
};

/// An estimate with what the fit maximises, and where one step leads from it.
struct Evaluated {
  Estimate estimate;
  double objective = 0;
  Estimate next = {};
  /// As Density::imputes(), in that step.
  bool imputed = false;
};

/// With the labels of `data`, which is in memory.
Problem problem_of(const Estimate& estimate, const emission::Density& density,
                   const TrainingData& data, std::size_t threads, const core::Watch& watch);

/// The M-step. If it `generalises`, the statistics were counted from labels, and the family need
/// not keep its form.
Estimate updated(const Dynamics& dynamics, const emission::Density& density, Statistics statistics,
                 const Rules& rules, bool generalises = false);

/// Training is model, statistics, update; its kinds differ only in where the weights come from.
/// If the data is in batches, x() is only their outline.
class Trainer {
 public:
  using Gather = std::function<Statistics(const Problem&)>;

  /// `data` and `rules` must outlive it.
  Trainer(const TrainingData& data, const Rules& rules, std::size_t threads, core::Watch watch = {})
      : data_(data), rules_(rules), threads_(threads), watch_(watch) {}

  const TrainingData& data() const { return data_; }
  const Observations& x() const { return data_.x; }
  const Rules& rules() const { return rules_; }
  std::size_t threads() const { return threads_; }
  const core::Watch& watch() const { return watch_; }

  /// Calls `use` with the estimate's inference problem, labels included. Not for batches.
  template <class Use>
  auto with_problem(const Estimate& estimate, Use use) const {
    const auto density = bind_emission(*estimate.dynamics, *estimate.family, x());
    const Problem given = problem_of(estimate, *density, data_, threads_, watch_);
    const auto resized =
        with_enough_ages(given, rules_.method == FitMethod::viterbi ? Pass::viterbi : Pass::smooth);
    return use(resized ? with_chain(given, *resized) : given);
  }

  /// One update from the statistics that `gather` finds. Not for batches.
  Evaluated update(Estimate estimate, const Gather& gather, bool generalises = false) const;
  /// One update from statistics_of() all the data.
  Evaluated update(Estimate estimate, Weighing weighing, bool generalises = false) const;
  /// One step of Baum-Welch, or of Viterbi training.
  Evaluated step(Estimate estimate) const;
  /// What step() reports, without the step.
  double objective(const Estimate& estimate) const;
  /// The same, sooner, if every row has a label.
  double labelled_objective(const Estimate& estimate) const;
  /// log P(x), by the weights; -inf if it is impossible.
  double log_likelihood(const Estimate& estimate) const;
  bool objective_is_likelihood() const;

 private:
  Evaluated evaluated(Estimate estimate, const emission::Density& density, Statistics statistics,
                      bool generalises) const;
  double log_prior(const Estimate& estimate) const;

  const TrainingData& data_;
  const Rules& rules_;
  std::size_t threads_;
  core::Watch watch_;
};

}  // namespace markova::hmm
