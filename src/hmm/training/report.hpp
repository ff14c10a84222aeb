#pragma once

#include <span>
#include <string>
#include <vector>

#include "hmm/training/trainer.hpp"

namespace markova::hmm {

/// State j of the result is state order[j] of `estimate`.
Estimate reordered(const Estimate& estimate, std::span<const std::size_t> order);
/// With its states in the family's documented order.
Estimate in_order(const Estimate& estimate);

/// Sentences about whatever was floored, unused or degenerate.
std::vector<std::string> notes_on(const Estimate& estimate, const std::vector<std::string>& states,
                                  const TrainingData& data);

}  // namespace markova::hmm
