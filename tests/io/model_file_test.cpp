#include <iterator>

#include "files.hpp"

namespace markova::io_test {
namespace {

namespace fs = std::filesystem;

using ModelFile = FileTest;

constexpr std::string_view coin = R"({
  "format": "markova.hmm",
  "version": 1,
  "states": ["fair", "bent"],
  "start": [0.5, 0.5],
  "transitions": [
    [0.75, 0.25],
    [0.5, 0.5]
  ],
  "emission": {
    "family": "categorical",
    "symbols": ["H", "T"],
    "probabilities": [
      [0.5, 0.5],
      [0.125, 0.875]
    ]
  }
}
)";

HMM coin_with(std::string_view before, const std::string& after) {
  std::string text(coin);
  return from_json(text.replace(text.find(before), before.size(), after));
}

HMM with_transitions(const std::string& json) {
  return coin_with("[\n    [0.75, 0.25],\n    [0.5, 0.5]\n  ]", json);
}

void expect_round_trip(const HMM& model) {
  const HMM again = from_json(to_json(model));
  EXPECT_EQ(again.states(), model.states());
  EXPECT_EQ(again.start(), model.start());
  EXPECT_EQ(again.transitions(), model.transitions());
  EXPECT_EQ(again.end(), model.end());
  EXPECT_EQ(again.emission().family(), model.emission().family());
  EXPECT_EQ(again.emission().parameters(), model.emission().parameters());
  EXPECT_EQ(again.input(), model.input());
}

TEST_F(ModelFile, IsWrittenAMatrixRowToALine) { EXPECT_EQ(to_json(from_json(coin)), coin); }

TEST_F(ModelFile, EveryFormOfEmissionSurvivesExactly) {
  const Array means = {{0.1 + 0.2, 5e-324}, {-1e300, 123456789012345678.0}};
  const Table sparse = Table::sparse(2, 3, {{0, 2, 1.0}, {1, 0, 1.0 / 3}, {1, 1, 2.0 / 3}});
  for (const Emission& emission : std::vector<Emission>{
           Poisson({1.0 / 3, 2.0}),
           Gaussian({0.0, 1.0}, {1.0 / 7, 2.0}),
           Gaussian({0.0, 1.0}, Array::filled({1}, 0.3), {.covariance = "tied"}),
           Gaussian(means, {{1.0, 2.0}, {3.0, 4.0}}),
           Gaussian(means, {1.0, 2.0}, {.covariance = "spherical"}),
           Gaussian(means, {{1.0, 0.1}, {0.1, 4.0}}, {.covariance = "tied"}),
           Gaussian(means, {{{1.0, 0.1}, {0.1, 4.0}}, {{2.0, 0.0}, {0.0, 3.0}}}),
           Categorical({{0.333, 0.333, 0.333}, {0.1, 0.2, 0.7}}),
           Categorical(sparse, {"晴", "\"\\\n", "=1"}),
           Emission("categorical", {{"symbols", Array{1.0, 5.0, 9.0}}, {"probabilities", sparse}}),
       }) {
    expect_round_trip(HMM({1.0 / 3, 2.0 / 3}, {{0.9, 0.1}, {0.3, 0.7}}, emission));
  }
}

TEST_F(ModelFile, KeepsSparseTransitionsEndingsAndTheInputFormat) {
  const HMM model({1.0, 0.0}, Table::sparse(2, 2, {{0, 0, 0.5}, {0, 1, 0.25}}),
                  Gaussian({-0.0, 1.0}, {1.0, 1.0}),
                  {.states = {"冷", "hot"},
                   .end = Array{0.25, 1.0},
                   .input = {.columns = {"°C"}, .characters = true}});
  expect_round_trip(model);
  const HMM again = from_json(to_json(model));
  EXPECT_TRUE(again.transitions().is_sparse());
  EXPECT_TRUE(std::signbit(again.emission().array("means")(0)));
}

TEST_F(ModelFile, IndicesMayBeWrittenWithAPoint) {
  const std::string table = R"({"shape": [2.0, 2], "entries": [[0.0, 1.0, 1], [1, 0, 1]]})";
  EXPECT_EQ(with_transitions(table).transitions()(0, 1), 1);
  EXPECT_REFUSAL(with_transitions(R"({"shape": [2.5, 2], "entries": []})"), "whole number");
}

