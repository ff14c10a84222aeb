#include "hmm/inference.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/number_type.hpp"
#include "core/probability.hpp"
#include "hmm/durations/long_stays.hpp"
#include "hmm/engine/engine.hpp"
#include "hmm/second_order.hpp"
#include "hmm/step_moves.hpp"
#include "kernels/max_plus.hpp"
#include "kernels/sums.hpp"

namespace markova::hmm {
namespace {

class TableSink final : public Sink {
 public:
  TableSink(Array& table, Pass pass, bool reversed, Sink* onlooker)
      : table_(table),
        fold_(wants_logarithms(pass) ? fold_log_rows : fold_rows),
        reversed_(reversed),
        onlooker_(onlooker) {}

  void wish(std::size_t /*job*/, const kernels::CellRows& rows, std::size_t cells,
            CellReader& /*reader*/, kernels::Wishlist& wishes) override {
    if (!reversed_)
      wish_rows(table_.data(), table_.shape()[1] * sizeof(double), rows, cells, wishes);
  }

  void take(std::size_t job, const Yield& yield) override {
    if (onlooker_ != nullptr) onlooker_->take(job, yield);
    kernels::CellRows rows = yield.rows;
    if (reversed_) {
      for (std::ptrdiff_t& row : rows.first)
        row = static_cast<std::ptrdiff_t>(table_.shape()[0]) - 1 - row;
      rows.advance = -rows.advance;
    }
    kernels::scatter(fold_(yield.values, table_.shape()[1]), rows, yield.live, table_.data());
  }

 private:
  Array& table_;
  Block (*fold_)(const Block&, std::size_t);
  bool reversed_;
  Sink* onlooker_;
};

class PathSink final : public Sink {
 public:
  PathSink(Path& path, Pass pass, std::size_t named_states)
      : path_(path), pass_(pass), named_states_(named_states) {}

  void wish(std::size_t /*job*/, const kernels::CellRows& rows, std::size_t cells,
            CellReader& /*reader*/, kernels::Wishlist& wishes) override {
    wish_rows(path_.data(), sizeof(std::int32_t), rows, cells, wishes);
  }

  void take(std::size_t /*job*/, const Yield& yield) override {
    if (pass_ == Pass::smooth)
      kernels::argmax_cells(fold_rows(yield.values, named_states_), yield.values.data);
    kernels::scatter_states(yield.values, yield.rows, yield.live, path_.data());
  }

