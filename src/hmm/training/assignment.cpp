#include "hmm/training/assignment.hpp"

#include <algorithm>

#include "hmm/engine/cell_reader.hpp"

namespace markova::hmm {
namespace {

void count_chain(const Problem& problem, const Array& assignment, std::optional<double> stay,
                 Statistics& statistics) {
  const std::size_t states = problem.states();
  const auto share = 1 / static_cast<double>(states);
  const auto steps = static_cast<double>(problem.x.steps());
  Array moves = Array::filled({states, states}, stay ? (1 - *stay) * share * steps * share : share);
  for (std::size_t i = 0; stay && i < states; ++i) moves(i, i) += *stay * steps * share;
  for (std::size_t row = 1; !stay && row < problem.x.steps(); ++row) {
    const auto after = assignment.row(row);
    for (std::size_t i = 0; i < states; ++i) {
      const double before = assignment(row - 1, i);
      for (std::size_t j = 0; before > usual_spill && j < states; ++j)
        moves(i, j) += before * after[j];
    }
  }
  // What `like` rules out stays ruled out.
  double* count = statistics.transitions.data();
  problem.dynamics.transitions().for_each(
      [&](std::size_t i, std::size_t j, double old) { *count++ = old > 0 ? moves(i, j) : 0; });
  for (std::size_t j = 0; j < states; ++j) {
    statistics.start[j] = problem.dynamics.start()(j) > 0 ? share : 0;
    const auto& end = problem.dynamics.end();
    statistics.end[j] =
        end && (*end)(j) > 0 ? static_cast<double>(problem.x.sequences()) * share : 0;
  }
}

}  // namespace

Array assignment_of(std::span<const std::size_t> labels, std::size_t states, double spill) {
  Array assignment = Array::filled({labels.size(), states}, spill / static_cast<double>(states));
  for (std::size_t row = 0; row < labels.size(); ++row) assignment(row, labels[row]) += 1 - spill;
  return assignment;
}

Estimate estimate_from(const Trainer& trainer, const Estimate& like, const Array& assignment,
                       std::optional<double> stay) {
  const auto gather = [&](const Problem& problem) {
    const std::size_t states = problem.states();
    Statistics statistics(problem.dynamics, problem.density.statistics_size());
    const auto add_block = [&](std::size_t first, std::size_t rows, const emission::Cells& cells,
                               const Block& block) {
      problem.watch.check();
      std::fill_n(block.data, states * block.stride, 0.0);
      core::transpose(assignment.row(first).data(), rows, states, states, block.data, block.stride);
      problem.density.accumulate(cells, block, statistics.emission.data());
    };
    for_each_block(problem.density, problem.x, states, add_block);
    count_chain(problem, assignment, stay, statistics);
    return statistics;
  };
  Estimate estimate = trainer.update(like, gather).next;
  estimate.occupancy.clear();
  return estimate;
}

}  // namespace markova::hmm
