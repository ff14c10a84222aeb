#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/random.hpp"
#include "markova/dynamic_network.hpp"
#include "network/dynamic/inference.hpp"
#include "network/support.hpp"
#include "support/compare.hpp"

namespace markova::test {
namespace {

using network::dynamic::Inference;
using network::dynamic::Task;
using network::dynamic::Timeline;
using SliceTuning = network::dynamic::Tuning;
using Names = std::vector<std::string>;
using Numbers = std::vector<double>;
using Sizes = std::vector<std::size_t>;

constexpr double infinity = std::numeric_limits<double>::infinity();
// By the HMM engine, by elimination, and by elimination that keeps as little as it can.
const std::vector<SliceTuning> slice_tunings = {
    {}, {.by_hmm = false}, {.by_hmm = false, .history_bytes = 0, .plan_bytes = 0}};

// Russell and Norvig's umbrella world.
DynamicNetwork umbrella() {
  return DynamicNetwork({{.name = "rain",
                          .states = {"yes", "no"},
                          .previous = {"rain"},
                          .table = {{0.7, 0.3}, {0.3, 0.7}}},
                         {.name = "umbrella",
                          .states = {"yes", "no"},
                          .parents = {"rain"},
                          .table = {{0.9, 0.1}, {0.2, 0.8}}}});
}

// A ring of binary chains, each drawn towards its neighbour and seen through a noisy sensor.
DynamicNetwork coupled(std::size_t chains, bool linked = true) {
  std::vector<DynamicNode> nodes;
  for (std::size_t k = 0; k < chains; ++k) {
    const std::string name = fmt::format("x{}", k);
    nodes.push_back({.name = name,
                     .states = {"0", "1"},
                     .previous = {name, linked ? fmt::format("x{}", (k + 1) % chains) : "y0"},
                     .table = {{0.95, 0.05}, {0.7, 0.3}, {0.25, 0.75}, {0.1, 0.9}}});
    nodes.push_back({.name = fmt::format("y{}", k),
                     .states = {"0", "1"},
                     .parents = {name},
                     .table = {{0.9, 0.1}, {0.15, 0.85}}});
  }
  return DynamicNetwork(nodes);
}

Cases without_initial(Cases cases, char initial) {
  std::erase_if(cases.columns, [&](const auto& column) { return column.name[0] == initial; });
  return cases;
}

Cases rows_of(Cases cases, std::size_t first, std::size_t last) {
  for (auto& column : cases.columns) {
    column.codes = {column.codes.data() + first, column.codes.data() + last};
  }
  return cases;
}

QueryOptions as_evidence(const Cases& x) {
  QueryOptions known;
  for (const auto& column : x.columns) {
    for (std::size_t t = 0; t < x.rows(); ++t) {
      if (column.codes[t] == Cases::missing) continue;
      known.evidence.emplace_back(fmt::format("{}[{}]", column.name, t),
                                  column.states[static_cast<std::size_t>(column.codes[t])]);
    }
  }
  return known;
}

DynamicNetwork random_dynamic(core::Random& random, std::size_t count, std::size_t most_states) {
  Sizes sizes(count);
  for (std::size_t& size : sizes)
    size = random.uniform() < 0.1 ? 1 : 2 + random.index(most_states - 1);
  // Adds some of the variables in [from, to), and multiplies the rows by their states.
  const auto choose = [&](std::size_t from, std::size_t to, std::size_t& rows) {
    Names names;
    for (std::size_t v = from; v < to; ++v) {
      if (random.uniform() > 1.3 / static_cast<double>(count)) continue;
      names.push_back(fmt::format("v{}", v));
      rows *= sizes[v];
    }
    return names;
  };
  const auto table = [&](std::size_t rows, std::size_t states) {
    Array values = Array::uninitialized({rows, states});
    for (std::size_t i = 0; i < rows; ++i) {
      const auto row = values.row(i);
      for (double& value : row) value = random.uniform() < 0.15 ? 0 : random.exponential();
      row[random.index(states)] += 0.1;
      const double sum = std::reduce(row.begin(), row.end());
      for (double& value : row) value /= sum;
    }
    return values;
  };
  std::vector<DynamicNode> nodes(count);
  for (std::size_t v = 0; v < count; ++v) {
    DynamicNode& node = nodes[v];
    node.name = fmt::format("v{}", v);
    for (std::size_t k = 0; k < sizes[v]; ++k) node.states.push_back(std::to_string(k));
    std::size_t rows = 1;
    node.previous = choose(0, count, rows);
    node.parents = choose(v + 1, count, rows);
    node.table = table(rows, sizes[v]);
    if (random.uniform() < 0.4) continue;
    rows = 1;
    const Names parents = choose(v + 1, count, rows);
    node.first = Conditional{parents, table(rows, sizes[v])};
  }
  return DynamicNetwork(nodes);
}

// Each column is hidden, whole or patchy.
Cases blanked(Cases x, core::Random& random) {
  for (auto& column : x.columns) {
    const double share = std::array{0.0, 0.4, 1.0}[random.index(3)];
    for (std::int32_t& code : column.codes) code = random.uniform() < share ? Cases::missing : code;
  }
  return x;
}

struct Answers {
  Numbers scores = {}, filtered = {}, smoothed = {};
  double best = 0;
};

Answers by_tuning(const DynamicNetwork& net, const Cases& x, const Sizes& lengths,
                  const SliceTuning& tuning) {
  const auto& model = net.implementation();
  const Timeline timeline(model, x, lengths);
  Sizes all(model.size());
  std::iota(all.begin(), all.end(), 0);
  const auto run = [&](Task task) {
    return Inference(timeline, task, {}, tuning).run(model.tables, all);
  };
  const auto marginals = [&](Task task) {
    const Array table = run(task).marginals;
    return Numbers(table.values().begin(), table.values().end());
  };
  const Cases path = network::to_cases(run(Task::decode).path, model.domain);
  for (const auto& column : path.columns) EXPECT_EQ(std::ranges::count(column.codes, -1), 0);
  return {run(Task::score).scores, marginals(Task::filter), marginals(Task::smooth),
          net.score(path, {.lengths = lengths})};
}

void expect_same(const Answers& actual, const Answers& expected) {
  EXPECT_TRUE(same_logarithms(actual.scores, expected.scores));
  EXPECT_TRUE(all_near(actual.filtered, expected.filtered));
  EXPECT_TRUE(all_near(actual.smoothed, expected.smoothed));
  EXPECT_TRUE(same_logarithm(actual.best, expected.best));
}

void add_by_unrolling(const DynamicNetwork& net, const Cases& x, Answers& answers) {
  const auto width = static_cast<std::ptrdiff_t>(net.domain().offset(net.domain().size()));
  const BayesNet unrolled = net.unroll(x.rows());
  const QueryOptions known = as_evidence(x);
  answers.scores.push_back(unrolled.log_probability({}, known));
  answers.best += unrolled.most_probable(known).log_probability;
  const auto smoothed = unrolled.marginals(known).probabilities;
  answers.smoothed.insert(answers.smoothed.end(), smoothed.begin(), smoothed.end());
  for (std::size_t t = 1; t <= x.rows(); ++t) {
    const auto so_far = net.unroll(t).marginals(as_evidence(rows_of(x, 0, t))).probabilities;
    answers.filtered.insert(answers.filtered.end(), so_far.end() - width, so_far.end());
  }
}

TEST(Dynamic, UmbrellaWorld) {
  const Cases x = Cases::from_rows({"umbrella"}, {{"yes"}, {"yes"}, {"no"}, {"yes"}, {"yes"}});
  const DynamicNetwork net = umbrella();
  EXPECT_NEAR(net.filter(x)(0, "rain", "yes"), 0.818, 5e-4);
  EXPECT_NEAR(net.filter(x)(1, "rain", "yes"), 0.883, 5e-4);
  const StepMarginals smoothed = net.posterior(rows_of(x, 0, 2), {.targets = {"rain"}});
  EXPECT_EQ(smoothed.probabilities.shape(), (Shape{2, 2}));
  EXPECT_NEAR(smoothed(0, "rain", "yes"), 0.883, 5e-4);
  const DynamicDecoding path = net.decode(x);
  EXPECT_EQ(path.states.columns[0].codes, (Path{0, 0, 1, 0, 0}));
  EXPECT_TRUE(same_logarithm(path.log_probability,
                             std::log(0.5 * std::pow(0.9, 4) * 0.8 * 0.7 * 0.7 * 0.3 * 0.3)));
  EXPECT_EQ(net.free_parameters(), 5U);
  EXPECT_FALSE(net.node("umbrella").first);
  EXPECT_EQ(net.unroll(3).parents("rain[2]"), Names{"rain[1]"});
}

TEST(Dynamic, EqualsEnumeration) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    core::Random random(seed);
    const DynamicNetwork net = random_dynamic(random, 3, 2);
    const Cases x = blanked(net.sample(3, {.seed = seed}), random);
    const auto& model = net.implementation();
    const Enumerated exact(net.unroll(3), as_evidence(x));
    std::vector<Array> counts = network::dynamic::zero_counts(model);
    double best = 0;
    enumerate(net.unroll(3), as_evidence(x), [&](const Sizes& states, double probability) {
      best = std::max(best, probability);
      for (std::size_t k = 0; k < 9; ++k) {
        std::size_t cell = 0;
        for (const std::size_t slot : model.scope(k % 3, k < 3)) {
          cell = cell * model.state_count(slot) + states[k / 3 * 3 + slot - (slot < 3 ? 0 : 6)];
        }
        counts[model.table_of(k % 3, k < 3)](cell) += probability / exact.probability;
      }
    });
    EXPECT_TRUE(same_logarithm(net.score(x), std::log(exact.probability)));
    EXPECT_TRUE(all_near(net.posterior(x).probabilities.values(), exact.marginals));
    EXPECT_TRUE(same_logarithm(net.decode(x).log_probability, std::log(best)));
    const Timeline timeline(model, x, {});
    for (const SliceTuning& tuning : slice_tunings) {
      const auto found = Inference(timeline, Task::count, {}, tuning).run(model.tables);
      EXPECT_TRUE(same_logarithm(found.scores[0], std::log(exact.probability)));
      for (std::size_t f = 0; f < counts.size(); ++f) {
        EXPECT_TRUE(all_near(found.counts[f].values(), counts[f]));
      }
    }
  }
}

