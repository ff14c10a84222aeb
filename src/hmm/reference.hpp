#pragma once

#include "hmm/dynamics.hpp"
#include "markova/results.hpp"

// The algorithms as the textbook gives them, for one sequence whose T x N log-likelihoods are `b`.
// `x` gives the covariates, if the chain has any. Enumeration checks them, and they check the
// kernels.
namespace markova::hmm {

/// The fields of Explanation, but with alpha, beta, delta and both probabilities as logarithms.
/// If the sequence is impossible, gamma and xi are NaN and the path has no meaning.
Explanation reference_tables(const Dynamics& dynamics, const Array& b, const Observations& x = {});

/// reference_tables() as plain probabilities. Throws Error if one of them is out of range.
Explanation explain(const Dynamics& dynamics, const Array& b, const Observations& x = {});

/// The direct sum over all N^T paths.
Enumeration enumerate_paths(const Dynamics& dynamics, const Array& b, const Observations& x = {});

}  // namespace markova::hmm
