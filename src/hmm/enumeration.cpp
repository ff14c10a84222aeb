#include <algorithm>
#include <array>
#include <cmath>

#include "core/probability.hpp"
#include "hmm/durations/long_stays.hpp"
#include "hmm/reference.hpp"
#include "hmm/step_moves.hpp"

namespace markova::hmm {
namespace {

double log_joint(const Dynamics& dynamics, const Array& b, std::span<StepMoves> moves,
                 std::span<const std::size_t> path) {
  long double sum = std::log(dynamics.start()(path[0]));
  std::size_t state = path[0];
  for (std::size_t t = 0; t < path.size(); ++t) {
    sum += b(t, path[t]);
    if (t == 0) continue;
    const std::size_t next = dynamics.after(state, path[t]);
    sum += moves[t - 1].logarithm(state, next);
    state = next;
  }
  if (const auto& end = dynamics.end()) sum += std::log((*end)(state));
  return static_cast<double>(sum);
}

// Counts up in base `states`; false after the last path.
bool next_path(std::span<std::size_t> path, std::size_t states) {
  for (std::size_t t = path.size(); t-- > 0; path[t] = 0) {
    if (++path[t] < states) return true;
  }
  return false;
}

}  // namespace

Enumeration enumerate_paths(const Dynamics& dynamics, const Array& b, const Observations& x) {
  Enumeration all;
  all.steps = b.shape()[0];
  std::vector<StepMoves> moves;
  for (std::size_t t = 0; t + 1 < all.steps; ++t) moves.emplace_back(dynamics).leave(x, t);
  std::vector<std::size_t> path(all.steps, 0);
  do {
    for (const std::size_t state : path) all.paths.push_back(static_cast<std::int32_t>(state));
    all.log_probabilities.push_back(log_joint(dynamics, b, moves, path));
    correct_long_stays(dynamics, std::array{std::size_t{0}, all.steps},
                       std::span(all.paths).last(all.steps),
                       std::span(all.log_probabilities).last(1));
    all.probabilities.push_back(std::exp(all.log_probabilities.back()));
  } while (next_path(path, dynamics.named_states()));

  all.log_likelihood = std::ranges::max(all.log_probabilities);
  if (all.log_likelihood == core::impossible) return all;
  long double sum = 0;
  for (const double log_probability : all.log_probabilities)
    sum += std::exp(log_probability - all.log_likelihood);
  all.log_likelihood += static_cast<double>(std::log(sum));
  return all;
}

}  // namespace markova::hmm
