#include <cmath>
#include <numbers>
#include <utility>

#include "emission/basis.hpp"
#include "emission/gaussian.hpp"
#include "kernels/densities.hpp"
#include "kernels/sums.hpp"

namespace markova::emission {
namespace {

// Independent columns: diagonal or spherical covariance, or one column of any type. A missing value
// simply drops out, so statistics are kernels::add_moments, with a weight for each column.
class DiagonalDensity final : public Density {
 public:
  explicit DiagonalDensity(const GaussianFamily& family)
      : family_(family), columns_(family.dimensions()), centres_(family.means()) {
    scales_.reserve(centres_.size());
    peaks_.reserve(centres_.size());
    for (std::size_t k = 0; k < centres_.size(); ++k) {
      const double deviation = family.roots()(variance_index(k));
      scales_.push_back(1 / (std::numbers::sqrt2 * deviation));
      peaks_.push_back(std::log(scales_.back() * std::numbers::inv_sqrtpi));
    }
  }

  double cost() const override {
    return static_cast<double>(family_.states()) * (2 + 0.3 * static_cast<double>(columns_));
  }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    kernels::diagonal_quadratic(cells.values, cells.missing, family_.means().data(), scales_.data(),
                                peaks_.data(), out);
  }

  std::size_t statistics_size() const override { return 3 * centres_.size(); }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    kernels::add_moments(cells.values, cells.missing, weights, centres_.data(), statistics);
  }

  void describe(Basis& basis, std::size_t first) override {
    for (std::size_t k = 0; k < centres_.size(); ++k) basis.add_moments(centres_(k), first + 3 * k);
  }

  bool recentre(std::span<const double> statistics, const UpdateRules& rules) override {
    bool moved = false;
    for (std::size_t k = 0; k < centres_.size(); ++k) {
      moved |= recentre_if_far(statistics[3 * k], statistics[3 * k + 1], statistics[3 * k + 2],
                               rules.scales[k % columns_].variance_floor, centres_(k));
    }
    return moved;
  }

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    Moments moments(family_);
    for (std::size_t k = 0; k < centres_.size(); ++k) {
      const double weight = statistics[3 * k];
      if (weight < least_weight) continue;
      const double shift = statistics[3 * k + 1] / weight;
      moments.weights(k) = weight;
      moments.means(k) = centres_(k) + shift;
      moments.squares(variance_index(k)) += statistics[3 * k + 2] - weight * shift * shift;
    }
    return family_.updated(std::move(moments), rules);
  }

 private:
  std::size_t variance_index(std::size_t k) const {
    return family_.covariance_index(k / columns_, k % columns_);
  }

  const GaussianFamily& family_;
  std::size_t columns_;
  Array centres_;
  std::vector<double> scales_;
  std::vector<double> peaks_;
};

}  // namespace

std::unique_ptr<Density> diagonal_density(const GaussianFamily& family) {
  return std::make_unique<DiagonalDensity>(family);
}

}  // namespace markova::emission
