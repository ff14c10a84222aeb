// A normal response whose mean is linear in some regressors: the later columns of its row
// ("regression"), or its own earlier values ("autoregressive"). The likelihood is conditional on
// them, so a step at which one is not known says nothing.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/linear_algebra.hpp"
#include "core/shape.hpp"
#include "emission/basis.hpp"
#include "emission/gaussian.hpp"
#include "emission/parameter_reader.hpp"
#include "kernels/densities.hpp"
#include "kernels/sums.hpp"

namespace markova::emission {
namespace {

constexpr double not_known = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t most_lags = 100;

struct Lines {
  /// N, N x P and N.
  Array intercepts;
  Array coefficients;
  Array variances;
};

class RegressionFamily final : public Family {
 public:
  RegressionFamily(bool is_lagged, Lines lines) : is_lagged_(is_lagged), lines_(std::move(lines)) {}

  const Lines& lines() const { return lines_; }
  std::size_t terms() const { return lines_.coefficients.shape()[1]; }
  /// The column of the data that regressor k comes from.
  std::size_t source(std::size_t k) const { return is_lagged_ ? 0 : k + 1; }
  /// Lines that have moved from these, with their variances raised to the floor.
  Update with(Lines moved, const UpdateRules& rules) const {
    Update result;
    for (std::size_t j = 0; j < states() && !rules.freezes("variances"); ++j) {
      if (moved.variances(j) > rules.scales[0].variance_floor) continue;
      moved.variances(j) = rules.scales[0].variance_floor;
      result.floored.push_back({j, 0});
    }
    result.family = std::make_shared<RegressionFamily>(is_lagged_, std::move(moved));
    return result;
  }

  std::string_view name() const override { return is_lagged_ ? "autoregressive" : "regression"; }
  std::size_t states() const override { return lines_.intercepts.size(); }
  std::size_t dimensions() const override { return is_lagged_ ? 1 : 1 + terms(); }
  std::size_t memory() const override { return is_lagged_ ? terms() : 0; }
  std::vector<Group> groups() const override {
    return {{"intercepts", states()},
            {"coefficients", lines_.coefficients.size()},
            {"variances", states()}};
  }
  Parameters parameters() const override {
    return {{"intercepts", lines_.intercepts},
            {"coefficients", lines_.coefficients},
            {"variances", lines_.variances}};
  }
  std::unique_ptr<Density> bind(const Observations& x) const override;

  // Before a sequence begins, the values are at the level of its first state.
  Observations sample(const Path& path, std::span<const std::size_t> lengths,
                      core::Random& random) const override {
    if (!is_lagged_)
      core::fail("regression emissions cannot be sampled: they do not model their regressors");
    Array values = Array::uninitialized({path.size(), 1});
    std::size_t first = 0;
    for (const std::size_t length : lengths) {
      const double before = length == 0 ? 0 : level(static_cast<std::size_t>(path[first]));
      for (std::size_t t = first; t < first + length; ++t) {
        const auto state = static_cast<std::size_t>(path[t]);
        const auto lag = [&](std::size_t k) { return t - first > k ? values(t - 1 - k) : before; };
        values(t) = mean(state, lag) + std::sqrt(lines_.variances(state)) * random.normal();
        if (!std::isfinite(values(t)))
          core::fail("the autoregression is explosive: step {} of a sample overflows", t - first);
      }
      first += length;
    }
    return values;
  }

  Tails tails(std::size_t /*state*/, std::size_t /*column*/, double /*value*/) const override {
    return {not_known, not_known};
  }
  bool is_conditional() const override { return true; }
  Tails tails_at(std::size_t state, const Observations& x, std::size_t row,
                 std::size_t column) const override {
    if (column > 0 || row - x.boundaries()[x.sequence_of(row)] < memory())
      return {not_known, not_known};
    const double expected = mean(state, [&](std::size_t k) {
      return is_lagged_ ? x.value(row - 1 - k) : x.value(row, k + 1);
    });
    return normal_tails((x.value(row) - expected) / std::sqrt(lines_.variances(state)));
  }

