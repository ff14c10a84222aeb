#pragma once

#include "markova/fit.hpp"

namespace markova {

/// A model for FitOptions::init that has the `given` parameters, and others that suit them and the
/// data. They are "start", "transitions" and the emission's own, by the names of the model file.
/// `options` says what model it is, as for a fit without `init`.
///
/// Given means, rates or probabilities say which state is which, and the rest starts alike in all
/// states. Otherwise the emissions are searched for, and matched to the states of the given chain.
HMM starting_model(const Observations& x, const Parameters& given, const FitOptions& options);

}  // namespace markova
