#pragma once

#include <cstddef>
#include <utility>

#include "emission/family.hpp"

// A normal response whose mean is linear in some terms: the later columns of its row
// ("regression"), or the rows before it ("autoregressive"). The likelihood is conditional on them,
// so a step at which anything is not known says nothing.
namespace markova::emission {

struct Lines {
  /// For one response N, N x P and N. For D of them N x D, N x lags x D x D and N x D x D.
  Array intercepts;
  Array coefficients;
  Array variances;

  std::size_t states() const { return intercepts.shape()[0]; }
  std::size_t responses() const { return intercepts.size() / states(); }
  /// The regressors; or the columns of the latest row, then those of the one before, and so on.
  std::size_t terms() const { return coefficients.size() / intercepts.size(); }
  /// Where the slope of a response on a term is in `coefficients`.
  std::size_t slope(std::size_t state, std::size_t response, std::size_t term) const {
    const std::size_t size = responses();
    return (state * terms() + term - term % size + response) * size + term % size;
  }

  /// `term(k)` gives the value of each.
  template <class Term>
  double mean(std::size_t state, std::size_t response, Term term) const {
    double sum = intercepts.row(state)[response];
    for (std::size_t k = 0, count = terms(); k < count; ++k)
      sum += coefficients(slope(state, response, k)) * term(k);
    return sum;
  }
};

class RegressionFamily final : public Family {
 public:
  /// Throws Error unless the variances are positive definite. Shapes are not checked.
  RegressionFamily(bool is_lagged, Lines lines);

  const Lines& lines() const { return lines_; }
  /// The lower Cholesky factors of the variances.
  const Array& roots() const { return roots_; }
  /// The column of the data that a term comes from.
  std::size_t source(std::size_t term) const {
    return is_lagged_ ? term % lines_.responses() : term + 1;
  }
  /// Lines that have moved from these, with their variances raised to the floor.
  Update with(Lines moved, const UpdateRules& rules) const;

  std::string_view name() const override { return is_lagged_ ? "autoregressive" : "regression"; }
  std::size_t states() const override { return lines_.states(); }
  std::size_t dimensions() const override { return lines_.responses() + regressors(); }
  std::size_t memory() const override {
    return is_lagged_ ? lines_.terms() / lines_.responses() : 0;
  }
  std::size_t regressors() const override { return is_lagged_ ? 0 : lines_.terms(); }
  std::vector<Group> groups() const override;
  Parameters parameters() const override;
  std::unique_ptr<Density> bind(const Observations& x) const override;

  Observations sample(const Path& path, std::span<const std::size_t> lengths,
                      core::Random& random) const override;
  Observations sample_like(const Path& path, const Observations& x,
                           core::Random& random) const override;
  Tails tails(std::size_t state, std::size_t column, double value) const override;
  bool is_conditional() const override { return true; }
  Tails tails_at(std::size_t state, const Observations& x, std::size_t row,
                 std::size_t column) const override;

  double log_prior(const UpdateRules& rules) const override;
  /// Two steps for each parameter of a response.
  double least_occupancy() const override {
    return 2 * static_cast<double>(1 + lines_.terms() + lines_.responses());
  }
  /// There are far more lines than levels to try, so some line passes close to a dozen steps of any
  /// data. A state that is much narrower than another therefore needs up to twice as many.
  double least_share(std::size_t state) const override;
  double sort_key(std::size_t state) const override { return lines_.intercepts.row(state)[0]; }
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override;
  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override;
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override;

 private:
  /// Where an autoregression would rest without noise; 0 if there is no such place.
  std::vector<double> level(std::size_t state) const;
  /// Draws the responses of the rows [first, last) of `values`, which are one sequence. Those of
  /// its first memory() rows stay, unless they are NaN.
  void draw(const Path& path, std::size_t first, std::size_t last, Array& values,
            core::Random& random) const;

  bool is_lagged_;
  Lines lines_;
  Array roots_;
};

/// The log-likelihood that narrow lines through few of the steps may owe to chance, given each
/// state's expected steps; 0 for other families. A search counts it against a maximum.
double gain_by_chance(const Family& family, std::span<const double> occupancy);

/// The columns among the family's regressors that do not vary, so that an intercept does their
/// work.
std::vector<std::size_t> constant_regressors(const Family& family,
                                             std::span<const ColumnScale> scales);

}  // namespace markova::emission
