#pragma once

#include <span>

#include "emission/family.hpp"
#include "hmm/dynamics.hpp"
#include "markova/fit.hpp"

// Each throws Error, naming the option and the rule.
namespace markova::hmm {

/// All that can be checked without knowing the family.
void check_options(const FitOptions& options, const Observations& x);

void check_each_weight(std::span<const double> weights, const Observations& x);
/// `steps` are the observed ones, by their weights.
void check_weighted_steps(double steps);

/// The names in `freeze` and `prior`, and the prior's values.
void check_groups(const FitOptions& options, std::span<const emission::Group> groups,
                  const Dynamics& chain);

/// For a fit with durations or covariates.
void check_form(const FitOptions& options, std::size_t order);

/// The family that was asked for, or that the data calls for.
const emission::Registration& family_for(const Observations& x, const FitOptions& options);

}  // namespace markova::hmm
