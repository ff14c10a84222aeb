#include <gtest/gtest.h>

#include <cmath>

#include "support/compare.hpp"
#include "support/examples.hpp"
#include "support/random_case.hpp"

namespace markova::test {
namespace {

TEST(Counting, GivesPlainFrequencies) {
  const Observations x = Observations{"a", "b", "b", "a", "a"}.with_lengths({3, 2});
  const Observations labels{"up", "down", "down", "up", "up"};
  const Fit counted = fit(x, {.labels = labels, .smoothing = 0});
  EXPECT_EQ(counted.model.states(), (std::vector<std::string>{"down", "up"}));
  EXPECT_EQ(counted.model.start(), (Array{0, 1}));
  EXPECT_EQ(counted.model.transitions(), (Table{{1, 0}, {0.5, 0.5}}));
  EXPECT_EQ(counted.model.emission().array("probabilities"), (Array{{0, 1}, {1, 0}}));
  EXPECT_TRUE(same_logarithm(counted.log_likelihood, std::log(0.25)));
  EXPECT_EQ(counted.stop_reason, StopReason::counted);

  const HMM ending = fit(x, {.labels = labels, .smoothing = 0, .end = true}).model;
  EXPECT_TRUE(all_near(ending.end().value_or(Array()).values(), Array{0.5, 1. / 3}));
  const HMM smoothed = fit(x, {.labels = labels, .smoothing = 1}).model;
  EXPECT_TRUE(all_near(smoothed.transitions().values(), Array{2. / 3, 1. / 3, 0.5, 0.5}));
  EXPECT_TRUE(
      all_near(smoothed.emission().array("probabilities").values(), Array{0.25, 0.75, 0.8, 0.2}));
}

TEST(Counting, MomentsDoNotCancel) {
  const Observations x{1, 3, 1e9 + 1, 1e9 + 5, std::nan("")};
  const Emission emission =
      fit(x, {.emission = "gaussian", .labels = Observations{7, 7, 10, 10, 10}}).model.emission();
  EXPECT_TRUE(all_near(emission.array("means").values(), Array{2, 1e9 + 3}));
  EXPECT_TRUE(all_near(emission.array("covariances").values(), Array{1, 4}));
}

// With gaps in the second column only, the estimate is a regression on the first (Anderson, 1957).
TEST(Counting, UsesTheObservedPartOfARow) {
  const double gap = std::nan("");
  const Observations x{{0, 0}, {1, 2}, {2, 1}, {5, gap}, {gap, gap}};
  const Emission emission =
      fit(x, {.emission = "gaussian", .labels = std::vector<int>(5, 0)}).model.emission();
  EXPECT_TRUE(all_near(emission.array("means").values(), Array{2, 1.5}, 1e-5));
  EXPECT_TRUE(
      all_near(emission.array("covariances").values(), Array{3.5, 1.75, 1.75, 1.375}, 1e-4));
}

TEST(BaumWelch, OneStepEqualsTheTextbookUpdate) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    core::Random random(seed);
    const FamilyCase& family = family_case("gaussian");
    const HMM model = random_model(3, static_cast<Chain>(seed % 3), family, seed % 2 == 0, random);
    std::vector<std::size_t> lengths(30, 11);
    lengths[3] = 12'000;
    const Observations x = random_data(model, family, lengths, {.outliers = 0.001}, random);
    const Expected expected(model, x);

    Array start = Array::filled({3}, 0.0);
    Array transitions = expected.transitions;
    Array means = start;
    for (std::size_t j = 0; j < 3; ++j) {
      double weight = 0;
      double ends = 0;
      for (std::size_t t = 0; t < x.steps(); ++t) {
        weight += expected.smoothed[3 * t + j];
        means(j) += expected.smoothed[3 * t + j] * x.value(t);
      }
      for (std::size_t s = 0; s < x.sequences(); ++s) {
        start(j) += expected.smoothed[3 * x.boundaries()[s] + j] / 30;
        ends += expected.smoothed[3 * (x.boundaries()[s + 1] - 1) + j];
      }
      means(j) /= weight;
      for (double& count : transitions.row(j)) count /= model.end() ? weight : weight - ends;
    }
    on_every_target([&] {
      const HMM next = fit(x, {.init = model, .max_iterations = 1, .tolerance = 0}).model;
      EXPECT_TRUE(all_near(next.start().values(), start));
      EXPECT_TRUE(all_near(next.transitions().to_dense().values(), transitions));
      EXPECT_TRUE(all_near(next.emission().array("means").values(), means));
    });
  }
}

