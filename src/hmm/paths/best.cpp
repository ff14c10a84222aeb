// The n best paths, from one pass of Viterbi's recursion.
//
// Read backwards, a path is a series of choices of a state's predecessor, and each choice but the
// best loses a known amount. So every path but the first is a better path with one more *detour*,
// earlier than all of its own, after which it takes the best predecessors again. Detours wait in
// order of their total loss, and each that is taken offers its own.

#include <algorithm>
#include <iterator>
#include <set>

#include "core/shape.hpp"
#include "hmm/bound.hpp"
#include "hmm/durations/ages.hpp"
#include "hmm/durations/long_stays.hpp"
#include "hmm/engine/cell_reader.hpp"
#include "hmm/engine/recursion.hpp"
#include "hmm/moves.hpp"
#include "hmm/paths/sequences.hpp"
#include "hmm/step_moves.hpp"
#include "markova/hmm.hpp"

namespace markova {
namespace hmm {
namespace {

// Viterbi's scores for one sequence at a time.
class DeltaTable {
 public:
  DeltaTable(const Problem& problem, std::size_t longest)
      : problem_(problem),
        shape_(block_rows(problem), longest, false),
        reader_(problem.density, problem.x, problem.tape, shape_),
        recursion_(max_plus_recursion(problem, Pass::viterbi, 1)),
        block_(problem.states() * shape_.stride),
        deltas_(longest * problem.states()) {}

  /// Returns the log-probability of the best path.
  double fill(std::size_t first, std::size_t steps) {
    const std::size_t states = problem_.states();
    recursion_->open(0, Recursion::Opening::start);
    for (std::size_t done = 0; done < steps; done += shape_.cells) {
      const std::size_t count = std::min(shape_.cells, steps - done);
      const kernels::CellRows rows = consecutive_rows(static_cast<std::ptrdiff_t>(first + done));
      Block block = shape_.block(block_.data(), states);
      block.cells = core::round_up(count, kernels::lanes());
      Planes planes{block, block};
      recursion_->load(reader_.read(rows, block.cells), rows, planes);
      if (recursion_->varies()) recursion_->load_moves(rows, block);
      recursion_->forward(planes, {.last = count});
      core::transpose(block.data, states, count, block.stride, &deltas_[done * states], states);
    }
    return recursion_->close(0, true);
  }

  /// Each row is short by a term of its own.
  const double* row(std::size_t step) const { return &deltas_[step * problem_.states()]; }

 private:
  const Problem& problem_;
  BlockShape shape_;
  CellReader reader_;
  std::unique_ptr<Recursion> recursion_;
  core::Scratch block_;
  Buffer<double> deltas_;
};

class Ranking {
 public:
  Ranking(const Problem& problem, std::size_t first_row, const DeltaTable& deltas,
          std::size_t count, Paths& paths)
      : form_(problem.dynamics.max_plus(1)),
        x_(problem.x),
        first_row_(first_row),
        moves_(problem.dynamics),
        deltas_(deltas),
        wanted_(count),
        paths_(paths) {}

  void run(double best_score) {
    const std::size_t last = paths_.steps - 1;
    const auto ending = [&](std::size_t j) { return deltas_.row(last)[j] + form_.end.values[j]; };
    Leader leader;
    for (std::size_t j = 0; j < form_.into.states; ++j) leader.offer(j, ending(j));
    for (std::size_t j = 0; j < form_.into.states; ++j)
      offer({.loss = leader.score - ending(j), .step = last, .state = j});

    margins_.resize(paths_.steps);
    while (!waiting_.empty()) {
      const Detour detour = waiting_.extract(waiting_.begin()).value();
      --wanted_;
      update_limit();
      take(detour);
      paths_.log_probabilities.push_back(best_score - detour.loss);
    }
  }

 private:
  /// The path `parent` after `step`, `state` at that step, and the best way there.
  struct Detour {
    double loss;
    std::size_t parent = 0;
    std::size_t step;
    std::size_t state;

    bool operator<(const Detour& other) const { return loss < other.loss; }
  };

