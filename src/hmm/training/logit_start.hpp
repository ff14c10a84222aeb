#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hmm/dynamics.hpp"
#include "hmm/training/data.hpp"

namespace markova::hmm {

/// Starts for a fit to `data`, which has covariates, from a plain chain; the same chain first.
std::vector<std::shared_ptr<const Dynamics>> logit_openings(const Dynamics& plain,
                                                            const TrainingData& data);

/// The same model, which has covariates, made ready for a fit to `data`. Its centre becomes their
/// mean, unless its transitions or coefficients are `frozen`.
std::shared_ptr<const Dynamics> centred_on(const Dynamics& chain, const TrainingData& data,
                                           std::span<const std::string> frozen);

/// The covariates that are constant, or follow from those before them. `moments` is the matrix of
/// mean products of (1, centred covariates).
std::vector<std::size_t> redundant_covariates(std::vector<double> moments, std::size_t count);

}  // namespace markova::hmm
