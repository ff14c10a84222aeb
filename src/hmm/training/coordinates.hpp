#pragma once

#include <span>
#include <vector>

#include "hmm/training/trainer.hpp"

// An estimate as a point in a space without units or boundaries.
namespace markova::hmm {

std::vector<double> coordinates_of(const Estimate& estimate, const Rules& rules);

/// In the form of `like`. The family is null if the point has no model.
Estimate estimate_at(std::span<const double> point, const Estimate& like, const Rules& rules);

/// `estimate`, or if it rules out the trainer's data, a trace of `blank` mixed into it. A fit to
/// part of the data gives probability 0 to whatever that part lacks.
Estimate made_possible(const Estimate& estimate, const Estimate& blank, const Trainer& trainer);

/// A fit to part of the data, as a start for more of it. EM hardly revives a probability that the
/// part drove toward 0, so each is given a little of `blank`'s; the start is all of it.
Estimate loosened(const Estimate& estimate, const Estimate& blank, const Trainer& trainer);

/// The largest difference between any two corresponding parameters, in their own units.
double largest_change(const Estimate& before, const Estimate& after);

}  // namespace markova::hmm
