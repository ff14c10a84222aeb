#include "hmm/durations/exact.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hmm/durations/ages.hpp"
#include "hmm/durations/long_stays.hpp"
#include "hmm/durations/watch.hpp"
#include "hmm/engine/engine.hpp"
#include "hmm/inference.hpp"
#include "markova/error.hpp"

namespace markova::hmm {
namespace {

bool is_same_without_oldest(const Problem& problem, const Array& result,
                            const std::function<Array(const Problem&)>& compute) {
  const Dynamics& chain = problem.dynamics;
  Table moves = chain.transitions();
  for (const std::size_t state : oldest_states(chain))
    moves.row(state - chain.named_states()).back() = 0;
  const Dynamics shorter(chain.start(), std::move(moves), chain.end(), chain.named_states());
  const auto agree = [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           std::abs(a - b) <= negligible_age * (1 + std::min(std::abs(a), std::abs(b)));
  };
  try {
    return std::ranges::equal(compute(with_chain(problem, shorter)).values(), result.values(),
                              agree);
  } catch (const Error&) {
    // The data has been read before, so it is impossible without a long stay.
    return false;
  }
}

}  // namespace

std::vector<double> exact_scores(const Problem& problem) {
  Lengthener lengthener(problem);
  // The forward pass is the cheaper, and is usually proof enough.
  for (Pass pass = Pass::filter; !lengthener.is_ample(); pass = Pass::smooth) {
    const Problem longer = lengthener.problem();
    AgeWatch watch(longer, pass);
    std::vector<double> scores = watch.run();
    if (watch.is_clear()) return scores;
    if (pass == Pass::smooth) lengthener.lengthen();
  }
  return score_sequences(lengthener.problem());
}

Array exact_table(const Problem& problem, Pass pass) {
  const auto compute = [pass](const Problem& any) { return state_table(any, pass); };
  Lengthener lengthener(problem);
  for (; !lengthener.is_ample(); lengthener.lengthen()) {
    const Problem longer = lengthener.problem();
    AgeWatch watch(longer, pass);
    Array table = state_table(longer, pass, &watch);
    if (watch.is_clear()) return table;
    if (pass == Pass::filter && is_same_without_oldest(longer, table, compute)) return table;
  }
  return compute(lengthener.problem());
}

Decoding exact_viterbi(const Problem& problem) {
  return Lengthener(problem).until(viterbi, [](const Problem& longer, const Decoding& best) {
    const std::span<const std::size_t> boundaries = longer.boundaries;
    for (std::size_t s = 0; s + 1 < boundaries.size(); ++s) {
      const auto path =
          std::span(best.states).subspan(boundaries[s], boundaries[s + 1] - boundaries[s]);
      if (reaches_oldest_age(longer.dynamics, path)) return false;
    }
    return true;
  });
}

Decoding exact_most_likely_states(const Problem& problem) {
  const auto resized = with_enough_ages(problem, Pass::smooth);
  return most_likely_states(resized ? with_chain(problem, *resized) : problem);
}

Array bracketed(const Problem& problem, const std::function<Array(const Problem&)>& compute) {
  return Lengthener(problem).until(compute, [&](const Problem& longer, const Array& result) {
    return is_same_without_oldest(longer, result, compute);
  });
}

}  // namespace markova::hmm
