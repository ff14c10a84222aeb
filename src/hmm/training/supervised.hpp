#pragma once

#include "hmm/training/trainer.hpp"

namespace markova::hmm {

/// The most likely model given the labelled rows, in the form of `blank`; if it `generalises`, as
/// the rules smooth it. Throws Error if the labels take a step that `blank` rules out.
Estimate count_labels(const Trainer& trainer, Estimate blank, bool generalises = false);

/// The chain of order 2 of the labelled rows, whose model of order 1 is `counted`.
std::shared_ptr<const Dynamics> count_second_order(const Trainer& trainer, const Estimate& counted);

}  // namespace markova::hmm