  double log_prior(const UpdateRules& rules) const override {
    for (const Group& group : groups()) {
      if (rules.prior.contains(group.name))
        core::fail("{} emissions take no prior on '{}'", name(), group.name);
    }
    return 0;
  }
  double least_occupancy() const override { return static_cast<double>(terms()) + 4; }

  double sort_key(std::size_t state) const override { return lines_.intercepts(state); }
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override {
    return std::make_shared<RegressionFamily>(
        is_lagged_,
        Lines{reorder_rows(lines_.intercepts, order), reorder_rows(lines_.coefficients, order),
              reorder_rows(lines_.variances, order)});
  }

  // For each state: the slopes, the mean at the centre of the regressors, and the deviation.
  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override {
    const ColumnScale& response = rules.scales[0];
    const auto centre = [&](std::size_t k) { return rules.scales[source(k)].centre; };
    for (std::size_t j = 0; j < states(); ++j) {
      for (std::size_t k = 0; k < terms(); ++k)
        out.push_back(lines_.coefficients(j, k) * rules.scales[source(k)].spread / response.spread);
      out.push_back((mean(j, centre) - response.centre) / response.spread);
      out.push_back(std::sqrt(lines_.variances(j)) / response.spread);
    }
  }
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override {
    const ColumnScale& response = rules.scales[0];
    Lines moved = lines_;
    for (std::size_t j = 0; j < states(); ++j) {
      const auto own = coordinates.subspan(j * (terms() + 2));
      double intercept = response.centre + own[terms()] * response.spread;
      for (std::size_t k = 0; k < terms(); ++k) {
        const ColumnScale& scale = rules.scales[source(k)];
        if (!rules.freezes("coefficients"))
          moved.coefficients(j, k) = own[k] * response.spread / scale.spread;
        intercept -= moved.coefficients(j, k) * scale.centre;
      }
      const double variance = std::pow(own[terms() + 1] * response.spread, 2);
      if (!std::isfinite(intercept + variance)) return nullptr;
      if (!rules.freezes("intercepts")) moved.intercepts(j) = intercept;
      if (!rules.freezes("variances")) moved.variances(j) = variance;
    }
    return with(std::move(moved), rules).family;
  }

 private:
  template <class Regressor>
  double mean(std::size_t state, Regressor regressor) const {
    double sum = lines_.intercepts(state);
    for (std::size_t k = 0; k < terms(); ++k) sum += lines_.coefficients(state, k) * regressor(k);
    return sum;
  }

  // Where an autoregression settles; 0 if it does not.
  double level(std::size_t state) const {
    const std::span<const double> slopes = lines_.coefficients.row(state);
    const double pull = 1 - std::reduce(slopes.begin(), slopes.end());
    return pull > 0 ? lines_.intercepts(state) / pull : 0;
  }

  bool is_lagged_;
  Lines lines_;
};

// Cells hold the response and then the regressors. A state's statistics are the lower triangle of
// the sum of w z z', where z is 1, the regressors less their centres, and the present residual. An
// update is then a correction, which loses no digits to the size of the response.
class RegressionDensity final : public Density {
 public:
  RegressionDensity(const RegressionFamily& family, const Observations& x)
      : family_(family),
        size_(family.terms() + 2),
        centres_(Array::filled(family.lines().coefficients.shape(), 0.0)),
        zeros_(size_, 0.0) {
    for (std::size_t k = 0; k < family.terms(); ++k) {
      std::size_t row = 0;
      while (row < x.steps() && !std::isfinite(x.value(row, family.source(k)))) ++row;
      for (std::size_t j = 0; row < x.steps() && j < family.states(); ++j)
        centres_(j, k) = x.value(row, family.source(k));
    }
    if (family.memory() > 0) lagged_ = with_lags(x, family.memory());
  }

