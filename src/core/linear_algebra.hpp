#pragma once

#include <cstddef>
#include <span>
#include <vector>

// Square, row-major matrices. The only door to the linear algebra library.
namespace markova::core {

/// Replaces a symmetric matrix with its lower factor L, and zeros above it. False if the matrix is
/// not positive definite.
bool factorize(std::span<double> matrix, std::size_t size);

/// Replaces a lower factor with its inverse.
void invert_lower(std::span<double> lower, std::size_t size);

/// L L', or with `transposed` L' L; exactly symmetric.
void square_lower(std::span<const double> lower, std::size_t size, bool transposed,
                  std::span<double> out);

/// Replaces `vector` with the x for which matrix * x = vector.
void solve(std::span<const double> matrix, std::span<double> vector);

/// Adds to the diagonal of a covariance matrix until each column's variance, given the columns
/// before it, is at least its floor and large enough to survive rounding. Returns those raised.
std::vector<std::size_t> raise_to_floors(std::span<double> matrix, std::span<const double> floors);

}  // namespace markova::core
