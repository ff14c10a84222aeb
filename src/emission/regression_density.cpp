// Cells hold the responses and then the terms. A state's statistics are the lower triangle of the
// sum of w z z', where z is 1, the terms less their centres, and the present residuals. An update
// is then a correction, which loses no digits to the size of the responses.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/fail.hpp"
#include "core/linear_algebra.hpp"
#include "emission/basis.hpp"
#include "emission/gaussian.hpp"
#include "emission/lines.hpp"
#include "kernels/densities.hpp"
#include "kernels/sums.hpp"

namespace markova::emission {
namespace {

Observations with_lags(const Observations& x, std::size_t lags) {
  const std::size_t columns = x.columns();
  Array rows = Array::filled({x.steps(), (lags + 1) * columns}, std::nan(""));
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    const std::size_t first = x.boundaries()[s];
    for (std::size_t t = first; t < x.boundaries()[s + 1]; ++t) {
      for (std::size_t d = 0; d < columns; ++d) rows(t, d) = x.value(t, d);
      for (std::size_t k = 0; t > first && k < lags * columns; ++k)
        rows(t, k + columns) = rows(t - 1, k);
    }
  }
  return rows;
}

// Sets to 0 the cells of `block` at which a row of `errors` is NaN. The two may overlap.
void clear_gaps(const Block& errors, const Block& block) {
  for (std::size_t d = 0; d < errors.rows; ++d) {
    const double* error = errors.row(d);
    for (std::size_t cell = 0; cell < block.cells; ++cell) {
      if (!std::isnan(error[cell])) continue;
      for (std::size_t i = 0; i < block.rows; ++i) block(i, cell) = 0;
    }
  }
}

class RegressionDensity final : public Density {
 public:
  RegressionDensity(const RegressionFamily& family, const Observations& x)
      : family_(family),
        lines_(family.lines()),
        responses_(lines_.responses()),
        terms_(lines_.terms()),
        size_(1 + terms_ + responses_),
        centres_(Array::filled({family.states(), terms_}, 0.0)),
        whiteners_(family.roots()),
        zeros_(responses_, 0.0) {
    for (std::size_t k = 0; k < terms_; ++k) {
      std::size_t row = 0;
      while (row < x.steps() && !std::isfinite(x.value(row, family.source(k)))) ++row;
      for (std::size_t j = 0; row < x.steps() && j < family.states(); ++j)
        centres_(j, k) = x.value(row, family.source(k));
    }
    for (std::size_t j = 0; j < family.states(); ++j) {
      const std::span<double> lower = whiteners_.row(j);
      core::invert_lower(lower, responses_);
      for (double& value : lower) value /= std::numbers::sqrt2;
      double& peak = peaks_.emplace_back(0);
      for (std::size_t d = 0; d < responses_; ++d)
        peak += std::log(lower[d * (responses_ + 1)] * std::numbers::inv_sqrtpi);
    }
    if (family.memory() > 0) lagged_ = with_lags(x, family.memory());
  }

  double cost() const override {
    return static_cast<double>(family_.states() * (2 + responses_ * size_));
  }
  std::size_t scratch_rows() const override { return 2 * size_; }
  NumberView tape(const Observations& x) const override {
    return (family_.memory() > 0 ? lagged_ : x).numbers();
  }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    const Block errors = cells.scratch.slice(0, responses_);
    for (std::size_t j = 0; j < out.rows; ++j) {
      write_residuals(cells.values, j, errors);
      kernels::triangular_quadratic(errors, whiteners_.row(j).data(), zeros_.data(), peaks_[j],
                                    out.row(j));
      if (cells.missing) clear_gaps(errors, out.slice(j, 1));
    }
  }

