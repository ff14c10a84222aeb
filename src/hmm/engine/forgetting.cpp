#include "hmm/engine/forgetting.hpp"

#include <algorithm>
#include <vector>

#include "hmm/engine/cell_reader.hpp"
#include "hmm/engine/recursion.hpp"

namespace markova::hmm {
namespace {

constexpr std::size_t stride_steps = 8;

bool pairs_agree(const Recursion& recursion, std::size_t lanes, std::span<double> room) {
  const auto one = room.first(room.size() / 2);
  const auto other = room.last(room.size() / 2);
  for (std::size_t lane = 0; lane < lanes; lane += 2) {
    recursion.snapshot(lane, one);
    recursion.snapshot(lane + 1, other);
    if (!snapshots_agree(one, other)) return false;
  }
  return true;
}

// Two neighbouring lanes read the same rows; the second starts a little later.
std::size_t run_pairs(const Problem& problem, Recursion& recursion, std::size_t limit) {
  const std::size_t lanes = kernels::lanes();
  const std::size_t states = problem.states();
  const BlockShape shape(block_rows(problem), stride_steps * lanes);
  const std::size_t block_steps = shape.cells / lanes;
  CellReader reader(problem.density, problem.x, problem.tape, shape);
  core::Scratch memory((2 * states + 1) * shape.stride);
  const Block all = shape.block(memory.data(), 2 * states + 1);
  std::vector<double> snapshots(2 * states);

  kernels::CellRows rows;
  const std::size_t room = problem.boundaries.back() - problem.boundaries.front() - limit;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    rows.first[lane] =
        static_cast<std::ptrdiff_t>(problem.boundaries.front() + room / lanes * (lane | 1U));
  }
  std::size_t next_check = 2 * stride_steps;
  for (std::size_t block = 0; block * block_steps <= limit && !recursion.lost(); ++block) {
    for (std::size_t lane = block; block < 2 && lane < lanes; lane += 2) {
      recursion.open(lane, Recursion::Opening::guess);
    }
    problem.watch.check();
    Planes planes{all.slice(0, states), all.slice(states, states), all.row(2 * states)};
    recursion.load(reader.read(rows, shape.cells), rows, planes);
    if (recursion.varies()) recursion.load_moves(rows, planes.first);
    recursion.forward(planes, {lanes, 0, block_steps});
    for (std::ptrdiff_t& row : rows.first) row += static_cast<std::ptrdiff_t>(block_steps);

    const std::size_t steps = block * block_steps;
    if (steps < next_check) continue;
    if (pairs_agree(recursion, lanes, snapshots)) return steps;
    next_check = steps + steps / 8;
  }
  return 0;
}

bool only_moves_forward(const Table& transitions) {
  bool forward = true;
  transitions.for_each(
      [&](std::size_t i, std::size_t j, double p) { forward &= j >= i || p == 0; });
  return forward;
}

}  // namespace

std::size_t steps_to_forget(const Problem& problem, Pass pass, std::size_t limit) {
  // Such a chain forgets only where its emissions rule states out, and then it does so soon.
  if (problem.dynamics.runs_sparse() && only_moves_forward(problem.dynamics.transitions()))
    limit = std::min(limit, 8 * stride_steps);
  std::size_t steps = 0;
  if (limit < 2 * stride_steps) return steps;
  with_exact_recursion(problem, pass == Pass::viterbi ? pass : Pass::score, kernels::lanes(),
                       [&](Recursion& recursion) { steps = run_pairs(problem, recursion, limit); });
  return steps;
}

}  // namespace markova::hmm
