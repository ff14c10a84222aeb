#include "hmm/training/statistics.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "hmm/engine/engine.hpp"
#include "hmm/engine/move_reader.hpp"
#include "hmm/logit.hpp"

namespace markova::hmm {
namespace {

Buffer<double> zeros(std::size_t size) {
  Buffer<double> values(size);
  std::ranges::fill(values, 0.0);
  return values;
}

void add(std::span<double> to, std::span<const double> values) {
  for (std::size_t k = 0; k < values.size(); ++k) to[k] += values[k];
}

void clear_overlaps(const Yield& yield) {
  const Block& weights = yield.values;
  const std::size_t lanes = kernels::lanes();
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const auto clear = [&](std::size_t first_cell, std::size_t last_cell) {
      for (std::size_t cell = first_cell + lane; cell < last_cell; cell += lanes) {
        for (std::size_t j = 0; j < weights.rows; ++j) weights(j, cell) = 0;
      }
    };
    clear(0, yield.live.begin[lane] * lanes);
    clear(yield.live.end[lane] * lanes, weights.cells);
  }
}

// The moves of a chain with covariates are among its LogitSums.
void count_from_form(const Dynamics& dynamics, Statistics& statistics) {
  const std::vector<std::size_t>& slots = dynamics.links(Direction::out_of, 1).slots;
  for (std::size_t k = 0; k < slots.size(); ++k)
    statistics.transitions[slots[k]] = statistics.form[LogitSums::counts() + k];
}

// The LogitSums of a path.
void count_driven_moves(const Problem& problem, const Path& path, std::span<const double> weights,
                        Statistics& statistics) {
  const Links& links = problem.dynamics.links(Direction::out_of, 1);
  const BlockShape shape(block_rows(problem), path.size());
  MoveReader reader(problem, MoveReader::Semiring::scaled, shape.stride, true);
  std::vector<double> sums;
  for (std::size_t first = 0, sequence = 0; first < path.size(); first += shape.cells) {
    problem.watch.check();
    reader.read(consecutive_rows(static_cast<std::ptrdiff_t>(first)), shape.cells);
    const Block& xi = reader.xi();
    std::fill_n(xi.data, xi.rows * xi.stride, 0.0);
    for (std::size_t row = first; row < std::min(first + shape.cells, path.size()); ++row) {
      while (problem.boundaries[sequence + 1] <= row) ++sequence;
      if (row + 1 == problem.boundaries[sequence + 1] || path[row] < 0) continue;
      const auto from = static_cast<std::size_t>(path[row]);
      for (std::size_t k = links.starts[from]; k < links.starts[from + 1]; ++k) {
        if (links.others[k] == path[row + 1])
          xi(k, row - first) = weights.empty() ? 1 : weights[sequence];
      }
    }
    reader.add_sums(sums);
  }
  add(statistics.form, sums);
}

class StatisticsSink final : public Sink {
 public:
  StatisticsSink(const Problem& problem, bool with_emissions)
      : problem_(problem), emission_size_(with_emissions ? problem.density.statistics_size() : 0) {}

  std::size_t job_doubles() const override {
    const Dynamics& dynamics = problem_.dynamics;
    return emission_size_ +
           (moves_vary(problem_) ? LogitSums(dynamics).size() : dynamics.nonzeros());
  }
  void expect_jobs(std::size_t count) override { jobs_.resize(count); }
  TransitionSums* transition_sums(std::size_t job) override { return &jobs_[job].transitions; }

  void begin_job(std::size_t job) override {
    jobs_[job] = {};
    jobs_[job].ends.assign(2 * problem_.states(), 0.0);
    jobs_[job].emission = zeros(emission_size_);
  }

  void wish(std::size_t job, const kernels::CellRows& rows, std::size_t cells, CellReader& reader,
            kernels::Wishlist& wishes) override {
    if (emission_size_ > 0 && problem_.density.far_table(true) != nullptr)
      problem_.density.wish(reader.read(rows, cells), jobs_[job].emission.data(), wishes);
  }

  void take(std::size_t job, const Yield& yield) override {
    Sums& sums = jobs_[job];
    const Block& weights = yield.values;
    clear_overlaps(yield);
    const auto add_step = [&](std::size_t step, std::size_t lane, double* to) {
      const std::size_t cell = (step - yield.first_step) * yield.lanes + lane;
      for (std::size_t j = 0; j < weights.rows; ++j) to[j] += weights(j, cell);
    };
    for (const Event& event : yield.events) {
      if (event.starts_sequence() && event.step < yield.last_step)
        add_step(event.step, event.lane, sums.ends.data());
      if (event.ends_sequence() && event.step > yield.first_step) {
        add_step(event.step - 1, event.lane, sums.ends.data() + weights.rows);
      }
    }
    if (emission_size_ == 0) return;
    problem_.density.accumulate(yield.reader.read(yield.rows, weights.cells), weights,
                                sums.emission.data());
  }

  // In the order of the jobs, whichever threads ran them.
  Statistics merge() && {
    const std::size_t states = problem_.states();
    Statistics merged(problem_.dynamics, 0);
    for (const Sums& sums : jobs_) {
      add(merged.start, std::span(sums.ends).first(states));
      add(merged.end, std::span(sums.ends).last(states));
      add_transitions(sums.transitions, merged.transitions);
      add(merged.form, sums.transitions.logit);
    }
    if (moves_vary(problem_)) count_from_form(problem_.dynamics, merged);
    merged.emission = std::move(jobs_[0].emission);
    constexpr std::size_t chunk = std::size_t{1} << 15U;
    core::parallel_for(jobs_.size() > 1 ? core::divide_up(emission_size_, chunk) : 0,
                       problem_.threads, [&](std::size_t k) {
                         const std::size_t size = std::min(chunk, emission_size_ - k * chunk);
                         for (const Sums& sums : std::span(jobs_).subspan(1)) {
                           add(std::span(merged.emission).subspan(k * chunk),
                               std::span(sums.emission).subspan(k * chunk, size));
                         }
                       });
    return merged;
  }

