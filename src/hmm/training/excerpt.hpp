#pragma once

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

  /// Whether the data is small enough to use whole.
  bool are_all() const { return chosen_.empty(); }
  /// Stretches spread over the data, or all of it, in memory.
  TrainingData spread() const;
  /// The same with the stretches that `fitted` explains worst, where a rare state would be.
  TrainingData with_misfits(const Estimate& fitted) const;

 private:
  std::vector<std::size_t> with_labelled() const;

  const Trainer& trainer_;
  bool whole_sequences_;
  std::size_t states_;
  /// The numbers of stretches, rising.
  std::vector<std::size_t> chosen_;
};

}  // namespace markova::hmm
