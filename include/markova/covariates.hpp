#pragma once

#include <span>

#include "markova/data_file.hpp"
#include "markova/hmm.hpp"

namespace markova {

/// The model without covariates that `model` is while they stay at these values.
HMM held_at(const HMM& model, std::span<const double> covariates);

/// A table of only the covariates of `options.model`, for steps to sample or forecast. They are its
/// observations, in the model's groups and order of time if it has those columns.
Dataset read_covariates(const std::filesystem::path& path, const ReadOptions& options);
/// The same for the regressors of its emissions.
Dataset read_regressors(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace markova