 private:
  struct Sums {
    // The counts of first states, then of last states.
    std::vector<double> ends;
    TransitionSums transitions;
    Buffer<double> emission;
  };

  void add_transitions(const TransitionSums& sums, std::span<double> counts) const {
    const Dynamics& dynamics = problem_.dynamics;
    const std::span<const double> probabilities = dynamics.transitions().values();
    add(counts, sums.wide);
    if (sums.scaled.empty()) return;
    if (dynamics.runs_sparse()) {
      const std::vector<std::size_t>& slots = dynamics.links(Direction::into, 1).slots;
      for (std::size_t k = 0; k < slots.size(); ++k)
        counts[slots[k]] += sums.scaled[k] * probabilities[slots[k]];
      return;
    }
    double* count = counts.data();
    dynamics.transitions().for_each([&](std::size_t i, std::size_t j, double probability) {
      *count++ += sums.scaled[i * dynamics.states() + j] * probability;
    });
  }

  const Problem& problem_;
  std::size_t emission_size_;
  std::vector<Sums> jobs_;
};

}  // namespace

Statistics::Statistics(const Dynamics& dynamics, std::size_t emission_size)
    : start(dynamics.states(), 0.0),
      end(dynamics.states(), 0.0),
      transitions(zeros(dynamics.transitions().values().size())),
      emission(zeros(emission_size)),
      form(zeros(logit_of(dynamics) != nullptr ? LogitSums(dynamics).size() : 0)) {}

Statistics& Statistics::operator+=(const Statistics& other) {
  const auto merge = [](auto& sums, const auto& more) {
    if (sums.size() < more.size()) sums.resize(more.size(), 0.0);
    add(sums, more);
  };
  log_likelihood += other.log_likelihood;
  merge(start, other.start);
  merge(end, other.end);
  merge(transitions, other.transitions);
  merge(emission, other.emission);
  merge(form, other.form);
  return *this;
}

Statistics expected_statistics(Problem problem, std::span<const double> weights,
                               bool with_emissions) {
  // The engine's checks are sized for weights of at most 1.
  const double heaviest = weights.empty() ? 1 : std::ranges::max(weights);
  std::vector<double> relative(weights.begin(), weights.end());
  for (double& weight : relative) weight /= heaviest;
  problem.weights = relative;

  StatisticsSink sink(problem, with_emissions);
  std::vector<double> scores = run(problem, Pass::count, sink);
  Statistics statistics = std::move(sink).merge();
  for (std::size_t s = 0; s < weights.size(); ++s) scores[s] *= weights[s];
  statistics.log_likelihood = total(scores);
  if (heaviest == 1) return statistics;
  const auto weighted_form =
      std::span(statistics.form)
          .first(moves_vary(problem) ? LogitSums(problem.dynamics).powers() : 0);
  for (const auto sums : std::initializer_list<std::span<double>>{
           statistics.start, statistics.end, statistics.transitions, statistics.emission,
           weighted_form}) {
    for (double& sum : sums) sum *= heaviest;
  }
  return statistics;
}

void count_moves(const Dynamics& dynamics, std::span<const std::size_t> boundaries,
                 const Path& path, std::span<const double> weights, Statistics& statistics) {
  const std::size_t order = dynamics.order();
  for (std::size_t s = 0; s + 1 < boundaries.size(); ++s) {
    const double weight = weights.empty() ? 1 : weights[s];
    std::size_t state = 0;
    // How many more labels it takes to be sure of `state`.
    std::size_t doubt = 0;
    for (std::size_t row = boundaries[s]; row < boundaries[s + 1]; ++row) {
      if (path[row] < 0) {
        doubt = order;
        continue;
      }
      const auto named = static_cast<std::size_t>(path[row]);
      const std::size_t next = row == boundaries[s] ? named : dynamics.after(state, named);
      if (row == boundaries[s]) {
        statistics.start[next] += weight;
      } else if (doubt > 0) {
        --doubt;
      } else if (const std::size_t slot = dynamics.transitions().find(state, next);
                 slot < statistics.transitions.size()) {
        statistics.transitions[slot] += weight;
      }
      state = next;
      if (row + 1 == boundaries[s + 1] && doubt == 0) statistics.end[state] += weight;
    }
  }
}

Statistics counted_statistics(const Problem& problem, const Path& path,
                              std::span<const double> weights) {
  const std::span<const std::size_t> boundaries = problem.boundaries;
  Statistics statistics(problem.dynamics, problem.density.statistics_size());
  count_moves(problem.dynamics, boundaries, path, weights, statistics);
  if (moves_vary(problem)) count_driven_moves(problem, path, weights, statistics);
  std::size_t sequence = 0;
  const auto add_block = [&](std::size_t first, std::size_t rows, const emission::Cells& cells,
                             const Block& block) {
    problem.watch.check();
    std::fill_n(block.data, block.rows * block.stride, 0.0);
    for (std::size_t row = first; row < first + rows; ++row) {
      while (boundaries[sequence + 1] <= row) ++sequence;
      if (path[row] < 0) continue;
      block(static_cast<std::size_t>(path[row]), row - first) =
          weights.empty() ? 1 : weights[sequence];
    }
    problem.density.accumulate(cells, block, statistics.emission.data());
  };
  for_each_block(problem.density, problem.x, problem.dynamics.named_states(), add_block);
  return statistics;
}

}  // namespace markova::hmm
