#pragma once

#include "hmm/engine/problem.hpp"
#include "markova/hmm.hpp"

// What a user looks at to judge a model; markova/hmm.hpp defines each.
namespace markova::hmm {

Array stationary_distribution(const Dynamics& dynamics);
Array expected_durations(const Dynamics& dynamics);
Array duration_probabilities(const Dynamics& dynamics, std::size_t longest);
Array residuals(const Problem& problem, const emission::Family& family, ResidualKind kind);

}  // namespace markova::hmm
