#pragma once

#include <cstdint>
#include <functional>

#include "hmm/training/chain_update.hpp"
#include "hmm/training/data.hpp"
#include "hmm/training/statistics.hpp"

// What training takes from data that is in memory, be it all of the data or one batch.
namespace markova::hmm {

/// Where the weights of statistics come from.
enum class Weighing : std::uint8_t {
  smoothed,
  best_path,
  /// Throws Error if they take a step that the model rules out. `log_likelihood` is not set.
  labels,
  /// The same, with log P(x, labels).
  scored_labels,
  /// Each step counts once in every state, for the emissions alone.
  pooled,
};

enum class Scoring : std::uint8_t {
  /// log P(x); -inf if it is impossible.
  likelihood,
  /// These are jointly with any labels, and throw Error naming a step that is impossible.
  all_paths,
  best_path,
  /// As `all_paths`, sooner, if every row has a label.
  labels,
};

/// A sequence that does not count must not be able to rule a model out, so it becomes gaps, which
/// keep the others' places for messages.
void blank_weightless(TrainingData& data, bool keeps_labels);

/// In both, the problem is of `data`.
Statistics statistics_of(Weighing weighing, const Problem& problem, const TrainingData& data);
double score_of(Scoring scoring, Problem given, const TrainingData& data);

/// What `gather` finds, once the density's centres are near enough for it to be trusted.
Statistics centred(emission::Density& density, const emission::UpdateRules& rules,
                   const std::function<Statistics()>& gather);

}  // namespace markova::hmm