TEST_F(ModelFile, MistakesNameTheKey) {
  EXPECT_REFUSAL(coin_with("\"start\"", "\"strat\""), "unknown key 'strat'", "start");
  EXPECT_REFUSAL(coin_with("\"start\": [0.5, 0.5],", ""), "'start' is missing");
  EXPECT_REFUSAL(coin_with("\"start\"", "\"states\""), "'states' appears twice");
  EXPECT_REFUSAL(coin_with("\"symbols\"", "\"family\""), "'family' appears twice");
  EXPECT_REFUSAL(coin_with("\"symbols\"", "\"letters\""), "'emission'", "letters");
  EXPECT_REFUSAL(coin_with("markova.hmm", "other"), "'format'", "markova.hmm");
  EXPECT_REFUSAL(coin_with("1,", "2, \"novelty\": 0,"), "version 2", "upgrade");
  EXPECT_REFUSAL(coin_with("0.875", "\"0.875\""), "emission.probabilities[1][1]", "a number");
  EXPECT_REFUSAL(coin_with("\"bent\"", "null"), "states[1]", "null");
  EXPECT_REFUSAL(coin_with("0.875", "1e999"), "probabilities", "1e999");
  EXPECT_REFUSAL(with_transitions("[[1, 0], [1]]"), "transitions[1]", "2 items");
  EXPECT_REFUSAL(with_transitions("[1, 0]"), "transitions", "rows");
  EXPECT_REFUSAL(with_transitions("[[1, 0], [0.5, 0.4]]"), "transitions", "0.9");
  EXPECT_REFUSAL(from_json("[1]"), "an object");
}

TEST_F(ModelFile, SyntaxErrorsNameTheFileAndLine) {
  EXPECT_REFUSAL(load(write("broken.json", "{\n\"start\": [1,\n]}")), "broken.json", "line 3");
  EXPECT_REFUSAL(load(write("empty.json", "")), "empty.json", "not a JSON model");
  EXPECT_REFUSAL(load(folder / "absent.json"), "absent.json", "cannot be opened");
  EXPECT_REFUSAL(from_json("\"\xFF\""), "UTF-8");
}

TEST_F(ModelFile, SmallFilesCannotAskForMuchMemory) {
  EXPECT_REFUSAL(from_json(std::string(1000000, '[')), "nested");
  EXPECT_REFUSAL(with_transitions(R"({"shape": [4000000000000, 2], "entries": []})"),
                 "transitions.shape", "too large");
  EXPECT_REFUSAL(coin_with("[\n      [0.5, 0.5],\n      [0.125, 0.875]\n    ]",
                           R"({"shape": [2, 2000000000], "entries": [[0, 0, 1], [1, 0, 1]]})"),
                 "emission.probabilities.shape", "too large");
  EXPECT_REFUSAL(with_transitions(R"({"shape": [2, 2], "entries": [[0, -1, 1]]})"),
                 "transitions.entries[0][1]");
  EXPECT_REFUSAL(with_transitions(R"({"shape": [2, 2], "entries": [[0, 2, 1]]})"),
                 "transitions.entries");
}

TEST_F(ModelFile, SavingReplacesTheFileWhole) {
  const fs::path path = write("model.json", "old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, folder / "link.json");
  std::ifstream earlier_reader(path);

  from_json(coin).save(folder / "link.json");

  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(earlier_reader), {}), "old");
  EXPECT_EQ(to_json(load(path)), coin);
  EXPECT_TRUE(fs::is_symlink(folder / "link.json"));
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST_F(ModelFile, AFailedSaveNamesTheFileAndLeavesNothing) {
  EXPECT_REFUSAL(from_json(coin).save(folder / "no" / "model.json"), "model.json",
                 "cannot be written");
  EXPECT_REFUSAL(from_json(coin).save(folder), "cannot be written");
  EXPECT_TRUE(fs::is_empty(folder));
}

}  // namespace
}  // namespace markova::io_test
