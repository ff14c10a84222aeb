#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/lazy.hpp"
#include "core/shape.hpp"
#include "emission/cholesky.hpp"
#include "emission/gaussian.hpp"
#include "emission/gaussian_gaps.hpp"
#include "kernels/densities.hpp"
#include "kernels/sums.hpp"

namespace markova::emission {
namespace {

// Correlated columns: full or tied covariance. Missing values are filled with their conditional
// means, after which the kernels for complete rows apply, up to a correction.
//
// A state's statistics are the lower triangle of the sum of w (z, 1) (z, 1)', for z = x - centre:
// its last row holds the sums of z, and then the weight.
class FullDensity final : public Density {
 public:
  explicit FullDensity(const GaussianFamily& family)
      : family_(family),
        size_(family.dimensions()),
        centres_(family.means()),
        whiteners_(family.roots()) {
    for (std::size_t first = 0; first < whiteners_.size(); first += size_ * size_) {
      const std::span<double> whitener = whiteners_.values().subspan(first, size_ * size_);
      invert_lower(whitener, size_);
      for (double& value : whitener) value /= std::numbers::sqrt2;
      double& peak = peaks_.emplace_back(0);
      for (std::size_t i = 0; i < size_; ++i)
        peak += std::log(whitener[i * size_ + i] * std::numbers::inv_sqrtpi);
    }
  }

  double cost() const override {
    return static_cast<double>(family_.states() * (32 + size_ * (size_ + 8))) / 16;
  }
  std::size_t scratch_rows() const override { return 2 * (size_ + 1) + 1; }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    const Block z = cells.scratch.slice(0, size_);
    Gaps gaps(cells);
    for (std::size_t j = 0; j < out.rows; ++j) {
      const std::span<const double> mean = family_.means().row(j);
      const std::size_t first = family_.covariance_index(j);
      kernels::subtract_centre(cells.values, mean.data(), z);
      if (!gaps.empty()) gaps.fill(half_precision(j), mean, mean, z);
      kernels::triangular_quadratic(z, whiteners_.data() + first, peaks_[first / (size_ * size_)],
                                    out.row(j));
      gaps.correct(out.row(j));
    }
  }

  std::size_t statistics_size() const override {
    return family_.states() * (size_ + 1) * (size_ + 1);
  }
  bool imputes() const override { return met_gaps_; }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    double* own_weights = cells.scratch.row(2 * (size_ + 1));
    Gaps gaps(cells);
    if (!gaps.empty()) met_gaps_ = true;
    for (std::size_t j = 0; j < weights.rows; ++j) {
      double* sums = statistics + place(j, 0, 0);
      Block z = cells.scratch.slice(0, size_ + 1);
      const double weight_so_far = statistics[place(j, size_, size_)];
      if (!gaps.empty() ||
          !pick_weighty(cells.values, j, weights.row(j), weight_so_far, z, own_weights)) {
        kernels::subtract_centre(cells.values, centres_.row(j).data(), z);
        std::copy_n(weights.row(j), z.cells, own_weights);
      }
      if (!gaps.empty()) {
        gaps.fill(half_precision(j), family_.means().row(j), centres_.row(j), z);
        gaps.add_uncertainty(own_weights, sums, size_ + 1);
      }
      if (z.cells == 0) continue;
      std::fill_n(z.row(size_), z.cells, 1.0);
      Block weighted = cells.scratch.slice(size_ + 1, size_ + 1);
      weighted.cells = z.cells;
      kernels::scale_cells(z, own_weights, weighted);
      kernels::add_products(weighted, z, true, sums);
    }
  }

  bool recentre(std::span<const double> statistics, const UpdateRules& rules) override {
    bool moved = false;
    for (std::size_t j = 0; j < family_.states(); ++j) {
      for (std::size_t i = 0; i < size_; ++i) {
        moved |= recentre_if_far(statistics[place(j, size_, size_)], statistics[place(j, size_, i)],
                                 statistics[place(j, i, i)], rules.scales[i].variance_floor,
                                 centres_(j, i));
      }
    }
    return moved;
  }

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    Array means = family_.means();
    Array covariances = family_.covariances();
    // Tied states pool their squares.
    std::vector<double> weights(peaks_.size(), 0.0);
    std::vector<double> squares(covariances.size(), 0.0);
    for (std::size_t j = 0; j < family_.states(); ++j) {
      const double* sums = &statistics[place(j, size_, 0)];
      const double weight = sums[size_];
      if (weight < least_weight) continue;
      const std::size_t first = family_.covariance_index(j);
      weights[first / (size_ * size_)] += weight;
      for (std::size_t i = 0; i < size_; ++i) {
        means(j, i) = centres_(j, i) + sums[i] / weight;
        for (std::size_t k = 0; k <= i; ++k) {
          squares[first + i * size_ + k] +=
              statistics[place(j, i, k)] - sums[i] * (sums[k] / weight);
          squares[first + k * size_ + i] = squares[first + i * size_ + k];
        }
      }
    }
    for (std::size_t k = 0; k < covariances.size(); ++k) {
      const double weight = weights[k / (size_ * size_)];
      if (weight > 0) covariances(k) = squares[k] / weight;
    }
    return family_.with(std::move(means), std::move(covariances), rules);
  }

 private:
  std::size_t place(std::size_t state, std::size_t i, std::size_t k) const {
    return (state * (size_ + 1) + i) * (size_ + 1) + k;
  }

  std::span<const double> half_precision(std::size_t state) const {
    const Array& all = half_precisions_.get([this] {
      Array squares = whiteners_;
      for (std::size_t first = 0; first < squares.size(); first += size_ * size_) {
        square_lower(whiteners_.values().subspan(first), size_, true,
                     squares.values().subspan(first));
      }
      return squares;
    });
    return all.values().subspan(family_.covariance_index(state), size_ * size_);
  }

  // With many columns, states are far apart and most weights are below the rounding of the state's
  // total. If so, packs the other cells into z and `picked_weights`, and shortens z.
  bool pick_weighty(const Block& x, std::size_t state, const double* weights, double weight_so_far,
                    Block& z, double* picked_weights) const {
    if (size_ < 8) return false;
    const double negligible =
        0x1p-64 * std::max(weight_so_far, *std::max_element(weights, weights + x.cells));
    std::array<std::size_t, kernels::max_cells> picked{};
    std::size_t count = 0;
    for (std::size_t cell = 0; cell < x.cells; ++cell) {
      picked[count] = cell;
      count += static_cast<std::size_t>(weights[cell] > negligible);
    }
    const std::size_t padded = core::round_up(count, kernels::max_lanes);
    if (4 * padded > 3 * x.cells) return false;
    z.cells = padded;
    for (std::size_t k = 0; k < padded; ++k) picked_weights[k] = k < count ? weights[picked[k]] : 0;
    for (std::size_t i = 0; i < size_; ++i) {
      const double centre = centres_(state, i);
      for (std::size_t k = 0; k < padded; ++k) z(i, k) = x(i, picked[k]) - centre;
    }
    return true;
  }

  const GaussianFamily& family_;
  std::size_t size_;
  Array centres_;
  // For each matrix: W with W' W = P / 2, and the log-density at the mean.
  Array whiteners_;
  std::vector<double> peaks_;
  core::Lazy<Array> half_precisions_;
  mutable std::atomic<bool> met_gaps_ = false;
};

}  // namespace

std::unique_ptr<Density> full_density(const GaussianFamily& family) {
  return std::make_unique<FullDensity>(family);
}

}  // namespace markova::emission
