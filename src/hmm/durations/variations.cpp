#include "hmm/durations/variations.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "hmm/durations/form.hpp"
#include "hmm/inference.hpp"
#include "hmm/training/assignment.hpp"

namespace markova::hmm {
namespace {

using RowStates = std::vector<std::size_t>;

/// Each row of `state` would lose this much log-likelihood, on average, as a row of `twin`.
struct Likeness {
  double loss;
  std::size_t state;
  std::size_t twin;
};

// Each state with the one that emits most like it, the closest first.
std::vector<Likeness> likenesses(const RowStates& path, const Array& log_likelihoods) {
  const std::size_t states = log_likelihoods.shape()[1];
  Array losses = Array::filled({states, states}, 0.0);
  std::vector<double> rows(states, 1.0);
  for (std::size_t row = 0; row < path.size(); ++row) {
    const std::size_t i = path[row];
    ++rows[i];
    for (std::size_t j = 0; j < states; ++j)
      losses(i, j) += std::min(log_likelihoods(row, i) - log_likelihoods(row, j), 20.0);
  }
  std::vector<Likeness> all;
  for (std::size_t i = 0; i < states; ++i) {
    losses(i, i) = HUGE_VAL;
    const auto closest = std::ranges::min_element(losses.row(i));
    const auto twin = static_cast<std::size_t>(closest - losses.row(i).begin());
    all.push_back({*closest / rows[i], i, twin});
  }
  std::ranges::stable_sort(all, {}, &Likeness::loss);
  return all;
}

RowStates merged_with_twin(RowStates path, const Likeness& pair) {
  std::ranges::replace(path, pair.state, pair.twin);
  return path;
}

enum class Share : std::uint8_t { short_stays, beginnings, endings };

// Gives `spare` a share of the stays in `state`.
RowStates split_stays(RowStates path, std::span<const std::size_t> boundaries, std::size_t state,
                      std::size_t spare, Share share) {
  std::vector<std::span<std::size_t>> stays;
  for (std::size_t s = 0; s + 1 < boundaries.size(); ++s) {
    for (std::size_t first = boundaries[s], stop = first; first < boundaries[s + 1]; first = stop) {
      while (stop < boundaries[s + 1] && path[stop] == path[first]) ++stop;
      if (path[first] == state) stays.emplace_back(&path[first], stop - first);
    }
  }
  if (share == Share::short_stays) {
    std::ranges::stable_sort(stays, {}, [](auto stay) { return stay.size(); });
    stays.resize(stays.size() / 2);
  }
  for (const std::span<std::size_t> stay : stays) {
    const std::size_t part = share == Share::short_stays ? stay.size() : (stay.size() + 1) / 3;
    std::ranges::fill(share == Share::endings ? stay.last(part) : stay.first(part), spare);
  }
  return path;
}

// A plain chain with these mean stays, whose ways out are those of `blank`.
std::shared_ptr<const Dynamics> plain_with_means(const Dynamics& blank,
                                                 std::span<const double> means,
                                                 const Rules& rules) {
  const auto start = blank.start().values();
  ChainCounts counts{{start.begin(), start.end()}, {}, {}};
  if (const auto& end = blank.end()) counts.end.assign(end->values().begin(), end->values().end());
  blank.transitions().for_each([&](std::size_t i, std::size_t j, double even) {
    counts.transitions.push_back(i == j && even < 1 ? (means[i] - 1) * (1 - even) : even);
  });
  return normalize(blank, std::move(counts), rules);
}

}  // namespace

std::vector<Estimate> duration_variations(const Trainer& trainer, const Estimate& blank,
                                          const Estimate& fitted, FitOptions options) {
  constexpr std::size_t most_varied = 2;
  constexpr std::size_t most_split = 4;
  const std::size_t states = blank.dynamics->states();
  RowStates path;
  std::vector<Likeness> alike = trainer.with_problem(fitted, [&](const Problem& problem) {
    const Path found = most_likely_states(problem).states;
    path.assign(found.begin(), found.end());
    return likenesses(path, log_likelihood_table(problem));
  });
  const auto plain_of = [&](const RowStates& rows) {
    return estimate_from(trainer, {blank.dynamics, fitted.family},
                         assignment_of(rows, states, usual_spill / 10), std::nullopt);
  };
  const auto plain_score = [&](const RowStates& rows) {
    return trainer.log_likelihood(trainer.step(plain_of(rows)).next);
  };
  // A state is in doubt if it is within about one deviation of its twin, or if a plain model can
  // all but do without it.
  const bool may_rename = options.topology == Topology::full && trainer.data().known.empty();
  const double enough =
      may_rename ? plain_score(path) - 20 - 0.003 * static_cast<double>(path.size()) : 0;
  std::erase_if(alike, [&](const Likeness& pair) {
    return pair.loss > 0.5 && (!may_rename || plain_score(merged_with_twin(path, pair)) < enough);
  });
  alike.resize(std::min(alike.size(), most_varied));

  const DurationForm& form = *DurationForm::of(*fitted.dynamics);
  if (form.is_free()) options.longest_duration = form.durations().probabilities.shape()[1];
  std::vector<Estimate> starts;
  const auto open = [&](const Estimate& plain) {
    starts.push_back({duration_openings(*plain.dynamics, {}, options)[0], plain.family});
  };
  // A pass costs in proportion to the longest stay.
  double longest = 20;
  for (std::size_t j = 0; j < states; ++j) longest = std::max(longest, 1.5 * form.mean(j));
  longest = std::min(longest, static_cast<double>(path.size()) / 8 + 2);
  const auto scale = [&](const Likeness& pair, double own, double twins) {
    std::vector<double> means(states);
    for (std::size_t j = 0; j < states; ++j) {
      const double factor = j == pair.state ? own : j == pair.twin ? twins : 1;
      means[j] = std::clamp(factor * form.mean(j), 1.5, longest);
    }
    open({plain_with_means(*blank.dynamics, means, trainer.rules()), fitted.family});
  };

  for (const Likeness& pair : alike) {
    const bool is_mirror = pair.state == alike[0].twin && pair.twin == alike[0].state;
    scale(pair, 3, 1);
    scale(pair, 1.0 / 3, 1);
    scale(pair, 3, 1.0 / 3);
    scale(pair, is_mirror ? 0.4 : 2.5, is_mirror ? 0.4 : 2.5);
    if (!may_rename || states < 3 || is_mirror) continue;

    const RowStates merged = merged_with_twin(path, pair);
    std::vector<std::pair<std::ptrdiff_t, std::size_t>> by_size;
    for (std::size_t j = 0; j < states; ++j) {
      if (j != pair.state) by_size.emplace_back(-std::ranges::count(merged, j), j);
    }
    std::ranges::sort(by_size);
    by_size.resize(std::min(by_size.size(), most_split));
    for (const auto& [size, state] : by_size) {
      for (const Share share : {Share::short_stays, Share::beginnings, Share::endings})
        open(plain_of(split_stays(merged, trainer.x().boundaries(), state, pair.state, share)));
    }
  }
  return starts;
}

}  // namespace markova::hmm
