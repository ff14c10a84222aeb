#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/block.hpp"
#include "kernels/recursion.hpp"

// Sums over the cells of blocks, each added to what its output already holds.
namespace markova::kernels {

/// With z = x(d) - centres(j, d), adds the sums of w(j), w(j) z and w(j) z^2 to
/// moments[3 * (j * D + d)] and the two after it. Where `missing` is set, NaNs are left out.
void add_moments(const Block& x, bool missing, const Block& weights, const double* centres,
                 double* moments);

/// out[i * b.rows + j] += the sum of a(i) b(j). With `lower`, only j <= i is sure to be added.
void add_products(const Block& a, const Block& b, bool lower, double* out);

/// out[k] += the sum of a(input of k) b(output of k), for each term k of sparse `moves`.
void add_sparse_products(const Block& a, const Block& b, const Moves& moves, double* out);

/// out(i) = block(i) * factors, which has a value for each cell.
void scale_cells(const Block& block, const double* factors, const Block& out);

/// out = block, with each cell divided by its sum.
void normalize_cells(const Block& block, const Block& out);

/// out = the first row that holds the largest value of each cell. It may be a row of `block`.
void argmax_cells(const Block& block, double* out);

}  // namespace markova::kernels
