#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "hmm/training/trainer.hpp"

// Rows as points without units, T x F, in which likely states can be seen as clusters.
namespace markova::hmm {

/// Numbers in units of their column's spread, or a fixed random point for each symbol. A missing
/// value is 0.
Array features_of(const Trainer& trainer, bool symbols);

/// The mean over `reach` rows on each side. States last, so this shows them through the noise.
Array smoothed(const Array& features, std::size_t reach);
/// The size of each value, in which states that differ in spread differ in level.
Array magnitudes(Array features);

/// k-means++: rows drawn in proportion to their squared distance from those before, the best of a
/// few draws each time.
Array spread_out_rows(const Array& features, std::size_t count, core::Random& random);
void refine_centres(const Array& features, Array& centres);
std::vector<std::size_t> nearest_centres(const Array& features, const Array& centres);

/// Each row's place along the direction in which the rows vary most, by these weights, from their
/// mean.
std::vector<double> principal_scores(const Array& features, std::span<const double> weights);

}  // namespace markova::hmm
