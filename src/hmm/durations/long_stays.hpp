#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "hmm/dynamics.hpp"

// Paths of named states, whose stays may reach the age at which a chain is only a bound (ages.hpp).
namespace markova::hmm {

/// For the path of one sequence.
bool reaches_oldest_age(const Dynamics& chain, std::span<const std::int32_t> path);

/// Turns the chain's log-probability of each sequence's path into the model's, however long its
/// stays. It does nothing to a chain that is exact.
void correct_long_stays(const Dynamics& chain, std::span<const std::size_t> boundaries,
                        std::span<const std::int32_t> path, std::span<double> scores);

}  // namespace markova::hmm
