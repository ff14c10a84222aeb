// The default fit: inputs on which fitting in other libraries goes wrong.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "support/compare.hpp"
#include "support/examples.hpp"
#include "support/random_case.hpp"

namespace markova::test {
namespace {

std::vector<double> rescaled(std::vector<double> x, double factor, double shift) {
  for (double& value : x) value = value * factor + shift;
  return x;
}

bool notes(const Fit& result, std::string_view words) {
  return std::ranges::any_of(
      result.notes, [&](const std::string& note) { return note.find(words) != std::string::npos; });
}

// The constructor has checked the parameters; this checks what was reported about them.
void expect_sound(const Fit& result, const Observations& x) {
  ASSERT_TRUE(std::isfinite(result.log_likelihood));
  EXPECT_NEAR(result.model.score(x), result.log_likelihood,
              1e-6 * std::max(1.0, std::abs(result.log_likelihood)));
  EXPECT_TRUE(std::ranges::is_sorted(result.history));
}

TEST(Search, TheUnitsOfTheDataDoNotMatter) {
  const std::vector<double> x =
      normal_blocks({{125, 0, 0.001}, {125, 0, 0.003}, {125, 0, 0.001}, {125, 0, 0.003}});
  const Fit small = fit(x, {.states = 2});
  const Path path = small.model.decode(x).states;
  std::size_t same = 0;
  for (std::size_t t = 0; t < x.size(); ++t)
    same += static_cast<std::size_t>(std::cmp_equal(path[t], t / 125 % 2));
  EXPECT_GE(std::max(same, 500 - same), 475);
  for (const double factor : {1e3, 1e-60, 1e60}) {
    const std::vector<double> y = rescaled(x, factor, 7 * factor);
    const Fit large = fit(y, {.states = 2});
    EXPECT_EQ(large.model.decode(y).states, path);
    EXPECT_NEAR(large.log_likelihood + 500 * std::log(factor), small.log_likelihood, 1e-5);
  }
}

TEST(Search, VariancesSurviveLargeOffsets) {
  // Those of the two blocks themselves.
  Array variances = Array::filled({2}, 0.0);
  const std::vector<double> noise = normal_blocks({{200, 0}});
  for (std::size_t block = 0; block < 2; ++block) {
    const auto own = std::span(noise).subspan(100 * block, 100);
    const double mean = std::reduce(own.begin(), own.end()) / 100;
    for (const double value : own) variances(block) += (value - mean) * (value - mean) / 100;
  }
  const auto expect_unit_variances = [&](const Observations& x) {
    const Fit result = fit(x, {.states = 2, .emission = "gaussian"});
    EXPECT_TRUE(all_near(result.model.emission().array("covariances").values(), variances, 1e-3));
    EXPECT_TRUE(result.notes.empty());
  };
  expect_unit_variances(rescaled(two_blocks(), 1, 1e9));
  expect_unit_variances(normal_blocks({{100, 0}, {100, 1e6}}));
  const std::vector<double> shifted = rescaled(two_blocks(), 1, 1e4);
  const std::vector<float> single(shifted.begin(), shifted.end());
  expect_unit_variances(
      Observations::view({single.data(), NumberType::float32, single.size(), 1, sizeof(float)}));
}

TEST(Search, AStateSeenOnlyAtTheEndKeepsItsRow) {
  const std::vector<double> x = normal_blocks({{50, 0}, {1, 100, 0}});
  const Fit result = fit(x, {.init = two_states(0, 100)});
  expect_sound(result, x);
  EXPECT_TRUE(all_near(result.model.transitions().row(1), Array{0.05, 0.95}));
  EXPECT_TRUE(notes(result, "state '1' collapsed"));
}

TEST(Search, SequencesOfOneStep) {
  const Observations x = Observations(two_blocks()).with_lengths(std::vector<std::size_t>(200, 1));
  const Fit result = fit(x, {.states = 2});
  expect_sound(result, x);
  EXPECT_TRUE(all_near(result.model.start().values(), Array{0.5, 0.5}, 0.02));
}

TEST(Search, AnUnusedStateIsNamed) {
  const std::vector<double> x = normal_blocks({{200, 0}});
  const Fit result = fit(x, {.init = two_states(0, 1000)});
  expect_sound(result, x);
  EXPECT_TRUE(notes(result, "state '1' went unused"));
}

TEST(Search, ADegenerateColumnIsNamed) {
  const std::vector<double> first = rescaled(two_blocks(), 1e6, 0);
  for (const double slope : {2.0, 0.0}) {
    Array values = Array::uninitialized({first.size(), 2});
    for (std::size_t t = 0; t < first.size(); ++t) {
      values(t, 0) = first[t];
      values(t, 1) = slope * first[t] + 3;
    }
    const Observations x = Observations(values).with_input({.columns = {"a", "b"}});
    const Fit result = fit(x, {.states = StateCounts::range(1, 3)});
    expect_sound(result, x);
    EXPECT_TRUE(notes(result, "column 'b' is degenerate"));
    EXPECT_TRUE(all_near(result.model.emission().array("means").values(),
                         Array{0, 3, 5e6, slope * 5e6}, 6e5));
  }
}

TEST(Search, ACollapsedStateNeverWins) {
  // A tenth of the values are exactly 4, and a state on them alone has unbounded likelihood.
  std::vector<double> x = two_blocks();
  for (std::size_t t = 0; t < x.size(); t += 10) x[t] = 4;
  for (std::uint64_t seed = 0; seed < 5; ++seed)
    EXPECT_TRUE(fit(x, {.states = 2, .seed = seed}).notes.empty());

  const std::vector<double> zeros = normal_blocks({{40, 0, 0}, {60, 5}});
  const Fit forced = fit(zeros, {.init = two_states(0, 5)});
  expect_sound(forced, zeros);
  EXPECT_TRUE(notes(forced, "state '0' collapsed"));
}

// Two identical states have no floor to hit, but are no answer.
TEST(Search, ASignalThatIsExactlyOffIsFoundAndNamed) {
  const std::vector<double> x = normal_blocks({{40, 0, 0}, {60, 5}});
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const Fit result = fit(x, {.states = 2, .seed = seed});
    EXPECT_TRUE(all_near(result.model.emission().array("means").values(), Array{0, 5}, 0.3));
    EXPECT_TRUE(notes(result, "state '0' collapsed"));
  }
  EXPECT_TRUE(notes(fit(x, {.states = {1, 2}}), "2 states scored better"));
  EXPECT_TRUE(notes(fit(x, {.init = fit(x, {.states = 2}).model}), "collapsed"));
}

TEST(Search, EverySeedFindsTheSameFitInTheSameOrder) {
  std::vector<double> x = normal_blocks({{300, 0}});
  for (std::size_t t = 0; t < x.size(); ++t)
    x[t] += static_cast<double>(t / 25 % 3 * 4);  // NOLINT(bugprone-integer-division)
  const Array means = fit(x, {.states = 3}).model.emission().array("means");
  EXPECT_TRUE(all_near(means.values(), Array{0, 4, 8}, 0.3));
  for (std::uint64_t seed = 1; seed < 20; ++seed) {
    EXPECT_TRUE(all_near(
        fit(x, {.states = 3, .seed = seed}).model.emission().array("means").values(), means, 1e-4));
  }
}

TEST(Search, CountsThatAreAllZeroOrNotCounts) {
  const std::vector<int> zeros(50, 0);
  const Fit result = fit(zeros, {.states = 2, .emission = "poisson"});
  expect_sound(result, zeros);
  EXPECT_NEAR(result.log_likelihood, 0, 1e-12);
  EXPECT_TRUE(
      refuses([] { fit({1, 2, 2.5}, {.states = 2, .emission = "poisson"}); }, {"step 2", "2.5"}));
  std::vector<int> many(100'000, 3);
  many[77'777] = -3;
  EXPECT_TRUE(
      refuses([&] { fit(many, {.states = 2, .emission = "poisson"}); }, {"step 77777", "-3"}));
}

TEST(Search, LargeDataWithARareStateAndARareSymbol) {
  const std::vector<double> x =
      normal_blocks({{60'000, 0}, {150, 9}, {40'000, 0}, {50'000, 3}, {50'000, 0}, {9000, 3}});
  EXPECT_TRUE(all_near(fit(x, {.states = 3}).model.emission().array("means").values(),
                       Array{0, 3, 9}, 0.2));

  const HMM truth({0.5, 0.5}, {{0.99, 0.01}, {0.01, 0.99}},
                  Categorical({{0.8, 0.19999, 1e-5}, {0.2, 0.8, 0}}));
  const Observations symbols = truth.sample(300'000).observations;
  EXPECT_NEAR(fit(symbols, {.states = 2, .emission = "categorical"}).log_likelihood,
              fit(symbols, {.init = truth}).log_likelihood, 0.1);
}

TEST(Search, SameBitsOnAnyNumberOfThreads) {
  for (const std::size_t steps : {400, 40'000}) {
    const Observations x = two_states(0, 2).sample(steps).observations;
    const auto fitted = [&](std::size_t threads) {
      return to_json(fit(x, {.states = 3, .max_iterations = 30, .threads = threads}).model);
    };
    EXPECT_EQ(fitted(2), fitted(1));
    EXPECT_EQ(fitted(7), fitted(1));
  }
}

// Few rows, ties, gaps, outliers, wild units, constant and copied columns, and more states than
// rows.
Observations odd_data(bool whole, std::size_t columns, core::Random& random) {
  const std::size_t rows = 1 + random.index(random.index(2) == 0 ? 6 : 80);
  const double unit = whole ? 1 : std::pow(10.0, 24 * random.uniform() - 12);
  const double grain = whole ? 1 : std::pow(10.0, -4 * random.uniform());
  const double offset = random.index(3) == 0 ? 1e6 : 0;
  const std::size_t oddity = random.index(6);
  Array values = Array::uninitialized({rows, columns});
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double level = random.index(3) == 0 ? 4 : 0;
    values(k) = unit * (offset + grain * std::round(std::abs(level + random.normal()) / grain));
    if (oddity == 0 && k % columns == columns - 1) values(k) = unit;
    if (oddity == 1 && k % columns > 0) values(k) = 2 * values(k - 1);
    if (oddity == 2 && random.index(20) == 0) values(k) *= 1e5;
    if (oddity == 3 && k >= columns && random.index(3) == 0) values(k) = std::nan("");
  }
  const std::size_t cut = random.index(rows + 1);
  return Observations(values).with_lengths({cut, rows - cut});
}

TEST(Search, OddDataGivesAValidModelAndAnObjectiveThatNeverFalls) {
  const std::array<std::string, 6> kinds{"full", "diagonal", "spherical",
                                         "tied", "poisson",  "categorical"};
  for (std::uint64_t seed = 0; seed < 360; ++seed) {
    SCOPED_TRACE(seed);
    core::Random random(seed, 3);
    const std::size_t kind = seed % kinds.size();
    const Observations x = odd_data(kind >= 4, kind == 5 ? 1 : 1 + random.index(3), random);
    FitOptions options{.states = 1 + random.index(4),
                       .emission = kind < 4 ? "gaussian" : kinds[kind],
                       .covariance = kind < 4 ? kinds[kind] : "",
                       .max_iterations = 60,
                       .seed = seed};
    const std::size_t variant = seed / kinds.size() % 10;
    options.end = variant == 0;
    options.stationary = variant == 1;
    options.topology = variant == 2   ? Topology::left_to_right
                       : variant == 3 ? Topology::banded
                                      : Topology::full;
    options.method = variant == 4 ? FitMethod::viterbi : FitMethod::baum_welch;
    if (variant == 5) options.prior = {{"transitions", {2}}, {"stay", {3}}};
    const Fit result = fit(x, options);
    expect_sound(result, x);

    // With no tolerance, nothing stops a step that falls.
    const std::vector<double> plain = fit(x, {.init = result.model,
                                              .stationary = options.stationary,
                                              .prior = options.prior,
                                              .method = options.method,
                                              .max_iterations = 5,
                                              .tolerance = 0,
                                              .accelerate = false})
                                          .history;
    for (std::size_t k = 1; k < plain.size(); ++k)
      EXPECT_GT(plain[k], plain[k - 1] - (result.notes.empty() ? 1e-6 : 1e-2));
  }
}

TEST(Selection, TheEarthquakeTable) {
  const Fit free = fit(earthquakes(), {.states = StateCounts::range(1, 4), .emission = "poisson"});
  EXPECT_EQ(free.model.state_count(), 2);
  const Fit stationary =
      fit(earthquakes(),
          {.states = StateCounts::range(1, 4), .emission = "poisson", .stationary = true});
  EXPECT_EQ(stationary.model.state_count(), 3);
  const std::vector<Array> published{{391.9189, 785.84, 788.51},
                                     {342.3183, 692.64, 703.33},
                                     {329.4603, 676.92, 700.98},
                                     {327.8316, 687.66, 730.43}};
  ASSERT_EQ(stationary.comparison.size(), 4);
  for (std::size_t k = 0; k < 4; ++k) {
    const Candidate& row = stationary.comparison[k];
    EXPECT_NEAR(-row.log_likelihood, published[k](0), 2e-4);
    EXPECT_TRUE(all_near(std::vector{row.aic, row.bic}, published[k].values().subspan(1), 0.006));
    EXPECT_TRUE(all_near(row.model.start().values(), row.model.stationary_distribution()));
  }
  EXPECT_EQ(
      fit(earthquakes(), {.states = {3, 2, 1}, .emission = "poisson", .criterion = Criterion::aic})
          .model.state_count(),
      3);
}

TEST(Selection, ByHeldOutLikelihood) {
  const HMM truth = two_states(0, 3);
  const Observations x = truth.sample(50, {.sequences = 10}).observations;
  const Observations fresh = truth.sample(50, {.seed = 1, .sequences = 40}).observations;
  const Fit given = fit(x, {.states = {1, 2, 5}, .held_out = fresh});
  EXPECT_EQ(given.model.state_count(), 2);
  for (const Candidate& row : given.comparison)
    EXPECT_TRUE(same_logarithm(row.held_out.value_or(0), row.model.score(fresh)));

  const Observations one = truth.sample(2000).observations;
  const Fit split = fit(one, {.states = {1, 2}, .criterion = Criterion::held_out});
  EXPECT_EQ(split.model.state_count(), 2);
  EXPECT_TRUE(same_logarithm(split.log_likelihood, split.model.score(one)));
  EXPECT_TRUE(same_logarithm(split.comparison[0].held_out.value_or(0),
                             split.comparison[0].model.score(rows_of(one, 1600, 2000))));
}

}  // namespace
}  // namespace markova::test
