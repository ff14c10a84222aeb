#pragma once

#include <optional>
#include <span>

#include "hmm/training/trainer.hpp"

// An *assignment* shares each row out among the states: T x N. The family's own update turns one
// into parameters, so whatever proposes assignments serves every family.
namespace markova::hmm {

/// Every state gets this share of every row, so that none starts collapsed or rules a symbol out.
inline constexpr double usual_spill = 0.01;

Array assignment_of(std::span<const std::size_t> labels, std::size_t states,
                    double spill = usual_spill);

/// A model in the form of `like`. Its chain stays put with probability `stay` and otherwise goes
/// anywhere; without one, it moves as the assignment does.
Estimate estimate_from(const Trainer& trainer, const Estimate& like, const Array& assignment,
                       std::optional<double> stay);

}  // namespace markova::hmm
