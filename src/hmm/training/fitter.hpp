#pragma once

#include "hmm/training/monitor.hpp"
#include "hmm/training/setup.hpp"

namespace markova::hmm {

struct Fitted {
  Fit fit;
  /// The same model.
  Estimate estimate;
};

/// Fits one number of states to `data`, which is that of the setup or a part of it.
Fitted fit_states(const Setup& setup, const TrainingData& data, std::size_t states,
                  Monitor& monitor);

/// Fits each of the setup's numbers of states, and returns the best with the table of all.
Fit choose_states(const Setup& setup, Monitor& monitor);

/// The whole fit.
Fit fit_all(const Setup& setup);

}  // namespace markova::hmm
