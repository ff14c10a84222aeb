#include "hmm/durations/watch.hpp"

#include <algorithm>

#include "core/probability.hpp"
#include "hmm/durations/ages.hpp"
#include "hmm/engine/engine.hpp"
#include "markova/error.hpp"

namespace markova::hmm {

AgeWatch::AgeWatch(const Problem& problem, Pass pass)
    : problem_(problem),
      pass_(pass),
      oldest_(problem.dynamics, negligible_age),
      doubts_(problem.boundaries.back()) {}

void AgeWatch::take(std::size_t /*job*/, const Yield& yield) {
  const std::size_t lanes = kernels::lanes();
  const auto advance = static_cast<std::size_t>(yield.rows.advance);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const auto first = static_cast<std::size_t>(yield.rows.first[lane]);
    for (std::size_t round = yield.live.begin[lane]; round < yield.live.end[lane]; ++round) {
      const auto doubts = [&](std::size_t state) {
        return is_doubtful(yield.values, state, round * lanes + lane);
      };
      doubts_[first + round * advance] = std::ranges::any_of(oldest_.states(), doubts) ? 1 : 0;
    }
  }
}

bool AgeWatch::is_doubtful(const Block& values, std::size_t state, std::size_t cell) const {
  if (pass_ == Pass::viterbi) return values(0, cell) == static_cast<double>(state);
  const double own = values(state, cell);
  if (pass_ == Pass::smooth) return own > negligible_age;
  if (pass_ == Pass::filter) {
    // What is smaller may have been rounded to 0.
    return !oldest_.is_outweighed(state, std::max(own, 1e-300),
                                  [&](std::size_t other) { return values(other, cell); });
  }
  return own > core::impossible &&
         !oldest_.is_outweighed(state, core::WideNumber(1), [&](std::size_t other) {
           return core::WideNumber::from_log(values(other, cell) - own);
         });
}

std::vector<double> AgeWatch::run() {
  try {
    return hmm::run(problem_, pass_, *this);
  } catch (const Error&) {
    // A sequence that is impossible has a score all the same, and so have the others.
    std::vector<double> scores = score_sequences(problem_);
    std::ranges::fill(doubts_, 0);
    Problem one = problem_;
    for (std::size_t s = 0; s < scores.size(); ++s) {
      one.boundaries = problem_.boundaries.subspan(s, 2);
      if (scores[s] > core::impossible && one.boundaries[1] > one.boundaries[0])
        hmm::run(one, pass_, *this);
    }
    return scores;
  }
}

bool AgeWatch::is_clear() const {
  const std::span<const std::size_t> boundaries = problem_.boundaries;
  for (std::size_t s = 0; s + 1 < boundaries.size(); ++s) {
    // No stay is that old in the rows before.
    const std::size_t first = boundaries[s] + ages_of(problem_.dynamics) - 1;
    for (std::size_t row = first; row < boundaries[s + 1]; ++row) {
      if (doubts_[row] != 0) return false;
    }
  }
  return true;
}

}  // namespace markova::hmm
