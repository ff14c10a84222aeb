#include "hmm/training/measures.hpp"

#include <utility>

#include <algorithm>
#include "core/fail.hpp"
#include "core/probability.hpp"
#include "hmm/durations/ages.hpp"
#include "hmm/engine/cell_reader.hpp"
#include "hmm/engine/engine.hpp"
#include "hmm/inference.hpp"

namespace markova::hmm {
namespace {

void check_structure(const Dynamics& dynamics, const TrainingData& data) {
  if (dynamics.nonzeros() == dynamics.states() * dynamics.states()) return;
  for (const auto [begin, end] : data.stretches(data.x.steps())) {
    for (std::size_t row = begin, state = 0; row < end && data.known[row] >= 0; ++row) {
      const auto named = static_cast<std::size_t>(data.known[row]);
      const std::size_t next = row == begin ? named : dynamics.after(state, named);
      if ((row == begin ? dynamics.start()(next) : dynamics.transitions()(state, next)) == 0)
        core::fail("{}: the model's structure does not allow this state here", data.x.locate(row));
      state = next;
    }
  }
}

Statistics pooled_statistics(const Problem& problem) {
  Statistics statistics(problem.dynamics, problem.density.statistics_size());
  const auto add_block = [&](std::size_t /*first*/, std::size_t rows, const emission::Cells& cells,
                             const Block& block) {
    std::fill_n(block.data, block.rows * block.stride, 0.0);
    for (std::size_t j = 0; j < block.rows; ++j) std::fill_n(block.row(j), rows, 1.0);
    problem.density.accumulate(cells, block, statistics.emission.data());
  };
  for_each_block(problem.density, problem.x, problem.dynamics.named_states(), add_block);
  return statistics;
}

}  // namespace

void blank_weightless(TrainingData& data, bool keeps_labels) {
  if (std::ranges::count(data.weights, 0.0) == 0) return;
  const Observations x = data.x;
  const auto is_weightless = [&](std::size_t row, std::size_t /*column*/) {
    return data.weights[x.sequence_of(row)] == 0;
  };
  data.x = with_gaps(x, is_weightless).with_locator(x.locator());
  for (std::size_t row = 0; !keeps_labels && row < data.known.size(); ++row) {
    if (is_weightless(row, 0)) data.known[row] = -1;
  }
}

Statistics statistics_of(Weighing weighing, const Problem& problem, const TrainingData& data) {
  if (weighing == Weighing::smoothed) return expected_statistics(problem, data.weights);
  if (weighing == Weighing::pooled) return pooled_statistics(problem);
  if (weighing == Weighing::best_path) {
    Decoding best = viterbi(problem);
    Statistics statistics = counted_statistics(problem, best.states, data.weights);
    statistics.log_likelihood = data.total(std::move(best.per_sequence));
    return statistics;
  }
  if (weighing == Weighing::labels) check_structure(problem.dynamics, data);
  Statistics statistics = counted_statistics(problem, data.known, data.weights);
  if (weighing == Weighing::scored_labels)
    statistics.log_likelihood = data.total(joint_scores(problem, data.known));
  return statistics;
}

double score_of(Scoring scoring, Problem given, const TrainingData& data) {
  if (scoring == Scoring::likelihood) given.known = {};
  const auto resized =
      with_enough_ages(given, scoring == Scoring::best_path ? Pass::viterbi : Pass::smooth);
  const Problem problem = resized ? with_chain(given, *resized) : given;
  const double sum = data.total(scoring == Scoring::labels      ? joint_scores(problem, data.known)
                                : scoring == Scoring::best_path ? viterbi(problem).per_sequence
                                                                : score_sequences(problem));
  const bool is_refused = sum == core::impossible && scoring != Scoring::likelihood;
  return is_refused ? require_possible(problem) : sum;
}

Statistics centred(emission::Density& density, const emission::UpdateRules& rules,
                   const std::function<Statistics()>& gather) {
  Statistics statistics = gather();
  // Each round gains about sixteen digits, so this covers the range of a double.
  for (int round = 0; round < 20 && density.recentre(statistics.emission, rules); ++round)
    statistics = gather();
  return statistics;
}

}  // namespace markova::hmm
