#pragma once

#include <span>
#include <vector>

#include "hmm/training/search.hpp"

// Fits with durations or covariates. The search finds the states with a plain chain, which is far
// cheaper, and the form is then put over its best results.
namespace markova::hmm {

/// Whether the fit's result is to have a ChainForm.
bool asks_for_form(const FitOptions& options, const Observations& x);

/// The parameters of the form of `init` that are held at 0.
std::size_t zeros_of_form(const FitOptions& options);

/// Starts that have the form, made from a plain estimate; the most like it first.
std::vector<Estimate> openings(const Estimate& plain, const FitOptions& options,
                               const TrainingData& data);

/// Races the openings of each of `plain`, and takes the best to its end on all the data.
Ascent search_form(const Trainer& trainer, const Estimate& blank, std::span<const Estimate> plain,
                   const FitOptions& options, const Stopping& stopping, Monitor& monitor);

}  // namespace markova::hmm
