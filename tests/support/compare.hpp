#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <concepts>
#include <functional>
#include <span>
#include <string_view>

#include "markova/markova.hpp"

namespace markova::test {

/// To 1e-9: relative for logarithms (absolute below 1), absolute for probabilities.
testing::AssertionResult same_logarithms(std::span<const double> actual,
                                         std::span<const double> expected);
testing::AssertionResult same_logarithm(double actual, double expected);
testing::AssertionResult all_near(std::span<const double> actual, std::span<const double> expected,
                                  double tolerance = 1e-9);
testing::AssertionResult all_near(std::span<const double> actual,
                                  const std::same_as<Array> auto& expected,
                                  double tolerance = 1e-9) {
  return all_near(actual, expected.values(), tolerance);
}

/// `call` throws Error, and its message holds every one of `words`.
testing::AssertionResult refuses(const std::function<void()>& call,
                                 std::initializer_list<std::string_view> words);

/// What the plain log-space code says of each sequence, stacked as the engine's results are.
struct Expected {
  Expected(const HMM& model, const Observations& x);

  std::vector<double> scores, path_scores, log_alpha, log_beta, filtered, smoothed;
  Array transitions;
};

/// Every kind of inference, through the public API.
void expect_engine_matches(const HMM& model, const Observations& x, const Expected& expected);
/// The same on each vector target of this processor.
void expect_exact_on_every_target(const HMM& model, const Observations& x);
void on_every_target(const std::function<void()>& check);

/// The model's emission log-likelihoods for one sequence, T x N.
Array log_likelihoods(const HMM& model, const Observations& x);
Observations as_labels(const Path& path);

}  // namespace markova::test
