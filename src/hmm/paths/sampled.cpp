// Paths drawn from the posterior, backwards: P(state i at t | state j at t + 1, x) is in proportion
// to filtered(t, i) * transition(i, j).

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/lazy.hpp"
#include "core/random.hpp"
#include "hmm/bound.hpp"
#include "hmm/durations/ages.hpp"
#include "hmm/inference.hpp"
#include "hmm/moves.hpp"
#include "hmm/paths/sequences.hpp"
#include "hmm/step_moves.hpp"
#include "markova/hmm.hpp"

namespace markova {
namespace hmm {
namespace {

// What the forward pass knows of each row.
class ForwardTables {
 public:
  explicit ForwardTables(const Problem& problem)
      : problem_(problem),
        filtered_(internal_table(problem, Pass::filter)),
        emitted_(log_likelihood_table(problem)) {}

  const double* filtered(std::size_t row) const { return &filtered_.values()[row * states_]; }
  double log_likelihood(std::size_t row, std::size_t state) const {
    return emitted_(row, problem_.dynamics.named(state));
  }
  /// Needed only where a path runs through states that were out of a double's range.
  std::span<const double> log_alpha(std::size_t row) const {
    const auto make = [this] {
      // Threads of its own could be handed work that waits for this table.
      Problem alone = problem_;
      alone.threads = 1;
      return internal_table(alone, Pass::log_alpha);
    };
    return log_alpha_.get(make).row(row);
  }

 private:
  const Problem& problem_;
  std::size_t states_ = problem_.states();
  Array filtered_;
  Array emitted_;
  core::Lazy<Array> log_alpha_;
};

// The ways into each state, and as one more state the ways to end.
struct Ways {
  explicit Ways(const Dynamics& dynamics) : ending(dynamics.states()) {
    const auto add = [this](std::size_t source, double probability) {
      sources.push_back(source);
      probabilities.push_back(probability);
      logarithms.push_back(std::log(probability));
    };
    for (std::size_t j = 0; j < ending; ++j) {
      for_each_link(dynamics.links(Direction::into, 1), j, [&](std::size_t i, std::size_t slot) {
        add(i, dynamics.transitions().values()[slot]);
      });
      starts.push_back(sources.size());
    }
    const auto& end = dynamics.end();
    for (std::size_t i = 0; i < ending; ++i) add(i, end ? (*end)(i) : 1);
    starts.push_back(sources.size());
  }

  /// For the moves of one step, as logarithms laid out like the table.
  void take_moves(const Dynamics& dynamics, std::span<const double> moves) {
    const std::vector<std::size_t>& slots = dynamics.links(Direction::into, 1).slots;
    for (std::size_t k = 0; k < slots.size(); ++k) {
      logarithms[k] = moves[slots[k]];
      probabilities[k] = std::exp(logarithms[k]);
    }
  }

  std::size_t ending;
  std::vector<std::size_t> starts{0};
  std::vector<std::size_t> sources;
  std::vector<double> probabilities;
  std::vector<double> logarithms;
};

class PathSampler {
 public:
  PathSampler(const Problem& problem, const Ways& ways, const ForwardTables& tables,
              core::Random random)
      : problem_(problem),
        moves_(problem.dynamics),
        own_ways_(moves_.vary() ? std::optional(ways) : std::nullopt),
        ways_(own_ways_ ? *own_ways_ : ways),
        tables_(tables),
        random_(random),
        sums_(ways.sources.size()),
        summed_rows_(ways.ending + 1, static_cast<std::size_t>(-1)) {}

  /// All paths go back together, so that they share the sums of each step.
  void draw(const Array& start, std::size_t first_row, std::size_t count, Paths& paths) {
    paths.states.resize(count * paths.steps);
    paths.log_probabilities.assign(count, 0.0);
    std::vector<std::size_t> later(count, ways_.ending);
    for (std::size_t t = paths.steps; t-- > 0;) {
      if (own_ways_ && t + 1 < paths.steps) {
        moves_.leave(problem_.x, first_row + t);
        own_ways_->take_moves(problem_.dynamics, moves_.logarithms().values());
      }
      for (std::size_t k = 0; k < count; ++k) {
        const std::size_t way = draw_way(first_row + t, later[k]);
        const std::size_t state = later[k] = ways_.sources[way];
        paths.states[k * paths.steps + t] = static_cast<std::int32_t>(state);
        paths.log_probabilities[k] += ways_.logarithms[way] +
                                      tables_.log_likelihood(first_row + t, state) +
                                      (t == 0 ? std::log(start(state)) : 0);
      }
    }
  }

 private:
  std::size_t draw_way(std::size_t row, std::size_t into) {
    const std::size_t first = ways_.starts[into];
    const std::span<double> sums(&sums_[first], ways_.starts[into + 1] - first);
    if (summed_rows_[into] != row) add_up(row, first, sums);
    summed_rows_[into] = row;
    // In (0, total], so the first sum that reaches it belongs to a positive weight.
    const double target = (1 - random_.uniform()) * sums.back();
    return first + static_cast<std::size_t>(std::ranges::lower_bound(sums, target) - sums.begin());
  }

  void add_up(std::size_t row, std::size_t first, std::span<double> sums) const {
    // Beside a total above this, what underflowed does not count.
    constexpr double least_total = 0x1p-500;
    const double* filtered = tables_.filtered(row);
    double total = 0;
    for (std::size_t k = 0; k < sums.size(); ++k)
      sums[k] = total += filtered[ways_.sources[first + k]] * ways_.probabilities[first + k];
    if (total > least_total) return;

    const std::span<const double> log_alpha = tables_.log_alpha(row);
    for (std::size_t k = 0; k < sums.size(); ++k)
      sums[k] = log_alpha[ways_.sources[first + k]] + ways_.logarithms[first + k];
    const double top = std::ranges::max(sums);
    total = 0;
    for (double& sum : sums) sum = total += std::exp(sum - top);
  }

  const Problem& problem_;
  StepMoves moves_;
  /// If the moves vary.
  std::optional<Ways> own_ways_;
  const Ways& ways_;
  const ForwardTables& tables_;
  core::Random random_;
  /// Running totals of the weights of the ways into each state, and the row that they are for.
  std::vector<double> sums_;
  std::vector<std::size_t> summed_rows_;
};

}  // namespace
}  // namespace hmm

std::vector<Paths> HMM::sample_paths(const Observations& x, std::size_t count,
                                     const PathSampleOptions& options) const {
  const hmm::Bound bound(*model_, x, options.threads, options.known);
  hmm::check_path_count(*bound, count, false);
  const auto resized = hmm::with_enough_ages(*bound, hmm::Pass::smooth);
  const hmm::Problem problem = resized ? hmm::with_chain(*bound, *resized) : *bound;
  const hmm::ForwardTables tables(problem);
  const hmm::Ways ways(problem.dynamics);
  return hmm::find_paths(problem, [&](std::size_t sequence, std::span<Paths> share) {
    hmm::PathSampler sampler(problem, ways, tables, core::Random(options.seed, sequence));
    for (Paths& paths : share)
      sampler.draw(problem.dynamics.start(), problem.boundaries[sequence++], count, paths);
  });
}

}  // namespace markova