TEST(BaumWelch, SaysWhyItStopped) {
  const std::vector<double> x = normal_blocks({{100, 0}, {100, 1}, {100, 0}});
  const HMM start = two_states(0.4, 0.5, 0.6);

  const Fit capped = fit(x, {.init = start, .max_iterations = 3});
  EXPECT_FALSE(capped.converged);
  EXPECT_EQ(capped.stop_reason, StopReason::max_iterations);
  EXPECT_EQ(capped.iterations, 3);
  EXPECT_TRUE(same_logarithm(capped.history[0], start.score(x)));

  const Fit by_gain = fit(x, {.init = start, .tolerance = 1e-5, .accelerate = false});
  EXPECT_EQ(by_gain.stop_reason, StopReason::tolerance);
  EXPECT_LT(by_gain.history.back() - by_gain.history.end()[-2], 1e-5);
  EXPECT_GE(by_gain.history.end()[-2] - by_gain.history.end()[-3], 1e-5);

  const Fit by_change = fit(x, {.init = start, .parameter_tolerance = 1e-7});
  EXPECT_EQ(by_change.stop_reason, StopReason::parameter_tolerance);
  EXPECT_TRUE(by_change.converged);
  const HMM further = fit(x, {.init = by_change.model, .max_iterations = 1, .tolerance = 0}).model;
  EXPECT_TRUE(all_near(further.emission().array("means").values(),
                       by_change.model.emission().array("means"), 1e-7));

  const Fit stopped =
      fit(x, {.init = start, .accelerate = false, .progress = [](const FitProgress& now) {
                return now.iteration < 2;
              }});
  EXPECT_EQ(stopped.stop_reason, StopReason::interrupted);
  EXPECT_EQ(stopped.iterations, 2);
  EXPECT_EQ(fit(x, {.init = start, .max_iterations = 0}).model.transitions(), start.transitions());
}

TEST(BaumWelch, AccelerationReachesTheSameFitSooner) {
  const Observations x = two_states(0, 1, 0.9).sample(2000).observations;
  const Fit plain =
      fit(x, {.init = two_states(0.3, 0.6, 0.7), .max_iterations = 10'000, .accelerate = false});
  const Fit quick = fit(x, {.init = two_states(0.3, 0.6, 0.7), .max_iterations = 10'000});
  EXPECT_NEAR(quick.log_likelihood, plain.log_likelihood, 1e-3);
  EXPECT_LT(2 * quick.iterations, plain.iterations);
}

TEST(Fit, CriteriaCountFreeParametersAndObservedSteps) {
  std::vector<double> x = two_blocks();
  x[7] = std::nan("");
  const Fit free = fit(x, {.states = 2});
  EXPECT_EQ(free.free_parameters, 7);
  EXPECT_DOUBLE_EQ(free.aic, 14 - 2 * free.log_likelihood);
  EXPECT_DOUBLE_EQ(free.bic, 7 * std::log(199) - 2 * free.log_likelihood);
  EXPECT_EQ(
      fit(x, {.init = HMM({1, 0}, {{0.9, 0.1}, {0, 1}}, Gaussian({0, 5}, {1, 1}))}).free_parameters,
      5);
}

TEST(Fit, RefusesWhatItCannotMean) {
  const Observations x{1, 2, 3};
  EXPECT_TRUE(refuses([&] { fit(x, {.states = 2}); }, {"whole numbers", "emission"}));
  EXPECT_TRUE(refuses([&] { fit(x, {}); }, {"states", "init", "labels"}));
  EXPECT_TRUE(refuses([&] { fit(x, {.states = 3, .init = two_states(0, 1)}); }, {"init has 2"}));
  EXPECT_TRUE(refuses([&] { fit(x, {.states = 2, .emission = "poisson", .covariance = "tied"}); },
                      {"gaussian"}));
  EXPECT_TRUE(refuses([&] { fit(x, {.states = 2, .emission = "poisson", .tolerance = -1}); },
                      {"tolerance"}));
  EXPECT_TRUE(refuses([&] { fit(x, {.emission = "poisson", .labels = Observations{0, 1}}); },
                      {"2 labels for 3"}));
  EXPECT_TRUE(refuses([] { fit({std::nan(""), std::nan("")}, {.states = 1}); }, {"missing"}));
  EXPECT_TRUE(refuses([] { fit({1e200, -1e200, 3e200}, {.states = 1}); }, {"too large"}));
}

}  // namespace
}  // namespace markova::test