  double cost() const override { return static_cast<double>(family_.states() * (2 + size_)); }
  std::size_t scratch_rows() const override { return 2 * size_; }
  NumberView tape(const Observations& x) const override {
    return (family_.memory() > 0 ? lagged_ : x).numbers();
  }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    const Block errors = cells.scratch.slice(0, 1);
    for (std::size_t j = 0; j < out.rows; ++j) {
      write_residuals(cells.values, j, errors.data);
      const double scale = 1 / std::sqrt(2 * family_.lines().variances(j));
      const double peak = std::log(scale * std::numbers::inv_sqrtpi);
      kernels::diagonal_quadratic(errors, cells.missing, zeros_.data(), &scale, &peak,
                                  out.slice(j, 1));
    }
  }

  std::size_t statistics_size() const override { return family_.states() * size_ * size_; }
  bool imputes() const override { return true; }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    const Block z = cells.scratch.slice(0, size_);
    const Block weighted = cells.scratch.slice(size_, size_);
    std::fill_n(z.data, z.cells, 1.0);
    double* errors = z.row(size_ - 1);
    for (std::size_t j = 0; j < weights.rows; ++j) {
      kernels::subtract_centre(cells.values.slice(1, size_ - 2), centres_.row(j).data(),
                               z.slice(1, size_ - 2));
      write_residuals(cells.values, j, errors);
      for (std::size_t cell = 0; cells.missing && cell < z.cells; ++cell) {
        for (std::size_t i = 0; i < size_ && std::isnan(errors[cell]); ++i) z(i, cell) = 0;
      }
      kernels::scale_cells(z, weights.row(j), weighted);
      kernels::add_products(weighted, z, true, statistics + j * size_ * size_);
    }
  }

