#include "core/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

namespace markova::core {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<Matrix> as_matrix(std::span<double> values, std::size_t size) {
  return {values.data(), static_cast<Eigen::Index>(size), static_cast<Eigen::Index>(size)};
}

}  // namespace

bool factorize(std::span<double> matrix, std::size_t size) {
  auto values = as_matrix(matrix, size);
  const Eigen::LLT<Eigen::Ref<Matrix>> in_place(values);
  values.triangularView<Eigen::StrictlyUpper>().setZero();
  return in_place.info() == Eigen::Success && values.allFinite();
}

void invert_lower(std::span<double> lower, std::size_t size) {
  auto values = as_matrix(lower, size);
  Matrix inverse = Matrix::Identity(values.rows(), values.cols());
  values.triangularView<Eigen::Lower>().solveInPlace(inverse);
  values = inverse;
}

void square_lower(std::span<const double> lower, std::size_t size, bool transposed,
                  std::span<double> out) {
  auto square = as_matrix(out, size);
  const Eigen::Map<const Matrix> factor(lower.data(), square.rows(), square.cols());
  for (Eigen::Index i = 0; i < square.rows(); ++i) {
    for (Eigen::Index j = 0; j <= i; ++j) {
      square(i, j) =
          transposed ? factor.col(i).dot(factor.col(j)) : factor.row(i).dot(factor.row(j));
      square(j, i) = square(i, j);
    }
  }
}

void solve(std::span<const double> matrix, std::span<double> vector) {
  const auto size = static_cast<Eigen::Index>(vector.size());
  Eigen::Map<Eigen::VectorXd> values(vector.data(), size);
  values = Eigen::Map<const Matrix>(matrix.data(), size, size).partialPivLu().solve(values).eval();
}

std::vector<std::size_t> raise_to_floors(std::span<double> matrix, std::span<const double> floors) {
  // A conditional variance is found by subtraction, so below this share it keeps under eight
  // digits.
  constexpr double least_share = 1e-8;
  auto covariance = as_matrix(matrix, floors.size());
  Matrix lower = Matrix::Zero(covariance.rows(), covariance.cols());
  std::vector<std::size_t> raised;
  for (Eigen::Index i = 0; i < covariance.rows(); ++i) {
    for (Eigen::Index j = 0; j < i; ++j) {
      lower(i, j) =
          (covariance(i, j) - lower.row(i).head(j).dot(lower.row(j).head(j))) / lower(j, j);
    }
    const double explained = lower.row(i).head(i).squaredNorm();
    const double floor = std::max(floors[static_cast<std::size_t>(i)], least_share * explained);
    if (covariance(i, i) - explained < floor) {
      covariance(i, i) = explained + floor;
      raised.push_back(static_cast<std::size_t>(i));
    }
    lower(i, i) = std::sqrt(covariance(i, i) - explained);
  }
  return raised;
}

}  // namespace markova::core
