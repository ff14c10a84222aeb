#pragma once

#include <cstddef>
#include <vector>

#include "emission/column_scale.hpp"
#include "hmm/training/data.hpp"
#include "hmm/training/driving_moments.hpp"

// Facts about all of the data, whether it is in memory or in batches.
namespace markova::hmm {

std::size_t steps_of(const TrainingData& data);
std::size_t sequences_of(const TrainingData& data);
/// The steps that are not wholly missing, by their weights.
double observed_steps(const TrainingData& data);
/// 1 if there are no weights.
double heaviest_weight(const TrainingData& data);

/// As emission::column_scales().
std::vector<emission::ColumnScale> scales_of(const TrainingData& data);
/// These are for data that has covariates.
std::vector<emission::ColumnScale> covariate_scales_of(const TrainingData& data);
DrivingMoments driving_moments_of(const TrainingData& data);

}  // namespace markova::hmm
