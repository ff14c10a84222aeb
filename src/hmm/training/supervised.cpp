#include "hmm/training/supervised.hpp"

#include <algorithm>
#include <utility>

#include "hmm/batches/source.hpp"
#include "hmm/training/extent.hpp"

namespace markova::hmm {
namespace {

// By default, each distinct move from a pair of states adds this many steps that follow the chain
// of order 1. The form is Witten and Bell's.
constexpr double backoff_per_move = 4;

}  // namespace

Estimate count_labels(const Trainer& trainer, Estimate blank, bool generalises) {
  const TrainingData& data = trainer.data();
  // Where the start is stationary, the chain has a form, or gaps are filled from the model, one
  // update is not the last.
  const bool complete = std::ranges::find(data.known, -1) == data.known.end();
  Evaluated fit = trainer.update(std::move(blank), Weighing::labels, generalises);
  const bool repeats = complete && (trainer.rules().stationary || fit.imputed ||
                                    fit.estimate.dynamics->form() != nullptr);
  const auto generalised = fit.next.family;
  const double tolerance = 1e-13 * static_cast<double>(steps_of(data));
  for (int round = 0; repeats && round < 1000; ++round) {
    const double before = fit.objective;
    fit = trainer.update(std::move(fit.next), Weighing::scored_labels);
    if (round > 0 && fit.objective - before < tolerance) break;
  }
  // Further rounds were for the chain alone, and would undo the smoothing.
  if (generalised->symbols() != nullptr) fit.next.family = generalised;
  return std::move(fit.next);
}

std::shared_ptr<const Dynamics> count_second_order(const Trainer& trainer,
                                                   const Estimate& counted) {
  const auto chain = second_order(*counted.dynamics);
  Statistics counts = ask(trainer, LabelledMoves{{chain, counted.family}}).statistics();
  const Table& moves = chain->transitions();
  Rules rules = trainer.rules();
  rules.frozen.emplace_back("start");
  for (std::size_t i = 0; rules.backs_off && i < moves.rows(); ++i) {
    const auto row = std::span(counts.transitions).subspan(moves.row_start(i), moves.row(i).size());
    double distinct = chain->end() ? std::min(1.0, counts.end[i]) : 0;
    for (const double count : row) distinct += std::min(1.0, count);
    const double extra = backoff_per_move * distinct;
    for (std::size_t k = 0; k < row.size(); ++k) row[k] += extra * moves.row(i)[k];
    if (const auto& end = chain->end()) counts.end[i] += extra * (*end)(i);
  }
  if (rules.backs_off) rules.smoothing = 0;
  return update_chain(
      *chain, {std::move(counts.start), std::move(counts.transitions), std::move(counts.end)},
      rules);
}

}  // namespace markova::hmm
