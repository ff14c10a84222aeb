#include "hmm/training/search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hmm/training/coordinates.hpp"
#include "hmm/training/excerpt.hpp"
#include "hmm/training/explorer.hpp"

namespace markova::hmm {
namespace {

void keep_distinct(std::vector<Climb>& climbs, std::size_t count) {
  const auto repeats = std::ranges::unique(climbs, [](const Climb& a, const Climb& b) {
    return std::abs(a.objective() - b.objective()) <= same_maximum;
  });
  climbs.erase(std::min(repeats.begin(), climbs.begin() + static_cast<std::ptrdiff_t>(
                                                              std::min(count, climbs.size()))),
               climbs.end());
}

// The best few maxima, evaluated on all the data. `climbs` always holds the best so far.
// A checkpoint keeps each step that reads all the data.
void explore(std::vector<Climb>& climbs, const Trainer& trainer, const Estimate& blank,
             const FitOptions& options, const Stopping& stopping, Monitor& monitor) {
  const bool whole_sequences = options.topology == Topology::left_to_right;
  const Excerpts excerpts(trainer, blank, whole_sequences);
  const std::size_t effort = std::min(stopping.max_iterations, longest_exploration);
  std::vector<Climb> found;
  monitor.search_once(excerpts.are_all() ? climbs : found, effort, [&] {
    // A bad value must be named by its place in the data, and not in the excerpt.
    if (!excerpts.are_all() || trainer.data().source != nullptr) trainer.log_likelihood(blank);
    const TrainingData part = excerpts.spread();
    Explorer explorer(part, trainer, blank, options, stopping, monitor);
    (excerpts.are_all() ? climbs : found) = explorer.from_starts();
    if (excerpts.are_all()) explorer.improve(climbs);
  });
  if (excerpts.are_all()) return;
  const auto note_best = [&] {
    climbs = {Climb(found[0].estimate(), options.accelerate)};
    if (monitor.stopped()) throw core::Interrupted();  // NOLINT(bugprone-std-exception-baseclass)
    keep_distinct(found, 3);
  };
  note_best();

  // States that are nearly alike can be told apart only in more data.
  monitor.search_once(found, effort, [&] {
    const TrainingData wider =
        Excerpts(trainer, blank, whole_sequences, 2).with_misfits(found[0].estimate());
    Explorer explorer(wider, trainer, blank, options, stopping, monitor);
    found = explorer.from(found);
    explorer.improve(found);
  });
  note_best();

  std::vector<Climb> finalists;
  for (const Climb& climb : found) {
    monitor.search_once(finalists, effort, [&] {
      finalists.emplace_back(loosened(climb.estimate(), blank, trainer), options.accelerate,
                             climb.is_trivial() ? HUGE_VAL : -HUGE_VAL);
      finalists.back().run(
          trainer, {std::min<std::size_t>(stopping.max_iterations, found.size() > 1 ? 3 : 0),
                    stopping.tolerance});
    });
  }
  rank(finalists);
  climbs = std::move(finalists);
}

}  // namespace

Ascent search(const Trainer& trainer, const Estimate& blank, const FitOptions& options,
              const Stopping& stopping, Monitor& monitor) {
  std::vector<Climb> climbs{Climb(blank, options.accelerate)};
  try {
    explore(climbs, trainer, blank, options, stopping, monitor);
  } catch (const core::Interrupted&) {
    return {climbs[0], StopReason::interrupted};
  }
  return conclude(std::move(climbs), trainer, stopping, monitor);
}

Ascent conclude(std::vector<Climb> climbs, const Trainer& trainer, const Stopping& stopping,
                Monitor& monitor) {
  // If the leader collapses on the way to the end, the next takes its place.
  for (;; rank(climbs)) {
    const StopReason reason = finish(climbs[0], trainer, stopping, monitor, search_share);
    const auto overtakes = [&](const Climb& other) { return other.is_better_than(climbs[0]); };
    if (reason != StopReason::interrupted && std::ranges::any_of(climbs, overtakes)) continue;
    monitor.report("fit", climbs[0], 1);
    keep_distinct(climbs, 3);
    Ascent ascent{climbs[0], reason};
    for (const Climb& rival : std::span(climbs).subspan(1))
      ascent.rivals.push_back(rival.estimate());
    return ascent;
  }
}

}  // namespace markova::hmm
