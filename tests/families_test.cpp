// The families that have no row in the family table, through the whole engine with gaps. Their
// densities are checked against SciPy's in Python; this runs where the sanitizers do.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "../examples/inverse_gaussian.hpp"
#include "core/random.hpp"
#include "markova/markova.hpp"
#include "support/compare.hpp"

namespace markova::test {
namespace {

// The same mathematics, asked about large blocks as a family in Python is.
class Tabulated final : public CustomFamily {
 public:
  Tabulated() : CustomFamily(large(InverseGaussian().form())) {}

  Array log_density(const Array& x, Theta theta) const override {
    if (std::ranges::count(x.values(), 13.0) > 0) throw std::domain_error("unlucky");
    return plain_.log_density(x, theta);
  }
  std::optional<Array> statistics(const Array& x, Theta theta) const override {
    return plain_.statistics(x, theta);
  }
  std::vector<double> update(std::span<const double> means, Theta theta) const override {
    return plain_.update(means, theta);
  }
  std::optional<Array> sample(std::size_t rows, std::uint64_t seed, Theta theta) const override {
    return plain_.sample(rows, seed, theta);
  }

 private:
  static Form large(Form form) {
    form.name = "tabulated";
    form.large_blocks = true;
    return form;
  }

  InverseGaussian plain_;
};

HMM model_of(const std::string& emission) {
  static const bool registered = [] {
    register_family(std::make_shared<InverseGaussian>());
    register_family(std::make_shared<Tabulated>());
    return true;
  }();
  EXPECT_TRUE(registered);
  return from_json<HMM>(R"({"format": "markova.hmm", "version": 1, "start": [0.6, 0.4],
      "transitions": [[0.95, 0.05], [0.1, 0.9]], "emission": {"family": )" +
                        emission + "}}");
}

constexpr const char* waiting = R"("inverse_gaussian", "means": [1, 4], "shapes": [6, 20])";
constexpr const char* tabulated = R"("tabulated", "means": [1, 4], "shapes": [6, 20])";

constexpr std::array emissions{
    R"("gaussian_mixture", "weights": [[0.3, 0.7], [0.6, 0.4]], "means": [[-9, -4], [2, 7]],
       "covariances": [[1, 2], [0.5, 1]])",
    R"("multinomial", "probabilities": [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]], "trials": 12)",
    R"("bernoulli", "probabilities": [[0.1, 0.3, 0.9], [0.8, 0.7, 0.2]])",
    R"("negative_binomial", "means": [3, 400], "sizes": [2, 5])",
    R"("gamma", "shapes": [0.7, 6], "scales": [1, 2])",
    R"("log_normal", "log_means": [-1, 2], "log_variances": [1, 0.4])",
    R"("student_t", "locations": [-2, 5], "scales": [1, 2], "degrees": [1.5, 3])",
    R"("von_mises", "means": [-1, 2.8], "concentrations": [3, 900])",
    R"("zero_inflated_poisson", "rates": [2, 12], "zeros": [0.3, 0.2])",
    R"("zero_inflated_gamma", "shapes": [2, 6], "scales": [0.5, 2], "zeros": [0.3, 0.1])",
    R"("autoregressive", "intercepts": [-1, 2], "coefficients": [[0.5, 0.3], [-0.4, 0.2]],
       "variances": [0.5, 2])",
    R"("autoregressive", "intercepts": [[-1, 0], [2, 1]],
       "coefficients": [[[0.5, 0.3], [0, 0.2]], [[-0.4, 0.2], [0.3, 0.1]]],
       "variances": [[[1, 0.5], [0.5, 1]], [[2, -1], [-1, 1]]])",
    R"("regression", "intercepts": [-3, 4], "coefficients": [2, -1], "variances": [0.5, 2])",
    R"("mixed", "columns": ["a", "b", "c"], "column_families": ["categorical", "tabulated", "poisson"],
       "a.symbols": ["no", "yes"], "a.probabilities": [[0.8, 0.2], [0.3, 0.7]],
       "b.means": [1, 4], "b.shapes": [6, 20], "c.rates": [1, 3])",
    waiting,
    tabulated};

