#include "hmm/paths/sequences.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/probability.hpp"
#include "hmm/durations/exact.hpp"
#include "hmm/engine/engine.hpp"

namespace markova::hmm {

void check_path_count(const Problem& problem, std::size_t count, bool distinct) {
  constexpr double most_gigabytes = 4;
  constexpr double bookkeeping_bytes = 80;
  if (count == 0) core::fail("the number of paths must be at least 1");
  const auto states = static_cast<double>(problem.dynamics.named_states());
  double gigabytes = 0;
  for (std::size_t s = 0; s + 1 < problem.boundaries.size(); ++s) {
    const auto steps = static_cast<double>(problem.boundaries[s + 1] - problem.boundaries[s]);
    auto paths = static_cast<double>(count);
    if (distinct) paths = std::min(paths, std::pow(states, steps));
    gigabytes += paths * (sizeof(std::int32_t) * steps + bookkeeping_bytes) * 0x1p-30;
  }
  if (gigabytes > most_gigabytes) {
    core::fail("{} paths through each sequence would take {:.3g} GB, past the limit of {}", count,
               gigabytes, most_gigabytes);
  }
}

std::vector<Paths> find_paths(const Problem& problem, const PathFinder& find) {
  constexpr std::size_t steps_in_share = 4096;
  const std::vector<double> scores = exact_scores(problem);
  if (total(scores) == core::impossible) require_possible(problem);

  const std::span<const std::size_t> boundaries = problem.boundaries;
  std::vector<Paths> all(scores.size());
  std::vector<std::size_t> cuts{0};
  for (std::size_t s = 0; s < all.size(); ++s) {
    all[s].steps = boundaries[s + 1] - boundaries[s];
    all[s].log_likelihood = scores[s];
    if (s + 1 == all.size() || boundaries[s + 1] - boundaries[cuts.back()] >= steps_in_share)
      cuts.push_back(s + 1);
  }
  const Dynamics& dynamics = problem.dynamics;
  core::parallel_for(cuts.size() - 1, problem.threads, [&](std::size_t k) {
    const std::span<Paths> share = std::span(all).subspan(cuts[k], cuts[k + 1] - cuts[k]);
    find(cuts[k], share);
    if (!dynamics.is_expanded()) return;
    for (Paths& paths : share) {
      for (std::int32_t& state : paths.states)
        state = static_cast<std::int32_t>(dynamics.named(static_cast<std::size_t>(state)));
    }
  });
  return all;
}

}  // namespace markova::hmm
