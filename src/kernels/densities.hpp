#pragma once

#include <cstddef>

#include "kernels/block.hpp"

// Log-densities of a block of data `x`, which has a row for each column. Parameters are N x D,
// row-major. Where `missing` is set, a NaN in x contributes nothing.
namespace markova::kernels {

/// out(j) = sum over d of peaks(j, d) - ((x(d) - means(j, d)) * scales(j, d))^2.
void diagonal_quadratic(const Block& x, bool missing, const double* means, const double* scales,
                        const double* peaks, const Block& out);

/// out(j) = base + sum over d of x(d) * slopes(j, d) + intercepts(j, d), where 0 * -inf is 0.
/// `base` has a value for each cell.
void linear_form(const Block& x, const double* slopes, const double* intercepts, const double* base,
                 const Block& out);

/// out(d) = x(d) - centre[d].
void subtract_centre(const Block& x, const double* centre, const Block& out);

/// out = peak - |lower * z + shifts|^2 for each cell, or -inf on overflow. `lower` is D x D,
/// row-major, and its upper triangle is not read.
void triangular_quadratic(const Block& z, const double* lower, const double* shifts, double peak,
                          double* out);

}  // namespace markova::kernels