  void offer(const Detour& detour) {
    if (detour.loss >= limit_) return;
    waiting_.insert(detour);
    if (waiting_.size() > wanted_) waiting_.erase(std::prev(waiting_.end()));
    update_limit();
  }

  void update_limit() {
    limit_ = wanted_ == 0                ? core::impossible
             : waiting_.size() < wanted_ ? -core::impossible
                                         : waiting_.rbegin()->loss;
  }

  void take(const Detour& detour) {
    const std::size_t steps = paths_.steps;
    const std::size_t rank = paths_.log_probabilities.size();
    paths_.states.resize((rank + 1) * steps);
    const std::int32_t* best = paths_.states.data();
    std::int32_t* path = &paths_.states[rank * steps];
    const std::int32_t* parent = best + detour.parent * steps;
    std::copy(parent + detour.step + 1, parent + steps, path + detour.step + 1);
    path[detour.step] = static_cast<std::int32_t>(detour.state);

    std::size_t t = detour.step;
    for (; t > 0 && (rank == 0 || path[t] != best[t]); --t) {
      const Leader way = offer_detours(detour.loss, rank, t, path[t]);
      path[t - 1] = static_cast<std::int32_t>(way.state);
      if (rank == 0) margins_[t] = way.score - way.runner_up;
    }
    // Once it has met the best path, it stays with it.
    std::copy_n(best, t, path);
    for (; t > 0; --t) {
      if (detour.loss + margins_[t] < limit_) offer_detours(detour.loss, rank, t, best[t]);
    }
  }

  /// Offers all ways into a state of a path but the best, which it returns.
  Leader offer_detours(double loss, std::size_t rank, std::size_t step, std::int32_t state) {
    const double* delta = deltas_.row(step - 1);
    moves_.leave(x_, first_row_ + step - 1);
    const kernels::Moves& into = moves_.vary() ? moves_.max_plus() : form_.into;
    const Leader way = best_way_into(into, delta, static_cast<std::size_t>(state));
    if (loss + (way.score - way.runner_up) >= limit_) return way;
    for_each_move(into, static_cast<std::size_t>(state), [&](std::size_t i, double weight) {
      if (i != way.state) offer({loss + (way.score - (delta[i] + weight)), rank, step - 1, i});
    });
    return way;
  }

  const SemiringForm& form_;
  const Observations& x_;
  std::size_t first_row_;
  StepMoves moves_;
  const DeltaTable& deltas_;
  std::size_t wanted_;
  Paths& paths_;
  /// No more than are wanted. Equal losses keep the order in which they came.
  std::multiset<Detour> waiting_;
  /// A detour that loses this much or more is of no use.
  double limit_ = -core::impossible;
  /// For each step of the best path, the least that a detour before it loses.
  Buffer<double> margins_;
};

std::vector<Paths> rank_paths(const Problem& problem, std::size_t count) {
  return find_paths(problem, [&](std::size_t sequence, std::span<Paths> share) {
    DeltaTable deltas(problem, std::ranges::max_element(share, {}, &Paths::steps)->steps);
    for (Paths& paths : share) {
      const std::size_t first = problem.boundaries[sequence++];
      if (paths.steps == 0) {
        paths.log_probabilities = {0};
      } else {
        Ranking(problem, first, deltas, count, paths).run(deltas.fill(first, paths.steps));
      }
    }
  });
}

// A path that the chain overrates may have taken the place of a better one.
bool none_is_overrated(const Problem& problem, std::span<const Paths> all) {
  for (const Paths& paths : all) {
    for (std::size_t first = 0; first < paths.states.size(); first += paths.steps) {
      if (reaches_oldest_age(problem.dynamics, std::span(paths.states).subspan(first, paths.steps)))
        return false;
    }
  }
  return true;
}

}  // namespace
}  // namespace hmm

std::vector<Paths> HMM::best_paths(const Observations& x, std::size_t count,
                                   const RunOptions& options) const {
  const hmm::Bound bound(*model_, x, options.threads, options.known);
  hmm::check_path_count(*bound, count, true);
  const auto rank = [count](const hmm::Problem& any) { return hmm::rank_paths(any, count); };
  return hmm::Lengthener(*bound).until(rank, hmm::none_is_overrated);
}

}  // namespace markova
