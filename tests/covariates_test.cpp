// Transitions that covariates drive, on every vector target.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "hmm/engine/plan.hpp"
#include "hmm/model.hpp"
#include "hmm/training/statistics.hpp"
#include "support/compare.hpp"
#include "support/random_case.hpp"

namespace markova::test {
namespace {

struct DrivenCase {
  HMM model;
  Observations x;
};

// A share of the rows have covariates that put some moves far out of a double's range.
DrivenCase driven_case(std::uint64_t seed, std::size_t states, Chain topology,
                       const std::vector<std::size_t>& lengths, double extreme) {
  core::Random random(seed);
  const FamilyCase& family = family_cases()[seed % family_cases().size()];
  const HMM plain = random_model(states, topology, family, seed % 3 == 0, random);
  const Observations x = random_data(plain, family, lengths, {.missing = 0.05}, random);
  const std::size_t count = 1 + seed % 3;
  Covariates effects{Array::uninitialized({states, states, count}), Array::filled({count}, 0.5)};
  for (double& coefficient : effects.coefficients.values()) coefficient = random.normal();
  Array z = Array::uninitialized({x.steps(), count});
  for (double& value : z.values()) value = random.normal() * (random.uniform() < extreme ? 2e3 : 1);
  for (const std::size_t end : x.boundaries()) {
    if (end > 0) z(end - 1, 0) = std::nan("");
  }
  return {HMM(plain.start(), plain.transitions(), plain.emission(),
              {.end = plain.end(), .covariates = effects}),
          x.with_covariates(z)};
}

TEST(Covariates, EngineEqualsLogSpace) {
  const std::vector<std::vector<std::size_t>> shapes{
      {1}, {2, 0, 37}, {600}, std::vector<std::size_t>(40, 9)};
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const auto [model, x] =
        driven_case(seed, seed == 21 ? 11 : 1 + seed % 5, static_cast<Chain>(seed % 6),
                    shapes[seed % 4], seed % 7 < 3 ? 0.05 : 0);
    expect_exact_on_every_target(model, x);
  }
}

TEST(Covariates, CutSequencesAreExact) {
  for (const double extreme : {0.0, 0.002}) {
    const auto [model, x] = driven_case(1, 3, Chain::dense, {9000}, extreme);
    const auto density = emission::bind(*model.emission().implementation(), x);
    const hmm::Problem problem{*model.implementation().dynamics, *density, x};
    EXPECT_TRUE(hmm::Planner(problem, hmm::Pass::count, 0).choose().has_seams);
    expect_exact_on_every_target(model, x);
  }
}

TEST(Covariates, StatisticsMergeByAddition) {
  const auto [model, x] = driven_case(4, 3, Chain::zeros, {700, 300}, 0.01);
  const auto statistics_of = [&model = model](const Observations& part) {
    const auto density = emission::bind(*model.emission().implementation(), part);
    return hmm::expected_statistics({*model.implementation().dynamics, *density, part}, {});
  };
  const hmm::Statistics whole = statistics_of(x);
  on_every_target([&, &x = x] {
    hmm::Statistics merged = statistics_of(rows_of(x, 0, 700));
    merged += statistics_of(rows_of(x, 700, 1000));
    EXPECT_TRUE(same_logarithms(merged.form, whole.form));
  });
}

TEST(Covariates, AFitStreamsAndSamples) {
  core::Random random(0);
  Array z = Array::uninitialized({2000});
  for (double& value : z.values()) value = 20 + 5 * random.normal();
  const HMM truth({1, 0}, {{0.8, 0.2}, {0.3, 0.7}}, Gaussian({0, 4}, {1, 1}),
                  {.covariates = Covariates{{{0, 0.3}, {-0.2, 0}}, {20}}});
  const Observations x = truth.sample(0, {.covariates = z}).observations;
  const Fit found = fit(x, {.states = 2});
  const Array coefficients = found.model.covariates().value_or(Covariates()).coefficients;
  EXPECT_TRUE(all_near(coefficients.values(), Array{0, 0.3, -0.2, 0}, 0.05));

  Stream stream = found.model.stream({.lag = 3, .decode = true});
  stream.extend(x);
  EXPECT_TRUE(same_logarithm(stream.log_likelihood(), found.log_likelihood));
  const ForecastOptions ahead{.steps = 3, .covariates = Observations{10, 30}};
  EXPECT_TRUE(
      all_near(stream.forecast(ahead).states.values(), found.model.forecast(x, ahead).states));
  EXPECT_TRUE(same_logarithm(found.model.best_paths(x, 3)[0].log_probabilities[0],
                             found.model.decode(x).log_probability));
}

}  // namespace
}  // namespace markova::test
