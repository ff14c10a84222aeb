#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/random.hpp"
#include "network/support.hpp"
#include "support/compare.hpp"

namespace markova::test {
namespace {

const std::vector<std::string> a_or_b = {"a", "b"};

template <class Options>
Options knowing(const QueryOptions& known) {
  return {.evidence = known.evidence, .likelihood = known.likelihood, .do_ = known.do_};
}

/// Each variable takes parents from different trees, which it joins.
BayesNet random_polytree(std::uint64_t seed) {
  core::Random random(seed, 3);
  BayesNet net;
  std::vector<std::size_t> tree;
  for (std::size_t v = 0; v < 8; ++v) {
    Conditional conditional;
    std::size_t rows = 1;
    for (std::size_t tries = v == 0 ? 0 : random.index(4); tries > 0; --tries) {
      const std::size_t parent = random.index(v);
      if (tree[parent] == v) continue;
      std::ranges::replace(tree, std::size_t{tree[parent]}, v);
      conditional.parents.push_back(net.variables()[parent]);
      rows *= net.domain().state_count(parent);
    }
    tree.push_back(v);
    std::vector<std::string> states = {"x", "y", "z"};
    states.resize(1 + random.index(3));
    conditional.table = Array::filled({rows, states.size()}, 0);
    for (std::size_t i = 0; i < rows; ++i) {
      for (int share = 0; share < 4; ++share)
        conditional.table(i, random.index(states.size())) += 0.25;
    }
    net.add(fmt::format("v{}", v), states, conditional);
  }
  return net;
}

/// A class with 2,000 children that are all seen, each about 0.1 likely.
struct ManyChildren {
  explicit ManyChildren(double second) {
    net.add("class", a_or_b);
    for (int k = 0; k < 2000; ++k) {
      evidence.emplace_back(fmt::format("c{}", k), "a");
      net.add(evidence.back().first, a_or_b,
              {.parents = {"class"}, .table = {{0.1, 0.9}, {second, 1 - second}}});
    }
  }
  BayesNet net;
  Assignment evidence;
};

TEST(LikelihoodWeighting, AgreesWithEnumerationWithinItsErrors) {
  int possible = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const BayesNet net = random_network(seed);
    const QueryOptions known = random_findings(net, seed);
    const Enumerated exact(net, known);
    auto options = knowing<WeightingOptions>(known);
    options.samples = 20'000;
    if (exact.probability == 0) {
      EXPECT_TRUE(refuses([&] { net.likelihood_weighting(options); }, {"impossible"}));
      continue;
    }
    ++possible;
    const WeightedMarginals result = net.likelihood_weighting(options);
    for (std::size_t k = 0; k < exact.marginals.size(); ++k) {
      EXPECT_NEAR(result.probabilities[k], exact.marginals[k],
                  5 * result.standard_errors.probabilities[k] + 1e-12)
          << seed;
    }
    EXPECT_NEAR(result.log_probability, std::log(exact.probability),
                5 / std::sqrt(result.effective_samples));
  }
  EXPECT_GT(possible, 30);
}

TEST(LikelihoodWeighting, TwoStandardErrorsCoverTheTruthAsOftenAsTheyShould) {
  const BayesNet net = asia();
  const QueryOptions known = {.evidence = {{"xray", "yes"}}, .likelihood = {{"dysp", {0.9, 0.2}}}};
  const Enumerated exact(net, known);
  auto options = knowing<WeightingOptions>(known);
  options.samples = 2000;
  constexpr int runs = 400;
  std::vector<int> covered(exact.marginals.size());
  for (options.seed = 0; options.seed < runs; ++options.seed) {
    const WeightedMarginals result = net.likelihood_weighting(options);
    for (std::size_t k = 0; k < covered.size(); ++k) {
      const double error = std::abs(result.probabilities[k] - exact.marginals[k]);
      covered[k] += error <= 1.96 * result.standard_errors.probabilities[k] ? 1 : 0;
    }
  }
  for (const char* name : {"smoke", "tub", "lung", "bronc", "either", "dysp"}) {
    EXPECT_NEAR(covered[net.domain().offset(net.domain().index(name))], 0.95 * runs, 0.035 * runs)
        << name;
  }
  // Seldom drawn, so that errors from the draws alone would be too small.
  EXPECT_GT(covered[0], 0.9 * runs);
}

TEST(LikelihoodWeighting, WeightsDoNotUnderflow) {
  const ManyChildren example(0.1001);
  const auto result =
      example.net.likelihood_weighting({.evidence = example.evidence, .samples = 2000});
  const double odds = std::pow(1.001, 2000);
  EXPECT_NEAR(result("class", "a"), 1 / (1 + odds), 4 * result.standard_errors("class", "a"));
  EXPECT_LT(result.standard_errors("class", "a"), 0.01);
  EXPECT_NEAR(result.log_probability, 2000 * std::log(0.1) + std::log((1 + odds) / 2), 0.1);
}

TEST(LikelihoodWeighting, DependsOnTheSeedAndNotOnTheThreads) {
  const auto run = [](std::uint64_t seed, std::size_t threads) {
    return asia()
        .likelihood_weighting(
            {.evidence = {{"dysp", "yes"}}, .samples = 20'001, .seed = seed, .threads = threads})
        .probabilities;
  };
  EXPECT_EQ(run(1, 1), run(1, 3));
  EXPECT_NE(run(1, 1), run(2, 1));
}

TEST(LikelihoodWeighting, SaysWhenNoSampleHasWeight) {
  BayesNet net;
  net.add("rare", a_or_b, {.table = {1e-12, 1 - 1e-12}});
  net.add("copy", a_or_b, {.parents = {"rare"}, .table = {{1, 0}, {0, 1}}});
  EXPECT_TRUE(
      refuses([&] { net.likelihood_weighting({.evidence = {{"copy", "a"}}, .samples = 500}); },
              {"none of the 500 samples", "too rare"}));
  EXPECT_TRUE(refuses([&] { net.likelihood_weighting({.samples = 0}); }, {"samples"}));
}

TEST(BeliefPropagation, IsExactOnPolytrees) {
  int possible = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const BayesNet net = random_polytree(seed);
    const QueryOptions known = random_findings(net, seed);
    const Enumerated exact(net, known);
    const auto options = knowing<PropagationOptions>(known);
    if (exact.probability == 0) {
      EXPECT_TRUE(refuses([&] { net.belief_propagation(options); }, {"impossible"})) << seed;
      continue;
    }
    ++possible;
    const PropagatedMarginals result = net.belief_propagation(options);
    EXPECT_TRUE(result.converged);
    EXPECT_TRUE(all_near(result.probabilities, exact.marginals)) << seed;
  }
  EXPECT_GT(possible, 150);
}

TEST(BeliefPropagation, GivesProbabilitiesForAllPossibleEvidenceWithLoopsAndZeros) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const BayesNet net = random_network(seed, {.zeros = 0.4});
    const QueryOptions known = random_findings(net, seed);
    const Enumerated exact(net, known);
    if (exact.probability == 0) continue;
    const auto result = net.belief_propagation(knowing<PropagationOptions>(known));
    for (std::size_t k = 0; k < exact.marginals.size(); ++k) {
      EXPECT_TRUE(result.probabilities[k] >= 0 && result.probabilities[k] <= 1) << seed;
    }
  }
}