TEST(Dynamic, EqualsTheUnrolledNetwork) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    core::Random random(seed);
    const DynamicNetwork net = random_dynamic(random, 2 + seed % 6, 3);
    // The second sequence is the start of a longer one.
    const Cases x =
        rows_of(blanked(net.sample(7, {.seed = seed, .sequences = 2}), random), 0, 8 + seed % 5);
    Answers expected;
    add_by_unrolling(net, rows_of(x, 0, 7), expected);
    expected.scores.push_back(0);
    add_by_unrolling(net, rows_of(x, 7, x.rows()), expected);
    for (const SliceTuning& tuning : slice_tunings) {
      expect_same(by_tuning(net, x, {7, 0, x.rows() - 7}, tuning), expected);
    }
  }
}

TEST(Dynamic, ManyCoupledChainsEqualTheUnrolledNetwork) {
  const DynamicNetwork net = coupled(12);
  const Cases x = without_initial(net.sample(4), 'x');
  Answers expected;
  add_by_unrolling(net, x, expected);
  expect_same(by_tuning(net, x, {}, {}), expected);
}

TEST(Dynamic, FiltersTenThousandSteps) {
  const DynamicNetwork net = coupled(3);
  Cases x = without_initial(net.sample(10'000), 'x');
  for (std::size_t t = 0; t < x.rows(); t += 7) x.columns[t % 3].codes[t] = Cases::missing;
  const Answers whole = by_tuning(net, x, {}, slice_tunings[0]);
  expect_same(by_tuning(net, x, {}, {.by_hmm = false, .history_bytes = 0}), whole);
  EXPECT_LT(whole.scores[0], -5000);
  // The chain forgets, so a short run ends where the long one does.
  const auto tail = net.unroll(100).marginals(as_evidence(rows_of(x, 9900, 10'000))).probabilities;
  EXPECT_TRUE(all_near(std::span(whole.filtered).last(12), std::span(tail).last(12)));
}

TEST(Dynamic, AStateFarBehindCanStillWin) {
  const DynamicNetwork net(
      {{.name = "x",
        .states = {"well", "broken"},
        .previous = {"x"},
        .table = {{0.9, 0.1}, {0, 1}},
        .first = Conditional{.table = {1, 0}}},
       {.name = "y", .states = {"a", "b"}, .parents = {"x"}, .table = {{1, 1e-30}, {1e-30, 1}}}});
  std::vector<Names> rows(221, {"a"});
  std::fill_n(rows.begin() + 1, 20, Names{"b"});
  for (const SliceTuning& tuning : slice_tunings) {
    const Answers found = by_tuning(net, Cases::from_rows({"y"}, rows), {}, tuning);
    EXPECT_TRUE(same_logarithm(found.scores[0], 220 * std::log(0.9) + 20 * std::log(1e-30)));
    EXPECT_TRUE(same_logarithm(found.best, found.scores[0]));
    EXPECT_NEAR(found.smoothed[4 * 20], 1, 1e-9);
    EXPECT_NEAR(found.filtered[4 * 20], 0, 1e-9);
  }
}

TEST(Dynamic, TinyTransitionsDoNotVanishInTheirProduct) {
  const Array rarely = {{1, 1e-200}, {0, 1}};
  const Conditional off = {.table = {1, 0}};
  const DynamicNetwork net({{"a", {"0", "1"}, {"a"}, {}, rarely, off},
                            {"b", {"0", "1"}, {"b"}, {}, rarely, off},
                            {"both", {"0", "1"}, {}, {"a", "b"}, {1, 0, 1, 0, 1, 0, 0, 1}}});
  EXPECT_TRUE(
      same_logarithm(net.score(Cases::from_rows({"both"}, {{"0"}, {"1"}})), 2 * std::log(1e-200)));
}

TEST(Dynamic, UnlinkedChainsCostTheirSum) {
  const DynamicNetwork net = coupled(60, false);
  const Cases x = without_initial(net.sample(5), 'x');
  EXPECT_TRUE(same_logarithm(net.score(x), net.unroll(5).log_probability({}, as_evidence(x))));
  const DynamicNetwork linked = coupled(60);
  EXPECT_TRUE(refuses([&] { linked.filter(x); }, {"memory", "unrolled"}));
  EXPECT_TRUE(refuses(
      [&] {
        coupled(12).posterior(without_initial(coupled(12).sample(9), 'x'),
                              {.memory_limit = 100'000});
      },
      {"about", "100 kB"}));
  // A few gaps in what is otherwise seen cost only where they are.
  Cases patchy = linked.sample(60);
  for (std::size_t k = 0; k < 60; ++k) patchy.columns[2 * k].codes[k] = Cases::missing;
  EXPECT_TRUE(same_logarithm(linked.score(patchy),
                             linked.unroll(60).log_probability({}, as_evidence(patchy))));
}

TEST(Dynamic, AnUnrolledHmmGivesItsAnswers) {
  const Categorical cones({{0.7, 0.2, 0.1}, {0.1, 0.25, 0.65}}, {"1", "2", "3"});
  const std::string text = "233232322313311121113121112332322";
  const Observations x = Observations::characters(text);
  for (const HMM& model :
       {HMM({0.4, 0.6}, {{0.8, 0.2}, {0.3, 0.7}}, cones),
        HMM({0.5, 0.5}, {{0.8, 0.1}, {0.1, 0.7}}, cones, {.end = Array{0.1, 0.2}})}) {
    const BayesNet net = unroll(model, text.size());
    QueryOptions known;
    for (std::size_t t = 0; t < text.size(); ++t) {
      known.evidence.emplace_back(fmt::format("symbol[{}]", t), text.substr(t, 1));
      if (!model.end()) continue;
      known.evidence.emplace_back(fmt::format("end[{}]", t), t + 1 < text.size() ? "no" : "yes");
    }
    EXPECT_TRUE(same_logarithm(net.log_probability({}, known), model.score(x)));
    const Marginals marginals = net.marginals(known);
    const MostProbable best = net.most_probable(known);
    const Array posterior = model.posterior(x);
    const Decoding path = model.decode(x);
    EXPECT_TRUE(same_logarithm(best.log_probability, path.log_probability));
    for (std::size_t t = 0; t < text.size(); ++t) {
      const std::string name = fmt::format("state[{}]", t);
      EXPECT_TRUE(all_near(marginals[name], posterior.row(t)));
      EXPECT_EQ(
          std::ranges::count(best.assignment, std::pair(name, std::to_string(path.states[t]))), 1);
    }
  }
  EXPECT_TRUE(refuses([] { unroll(HMM({1}, {{1}}, Poisson({2})), 3); }, {"categorical"}));
}

TEST(Dynamic, CountingRecoversTheTables) {
  const DynamicNetwork truth = coupled(3);
  const Sizes lengths(2000, 20);
  const Cases x = truth.sample(20, {.sequences = 2000});
  const DynamicFit fit = fit_dynamic_network(x, {.structure = truth, .lengths = lengths});
  EXPECT_EQ(fit.stop_reason, StopReason::counted);
  EXPECT_TRUE(same_logarithm(fit.log_likelihood, fit.model.score(x, {.lengths = lengths})));
  EXPECT_EQ(fit.free_parameters, truth.free_parameters());
  for (const DynamicNode& node : truth.nodes()) {
    EXPECT_TRUE(all_near(fit.model.node(node.name).table.values(), node.table, 0.02));
  }
}

TEST(Dynamic, EmNeverFallsAndRecoversTheTables) {
  // The sensor also depends on its own past.
  const DynamicNetwork truth(
      {{"x", {"0", "1"}, {"x"}, {}, {{0.95, 0.05}, {0.1, 0.9}}},
       {"y", {"0", "1"}, {"y"}, {"x"}, {{0.9, 0.1}, {0.3, 0.7}, {0.7, 0.3}, {0.1, 0.9}}},
       {"z", {"0", "1"}, {}, {"x"}, {{0.85, 0.15}, {0.2, 0.8}}}});
  const Sizes lengths(100, 100);
  Cases x = without_initial(truth.sample(100, {.sequences = 100}), 'x');
  for (std::size_t t = 0; t < x.rows(); t += 7) x.columns[t % 2].codes[t] = Cases::missing;
  const DynamicFit fit =
      fit_dynamic_network(x, {.structure = truth, .lengths = lengths, .restarts = 3});
  EXPECT_TRUE(fit.converged);
  EXPECT_TRUE(std::ranges::is_sorted(fit.history));
  EXPECT_GT(fit.log_likelihood, truth.score(x, {.lengths = lengths}));
  EXPECT_TRUE(same_logarithm(fit.log_likelihood, fit.model.score(x, {.lengths = lengths})));
  const std::size_t low = fit.model.node("z").table(0, 0) > 0.5 ? 0 : 1;
  EXPECT_NEAR(fit.model.node("x").table(low, low), 0.95, 0.02);
  EXPECT_NEAR(fit.model.node("y").table(1, low, 0), 0.7, 0.04);
  EXPECT_NEAR(fit.model.node("z").table(1 - low, 1), 0.8, 0.03);
}

TEST(Dynamic, EmStepsAreBaumWelchSteps) {
  const Cases x = without_initial(umbrella().sample(300), 'r');
  const auto& codes = x.columns[0].codes;
  const HMM hmm({0.5, 0.5}, {{0.7, 0.3}, {0.3, 0.7}}, Categorical({{0.9, 0.1}, {0.2, 0.8}}));
  const Fit expected = fit(std::vector<int>(codes.begin(), codes.end()),
                           {.init = hmm, .max_iterations = 5, .tolerance = 0, .accelerate = false});
  const DynamicFit found = fit_dynamic_network(x, {.init = umbrella(),
                                                   .smoothing = 0,
                                                   .max_iterations = 5,
                                                   .tolerance = 0,
                                                   .accelerate = false});
  EXPECT_TRUE(same_logarithms(found.history, expected.history));
  EXPECT_TRUE(
      all_near(found.model.node("rain").table.values(), expected.model.transitions().values()));
  EXPECT_FALSE(found.converged);
}

TEST(Dynamic, EmByEliminationRisesAlikeOnAnyThreads) {
  const DynamicNetwork net = coupled(9);
  const Cases x = without_initial(net.sample(10, {.sequences = 8}), 'x');
  DynamicFitOptions options = {
      .init = net, .lengths = Sizes(8, 10), .max_iterations = 4, .accelerate = false, .threads = 1};
  const Numbers history = fit_dynamic_network(x, options).history;
  ASSERT_EQ(history.size(), 5U);
  for (std::size_t k = 1; k < history.size(); ++k) EXPECT_GT(history[k], history[k - 1]);
  options.threads = 3;
  EXPECT_EQ(fit_dynamic_network(x, options).history, history);
}

TEST(Dynamic, ImpossibleStepsAreNamed) {
  const DynamicNetwork net({{"x", {"0", "1"}, {"x"}, {}, {{1, 0}, {0, 1}}},
                            {"y", {"0", "1"}, {}, {"x"}, {{1, 0}, {0, 1}}}});
  for (const Names& columns : {Names{"y"}, Names{"x"}, Names{"x", "y"}}) {
    std::vector<Names> rows;
    for (const char* state : {"1", "0", "0", "1", "1"}) rows.emplace_back(columns.size(), state);
    const Cases x = Cases::from_rows(columns, rows);
    const Sizes lengths = {1, 4};
    EXPECT_TRUE(same_logarithms(net.score_per_sequence(x, {.lengths = lengths}),
                                Numbers{std::log(0.5), -infinity}));
    for (const SliceTuning& tuning : slice_tunings) {
      EXPECT_TRUE(refuses([&] { by_tuning(net, x, lengths, tuning); }, {"sequence 1, step 2"}));
    }
    EXPECT_TRUE(refuses([&] { fit_dynamic_network(x, {.init = net, .lengths = lengths}); },
                        {"sequence 1, step 2"}));
  }
}

TEST(Dynamic, RefusesBadInput) {
  const Names two = {"0", "1"};
  const auto building = [](const std::vector<DynamicNode>& nodes) {
    return [nodes] { DynamicNetwork{nodes}; };
  };
  EXPECT_TRUE(refuses(building({{"a", two, {"b"}}}), {"'b'", "'a'"}));
  EXPECT_TRUE(refuses(building({{"a", two, {}, {"b"}}, {"b", two, {}, {"a"}}}), {"cycle"}));
  EXPECT_TRUE(
      refuses(building({{"a", two, {"a"}, {}, {{1, 0}, {0.5, 0.4}}}}), {"a[t-1]=1", "0.9"}));
  EXPECT_TRUE(refuses(building({{"a", two, {"a"}, {}, {}, Conditional{.table = {0.5, 0.4}}}}),
                      {"first step", "0.9"}));
  const Cases x = umbrella().sample(3);
  EXPECT_TRUE(refuses([&] { umbrella().score(x, {.lengths = {2}}); }, {"lengths"}));
  EXPECT_TRUE(refuses([&] { umbrella().score({}); }, {"no steps"}));
  EXPECT_TRUE(refuses([&] { umbrella().unroll(1'000'000'000); }, {"too many"}));
  EXPECT_TRUE(refuses([&] { fit_dynamic_network(x, {}); }, {"structure", "init"}));
}

}  // namespace
}  // namespace markova::test
