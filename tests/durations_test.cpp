#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "markova/markova.hpp"

namespace markova {
namespace {

HMM with(Durations durations) {
  return {{0.2, 0.5, 0.3},
          {{0, 0.7, 0.3}, {0.4, 0, 0.6}, {0.5, 0.5, 0}},
          Gaussian({0, 3, 6}, {1, 1, 1}),
          {.durations = std::move(durations)}};
}

std::vector<HMM> one_of_each_family() {
  return {with({.family = "poisson", .means = {3, 1.5, 6}}),
          with({.family = "negative_binomial", .means = {3, 1.5, 4}, .sizes = {4, 0.9, 6}}),
          with({.family = "free",
                .probabilities = {{0.1, 0.6, 0.3}, {0.5, 0, 0.5}, {0, 0.2, 0.8}},
                .stay = {0, 0.4, 0.7}})};
}

TEST(Durations, TheEngineAgreesWithEnumeration) {
  const Observations x{0.3, -0.5, NAN, 2.2, 6.1, 5.0, 3.3};
  for (const HMM& model : one_of_each_family()) {
    const Enumeration all = model.enumerate_paths(x);
    EXPECT_NEAR(model.score(x), all.log_likelihood, 1e-11);
    EXPECT_NEAR(model.decode(x).log_probability, std::ranges::max(all.log_probabilities), 1e-10);
  }
}

// Only state 0 can emit the first 200 symbols, so there is one path.
TEST(Durations, AStayFarInTheTailHasItsPoissonProbability) {
  const HMM model({1, 0}, {{0, 1}, {1, 0}}, Categorical({{1, 0}, {0, 1}}),
                  {.durations = Durations{.family = "poisson", .means = {3, 2}}});
  std::vector<int> symbols(200, 0);
  symbols.push_back(1);
  const double expected = 199 * std::log(2.0) - 2 - std::lgamma(200.0);
  EXPECT_NEAR(model.score(symbols), expected, 1e-9);
  EXPECT_NEAR(model.decode(symbols).log_probability, expected, 1e-9);
}

TEST(Durations, AFitClimbsFromTheTruthAndFromLabels) {
  for (const HMM& model : one_of_each_family()) {
    const Sample sample = model.sample(150);
    const Observations& x = sample.observations;
    const Fit climbed = fit(x, {.init = model, .max_iterations = 6});
    EXPECT_TRUE(std::ranges::is_sorted(climbed.history));
    EXPECT_NEAR(climbed.log_likelihood, climbed.model.score(x), 1e-9);

    const Observations labels(std::vector<int>(sample.states.begin(), sample.states.end()));
    const Fit counted = fit(x, {.init = model, .labels = labels, .smoothing = 0});
    EXPECT_GT(counted.model.joint(x, labels), model.joint(x, labels));
  }
}

}  // namespace
}  // namespace markova
