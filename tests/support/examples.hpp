#pragma once

#include <initializer_list>
#include <vector>

#include "core/random.hpp"
#include "markova/markova.hpp"

namespace markova::test {

/// Li Hang, Statistical Learning Methods, chapter 10.
inline HMM boxes() {
  return {{0.2, 0.4, 0.4},
          {{0.5, 0.2, 0.3}, {0.3, 0.5, 0.2}, {0.2, 0.3, 0.5}},
          Categorical({{0.5, 0.5}, {0.4, 0.6}, {0.7, 0.3}}, {"red", "white"}),
          {.states = {"box 1", "box 2", "box 3"}}};
}

/// Major earthquakes a year, 1900 to 2006: USGS counts as tabulated by Zucchini and MacDonald.
inline Observations earthquakes() {
  return std::vector<int>{13, 14, 8,  10, 16, 26, 32, 27, 18, 32, 36, 24, 22, 23, 22, 18, 25, 21,
                          21, 14, 8,  11, 14, 23, 18, 17, 19, 20, 22, 19, 13, 26, 13, 14, 22, 24,
                          21, 22, 26, 21, 23, 24, 27, 41, 31, 27, 35, 26, 28, 36, 39, 21, 17, 22,
                          17, 19, 15, 34, 10, 15, 22, 18, 15, 20, 15, 22, 19, 16, 30, 27, 29, 23,
                          20, 16, 21, 21, 25, 16, 18, 15, 18, 14, 10, 15, 8,  15, 6,  11, 8,  7,
                          18, 16, 13, 12, 13, 20, 15, 16, 12, 18, 15, 16, 13, 15, 16, 11, 11};
}

struct NormalBlock {
  std::size_t steps;
  double mean;
  double deviation = 1;
};

inline std::vector<double> normal_blocks(std::initializer_list<NormalBlock> blocks) {
  core::Random random(1);
  std::vector<double> values;
  for (const NormalBlock& block : blocks) {
    for (std::size_t t = 0; t < block.steps; ++t)
      values.push_back(block.mean + block.deviation * random.normal());
  }
  return values;
}

inline std::vector<double> two_blocks() { return normal_blocks({{100, 0}, {100, 5}}); }

/// Two Gaussian states of variance 1, with a uniform start.
inline HMM two_states(double first_mean, double second_mean, double stay = 0.95) {
  return {{0.5, 0.5},
          {{stay, 1 - stay}, {1 - stay, stay}},
          Gaussian({first_mean, second_mean}, {1, 1})};
}

}  // namespace markova::test
