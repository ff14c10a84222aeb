#include <gtest/gtest.h>

#include <cmath>

#include "support/compare.hpp"
#include "support/examples.hpp"

namespace markova::test {
namespace {

TEST(LiHang, ThreeDraws) {
  const Observations x{"red", "white", "red"};
  EXPECT_NEAR(std::exp(boxes().score(x)), 0.130218, 1e-14);
  EXPECT_NEAR(std::exp(boxes().enumerate_paths(x).log_likelihood), 0.130218, 1e-14);
  const Decoding best = boxes().decode(x);
  EXPECT_EQ(best.states, (Path{2, 2, 2}));
  EXPECT_NEAR(std::exp(best.log_probability), 0.0147, 1e-14);
  EXPECT_NEAR(std::exp(boxes().joint(x, {"box 3", "box 3", "box 3"})), 0.0147, 1e-14);
}

TEST(LiHang, FourDraws) {
  const Observations x{"red", "white", "red", "white"};
  EXPECT_NEAR(std::exp(boxes().score(x)), 0.0600908, 1e-14);
  const Decoding best = boxes().decode(x);
  EXPECT_EQ(best.states, (Path{2, 1, 1, 1}));
  EXPECT_NEAR(std::exp(best.log_probability), 0.003024, 1e-14);
}

TEST(LiHang, WorkedTables) {
  const Explanation tables = boxes().explain({"red", "white", "red"});
  EXPECT_TRUE(all_near(tables.alpha.values(),
                       Array{0.1, 0.16, 0.28, 0.077, 0.1104, 0.0606, 0.04187, 0.035512, 0.052836}));
  EXPECT_TRUE(
      all_near(tables.beta.values(), Array{0.2451, 0.2622, 0.2277, 0.54, 0.49, 0.57, 1, 1, 1}));
  EXPECT_TRUE(all_near(tables.delta.values(),
                       Array{0.1, 0.16, 0.28, 0.028, 0.0504, 0.042, 0.00756, 0.01008, 0.0147}));
  EXPECT_EQ(tables.psi, (Path{-1, -1, -1, 2, 2, 2, 1, 1, 2}));
  EXPECT_NEAR(tables.gamma(0, 0), 0.1 * 0.2451 / 0.130218, 1e-14);
  EXPECT_NEAR(tables.xi(0, 0, 1), 0.1 * 0.2 * 0.6 * 0.49 / 0.130218, 1e-14);
}

TEST(LiHang, SmoothedProbability) {
  const HMM model({0.2, 0.3, 0.5}, {{0.5, 0.1, 0.4}, {0.3, 0.5, 0.2}, {0.2, 0.2, 0.6}},
                  boxes().emission());
  EXPECT_NEAR(
      model.posterior({"red", "white", "red", "red", "white", "red", "white", "white"})(3, 2),
      0.536952, 5e-7);
}

TEST(Eisner, TenIterations) {
  const HMM start({0.5, 0.5}, {{0.8, 0.1}, {0.1, 0.8}},
                  Categorical({{0.7, 0.2, 0.1}, {0.1, 0.2, 0.7}}, {"1", "2", "3"}),
                  {.states = {"C", "H"}, .end = Array{0.1, 0.1}});
  const Observations diary = Observations::characters("233232322313311121113121112332322");
  const Fit ten =
      fit(diary, {.init = start, .max_iterations = 10, .tolerance = 0, .accelerate = false});
  ASSERT_EQ(ten.history.size(), 11);
  EXPECT_TRUE(
      all_near(std::span(ten.history).first(3), Array{-41.537818, -36.742293, -35.957688}, 5e-7));
  EXPECT_NEAR(ten.log_likelihood, -35.334272, 5e-7);
  EXPECT_TRUE(all_near(ten.model.emission().array("probabilities").values(),
                       Array{0.640704, 0.148087, 0.211209, 0.000158, 0.534132, 0.465711}, 5e-7));
  EXPECT_EQ(ten.model.states(), start.states());
}

TEST(Earthquakes, TraceOfEm) {
  const HMM start({1. / 3, 1. / 3, 1. / 3}, {{0.8, 0.1, 0.1}, {0.1, 0.8, 0.1}, {0.1, 0.1, 0.8}},
                  Poisson({10, 20, 30}));
  const Fit two =
      fit(earthquakes(), {.init = start, .max_iterations = 2, .tolerance = 0, .accelerate = false});
  EXPECT_TRUE(all_near(two.history, Array{-342.90781, -332.12143, -330.63689}, 5e-6));
}

TEST(Earthquakes, FreeStartTable) {
  const auto fit_states = [](std::size_t states) {
    return fit(earthquakes(), {.states = states, .emission = "poisson"});
  };
  EXPECT_NEAR(fit_states(1).log_likelihood, -391.9189, 1e-4);
  const Fit two = fit_states(2);
  EXPECT_NEAR(two.log_likelihood, -341.8787, 1e-4);
  EXPECT_TRUE(all_near(std::vector{two.aic, two.bic}, Array{693.76, 707.12}, 0.006));
  const Fit three = fit_states(3);
  EXPECT_NEAR(three.log_likelihood, -328.5275, 1e-4);
  EXPECT_TRUE(all_near(std::vector{three.aic, three.bic}, Array{679.06, 708.46}, 0.006));
  EXPECT_TRUE(all_near(three.model.emission().array("rates").values(),
                       Array{13.134, 19.713, 29.710}, 2e-3));
  EXPECT_GE(fit_states(4).log_likelihood, -326.675);
}

}  // namespace
}  // namespace markova::test