  std::size_t statistics_size() const override { return family_.states() * size_ * size_; }
  bool imputes() const override { return true; }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    const Block z = cells.scratch.slice(0, size_);
    const Block weighted = cells.scratch.slice(size_, size_);
    const Block errors = z.slice(1 + terms_, responses_);
    std::fill_n(z.data, z.cells, 1.0);
    for (std::size_t j = 0; j < weights.rows; ++j) {
      kernels::subtract_centre(cells.values.slice(responses_, terms_), centres_.row(j).data(),
                               z.slice(1, terms_));
      write_residuals(cells.values, j, errors);
      if (cells.missing) clear_gaps(errors, z);
      kernels::scale_cells(z, weights.row(j), weighted);
      kernels::add_products(weighted, z, true, statistics + j * size_ * size_);
    }
  }

  bool recentre(std::span<const double> statistics, const UpdateRules& rules) override {
    bool moved = false;
    for (std::size_t j = 0; j < family_.states(); ++j) {
      const double* sums = &statistics[j * size_ * size_];
      for (std::size_t i = 1; i <= terms_; ++i) {
        moved |=
            recentre_if_far(sums[0], sums[i * size_], sums[i * size_ + i],
                            rules.scales[family_.source(i - 1)].variance_floor, centres_(j, i - 1));
      }
    }
    return moved;
  }

  void describe(Basis& basis, std::size_t first) override {
    for (std::size_t j = 0; j < family_.states(); ++j)
      basis.add_products(centres_.row(j), first + j * size_ * size_, size_, 0, 1);
  }

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    if (!std::ranges::all_of(statistics, [](double sum) { return std::isfinite(sum); }))
      core::fail("the observations are too large: their variance is past the range of a double");
    Lines lines = lines_;
    bool is_informed = false;
    for (std::size_t j = 0; j < family_.states(); ++j) {
      const double* sums = &statistics[j * size_ * size_];
      is_informed |= sums[0] > 0;
      if (sums[0] >= least_weight) refit(sums, j, rules, lines);
    }
    if (!is_informed) {
      core::fail("{} emissions need a step whose response and regressors are all known",
                 family_.name());
    }
    return family_.with(std::move(lines), rules);
  }

 private:
  // NaN wherever the response or any term is.
  void write_residuals(const Block& x, std::size_t state, const Block& errors) const {
    for (std::size_t d = 0; d < responses_; ++d) {
      const double intercept = lines_.intercepts(state * responses_ + d);
      const double* response = x.row(d);
      double* out = errors.row(d);
      for (std::size_t cell = 0; cell < x.cells; ++cell) out[cell] = response[cell] - intercept;
      for (std::size_t k = 0; k < terms_; ++k) {
        const double slope = lines_.coefficients(lines_.slope(state, d, k));
        const double* term = x.row(responses_ + k);
        for (std::size_t cell = 0; cell < x.cells; ++cell) out[cell] -= slope * term[cell];
      }
    }
  }

  // Weighted least squares for the change in those of the intercepts and the slopes that are free.
  // All responses have the same terms, so each is best fitted alone, whatever their covariance.
  void refit(const double* sums, std::size_t state, const UpdateRules& rules, Lines& lines) const {
    const std::size_t count = 1 + terms_;
    const bool has_intercept = !rules.freezes("intercepts");
    // Unless the intercept can make up for it, a term must not be centred.
    const auto offset = [&](std::size_t i) {
      return has_intercept || i == 0 || i >= count ? 0 : centres_(state, i - 1);
    };
    const auto moment = [&](std::size_t i, std::size_t k) {
      return sums[std::max(i, k) * size_ + std::min(i, k)] + offset(i) * sums[k * size_] +
             offset(k) * (sums[i * size_] + offset(i) * sums[0]);
    };
    // Scaled to a unit diagonal, in which a small ridge settles terms that are dependent.
    std::vector<double> scales(count, 0.0);
    for (std::size_t i = 0; i < count; ++i) {
      if ((i == 0 ? has_intercept : !rules.freezes("coefficients")) && std::isnormal(moment(i, i)))
        scales[i] = 1 / std::sqrt(moment(i, i));
    }
    std::vector<double> matrix(count * count);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t k = 0; k < count; ++k)
        matrix[i * count + k] = i == k ? 1 + 1e-12 : scales[i] * moment(i, k) * scales[k];
    }

    std::vector<double> changes(count);
    std::vector<double> squares(responses_ * responses_);
    for (std::size_t d = 0; d < responses_; ++d) {
      for (std::size_t i = 0; i < count; ++i) changes[i] = scales[i] * moment(i, count + d);
      core::solve(matrix, changes);
      for (std::size_t i = 0; i < count; ++i) {
        changes[i] *= scales[i];
        if (i > 0) lines.coefficients(lines.slope(state, d, i - 1)) += changes[i];
        if (has_intercept)
          lines.intercepts.row(state)[d] +=
              i == 0 ? changes[i] : -changes[i] * centres_(state, i - 1);
      }
      for (std::size_t e = 0; e <= d; ++e) {
        double sum = moment(count + d, count + e);
        for (std::size_t i = 0; i < count; ++i) sum -= changes[i] * moment(i, count + e);
        squares[d * responses_ + e] = squares[e * responses_ + d] = sum / sums[0];
      }
      // What cancellation has taken is not believed to be 0.
      double& variance = squares[d * (responses_ + 1)];
      variance = std::max(variance, 1e-10 * moment(count + d, count + d) / sums[0]);
    }
    if (!rules.freezes("variances")) std::ranges::copy(squares, lines.variances.row(state).begin());
  }

  const RegressionFamily& family_;
  const Lines& lines_;
  std::size_t responses_;
  std::size_t terms_;
  std::size_t size_;
  Array centres_;
  /// For kernels::triangular_quadratic.
  Array whiteners_;
  std::vector<double> peaks_;
  std::vector<double> zeros_;
  Observations lagged_;
};

}  // namespace

std::unique_ptr<Density> RegressionFamily::bind(const Observations& x) const {
  return std::make_unique<RegressionDensity>(*this, x);
}

}  // namespace markova::emission
