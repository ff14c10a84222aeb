#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/matching.hpp"
#include "support/compare.hpp"
#include "support/examples.hpp"
#include "support/random_case.hpp"

namespace markova::test {
namespace {

HMM chain(Array start, Table transitions, std::optional<Array> end = {}) {
  const Poisson any(Array::filled(start.shape(), 1.0));
  return {std::move(start), std::move(transitions), any, {.end = std::move(end)}};
}

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

TEST(LongRun, IsUnchangedByAStep) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    core::Random random(seed);
    const HMM model = random_model(1 + seed % 11, static_cast<Chain>(seed % 6),
                                   family_case("gaussian"), false, random);
    const Array shares = model.stationary_distribution();
    std::vector<double> next(shares.size(), 0.0);
    model.transitions().for_each(
        [&](std::size_t i, std::size_t j, double p) { next[j] += shares(i) * p; });
    EXPECT_TRUE(all_near(next, shares, 1e-14)) << seed;
    EXPECT_NEAR(std::reduce(next.begin(), next.end()), 1, 1e-14);
  }
}

TEST(LongRun, OfAwkwardChains) {
  const auto shares = [](const HMM& model) { return model.stationary_distribution(); };
  EXPECT_TRUE(
      all_near(shares(chain({1, 0}, {{1, 1e-200}, {3e-200, 1}})).values(), Array{0.75, 0.25}));
  EXPECT_TRUE(all_near(shares(chain({1, 0}, {{0, 1}, {1, 0}})).values(), Array{0.5, 0.5}));
  const Table two_traps{{1, 0, 0, 0}, {0.1, 0.6, 0, 0.3}, {0, 0, 0, 1}, {0, 0, 0.5, 0.5}};
  EXPECT_TRUE(all_near(shares(chain({0, 1, 0, 0}, two_traps)).values(), Array{0.25, 0, 0.25, 0.5}));
  const HMM ending = chain({1, 0}, {{0.5, 0.5}, {0, 0.75}}, Array{0, 0.25});
  EXPECT_TRUE(all_near(shares(ending).values(), Array{1. / 3, 2. / 3}));
  EXPECT_EQ(ending.expected_durations(), (Array{2, 4}));
  EXPECT_TRUE(same_logarithms(chain({1, 0}, {{1, 1e-200}, {0, 1}}).expected_durations().values(),
                              std::vector{1e200, HUGE_VAL}));
}

TEST(Residuals, FollowTheirDefinition) {
  const HMM model = two_states(0, 2);
  const std::vector<double> x{0.3, std::nan(""), 1.2, 2.5, -0.4};
  const Array forecast = model.residuals(x);
  const Array ordinary = model.residuals(x, {.kind = ResidualKind::ordinary});
  EXPECT_TRUE(std::isnan(forecast(1, 0)));
  for (const std::size_t t : {0, 2, 3, 4}) {
    std::vector<double> without = x;
    without[t] = std::nan("");
    const auto cdf = [&](const Array& weights) {
      return weights(t, 0) * normal_cdf(x[t]) + weights(t, 1) * normal_cdf(x[t] - 2);
    };
    EXPECT_NEAR(normal_cdf(forecast(t, 0)), cdf(model.filter(without)), 1e-12);
    EXPECT_NEAR(normal_cdf(ordinary(t, 0)), cdf(model.posterior(without)), 1e-12);
  }
  EXPECT_TRUE(refuses([] { boxes().residuals({"red"}); }, {"symbols"}));
}

