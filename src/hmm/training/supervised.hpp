#pragma once

#include "hmm/training/trainer.hpp"

namespace markova::hmm {

/// The most likely model given the state of every row, in the form of `blank`. Throws Error if the
/// labels take a step that `blank` rules out.
Estimate count_labels(const Trainer& trainer, Estimate blank);

}  // namespace markova::hmm
