#pragma once

#include "core/archive.hpp"
#include "hmm/training/trainer.hpp"
#include "markova/batches.hpp"

// How models and data are archived.
namespace markova::core {

/// An estimate that has no family stays so.
void transfer(Archive& archive, hmm::Estimate& estimate);
void transfer(Archive& archive, hmm::TrainingData& data);
void transfer(Archive& archive, Batch& batch);
void transfer(Archive& archive, emission::ColumnScale& scale);

}  // namespace markova::core