  bool recentre(std::span<const double> statistics, const UpdateRules& rules) override {
    bool moved = false;
    for (std::size_t j = 0; j < family_.states(); ++j) {
      const double* sums = &statistics[j * size_ * size_];
      for (std::size_t i = 1; i + 1 < size_; ++i) {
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
    Lines lines = family_.lines();
    bool is_informed = false;
    for (std::size_t j = 0; j < family_.states(); ++j) {
      const double* sums = &statistics[j * size_ * size_];
      is_informed |= sums[0] > 0;
      if (sums[0] >= least_weight) refit(sums, j, rules, lines);
    }
    if (!is_informed)
      core::fail("{} emissions need a step whose response and regressors are all known",
                 family_.name());
    return family_.with(std::move(lines), rules);
  }

 private:
  static Observations with_lags(const Observations& x, std::size_t lags) {
    Array rows = Array::filled({x.steps(), lags + 1}, not_known);
    for (std::size_t s = 0; s < x.sequences(); ++s) {
      const std::size_t first = x.boundaries()[s];
      for (std::size_t t = first; t < x.boundaries()[s + 1]; ++t) {
        rows(t, 0) = x.value(t);
        for (std::size_t k = 0; t > first && k < lags; ++k) rows(t, k + 1) = rows(t - 1, k);
      }
    }
    return rows;
  }

  // NaN wherever any of the values is.
  void write_residuals(const Block& x, std::size_t state, double* out) const {
    const double intercept = family_.lines().intercepts(state);
    for (std::size_t cell = 0; cell < x.cells; ++cell) out[cell] = x.data[cell] - intercept;
    for (std::size_t k = 1; k < x.rows; ++k) {
      const double slope = family_.lines().coefficients(state, k - 1);
      const double* regressor = x.row(k);
      for (std::size_t cell = 0; cell < x.cells; ++cell) out[cell] -= slope * regressor[cell];
    }
  }

  // Weighted least squares for the change in those of the intercept and the slopes that are free.
  void refit(const double* sums, std::size_t state, const UpdateRules& rules, Lines& lines) const {
    const std::size_t last = size_ - 1;
    const bool has_intercept = !rules.freezes("intercepts");
    // Unless the intercept can make up for it, a regressor must not be centred.
    const auto offset = [&](std::size_t i) {
      return has_intercept || i == 0 || i == last ? 0 : centres_(state, i - 1);
    };
    const auto moment = [&](std::size_t i, std::size_t k) {
      return sums[std::max(i, k) * size_ + std::min(i, k)] + offset(i) * sums[k * size_] +
             offset(k) * (sums[i * size_] + offset(i) * sums[0]);
    };
    // Scaled to a unit diagonal, in which a small ridge settles regressors that are dependent.
    std::vector<double> scales(last, 0.0);
    for (std::size_t i = 0; i < last; ++i) {
      if ((i == 0 ? has_intercept : !rules.freezes("coefficients")) && std::isnormal(moment(i, i)))
        scales[i] = 1 / std::sqrt(moment(i, i));
    }
    std::vector<double> matrix(last * last);
    std::vector<double> changes(last);
    for (std::size_t i = 0; i < last; ++i) {
      for (std::size_t k = 0; k < last; ++k)
        matrix[i * last + k] = scales[i] * moment(i, k) * scales[k];
      matrix[i * last + i] = 1 + 1e-12;
      changes[i] = scales[i] * moment(i, last);
    }
    core::solve(matrix, changes);
    double squares = moment(last, last);
    for (std::size_t i = 0; i < last; ++i) {
      const double change = changes[i] * scales[i];
      squares -= change * moment(i, last);
      if (i > 0) lines.coefficients(state, i - 1) += change;
      if (has_intercept)
        lines.intercepts(state) += i == 0 ? change : -change * centres_(state, i - 1);
    }
    // What cancellation has taken is not believed to be 0.
    if (!rules.freezes("variances"))
      lines.variances(state) = std::max(squares, 1e-10 * moment(last, last)) / sums[0];
  }

  const RegressionFamily& family_;
  std::size_t size_;
  Array centres_;
  std::vector<double> zeros_;
  Observations lagged_;
};

std::unique_ptr<Density> RegressionFamily::bind(const Observations& x) const {
  return std::make_unique<RegressionDensity>(*this, x);
}

template <bool kLagged>
std::shared_ptr<const Family> make(const Parameters& parameters) {
  const ParameterReader reader(kLagged ? "autoregressive" : "regression", parameters,
                               {"intercepts", "coefficients", "variances"});
  Lines lines{reader.array("intercepts"), reader.per_state("coefficients"),
              reader.like("variances", "intercepts")};
  const std::size_t states = lines.coefficients.shape()[0];
  if (lines.intercepts.shape() != Shape{states}) {
    core::fail("intercepts has shape {}, but coefficients has {} states",
               core::describe(lines.intercepts.shape()), states);
  }
  const std::span<const double> slopes = lines.coefficients.values();
  lines.coefficients =
      Array::from_values({states, slopes.size() / states}, {slopes.begin(), slopes.end()});
  for (std::size_t j = 0; j < states; ++j) {
    if (lines.variances(j) < std::numeric_limits<double>::min())
      core::fail("variances[{}] is {}, but it must be positive", j, lines.variances(j));
  }
  return std::make_shared<RegressionFamily>(kLagged, std::move(lines));
}

template <bool kLagged>
std::shared_ptr<const Family> blank(const Request& request) {
  const std::size_t columns = request.x.columns();
  const std::size_t regressors = kLagged ? request.lags.value_or(1) : columns - 1;
  if (kLagged && columns != 1)
    core::fail("autoregressive emissions take one column, but the observations have {}", columns);
  if (kLagged && (regressors == 0 || regressors > most_lags))
    core::fail("lags is {}, but it must be from 1 to {}", regressors, most_lags);
  if (regressors == 0)
    core::fail("regression emissions need the response and then at least one more column");
  const ColumnScale& scale = request.rules.scales[0];
  const double variance = std::max(scale.spread * scale.spread, scale.variance_floor);
  return std::make_shared<RegressionFamily>(kLagged,
                                            Lines{Array::filled({request.states}, scale.centre),
                                                  Array::filled({request.states, regressors}, 0.0),
                                                  Array::filled({request.states}, variance)});
}

}  // namespace

extern constexpr Registration autoregressive{"autoregressive", false, make<true>, blank<true>};
extern constexpr Registration regression{"regression", false, make<false>, blank<false>};

}  // namespace markova::emission
