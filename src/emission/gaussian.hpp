#pragma once

#include <cstdint>
#include <vector>

#include "emission/family.hpp"

namespace markova::emission {

/// tied_by_state is for the components of mixtures: each run of them shares a matrix.
enum class Covariance : std::uint8_t { full, diagonal, spherical, tied, tied_by_state };

class GaussianFamily;

/// What the data says, before any prior.
struct Moments {
  /// No weight, at the present means.
  explicit Moments(const GaussianFamily& family);

  /// Both in the shape of the means.
  Array weights;
  Array means;
  /// About those means, in the shape of the covariances.
  Array squares;
};

/// Gaussian parameters, shared by the two densities: one for independent columns
/// (gaussian_diagonal.cpp) and one for correlated columns (gaussian_full.cpp).
class GaussianFamily final : public Family {
 public:
  /// Throws Error unless the covariances are positive definite. Shapes are not checked.
  GaussianFamily(Covariance type, Array means, Array covariances);

  std::string_view name() const override { return "gaussian"; }
  std::size_t states() const override { return means_.shape()[0]; }
  std::size_t dimensions() const override { return means_.size() / states(); }
  std::vector<Group> groups() const override;
  double log_prior(const UpdateRules& rules) const override;
  Tails tails(std::size_t state, std::size_t column, double value) const override;
  std::optional<Marginal> marginal(std::size_t state, std::size_t column) const override;
  double least_occupancy() const override {
    return type_ == Covariance::tied ? 0 : static_cast<double>(matrix_size()) + 3;
  }
  Parameters parameters() const override;
  std::unique_ptr<Density> bind(const Observations& x) const override;
  Observations sample(const Path& path, std::span<const std::size_t> /*lengths*/,
                      core::Random& random) const override;
  double sort_key(std::size_t state) const override { return means_.row(state)[0]; }
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override;
  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override;
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override;

  Covariance type() const { return type_; }
  const Array& means() const { return means_; }
  const Array& covariances() const { return covariances_; }

  /// Whether covariances() holds D x D matrices rather than variances.
  bool has_matrices() const;
  /// How many neighbouring states share one covariance.
  std::size_t sharing() const { return sharing_; }
  std::size_t matrix_size() const { return has_matrices() ? dimensions() : 1; }
  /// Where the matrix of a state, or the variance of one of its columns, is in covariances().
  std::size_t covariance_index(std::size_t state, std::size_t column = 0) const;
  /// Laid out like covariances(): standard deviations, or lower Cholesky factors.
  const Array& roots() const { return roots_; }

  Update updated(Moments moments, const UpdateRules& rules) const;

 private:
  /// The same type with other parameters, the covariances raised to their floors.
  Update with(Array means, Array covariances, const UpdateRules& rules) const;
  double variance(std::size_t state, std::size_t column) const;
  /// The column whose units the k-th value of roots() has.
  std::size_t column_of_root(std::size_t k) const;

  Covariance type_;
  Array means_;
  Array covariances_;
  Array roots_;
  std::size_t sharing_;
};

std::unique_ptr<Density> diagonal_density(const GaussianFamily& family);
std::unique_ptr<Density> full_density(const GaussianFamily& family);

/// Given the weight, sum and sum of squares about `centre`: if the variance would lose more than
/// four digits to cancellation, moves the centre to the mean and returns true.
bool recentre_if_far(double weight, double sum, double squares, double variance_floor,
                     double& centre);

}  // namespace markova::emission
