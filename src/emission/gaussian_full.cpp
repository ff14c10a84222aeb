#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "core/linear_algebra.hpp"
#include "core/shape.hpp"
#include "emission/basis.hpp"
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
        origins_(family.means()),
        shifts_(Array::filled(origins_.shape(), 0.0)),
        whiteners_(family.roots()) {
    for (std::size_t first = 0; first < whiteners_.size(); first += size_ * size_) {
      const std::span<double> whitener = whiteners_.values().subspan(first, size_ * size_);
      core::invert_lower(whitener, size_);
      for (double& value : whitener) value /= std::numbers::sqrt2;
      double& peak = peaks_.emplace_back(0);
      for (std::size_t i = 0; i < size_; ++i)
        peak += std::log(whitener[i * size_ + i] * std::numbers::inv_sqrtpi);
    }
    share_origin_if_close();
    centres_ = origins_;
  }

  double cost() const override {
    return static_cast<double>(family_.states() * (32 + size_ * (size_ + 8))) / 16;
  }
  std::size_t scratch_rows() const override { return 2 * (size_ + 1) + 1; }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    const Gaps gaps(cells, gap_patterns_);
    const auto score = [&](std::size_t j, const Block& z, std::size_t first_cell) {
      kernels::triangular_quadratic(z, whiteners_.data() + family_.covariance_index(j),
                                    shifts_.row(j).data(), peaks_[matrix_of(j)],
                                    out.row(j) + first_cell);
    };
    if (shares_origin_ && gaps.empty()) {
      // A few cells at a time, so that they stay in the first-level cache for all states.
      constexpr std::size_t part = 2 * kernels::max_lanes;
      const std::size_t share =
          cells.wishes == nullptr
              ? 0
              : cells.wishes->share(core::divide_up(out.cells, part) * out.rows);
      for (std::size_t first = 0; first < out.cells; first += part) {
        const std::size_t count = std::min(part, out.cells - first);
        const Block z{cells.scratch.data, size_, count, count};
        kernels::subtract_centre({cells.values.data + first, size_, count, cells.values.stride},
                                 origins_.data(), z);
        for (std::size_t j = 0; j < out.rows; ++j) {
          if (share > 0) cells.wishes->fetch((first / part * out.rows + j) * share, share);
          score(j, z, first);
        }
      }
      return;
    }
    const Block z = cells.scratch.slice(0, size_);
    for (std::size_t j = 0; j < out.rows; ++j) {
      kernels::subtract_centre(cells.values, origins_.row(j).data(), z);
      gaps.fill(matrix_of(j), family_.means().row(j), origins_.row(j), z);
      score(j, z, 0);
      gaps.correct(matrix_of(j), out.row(j));
    }
  }

  std::size_t statistics_size() const override {
    return family_.states() * (size_ + 1) * (size_ + 1);
  }
  bool imputes() const override { return gap_patterns_.any(); }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    double* own_weights = cells.scratch.row(2 * (size_ + 1));
    const Gaps gaps(cells, gap_patterns_);
    // The state whose centre the whole of z is taken from, if there is one.
    std::optional<std::size_t> centred;
    for (std::size_t j = 0; j < weights.rows; ++j) {
      double* sums = statistics + place(j, 0, 0);
      Block z = cells.scratch.slice(0, size_ + 1);
      const double weight_so_far = statistics[place(j, size_, size_)];
      if (gaps.empty() &&
          pick_weighty(cells.values, j, weights.row(j), weight_so_far, z, own_weights)) {
        centred.reset();
      } else {
        if (!centred || !std::ranges::equal(centres_.row(j), centres_.row(*centred))) {
          kernels::subtract_centre(cells.values, centres_.row(j).data(), z);
        }
        centred = j;
        std::copy_n(weights.row(j), z.cells, own_weights);
      }
      gaps.fill(matrix_of(j), family_.means().row(j), centres_.row(j), z);
      gaps.add_uncertainty(matrix_of(j), own_weights, sums, size_ + 1);
      if (z.cells == 0) continue;
      std::fill_n(z.row(size_), z.cells, 1.0);
      Block weighted = cells.scratch.slice(size_ + 1, size_ + 1);
      weighted.cells = z.cells;
      kernels::scale_cells(z, own_weights, weighted);
      kernels::add_products(weighted, z, true, sums);
    }
  }

  void describe(Basis& basis, std::size_t first) override {
    for (std::size_t j = 0; j < family_.states(); ++j)
      basis.add_products(centres_.row(j), first + place(j, 0, 0), size_ + 1, size_, 0);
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
    Moments moments(family_);
    for (std::size_t j = 0; j < family_.states(); ++j) {
      const double* sums = &statistics[place(j, size_, 0)];
      const double weight = sums[size_];
      if (weight < least_weight) continue;
      double* squares = moments.squares.data() + family_.covariance_index(j);
      for (std::size_t i = 0; i < size_; ++i) {
        moments.weights(j, i) = weight;
        moments.means(j, i) = centres_(j, i) + sums[i] / weight;
        for (std::size_t k = 0; k <= i; ++k) {
          squares[i * size_ + k] += statistics[place(j, i, k)] - sums[i] * (sums[k] / weight);
          squares[k * size_ + i] = squares[i * size_ + k];
        }
      }
    }
    return family_.updated(std::move(moments), rules);
  }

 private:
  std::size_t place(std::size_t state, std::size_t i, std::size_t k) const {
    return (state * (size_ + 1) + i) * (size_ + 1) + k;
  }

  // If all states are within some tens of deviations of one mean, the data is taken from that mean
  // once, at a cost of under two digits, and not from each state's in turn.
  void share_origin_if_close() {
    Array shifts = shifts_;
    for (std::size_t k = 0; k < shifts.size(); ++k) {
      const std::size_t state = k / size_;
      const double* row = whiteners_.data() + family_.covariance_index(state) + k % size_ * size_;
      double reach = 0;
      for (std::size_t i = 0; i <= k % size_; ++i) {
        const double term = row[i] * (origins_(0, i) - origins_(state, i));
        shifts(k) += term;
        reach += std::abs(term);
      }
      if (!(reach < 20)) return;
    }
    shifts_ = std::move(shifts);
    for (std::size_t k = size_; k < origins_.size(); ++k) origins_(k) = origins_(k % size_);
    shares_origin_ = true;
  }

  std::size_t matrix_of(std::size_t state) const { return state / family_.sharing(); }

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
  // Densities are found from W (x - origin) + shift, and moments are taken about the centre.
  Array origins_;
  Array shifts_;
  bool shares_origin_ = false;
  Array centres_;
  // For each matrix: W with W' W = P / 2, and the log-density at the mean.
  Array whiteners_;
  std::vector<double> peaks_;
  GapPatterns gap_patterns_{whiteners_, size_};
};

}  // namespace

std::unique_ptr<Density> full_density(const GaussianFamily& family) {
  return std::make_unique<FullDensity>(family);
}

}  // namespace markova::emission
