#pragma once

#include <span>
#include <vector>

#include "hmm/engine/problem.hpp"
#include "hmm/engine/sink.hpp"

namespace markova::hmm {

/// Runs a pass over every sequence and returns their scores. A sequence that the model cannot
/// produce scores -inf where the pass has a meaning for it, and is an Error naming the step
/// elsewhere.
std::vector<double> run(const Problem& problem, Pass pass, Sink& sink);

/// Pass::score.
std::vector<double> score_sequences(const Problem& problem);

/// The total score, or an Error naming the step if it is -inf.
double require_possible(const Problem& problem);

double total(std::span<const double> scores);

}  // namespace markova::hmm
