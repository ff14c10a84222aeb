#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "hmm/batches/outline.hpp"
#include "hmm/training/data.hpp"
#include "hmm/training/driving_moments.hpp"

namespace markova::hmm {

/// The most rows in a stretch of an excerpt, unless it must be a whole sequence.
inline constexpr std::size_t stretch_rows = 256;

/// Of one batch. The last two leave out the sequences that are empty or have no weight.
struct Size {
  void fields(core::Archive& archive) { archive(steps, stretches, sequences); }
  friend bool operator==(const Size&, const Size&) = default;

  std::size_t steps = 0;
  std::size_t stretches = 0;
  std::size_t sequences = 0;
};

Size size_of(const TrainingData& data);

/// What the first pass over some batches finds.
struct Survey {
  /// Of no batches.
  Survey() = default;
  /// `data` is `batch` as training takes it, and `index` its place among all.
  Survey(const markova::Batch& batch, const TrainingData& data, std::size_t index, Detail wanted);

  /// Appends later batches. Throws Error if they have another form, or go on with a group.
  void operator+=(Survey later);
  void fields(core::Archive& archive);

  std::vector<Size> sizes;
  std::size_t steps = 0;
  std::size_t sequences = 0;
  /// As in extent.hpp.
  double observed_steps = 0;
  double heaviest_weight = 0;
  DrivingMoments covariates;
  markova::Batch outline;
  Detail detail;
  /// The first batch that has a step.
  std::size_t first_batch = 0;
  /// The batch of each group.
  std::map<std::string, std::size_t> groups;
};

}  // namespace markova::hmm
