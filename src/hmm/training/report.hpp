#pragma once

#include <string>
#include <vector>

#include "hmm/training/trainer.hpp"
#include "markova/fit.hpp"

namespace markova::hmm {

/// The same model with its states in the family's documented order.
Estimate in_order(const Estimate& estimate);

/// A fit with everything set but its history and how it stopped.
Fit report(const Estimate& estimate, double log_likelihood, std::vector<std::string> states,
           InputFormat input, std::size_t fixed_parameters, const Observations& x);

}  // namespace markova::hmm