TEST(BeliefPropagation, KeepsAStateThatFallsFarBehind) {
  ManyChildren example(0.001);
  example.net.add("copy", a_or_b, {.parents = {"class"}, .table = {{1, 0}, {0, 1}}});
  for (int k = 0; k < 2000; ++k) {
    example.evidence.emplace_back(fmt::format("d{}", k), "a");
    example.net.add(example.evidence.back().first, a_or_b,
                    {.parents = {"copy"}, .table = {{0.001, 0.999}, {0.1, 0.9}}});
  }
  // The two sets of children favour opposite states by 1e4000 each, and leave the likelihood.
  const auto result = example.net.belief_propagation(
      {.evidence = example.evidence, .likelihood = {{"copy", {3, 1}}}});
  EXPECT_NEAR(result("class", "a"), 0.75, 1e-9);
  EXPECT_NEAR(result("copy", "a"), 0.75, 1e-9);
}

MarkovNet clique(std::size_t size, const Array& coupling, const Array& field) {
  Domain domain;
  std::vector<Potential> potentials;
  for (std::size_t v = 0; v < size; ++v) {
    domain.add(fmt::format("v{}", v), a_or_b);
    for (std::size_t u = 0; u < v; ++u)
      potentials.push_back({{domain.name(u), domain.name(v)}, coupling});
  }
  potentials.push_back({{"v0"}, field});
  return {domain, potentials};
}