 private:
  Path& path_;
  Pass pass_;
  std::size_t named_states_;
};

Array run_table(const Problem& problem, Pass pass, std::size_t columns, bool reversed,
                Sink* onlooker = nullptr) {
  Array table = Array::uninitialized({problem.x.steps(), columns});
  TableSink sink(table, pass, reversed, onlooker);
  run(problem, pass, sink);
  return table;
}

Decoding run_path(const Problem& problem, Pass pass) {
  Decoding decoding;
  decoding.states.resize(problem.x.steps());
  const std::size_t named_states = problem.dynamics.named_states();
  PathSink sink(decoding.states, pass, named_states);
  decoding.per_sequence = run(problem, pass, sink);
  if (problem.dynamics.is_expanded()) {
    for (std::int32_t& state : decoding.states) state %= static_cast<std::int32_t>(named_states);
  }
  decoding.log_probability = total(decoding.per_sequence);
  return decoding;
}

void rescore(const Problem& problem, Decoding& decoding) {
  decoding.per_sequence = joint_scores(problem, decoding.states);
  decoding.log_probability = total(decoding.per_sequence);
}

}  // namespace

Array state_table(const Problem& problem, Pass pass, Sink* onlooker) {
  return run_table(problem, pass, problem.dynamics.named_states(), false, onlooker);
}

Array internal_table(const Problem& problem, Pass pass) {
  return run_table(problem, pass, problem.states(), false);
}

// beta is the prediction of the chain that starts from the end and moves against the transitions.
Array log_beta(const Problem& problem) {
  const Dynamics& dynamics = problem.dynamics;
  const Dynamics backwards(dynamics.end().value_or(Array::filled({dynamics.states()}, 1.0)),
                           dynamics.transitions().transposed(), std::nullopt,
                           dynamics.named_states());
  const std::size_t steps = problem.x.steps();
  NumberView tape = problem.tape;
  tape.data = core::address(tape, static_cast<std::ptrdiff_t>(steps) - 1, 0);
  tape.row_stride = -tape.row_stride;
  std::vector<std::size_t> boundaries(problem.boundaries.rbegin(), problem.boundaries.rend());
  for (std::size_t& boundary : boundaries) boundary = steps - boundary;
  const Path known(problem.known.rbegin(), problem.known.rend());
  Problem reversed{backwards, problem.density, problem.x, problem.threads,
                   tape,      boundaries,      true,      known};
  reversed.reverses = &dynamics;
  return run_table(reversed, Pass::log_prediction, problem.states(), true);
}

Decoding viterbi(const Problem& problem) {
  Decoding decoding = run_path(problem, Pass::viterbi);
  // The kernel's scores are rounded to its grid, which shows only in a total very close to 0.
  const double rounding = 2 * kernels::max_plus::grid * static_cast<double>(problem.x.steps());
  if (rounding > 1e-10 * std::abs(decoding.log_probability)) rescore(problem, decoding);
  return decoding;
}

Decoding most_likely_states(const Problem& problem) {
  Decoding decoding = run_path(problem, Pass::smooth);
  rescore(problem, decoding);
  return decoding;
}

std::vector<double> joint_scores(const Problem& problem, const Path& path) {
  const Dynamics& dynamics = problem.dynamics;
  const Table& fixed = dynamics.log_transitions();
  StepMoves moves(dynamics);
  const std::span<const std::size_t> boundaries = problem.boundaries;
  const auto state_at = [&](std::size_t row) { return static_cast<std::size_t>(path[row]); };
  std::vector<double> scores(boundaries.size() - 1, 0.0);
  std::size_t sequence = 0;
  std::size_t state = 0;

  const auto add_block = [&](std::size_t first, std::size_t rows, const emission::Cells& cells,
                             const Block& emitted) {
    problem.density.log_likelihoods(cells, emitted);
    for (std::size_t row = first; row < first + rows;) {
      while (boundaries[sequence + 1] <= row) ++sequence;
      double sum = 0;
      for (const std::size_t stop = std::min(first + rows, boundaries[sequence + 1]); row < stop;
           ++row) {
        sum += emitted(state_at(row), row - first);
        if (row == boundaries[sequence]) {
          state = state_at(row);
          sum += std::log(dynamics.start()(state));
          continue;
        }
        const std::size_t next = dynamics.after(state, state_at(row));
        const std::size_t from = std::exchange(state, next);
        if (moves.vary()) {
          moves.leave(problem.x, row - 1);
          sum += moves.logarithm(from, next);
          continue;
        }
        const std::size_t slot = fixed.find(from, next);
        sum += slot < fixed.values().size() ? fixed.values()[slot] : core::impossible;
      }
      if (const auto& end = dynamics.end(); end && row == boundaries[sequence + 1]) {
        sum += std::log((*end)(state));
      }
      scores[sequence] += sum;
    }
  };
  for_each_block(problem.density, problem.x, dynamics.named_states(), add_block);
  correct_long_stays(dynamics, boundaries, path, scores);
  return scores;
}

Array log_likelihood_table(const Problem& problem) {
  const std::size_t states = problem.dynamics.named_states();
  Array table = Array::uninitialized({problem.x.steps(), states});
  const auto copy_block = [&](std::size_t first, std::size_t rows, const emission::Cells& cells,
                              const Block& emitted) {
    problem.density.log_likelihoods(cells, emitted);
    core::transpose(emitted.data, states, rows, emitted.stride, table.row(first).data(), states);
  };
  for_each_block(problem.density, problem.x, states, copy_block);
  return table;
}

}  // namespace markova::hmm
