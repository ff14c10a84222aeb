#include "hmm/training/supervised.hpp"

#include <utility>

#include "core/fail.hpp"
#include "hmm/inference.hpp"

namespace markova::hmm {
namespace {

void check_structure(const Dynamics& dynamics, const TrainingData& data) {
  const auto state_at = [&](std::size_t row) { return static_cast<std::size_t>(data.known[row]); };
  for (const auto [begin, end] : data.stretches(data.x.steps())) {
    for (std::size_t row = begin; row < end; ++row) {
      const double allowed = row == begin
                                 ? dynamics.start()(state_at(row))
                                 : dynamics.transitions()(state_at(row - 1), state_at(row));
      if (allowed == 0)
        core::fail("{}: the model's structure does not allow this state here", data.x.locate(row));
    }
  }
}

}  // namespace

Estimate count_labels(const Trainer& trainer, Estimate blank) {
  const TrainingData& data = trainer.data();
  if (blank.dynamics->nonzeros() < blank.dynamics->states() * blank.dynamics->states())
    check_structure(*blank.dynamics, data);
  // Where the start is stationary, or gaps are filled from the model, one update is not the last.
  bool repeats = trainer.rules().stationary;
  const auto gather = [&](const Problem& problem) {
    Statistics statistics = counted_statistics(problem, data.known, data.weights);
    repeats |= problem.density.imputes();
    if (repeats) statistics.log_likelihood = data.total(joint_scores(problem, data.known));
    return statistics;
  };
  Evaluated fit = trainer.update(std::move(blank), gather);
  const double tolerance = 1e-13 * static_cast<double>(data.x.steps());
  for (int round = 0; repeats && round < 1000; ++round) {
    const double before = fit.objective;
    fit = trainer.update(std::move(fit.next), gather);
    if (fit.objective - before < tolerance) break;
  }
  return std::move(fit.next);
}

}  // namespace markova::hmm