Observations with_some_gaps(const HMM& model, std::size_t steps) {
  core::Random random(0);
  SampleOptions options;
  if (model.emission().family() == "regression") {
    std::vector<double> regressor(steps);
    for (double& value : regressor) value = random.normal();
    options.regressors = regressor;
  }
  const Observations clean = model.sample(steps, options).observations;
  Array values = Array::uninitialized({steps, clean.columns()});
  for (std::size_t k = 0; k < values.size(); ++k) {
    values(k) = random.uniform() < 0.03 ? std::nan("")
                                        : clean.value(k / clean.columns(), k % clean.columns());
  }
  return Observations(values).with_input(clean.input()).with_lengths({steps - 40, 1, 0, 39});
}

class RicherFamily : public testing::TestWithParam<std::size_t> {
 protected:
  HMM model = model_of(emissions.at(GetParam()));
  Observations x = with_some_gaps(model, 700);
};

TEST_P(RicherFamily, RunsAlikeOnEveryTarget) {
  const double score = model.score(x);
  const double best = model.decode(x).log_probability;
  EXPECT_LT(best, score);
  on_every_target([&] {
    EXPECT_TRUE(same_logarithm(model.score(x), score));
    EXPECT_TRUE(same_logarithm(model.decode(x).log_probability, best));
  });
  Stream stream = model.stream();
  const Observations start = with_some_gaps(model, 60).with_lengths({60});
  stream.extend(start);
  EXPECT_TRUE(same_logarithm(stream.log_likelihood(), model.score(start)));
  EXPECT_EQ(from_json<HMM>(to_json(model)).score(x), score);
}

TEST_P(RicherFamily, ClimbsToNearTheTruth) {
  const Fit result = fit(x, {.init = model, .max_iterations = 30});
  for (std::size_t k = 1; k < result.history.size(); ++k)
    EXPECT_GE(result.history[k], result.history[k - 1] - 1e-8);
  // Twice the gain over the truth is chi-squared, with a degree of freedom for each parameter.
  const auto freedom = static_cast<double>(result.free_parameters);
  EXPECT_GT(result.log_likelihood, model.score(x));
  EXPECT_LT(2 * (result.log_likelihood - model.score(x)), freedom + 5 * std::sqrt(2 * freedom));
}

INSTANTIATE_TEST_SUITE_P(Table, RicherFamily, testing::Range<std::size_t>(0, emissions.size()));

TEST(CustomFamily, HasTheDensityThatItDefines) {
  const HMM both = model_of(waiting);
  const HMM first({1, 0}, {{1, 0}, {0, 1}}, both.emission());
  // scipy.stats.invgauss(1 / 6, scale=6).logpdf([0.5, 2]).sum()
  EXPECT_NEAR(first.score({0.5, std::nan(""), 2}), -3.04611759718129, 1e-12);
}

TEST(CustomFamily, LargeBlocksGiveTheSameFit) {
  const Observations x = with_some_gaps(model_of(waiting), 40'000);
  const auto step = [&](const char* emission) {
    return fit(x, {.init = model_of(emission), .max_iterations = 2, .threads = 2}).history;
  };
  EXPECT_TRUE(same_logarithms(step(tabulated), step(waiting)));
}

TEST(CustomFamily, TheSearchFindsItsStatesAndPassesOnItsExceptions) {
  const HMM truth = model_of(waiting);
  const Observations x = with_some_gaps(truth, 300);
  const Fit found = fit(x, {.states = 2, .emission = "inverse_gaussian"});
  EXPECT_NEAR(found.log_likelihood, fit(x, {.init = truth}).log_likelihood, 0.01);
  EXPECT_THROW(fit({1.0, 13.0, 2.0}, {.states = 2, .emission = "tabulated"}), std::domain_error);
  EXPECT_THROW(truth.score({1.0, 0.0}), Error);
}

}  // namespace
}  // namespace markova::test
