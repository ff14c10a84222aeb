// Inputs on which inference in other libraries goes wrong.

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "core/probability.hpp"
#include "support/compare.hpp"
#include "support/examples.hpp"

namespace markova::test {
namespace {

TEST(HardCases, AStateFarBehindIsLaterTheOnlyGoodOne) {
  const HMM model({1, 0}, {{0.9, 0.1}, {0, 1}}, Gaussian({0, 10}, {1, 1}));
  std::vector<double> x(221, 0.0);
  std::fill_n(x.begin() + 1, 20, 10.0);
  expect_exact_on_every_target(model, x);
  EXPECT_NEAR(model.score(x), -1226.264729283, 1e-9);
  EXPECT_EQ(model.decode(x).states, Path(221, 0));
  for (std::size_t t = 1; t <= 20; ++t) EXPECT_NEAR(model.posterior(x)(t, 0), 1, 1e-9);
  const Fit step = fit(x, {.init = model, .max_iterations = 1, .tolerance = 0});
  EXPECT_TRUE(std::isfinite(step.log_likelihood));
  EXPECT_GT(step.log_likelihood, model.score(x));
}

TEST(HardCases, OneHugeOutlier) {
  for (const double outlier : {1e4, 1e8}) {
    std::vector<double> x = two_blocks();
    x[50] = outlier;
    EXPECT_TRUE(std::isfinite(two_states(0, 5).score(x)));
    expect_exact_on_every_target(two_states(0, 5), x);
  }
}

TEST(HardCases, AnOutlierPastAllPrecisionSparesTheOtherSteps) {
  std::vector<double> x = two_blocks();
  x[50] = 1e100;
  const HMM model({0.5, 0.5}, {{0.95, 0.05}, {0.05, 0.95}}, Gaussian({0, 5}, {1, 2}));
  const Observations after = std::vector<double>(x.begin() + 51, x.end());
  const HMM from_second({0.05, 0.95}, model.transitions(), model.emission());
  EXPECT_TRUE(all_near(model.posterior(x).values().subspan(2 * 51), from_second.posterior(after)));
  const Path path = model.decode(x).states;
  EXPECT_EQ(Path(path.begin() + 51, path.end()), from_second.decode(after).states);
}

TEST(HardCases, ARingThatSkipsAState) {
  constexpr std::size_t columns = 35;
  Array transitions = Array::filled({6, 6}, 0.0);
  Array means = Array::uninitialized({6, columns});
  for (std::size_t i = 0; i < 6; ++i) {
    transitions(i, i) = 0.8;
    transitions(i, (i + 1) % 6) = 0.2;
    std::ranges::fill(means.row(i), static_cast<double>(i));
  }
  const HMM model(Array::filled({6}, 1. / 6), transitions,
                  Gaussian(means, Array::filled({6, columns}, 0.01)));
  const std::vector<double> visits{0, 1, 2, 4, 5, 0, 1};
  core::Random random(3);
  Array x = Array::uninitialized({5 * visits.size(), columns});
  for (std::size_t k = 0; k < x.size(); ++k) x(k) = visits[k / columns / 5] + 0.1 * random.normal();
  expect_exact_on_every_target(model, x);
}

// Such a chain has two paths, so everything is known in closed form.
TEST(HardCases, ChainsThatNeverForget) {
  constexpr std::size_t steps = 1'000'000;
  for (const std::size_t period : {1, 2}) {
    for (const double apart : {0.001, 1.0}) {
      const HMM model = two_states(0, apart, period == 1 ? 1 : 0);
      const std::vector<double> x = normal_blocks({{steps, apart / 2}});
      std::array<long double, 2> paths{-std::numbers::ln2, -std::numbers::ln2};
      for (std::size_t t = 0; t < steps; ++t) {
        for (std::size_t first = 0; first < 2; ++first) {
          const long double z = x[t] - apart * static_cast<long double>((first + t % period) % 2);
          paths[first] -= z * z / 2;
        }
      }
      const long double second = 1 / (1 + std::exp(paths[0] - paths[1]));
      const long double best =
          std::max(paths[0], paths[1]) - steps * std::log(2 * std::numbers::pi) / 2;
      EXPECT_TRUE(same_logarithm(
          model.score(x), static_cast<double>(best - std::log(std::max(second, 1 - second)))));
      const Decoding decoded = model.decode(x);
      EXPECT_TRUE(same_logarithm(decoded.log_probability, static_cast<double>(best)));
      const Array posterior = model.posterior(x);
      for (std::size_t t = 0; t < steps; t += 997) {
        ASSERT_NEAR(posterior(t, (1 + t % period) % 2), static_cast<double>(second), 1e-9);
        ASSERT_EQ(decoded.states[t], ((second > 0.5 ? 1 : 0) + t % period) % 2);
      }
    }
  }
}

TEST(HardCases, AnImpossibleSequence) {
  const HMM model({1, 0}, {{0.5, 0.5}, {0, 1}}, Categorical({{1, 0}, {0, 1}}, {"a", "b"}));
  const Observations x = Observations::characters("aababbab").with_lengths({3, 5});
  EXPECT_EQ(model.score_per_sequence(x), (std::vector{std::log(0.25), core::impossible}));
  EXPECT_EQ(model.score(x), core::impossible);
  EXPECT_EQ(model.forward(x)(7, 1), core::impossible);
  EXPECT_TRUE(refuses([&] { model.decode(x); }, {"sequence 1, step 3"}));
  EXPECT_TRUE(refuses([&] { model.posterior(x); }, {"sequence 1, step 3"}));
  EXPECT_TRUE(refuses([&] { model.filter(x); }, {"sequence 1, step 3"}));
  EXPECT_TRUE(refuses([&] { fit(x, {.init = model}); }, {"sequence 1, step 3"}));
  EXPECT_TRUE(refuses([&] { model.explain(Observations::characters("aba")); }, {"step 2"}));
}

TEST(HardCases, AnImpossibleStepInASequenceThatIsCut) {
  const HMM model({0.5, 0.5}, {{0.9, 0.1}, {0.1, 0.9}},
                  Categorical({{0.8, 0.2, 0}, {0.2, 0.8, 0}}));
  std::vector<int> x(200'000, 1);
  x[123'456] = 2;
  EXPECT_EQ(model.score(x), core::impossible);
  EXPECT_TRUE(refuses([&] { model.decode(x); }, {"sequence 0, step 123456"}));
  EXPECT_TRUE(refuses([&] { model.posterior(x); }, {"sequence 0, step 123456"}));
}

TEST(HardCases, ASequenceThatCannotEnd) {
  const HMM model({1, 0}, {{0.5, 0.5}, {0, 0.5}}, Categorical({{1, 0}, {0, 1}}),
                  {.end = Array{0, 0.5}});
  EXPECT_EQ(model.score({0, 0}), core::impossible);
  EXPECT_TRUE(refuses([&] { model.decode({0, 0}); }, {"step 1", "end"}));
  EXPECT_EQ(model.filter({0, 0}), (Array{{1, 0}, {1, 0}}));
}

TEST(HardCases, SymbolsOutsideTheAlphabet) {
  EXPECT_TRUE(refuses([] { boxes().score({"red", "blue"}); }, {"'blue'", "step 1", "red, white"}));
  EXPECT_TRUE(refuses([] { boxes().score(std::vector{0, 1, -1}); }, {"-1", "step 2"}));
  EXPECT_TRUE(refuses([] { boxes().decode({0, 2}); }, {"code 2", "step 1"}));
  EXPECT_TRUE(refuses([] { boxes().posterior({0.5}); }, {"0.5", "step 0"}));
  std::vector<int> x(300'000, 0);
  x[200'000] = x[299'000] = 7;
  EXPECT_TRUE(refuses([&] { boxes().score(x); }, {"step 200000"}));
}

TEST(HardCases, FilteringDoesNotSeeTheFuture) {
  const Observations x{0, 0, 1.2, 2, 2, 2};
  EXPECT_NEAR(two_states(0, 2).filter(x)(2, 1), 0.10, 0.005);
  EXPECT_NEAR(two_states(0, 2).posterior(x)(2, 1), 0.65, 0.005);
}

TEST(HardCases, TheSmallestInputs) {
  const HMM one({1}, {{1}}, Poisson({2}));
  EXPECT_TRUE(same_logarithm(one.score({0, 1}), std::log(2) - 4));
  EXPECT_EQ(one.decode({0, 1}).states, (Path{0, 0}));
  EXPECT_TRUE(same_logarithm(boxes().score({"red"}), std::log(0.54)));
  const Observations gaps = Observations{"red", "red"}.with_lengths({0, 1, 0, 1, 0});
  EXPECT_TRUE(same_logarithms(boxes().score_per_sequence(gaps),
                              std::vector{0., std::log(0.54), 0., std::log(0.54), 0.}));
  EXPECT_TRUE(refuses([] { boxes().score(Observations()); }, {"no observations"}));
  EXPECT_TRUE(refuses([] { fit(std::vector<double>(), {.states = 2}); }, {"no observations"}));
}

TEST(HardCases, HandTypedRows) {
  const auto with_row = [](double a, double b, double c) {
    return HMM({1, 0, 0}, {{1, 0, 0}, {a, b, c}, {0, 0, 1}}, Poisson({1, 2, 3}));
  };
  EXPECT_NEAR(with_row(0.333, 0.333, 0.333).transitions()(1, 2), 1. / 3, 1e-15);
  EXPECT_TRUE(refuses([&] { with_row(0.3, 0.3, 0.3); }, {"transitions row 1", "0.9"}));
  EXPECT_TRUE(refuses([&] { with_row(0.6, -0.1, 0.5); }, {"transitions row 1", "-0.1"}));
}

}  // namespace
}  // namespace markova::test
