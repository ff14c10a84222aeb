#include <fmt/core.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <thread>

#include "support/compare.hpp"
#include "support/examples.hpp"
#include "support/random_case.hpp"

namespace markova::test {
namespace {

TEST(Freeze, CovariancesAreAboutTheFrozenMeans) {
  const std::vector<double> x = normal_blocks({{100, 0}, {100, 50}});
  const Fit result = fit(x, {.init = two_states(1, 52), .freeze = {"means"}});
  Array expected = Array::filled({2}, 0.0);
  for (std::size_t t = 0; t < 200; ++t)
    expected(t / 100) += std::pow(x[t] - (t < 100 ? 1 : 52), 2) / 100;
  EXPECT_EQ(result.model.emission().array("means"), (Array{1, 52}));
  EXPECT_TRUE(all_near(result.model.emission().array("covariances").values(), expected));
  EXPECT_EQ(result.free_parameters, 5);
  EXPECT_DOUBLE_EQ(result.aic, 10 - 2 * result.log_likelihood);
}

TEST(Freeze, EachGroupKeepsItsBits) {
  for (const std::string family : {"full", "poisson", "categorical_sparse"}) {
    core::Random random(2);
    const HMM start = random_model(3, Chain::dense, family_case(family), true, random);
    const Observations x =
        random_data(start, family_case(family), std::vector<std::size_t>(30, 12), {}, random);
    for (const std::string group : {"start", "transitions", "end", "emission"}) {
      SCOPED_TRACE(fmt::format("{} {}", family, group));
      const Fit result = fit(x, {.init = start, .freeze = {group}, .max_iterations = 20});
      const HMM& model = result.model;
      EXPECT_EQ(model.start() == start.start(), group == "start");
      EXPECT_EQ(model.transitions() == start.transitions(), group == "transitions");
      EXPECT_EQ(model.end() == start.end(), group == "transitions" || group == "end");
      EXPECT_EQ(model.emission().parameters() == start.emission().parameters(),
                group == "emission");
      EXPECT_GT(result.log_likelihood, start.score(x));
    }
  }
  EXPECT_TRUE(refuses([] { fit(two_blocks(), {.init = two_states(0, 5), .freeze = {"mean"}}); },
                      {"'mean'", "means"}));
  EXPECT_TRUE(refuses([] { fit(two_blocks(), {.states = 2, .freeze = {"means"}}); }, {"init"}));
}

TEST(Topologies, KeepTheirZerosAndTheirOrder) {
  const Observations x =
      Observations(normal_blocks({{30, 6}, {10, 0}, {50, 3}, {15, 6}, {40, 0}, {9, 3}}))
          .with_lengths({90, 64});
  const Fit forward = fit(x, {.states = 3, .topology = Topology::left_to_right});
  EXPECT_TRUE(all_near(forward.model.emission().array("means").values(), Array{6, 0, 3}, 0.4));
  EXPECT_EQ(forward.model.start(), (Array{1, 0, 0}));
  forward.model.transitions().for_each(
      [](std::size_t i, std::size_t j, double p) { EXPECT_EQ(p > 0, j == i || j == i + 1); });
  EXPECT_EQ(forward.free_parameters, 2 + 6);

  const std::vector<double> walk =
      normal_blocks({{40, 0}, {40, 4}, {40, 8}, {40, 12}, {40, 8}, {40, 4}, {40, 0}});
  const HMM banded = fit(walk, {.states = 4, .topology = Topology::banded}).model;
  EXPECT_TRUE(all_near(banded.emission().array("means").values(), Array{0, 4, 8, 12}, 0.4));
  banded.transitions().for_each(
      [](std::size_t i, std::size_t j, double p) { EXPECT_EQ(p > 0, i <= j + 1 && j <= i + 1); });
  EXPECT_TRUE(refuses(
      [] { fit({0.5, 1.5}, {.labels = Observations{1, 0}, .topology = Topology::left_to_right}); },
      {"step 0"}));
}

TEST(Priors, AreExtraCountsAndExtraSteps) {
  const Observations labels{0, 0, 0, 1};
  const auto with = [&](const Observations& x, const std::string& family, const Prior& prior) {
    return fit(x, {.emission = family, .labels = labels, .smoothing = 0, .prior = prior}).model;
  };
  const HMM counts = with({1, 2, 6, 7}, "poisson",
                          {{"start", {2}},
                           {"transitions", {1, 3}},
                           {"stay", {4}},
                           {"rates", {1, 10}},
                           {"rates_weight", {2}}});
  EXPECT_TRUE(all_near(counts.start().values(), Array{2. / 3, 1. / 3}));
  EXPECT_TRUE(all_near(counts.transitions().values(), Array{6. / 9, 3. / 9, 0, 1}));
  EXPECT_TRUE(all_near(counts.emission().array("rates").values(), Array{11. / 5, 9}));

  const Emission normal = with({1, 2, 6, 7}, "gaussian",
                               {{"means", {-1}},
                                {"means_weight", {1}},
                                {"covariances", {5}},
                                {"covariances_weight", {2}}})
                              .emission();
  EXPECT_TRUE(all_near(normal.array("means").values(), Array{2, 3}));
  EXPECT_TRUE(all_near(normal.array("covariances").values(),
                       Array{(17. + 9 + 10) / 5, (16. + 16 + 10) / 3}));
  EXPECT_TRUE(all_near(with({"a", "a", "b", "b"}, "", {{"probabilities", {3, 1}}})
                           .emission()
                           .array("probabilities")
                           .values(),
                       Array{0.8, 0.2, 2. / 3, 1. / 3}));

  EXPECT_TRUE(refuses([&] { with({1, 2, 6, 7}, "poisson", {{"rates", {1}}}); }, {"rates_weight"}));
  EXPECT_TRUE(
      refuses([&] { with({1, 2, 6, 7}, "poisson", {{"means", {1}}}); }, {"'means'", "rates"}));
  EXPECT_TRUE(refuses([&] { with({1, 2, 6, 7}, "poisson", {{"start", {0.5}}}); },
                      {"'start'", "1 or more"}));
  EXPECT_TRUE(
      refuses([&] { with({1, 2, 6, 7}, "poisson", {{"start", {1, 1, 1}}}); }, {"'start'", "(3)"}));
}

TEST(Priors, ThePenalisedLikelihoodNeverFalls) {
  for (const FamilyCase& family : family_cases()) {
    SCOPED_TRACE(family.name);
    core::Random random(4);
    const HMM start = random_model(3, Chain::zeros, family, true, random);
    const Observations x = random_data(start, family, {20, 15, 30}, {.missing = 0.05}, random);
    Prior prior{{"start", {3}}, {"transitions", {2}}, {"end", {4}}, {"stay", {5}}};
    const std::map<std::string_view, Prior> by_family{
        {"categorical", {{"probabilities", {5}}}},
        {"bigram", {{"given_previous", {5}}}},
        {"poisson", {{"rates", {40}}, {"rates_weight", {3}}}},
        {"gaussian",
         {{"means", {3}},
          {"means_weight", {4}},
          {"covariances", {9}},
          {"covariances_weight", {6}}}}};
    prior.merge(Prior(by_family.at(start.emission().family())));
    // From the most likely model, the likelihood itself can only fall.
    const Fit likeliest = fit(x, {.init = start, .max_iterations = 3});
    const Fit result = fit(x, {.init = likeliest.model,
                               .prior = prior,
                               .max_iterations = 30,
                               .tolerance = 0,
                               .accelerate = false});
    for (std::size_t k = 1; k < result.history.size(); ++k)
      EXPECT_GE(result.history[k], result.history[k - 1] - 1e-9 * std::abs(result.history[k]));
    EXPECT_LT(result.log_likelihood, likeliest.log_likelihood);
    EXPECT_TRUE(same_logarithm(result.log_likelihood, result.model.score(x)));
  }
}

TEST(Weights, CountASequenceThatManyTimes) {
  for (const auto& [topology, method] : {std::pair(Chain::dense, FitMethod::baum_welch),
                                         std::pair(Chain::tiny, FitMethod::baum_welch),
                                         std::pair(Chain::dense, FitMethod::viterbi)}) {
    core::Random random(5);
    const HMM start = random_model(3, topology, family_case("gaussian"), true, random);
    const Observations x =
        random_data(start, family_case("gaussian"), {9000, 50, 70}, {.outliers = 0.01}, random);
    std::vector<double> repeated;
    for (const auto& [first, last] :
         {std::pair(0, 9000), std::pair(0, 9000), std::pair(9050, 9120), std::pair(0, 9000)}) {
      for (int row = first; row < last; ++row)
        repeated.push_back(x.value(static_cast<std::size_t>(row)));
    }
    FitOptions options{
        .init = start, .method = method, .max_iterations = 2, .tolerance = 0, .accelerate = false};
    const Fit copies = fit(Observations(repeated).with_lengths({9000, 9000, 70, 9000}), options);
    options.weights = {3, 0, 1};
    const Fit weighted = fit(x, options);
    EXPECT_TRUE(same_logarithms(weighted.history, copies.history));
    EXPECT_TRUE(same_logarithm(weighted.bic, copies.bic));
    EXPECT_TRUE(all_near(weighted.model.start().values(), copies.model.start()));
  }
  EXPECT_TRUE(
      refuses([] { fit(two_blocks(), {.states = 2, .weights = {1, 1}}); }, {"2 weights for 1"}));
  EXPECT_TRUE(refuses([] { fit(two_blocks(), {.states = 2, .weights = {-1}}); }, {"weights[0]"}));
}

TEST(Weights, OfZeroOrSmallChangeNothingElse) {
  const Observations x = Observations{0, 1, 1, 1, 0, 2}.with_lengths({4, 2});
  EXPECT_EQ(fit(x, {.states = 1, .emission = "categorical", .weights = {1, 0}})
                .model.emission()
                .array("probabilities"),
            (Array{{0.25, 0.75}}));
  EXPECT_TRUE(fit(two_blocks(), {.states = 2, .weights = {0.01}}).notes.empty());
  EXPECT_TRUE(
      refuses([] { fit(two_blocks(), {.states = 2, .weights = {1e-3}}); }, {"0.2 observed steps"}));
}

TEST(PartlyLabelled, LeftToRightStatesComeInTheirOwnOrder) {
  const Observations words{"start", "start", "end", "end"};
  EXPECT_EQ(
      fit({0.5, 1, 5, 6}, {.labels = words, .topology = Topology::left_to_right}).model.states(),
      (std::vector<std::string>{"start", "end"}));
  std::vector<double> labels(150, std::nan(""));
  labels.back() = 2;
  const std::vector<double> x = normal_blocks({{50, 0}, {50, 5}, {50, 10}});
  const HMM model =
      fit(x, {.states = 3, .labels = Observations(labels), .topology = Topology::left_to_right})
          .model;
  EXPECT_TRUE(all_near(model.emission().array("means").values(), Array{0, 5, 10}, 0.4));
}

TEST(PartlyLabelled, SumsOverThePathsThatAgree) {
  const Observations x{"red", "white", "white", "red", "red"};
  const Enumeration all = boxes().enumerate_paths(x);
  double agreeing = 0;
  Array start = Array::filled({3}, 0.0);
  for (std::size_t p = 0; p < all.probabilities.size(); ++p) {
    if (all.paths[5 * p + 1] != 2 || all.paths[5 * p + 4] != 0) continue;
    agreeing += all.probabilities[p];
    start(static_cast<std::size_t>(all.paths[5 * p])) += all.probabilities[p];
  }
  for (double& share : start.values()) share /= agreeing;
  const Fit step = fit(x, {.init = boxes(),
                           .labels = Observations::coded({-1, 0, -1, -1, 1}, {"box 3", "box 1"}),
                           .smoothing = 0,
                           .max_iterations = 1,
                           .tolerance = 0});
  EXPECT_TRUE(same_logarithm(step.history[0], std::log(agreeing)));
  EXPECT_TRUE(all_near(step.model.start().values(), start));
  EXPECT_TRUE(same_logarithm(step.log_likelihood, step.model.score(x)));
}

TEST(PartlyLabelled, AFewLabelsNameTheStates) {
  const std::vector<double> x = normal_blocks({{15'000, 0}, {15'000, 5}, {10'000, 10}});
  std::vector<double> labels(x.size(), std::nan(""));
  labels[10] = 8;
  labels[15'010] = 3;
  const HMM model = fit(x, {.states = 3, .labels = Observations(labels)}).model;
  EXPECT_EQ(model.states(), (std::vector<std::string>{"3", "8", "unlabelled 1"}));
  EXPECT_TRUE(all_near(model.emission().array("means").values(), Array{5, 0, 10}, 0.05));
}

TEST(ViterbiTraining, EndsAtTheCountsOfItsOwnBestPath) {
  const Observations x = two_states(0, 2).sample(500).observations;
  const Fit result = fit(x, {.states = 2, .method = FitMethod::viterbi});
  ASSERT_TRUE(result.converged);
  const Decoding best = result.model.decode(x);
  EXPECT_TRUE(same_logarithm(result.history.back(), best.log_probability));
  const HMM counted = fit(x, {.labels = as_labels(best.states), .smoothing = 0}).model;
  EXPECT_TRUE(all_near(result.model.transitions().values(), counted.transitions().values()));
  EXPECT_TRUE(
      all_near(result.model.emission().array("means").values(), counted.emission().array("means")));
}

TEST(Progress, CoversTheSearchAndMayStopIt) {
  std::vector<FitProgress> seen;
  fit(two_blocks(), {.states = {2, 3}, .progress = [&](const FitProgress& now) {
                       seen.push_back(now);
                       return true;
                     }});
  ASSERT_FALSE(seen.empty());
  EXPECT_EQ(seen.front().stage, "search");
  EXPECT_EQ(seen.back().states, 3);
  EXPECT_TRUE(std::ranges::is_sorted(seen, {}, &FitProgress::fraction));
  EXPECT_EQ(seen.back().fraction, 1);

  for (const std::size_t steps : {200, 50'000}) {
    const Observations x = two_states(0, 5).sample(steps).observations;
    const Fit stopped =
        fit(x, {.states = 2, .progress = [](const FitProgress& /*now*/) { return false; }});
    EXPECT_EQ(stopped.stop_reason, StopReason::interrupted);
    EXPECT_FALSE(stopped.converged);
    EXPECT_TRUE(all_near(stopped.model.emission().array("means").values(), Array{0, 5}, 0.4));
  }
}

TEST(Progress, AnInterruptEndsAFitThatWouldNotEnd) {
  const Observations x = two_states(0, 1).sample(200'000).observations;
  std::atomic<bool> interrupt = false;
  std::jthread user;
  const Fit result = fit(x, {.init = two_states(0.4, 0.6),
                             .max_iterations = SIZE_MAX,
                             .tolerance = 0,
                             .progress =
                                 [&](const FitProgress& /*now*/) {
                                   if (!user.joinable())
                                     user = std::jthread([&] { interrupt = true; });
                                   return true;
                                 },
                             .interrupt = &interrupt});
  EXPECT_EQ(result.stop_reason, StopReason::interrupted);
  EXPECT_TRUE(same_logarithm(result.log_likelihood, result.model.score(x)));
  EXPECT_GT(result.log_likelihood, result.history[0]);
  // Even before its first step, a fit has a valid model to give.
  EXPECT_EQ(fit(x, {.states = {2, 3}, .interrupt = &interrupt}).stop_reason,
            StopReason::interrupted);
}

TEST(Progress, TheBarWaitsAndCleansUp) {
  const FitProgress half{.stage = "fit", .states = 3, .log_likelihood = -12.5, .fraction = 0.5};
  ProgressBar patient(std::chrono::hours(1));
  EXPECT_EQ(patient.update(half) + patient.clear(), "");
  ProgressBar eager(std::chrono::seconds(0));
  const std::string line = "[##########..........]  50% fit: 3 states, log-likelihood -12.5";
  EXPECT_EQ(eager.update(half), "\r" + line);
  EXPECT_EQ(eager.clear(), fmt::format("\r{:{}}\r", "", line.size()));
}

}  // namespace
}  // namespace markova::test
