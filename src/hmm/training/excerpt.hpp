#pragma once

#include <optional>
#include <vector>

#include "hmm/training/trainer.hpp"

namespace markova::hmm {

/// Chooses the part of large data on which the search explores.
class Excerpts {
 public:
  /// With `whole_sequences`, no sequence is cut. `growth` multiplies the usual size, up to half of
  /// the data.
  Excerpts(const Trainer& trainer, const Estimate& blank, bool whole_sequences,
           std::size_t growth = 1);

  /// Stretches spread over the data; nothing if it is small enough to use whole.
  std::optional<TrainingData> spread() const;
  /// The same with the stretches that `fitted` explains worst, where a rare state would be.
  TrainingData with_misfits(const Estimate& fitted) const;

 private:
  TrainingData make(const std::vector<bool>& chosen) const;

  const Trainer& trainer_;
  std::vector<Stretch> stretches_;
  std::vector<bool> chosen_;
};

}  // namespace markova::hmm
