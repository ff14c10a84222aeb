#pragma once

#include <functional>
#include <vector>

#include "hmm/engine/problem.hpp"
#include "markova/results.hpp"

// Inference for any model, which with durations takes as many ages as it needs (ages.hpp). The pass
// that gives a result also shows that there were enough, where it can.
namespace markova::hmm {

std::vector<double> exact_scores(const Problem& problem);
/// For Pass::filter, smooth or log_alpha.
Array exact_table(const Problem& problem, Pass pass);
Decoding exact_viterbi(const Problem& problem);
Decoding exact_most_likely_states(const Problem& problem);

/// For a result that no one pass vouches for. It is computed with the bound on long stays and again
/// without any such stay, until the two agree; the true probability of each path lies between.
Array bracketed(const Problem& problem, const std::function<Array(const Problem&)>& compute);

}  // namespace markova::hmm