TEST(Residuals, OfOutliersAndCounts) {
  const HMM normal({1}, {{1}}, Gaussian({{1, 0}}, {{{4, 1}, {1, 9}}}));
  EXPECT_TRUE(same_logarithms(normal.residuals({{3, -108}, {2001, 3}}).values(),
                              std::vector{1., -36., 1000., 1.}));
  const Array counts = HMM({1}, {{1}}, Poisson({2})).residuals({0, 1, 3, 900});
  EXPECT_NEAR(normal_cdf(counts(0)), 0.5 * std::exp(-2), 1e-12);
  EXPECT_NEAR(normal_cdf(counts(1)), 2 * std::exp(-2), 1e-12);
  EXPECT_NEAR(normal_cdf(counts(2)), (5 + 2. / 3) * std::exp(-2), 1e-12);
  // The signed root of the deviance is close, this far out.
  EXPECT_NEAR(counts(3), std::sqrt(2 * (900 * std::log(450) - 898)), 0.1);
  const auto two_deviations_up = [](double rate) {
    return HMM({1}, {{1}}, Poisson({rate})).residuals({1'002'000})(0);
  };
  EXPECT_NEAR(two_deviations_up(1e6 + 1e-6), two_deviations_up(1e6), 1e-5);
}

TEST(Residuals, AreStandardNormalUnderTheModel) {
  const Array z = two_states(0, 3).residuals(two_states(0, 3).sample(40'000).observations);
  std::array<double, 3> sums{};
  for (std::size_t t = 1; t < z.size(); ++t)
    sums = {sums[0] + z(t) / 40'000, sums[1] + z(t) * z(t) / 40'000,
            sums[2] + z(t) * z(t - 1) / 40'000};
  EXPECT_TRUE(all_near(sums, Array{0, 1, 0}, 0.025));
}

TEST(Matching, EqualsTheBestPermutation) {
  core::Random random(0);
  for (std::size_t trial = 0; trial < 200; ++trial) {
    const std::size_t size = 1 + trial % 6;
    Array gains = Array::uninitialized({size, size});
    for (double& gain : gains.values())
      gain = static_cast<double>(random.index(trial % 2 == 0 ? 4 : 1000));
    const auto total = [&](const std::vector<std::size_t>& columns) {
      double sum = 0;
      for (std::size_t row = 0; row < size; ++row) sum += gains(row, columns[row]);
      return sum;
    };
    std::vector<std::size_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    const std::vector<std::size_t> matched = core::best_matching(gains);
    ASSERT_TRUE(std::ranges::is_permutation(matched, order));
    do {
      ASSERT_GE(total(matched), total(order));
    } while (std::ranges::next_permutation(order).found);
  }
}

TEST(Bootstrap, OfOneStateIsTheTextbookInterval) {
  std::vector<double> x = normal_blocks({{500, 3, 2}});
  std::fill_n(x.begin(), 100, std::nan(""));
  const HMM model = fit(x, {.states = 1}).model;
  const Bootstrap result = bootstrap(model, x, {.replicates = 4000});
  ASSERT_EQ(result.intervals.size(), 3);
  const Interval& mean = result.intervals[1];
  ASSERT_EQ(mean.name, "means");
  const double error = std::sqrt(model.emission().array("covariances")(0) / 400);
  EXPECT_NEAR(mean.standard_error(0), error, 0.04 * error);
  EXPECT_NEAR(mean.upper(0) - mean.estimate(0), 1.96 * error, 0.15 * error);
  EXPECT_NEAR(mean.estimate(0) - mean.lower(0), 1.96 * error, 0.15 * error);
}

// Sorting by mean would swap these states in half of the replicates.
TEST(Bootstrap, MatchesStatesThatShareAMean) {
  const HMM model({0.5, 0.5}, {{0.95, 0.05}, {0.05, 0.95}}, Gaussian({0, 0}, {1, 25}));
  const Observations x = model.sample(600).observations;
  const auto run = [&](std::size_t threads) {
    return bootstrap(model, x, {.replicates = 100, .fit = {.freeze = {}, .threads = threads}})
        .intervals.back();
  };
  const Interval variances = run(1);
  EXPECT_LT(variances.upper(0), 1.5);
  EXPECT_GT(variances.lower(1), 17);
  EXPECT_EQ(run(7).lower, variances.lower);
  const Interval frozen =
      bootstrap(model, x, {.replicates = 10, .fit = {.freeze = {"covariances"}}}).intervals.back();
  EXPECT_EQ(frozen.lower, frozen.upper);
  EXPECT_TRUE(refuses([&] { bootstrap(model, x, {.level = 95}); }, {"level"}));
}

}  // namespace
}  // namespace markova::test
