#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cstring>

#include "support/compare.hpp"
#include "support/examples.hpp"

namespace markova::test {
namespace {

TEST(Model, RefusesPartsThatDoNotFit) {
  const Table even{{0.5, 0.5}, {0.5, 0.5}};
  const Poisson two({1, 2});
  EXPECT_TRUE(refuses([&] { HMM({0.5, 0.2}, even, two); }, {"start", "0.7"}));
  EXPECT_TRUE(refuses([&] { HMM({0.5, std::nan("")}, even, two); }, {"start", "entry 1"}));
  EXPECT_TRUE(refuses([&] { HMM({1}, even, two); }, {"2 x 2", "1 states"}));
  EXPECT_TRUE(refuses([&] { HMM({1, 0}, even, Poisson({1})); }, {"emission has 1"}));
  EXPECT_TRUE(
      refuses([&] { HMM({1, 0}, even, two, {.states = {"a", "a"}}); }, {"'a' appears twice"}));
  EXPECT_TRUE(refuses([&] { HMM({1, 0}, even, two, {.end = Array{0, 0.1}}); }, {"row 1", "end"}));
  EXPECT_TRUE(refuses([] { Array{{1, 2}, {3}}; }, {"row 1"}));
}

TEST(Model, SparseTablesStaySparse) {
  const Table moves = Table::sparse(2, 2, {{1, 1, 1}, {0, 1, 0.25}, {0, 0, 0.75}});
  const HMM model({1, 0}, moves,
                  Categorical(Table::sparse(2, 3, {{0, 0, 0.5}, {0, 1, 0.5}, {1, 2, 1}})));
  const HMM fitted = fit({0, 1, 1, 2, 2}, {.init = model}).model;
  EXPECT_EQ(fitted.transitions().values().size(), 3);
  EXPECT_TRUE(all_near(fitted.transitions().to_dense().values(), Array{2. / 3, 1. / 3, 0, 1}));
  EXPECT_TRUE(all_near(std::get<Table>(fitted.emission().parameter("probabilities")).values(),
                       Array{1. / 3, 2. / 3, 1}));
  EXPECT_TRUE(model.expected_transitions({0, 2}).is_sparse());
  EXPECT_TRUE(refuses([] { Table::sparse(2, 2, {{0, 0, 1}, {0, 0, 1}}); }, {"twice"}));
  EXPECT_TRUE(refuses([] { Table::sparse(2, 2, {{0, 2, 1}}); }, {"column 2", "outside"}));
}

template <class Number>
void expect_read_in_place(NumberType type) {
  constexpr std::size_t rows = 3000;
  const HMM model({0.5, 0.5}, {{0.9, 0.1}, {0.2, 0.8}}, Gaussian({{1, 5, 2}, {6, 2, 3}}, {4, 9}));
  Array values = Array::uninitialized({rows, 3});
  core::Random random(0);
  for (double& value : values.values()) value = static_cast<double>(random.index(8));

  constexpr auto size = static_cast<std::ptrdiff_t>(sizeof(Number));
  constexpr auto length = static_cast<std::ptrdiff_t>(rows);
  struct Layout {
    std::ptrdiff_t first, row_stride, column_stride;
  };
  // By rows, by columns, backwards, and misaligned with gaps.
  for (const Layout layout :
       {Layout{0, 3 * size, size}, Layout{0, size, length * size},
        Layout{3 * size * (length - 1), -3 * size, size}, Layout{1, 7 * size + 1, 2 * size}}) {
    std::vector<std::byte> memory(rows * 8 * sizeof(Number) + 1);
    for (std::ptrdiff_t k = 0; k < 3 * length; ++k) {
      const auto number = static_cast<Number>(values(static_cast<std::size_t>(k)));
      std::memcpy(
          memory.data() + layout.first + k / 3 * layout.row_stride + k % 3 * layout.column_stride,
          &number, sizeof number);
    }
    const auto x = Observations::view(
        {memory.data() + layout.first, type, rows, 3, layout.row_stride, layout.column_stride});
    on_every_target([&] {
      EXPECT_EQ(model.posterior(x), model.posterior(values));
      EXPECT_EQ(model.backward(x), model.backward(values));
    });
  }
}

TEST(Observations, AnyTypeAndStrideGivesTheSameBits) {
  expect_read_in_place<double>(NumberType::float64);
  expect_read_in_place<float>(NumberType::float32);
  expect_read_in_place<std::int64_t>(NumberType::int64);
  expect_read_in_place<std::int16_t>(NumberType::int16);
  expect_read_in_place<std::uint8_t>(NumberType::uint8);
}

TEST(Observations, LengthsMustAddUp) {
  const Observations x{1, 2, 3};
  EXPECT_TRUE(refuses([&] { x.with_lengths({1, 1}); }, {"add up to 2", "3 steps"}));
  EXPECT_TRUE(refuses([&] { x.with_lengths({4, SIZE_MAX}); }, {"more than the 3 steps"}));
}

TEST(Observations, ErrorsNameTheSource) {
  const auto x = Observations{{1, 2}, {3, HUGE_VAL}}
                     .with_input({.columns = {"open", "close"}})
                     .with_locator([](std::size_t row) {
                       return "prices.csv, line " + std::to_string(row + 2);
                     });
  EXPECT_TRUE(refuses([&] { HMM({1}, {{1}}, Gaussian({{0, 0}}, {1})).score(x); },
                      {"prices.csv, line 3", "column 'close'"}));
}

TEST(Model, JointChecksItsStates) {
  const Observations x{"red", "white"};
  EXPECT_TRUE(same_logarithm(boxes().joint(x, {0, 2}), std::log(0.2 * 0.5 * 0.3 * 0.3)));
  EXPECT_TRUE(refuses([&] { boxes().joint(x, {0}); }, {"1 labels for 2"}));
  EXPECT_TRUE(refuses([&] { boxes().joint(x, {0, 3}); }, {"step 1", "3"}));
  EXPECT_TRUE(
      refuses([&] { boxes().joint(x, {"box 1", "box 9"}); }, {"state 'box 9'", "box 1, box 2"}));
}

TEST(Model, SmallOnlyMethodsRefuseLargeInput) {
  EXPECT_EQ(boxes().enumerate_paths(std::vector<int>(4, 0)).probabilities.size(), 81);
  EXPECT_TRUE(
      refuses([] { boxes().enumerate_paths(std::vector<int>(100, 0)); }, {"3^100", "score"}));
  EXPECT_TRUE(refuses([] { boxes().explain(std::vector<int>(5000, 0)); }, {"small examples"}));
  EXPECT_TRUE(refuses([] { two_states(0, 1).explain({100}); }, {"out of a double's range"}));
  EXPECT_TRUE(
      refuses([] { boxes().explain(Observations{0, 0}.with_lengths({1, 1})); }, {"one sequence"}));
}

TEST(Sampling, FollowsTheChainAndTheSeed) {
  const Sample sample = boxes().sample(20, {.seed = 5, .sequences = 5000});
  const HMM counted =
      fit(sample.observations, {.labels = as_labels(sample.states), .smoothing = 0}).model;
  EXPECT_TRUE(all_near(counted.start().values(), boxes().start(), 0.025));
  EXPECT_TRUE(all_near(counted.transitions().values(), boxes().transitions().values(), 0.012));
  EXPECT_TRUE(sample.observations.is_text());
  EXPECT_EQ(boxes().sample(20, {.seed = 5, .sequences = 5000}).states, sample.states);
  EXPECT_NE(boxes().sample(20, {.seed = 6, .sequences = 5000}).states, sample.states);
}

TEST(Sampling, StopsWhenTheModelDoes) {
  const HMM model({1}, {{0.75}}, Poisson({1}), {.end = Array{0.25}});
  const Sample sample = model.sample(SIZE_MAX, {.sequences = 20'000});
  EXPECT_NEAR(static_cast<double>(sample.states.size()) / 20'000, 4, 0.1);
  EXPECT_TRUE(refuses([] { boxes().sample(SIZE_MAX); }, {"at most"}));
}

}  // namespace
}  // namespace markova::test
