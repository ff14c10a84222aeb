#pragma once

#include "hmm/training/trainer.hpp"

namespace markova::hmm {

/// Uniform probabilities, for counts to replace.
std::shared_ptr<const Dynamics> uniform_dynamics(std::size_t states, bool with_end);

/// The most likely model given the state of every row, in the form of `blank`.
Estimate count_along(const Trainer& trainer, Estimate blank, const Path& path);

}  // namespace markova::hmm