// Around a single loop, the belief is the product of the leading left and right eigenvectors of the
// loop's matrix (Weiss, 2000). Here that is diag(3, 1) [[14, 13], [13, 14]].
TEST(BeliefPropagation, FindsTheKnownFixedPointOfOneLoop) {
  const MarkovNet net = clique(3, {{2, 1}, {1, 2}}, {3, 1});
  const double root = std::sqrt(28.0 * 28 + 4 * 39 * 13);
  for (const double damping : {0.0, 0.9}) {
    const auto result = net.belief_propagation({.damping = damping});
    EXPECT_TRUE(result.converged);
    EXPECT_NEAR(result("v0", "a"), (1 + 28 / root) / 2, 1e-8);
  }
  EXPECT_FALSE(net.belief_propagation({.max_iterations = 1}).converged);
  // Evidence cuts the loop.
  EXPECT_NEAR(net.belief_propagation({.evidence = {{"v1", "a"}}})("v0", "a"), 30.0 / 34, 1e-12);
}

TEST(BeliefPropagation, SaysWhenItDoesNotConverge) {
  // Around this loop the messages swap their states for ever.
  const auto result =
      clique(3, {{0, 1}, {1, 0}}, {3, 1}).belief_propagation({.max_iterations = 50});
  EXPECT_FALSE(result.converged);
  EXPECT_EQ(result.iterations, 50);
}

TEST(BeliefPropagation, TakesPotentialsOfAnySize) {
  const auto result =
      clique(2, {{1e308, 1e308}, {1e-308, 0}}, {1e-308, 1e308}).belief_propagation();
  EXPECT_NEAR(result("v0", "a"), 2.0 / 3, 1e-9);
}

TEST(BeliefPropagation, RefusesBadOptions) {
  EXPECT_TRUE(
      refuses([] { asia().belief_propagation({.max_iterations = 0}); }, {"max_iterations"}));
  EXPECT_TRUE(refuses([] { asia().belief_propagation({.tolerance = -1}); }, {"tolerance"}));
  EXPECT_TRUE(refuses([] { asia().belief_propagation({.damping = 1}); }, {"damping"}));
}

// Each pair of 36 causes has an effect that is seen, so that one table would hold all the causes.
TEST(ApproximateInference, AnswersWhereExactInferenceIsRefused) {
  constexpr int causes = 36;
  BayesNet net;
  Assignment evidence;
  for (int v = 0; v < causes; ++v) {
    const std::string name = fmt::format("c{}", v);
    net.add(name, a_or_b);
    for (int u = 0; u < v; ++u) {
      evidence.emplace_back(fmt::format("e{}_{}", u, v), "a");
      net.add(evidence.back().first, a_or_b,
              {.parents = {fmt::format("c{}", u), name},
               .table = {{0.51, 0.49}, {0.5, 0.5}, {0.5, 0.5}, {0.5, 0.5}}});
    }
  }
  EXPECT_TRUE(refuses([&] { net.marginals({.evidence = evidence}); }, {"GB"}));

  // By symmetry, only the number of causes in the first state matters.
  double total = 0;
  double first = 0;
  double ways = 1;
  for (int k = 0; k <= causes; ++k) {
    const double weight = ways * std::pow(1.02, k * (k - 1) / 2.0);
    total += weight;
    first += weight * k / causes;
    ways *= (causes - k) / (k + 1.0);
  }
  const auto weighted = net.likelihood_weighting({.evidence = evidence, .samples = 10'000});
  EXPECT_NEAR(weighted("c0", "a"), first / total, 4 * weighted.standard_errors("c0", "a"));
  const auto propagated = net.belief_propagation({.evidence = evidence});
  EXPECT_TRUE(propagated.converged);
  EXPECT_NEAR(propagated("c0", "a"), first / total, 1e-3);
}

}  // namespace
}  // namespace markova::test
