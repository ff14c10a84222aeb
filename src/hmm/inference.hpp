#pragma once

#include "hmm/engine/problem.hpp"
#include "markova/results.hpp"

// Tables and paths are over the N named states, unless they are called internal.
namespace markova::hmm {

class Sink;

/// T x N, for Pass::filter, smooth, log_alpha or log_prediction. An `onlooker` takes each block of
/// the internal table.
Array state_table(const Problem& problem, Pass pass, Sink* onlooker = nullptr);
/// The same with a column for each state that runs.
Array internal_table(const Problem& problem, Pass pass);
/// Internal.
Array log_beta(const Problem& problem);

Decoding viterbi(const Problem& problem);
Decoding most_likely_states(const Problem& problem);

/// log P(x, path) for each sequence.
std::vector<double> joint_scores(const Problem& problem, const Path& path);

/// T x N: the log-likelihood of each row in each state.
Array log_likelihood_table(const Problem& problem);

}  // namespace markova::hmm
