#include "hmm/training/explorer.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "hmm/training/assignment.hpp"
#include "hmm/training/coordinates.hpp"
#include "hmm/training/features.hpp"
#include "hmm/training/rearrangements.hpp"
#include "hmm/training/starts.hpp"

namespace markova::hmm {

void rank(std::vector<Climb>& climbs) {
  std::ranges::stable_sort(climbs,
                           [](const Climb& a, const Climb& b) { return a.is_better_than(b); });
}

Explorer::Explorer(const TrainingData& data, const Trainer& whole, const Estimate& blank,
                   const FitOptions& options, const Stopping& stopping, Monitor& monitor)
    : trainer_(data, whole.rules(), 1, whole.watch()),
      threads_(whole.threads()),
      blank_(blank),
      options_(options),
      monitor_(monitor),
      stopping_{std::min(stopping.max_iterations, longest_exploration),
                stopping.tolerance > 0 ? std::max(stopping.tolerance, 1e-4) : 1e-4},
      states_(blank.dynamics->states()),
      features_(features_of(trainer_, Emission::emits_symbols(blank.family->name()))) {
  // A pass over the data should not be paid for hundreds of times once it takes many
  // milliseconds.
  const double pass_cycles =
      static_cast<double>(data.x.steps()) * (emission::bind(*blank.family, data.x)->cost() +
                                             static_cast<double>(blank.dynamics->nonzeros()) / 4);
  breadth_ = states_ == 1 ? 1 : static_cast<std::size_t>(std::clamp(2e8 / pass_cycles, 8.0, 32.0));
  const Array alike = Array::filled({data.x.steps(), states_}, 1 / static_cast<double>(states_));
  if (states_ > 1)
    trivial_ = trainer_.step(estimate_from(trainer_, blank, alike, 0.5)).objective + 0.1;
}

std::vector<Climb> Explorer::from_starts(const std::function<Estimate(const Estimate&)>& open) {
  const Starts starts(trainer_, blank_, features_, options_);
  return race(breadth_,
              [&](std::size_t k) { return open ? open(starts.make(k)) : starts.make(k); });
}

std::vector<Climb> Explorer::from(std::span<const Climb> earlier) {
  return race(earlier.size(),
              [&](std::size_t k) { return loosened(earlier[k].estimate(), blank_, trainer_); });
}

std::vector<Climb> Explorer::from(std::span<const Estimate> starts) {
  return race(starts.size(), [&](std::size_t k) { return starts[k]; });
}

void Explorer::improve(std::vector<Climb>& climbs) {
  const bool free_to_move =
      options_.topology == Topology::full && trainer_.data().known.empty() && states_ > 1;
  for (std::size_t round = 0; free_to_move && round < 2 * states_ && !monitor_.stopped(); ++round) {
    const Estimate best = climbs[0].estimate();
    const Rearrangements moves(trainer_, blank_, best, features_, threads_);
    bool improved = false;
    // The promising moves first, and the rest only if those fail.
    const std::size_t most = std::min(moves.size(), 2 * breadth_);
    for (std::size_t first = 0, count = 0; first < most && !improved && !monitor_.stopped();
         first += count) {
      count = std::min(most - first, first == 0 ? std::max<std::size_t>(states_ - 1, 6) : most);
      improved = admit(
          race(count, [&](std::size_t k) { return moves.make(first + k); }, &climbs[0]), climbs);
    }
    if (!improved) break;
  }
  for (std::size_t round = 0; round < 4 && states_ > 2 && !monitor_.stopped(); ++round) {
    if (!try_other_moves(climbs, round)) break;
  }
  if (!monitor_.stopped()) try_other_first_states(climbs);
}

// A rare move that EM has once driven toward 0 stays there, whether or not it now fits better.
// Each try keeps the states and how long they last, and spreads the ways out of them afresh.
bool Explorer::try_other_moves(std::vector<Climb>& climbs, std::size_t round) {
  const Estimate best = climbs[0].estimate();
  const Dynamics& chain = *best.dynamics;
  const std::size_t tries = breadth_ / 4;
  const auto spread_afresh = [&](std::size_t k) {
    core::Random random(~options_.seed, round * tries + k);
    ChainCounts counts{
        {blank_.dynamics->start().values().begin(), blank_.dynamics->start().values().end()},
        {},
        {}};
    if (const auto& end = chain.end())
      counts.end.assign(end->values().begin(), end->values().end());
    const double fresh = k % 2 == 0 ? 1 : 0.3;
    blank_.dynamics->transitions().for_each([&](std::size_t i, std::size_t j, double even) {
      const double old = chain.transitions()(i, j);
      const double spread =
          (1 - chain.transitions()(i, i)) * even * (k < 2 ? 1 : random.exponential());
      counts.transitions.push_back(i == j ? old : std::lerp(old, spread, fresh));
    });
    return Estimate{normalize(chain, std::move(counts), trainer_.rules()), best.family};
  };
  return admit(race(tries, spread_afresh, &climbs[0]), climbs);
}

// The start of a single sequence ends up certain, and EM cannot then move it to another state.
void Explorer::try_other_first_states(std::vector<Climb>& climbs) {
  const Rules& rules = trainer_.rules();
  if (trainer_.x().sequences() > 1 || rules.stationary || rules.freezes("start") ||
      options_.topology == Topology::left_to_right || !trainer_.data().known.empty() ||
      states_ == 1) {
    return;
  }
  const Estimate best = climbs[0].estimate();
  const Dynamics& chain = *best.dynamics;
  const auto with_first_state = [&](std::size_t state) {
    Array start = Array::filled({states_}, 1e-6 / static_cast<double>(states_));
    start(state) += 1 - 1e-6;
    return Estimate{std::make_shared<Dynamics>(std::move(start), chain.transitions(), chain.end()),
                    best.family};
  };
  admit(race(states_, with_first_state, &climbs[0]), climbs);
}

// True if the best of `entrants` is a new and better maximum.
bool Explorer::admit(std::vector<Climb> entrants, std::vector<Climb>& climbs) {
  const Climb& entrant = entrants[0];
  const bool improves = entrant.is_better_than(climbs[0]) &&
                        std::abs(entrant.objective() - climbs[0].objective()) > same_maximum;
  if (improves) climbs.insert(climbs.begin(), std::move(entrants[0]));
  return improves;
}

// Successive halving, by thirds. It ends when the leader has finished, so one that collapses late
// gives way to the next. With a climb to beat, it also ends when none is on course to do so.
std::vector<Climb> Explorer::race(std::size_t count, const Make& make, const Climb* to_beat) {
  std::vector<Climb> climbs(count, Climb(blank_, options_.accelerate));
  std::size_t live = count;
  for (std::size_t iterations = 10;;
       iterations = std::min(3 * iterations, stopping_.max_iterations)) {
    const Stopping leg{std::min(iterations, stopping_.max_iterations), stopping_.tolerance};
    const bool starting = climbs[0].history().empty();
    core::parallel_for(live, threads_, [&](std::size_t k) {
      try {
        if (starting) climbs[k] = Climb(make(k), options_.accelerate, trivial_);
      } catch (const core::Interrupted&) {
        return;
      }
      climbs[k].run(trainer_, leg);
    });
    rank(climbs);
    done_ += (search_share - done_) / 6;
    const Climb& leader =
        to_beat != nullptr && to_beat->is_better_than(climbs[0]) ? *to_beat : climbs[0];
    if (!monitor_.report("search", leader, done_)) break;

    // Those that have finished, or cannot catch up at their present pace, give their places away.
    const double target = leader.objective();
    const std::size_t flaws = leader.estimate().flaws();
    const auto contends = [&](const Climb& climb) {
      return !climb.finished(stopping_) && climb.estimate().flaws() <= flaws + 1 &&
             climb.objective() + 300 * climb.gain() >= target;
    };
    const auto rest = std::ranges::stable_partition(climbs, contends);
    live = std::min(count - rest.size(), std::max<std::size_t>(2, (live + 2) / 3));
    if (live == 0) break;
  }
  rank(climbs);
  return climbs;
}

}  // namespace markova::hmm
