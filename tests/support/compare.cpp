#include "support/compare.hpp"

#include <algorithm>
#include <cmath>

#include "hmm/inference.hpp"
#include "hmm/model.hpp"
#include "hmm/reference.hpp"
#include "hmm/step_moves.hpp"
#include "kernels/target.hpp"
#include "support/random_case.hpp"

namespace markova::test {
namespace {

template <class Tolerance>
testing::AssertionResult compare(std::span<const double> actual, std::span<const double> expected,
                                 Tolerance tolerance) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values instead of " << expected.size();
  }
  for (std::size_t k = 0; k < actual.size(); ++k) {
    if (actual[k] == expected[k]) continue;
    if (std::isfinite(expected[k]) && std::abs(actual[k] - expected[k]) <= tolerance(expected[k]))
      continue;
    return testing::AssertionFailure()
           << "value " << k << " is " << actual[k] << " instead of " << expected[k];
  }
  return testing::AssertionSuccess();
}

void append(std::vector<double>& to, const Array& values) {
  to.insert(to.end(), values.values().begin(), values.values().end());
}

// Filtering is smoothing of a prefix, but that would be quadratic; it is also alpha, normalised.
// This plain recursion keeps the digits that the table of log alpha has lost to its offset.
void append_filtered(std::vector<double>& to, const HMM& model, const Array& b,
                     const Observations& rows) {
  hmm::StepMoves moves(*model.implementation().dynamics);
  const std::size_t states = model.state_count();
  std::vector<long double> logs(states);
  for (std::size_t j = 0; j < states; ++j)
    logs[j] = std::log(static_cast<long double>(model.start()(j)));
  const auto add_logs = [](long double x, long double y) {
    return std::isinf(std::min(x, y)) ? std::max(x, y)
                                      : std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
  };
  for (std::size_t t = 0; t < b.shape()[0]; ++t) {
    long double sum = -HUGE_VALL;
    for (std::size_t j = 0; j < states; ++j) sum = add_logs(sum, logs[j] += b(t, j));
    for (long double& value : logs) to.push_back(static_cast<double>(std::exp(value -= sum)));
    std::vector<long double> next(states, -HUGE_VALL);
    if (t + 1 < rows.steps()) moves.leave(rows, t);
    moves.logarithms().for_each([&](std::size_t i, std::size_t j, double move) {
      if (std::isfinite(move)) next[j] = add_logs(next[j], logs[i] + move);
    });
    logs = next;
  }
}

}  // namespace

testing::AssertionResult same_logarithms(std::span<const double> actual,
                                         std::span<const double> expected) {
  return compare(actual, expected,
                 [](double value) { return 1e-9 * std::max(1.0, std::abs(value)); });
}

testing::AssertionResult same_logarithm(double actual, double expected) {
  return same_logarithms({&actual, 1}, {&expected, 1});
}

testing::AssertionResult all_near(std::span<const double> actual, std::span<const double> expected,
                                  double tolerance) {
  return compare(actual, expected, [tolerance](double /*value*/) { return tolerance; });
}

testing::AssertionResult refuses(const std::function<void()>& call,
                                 std::initializer_list<std::string_view> words) {
  try {
    call();
  } catch (const Error& error) {
    for (const std::string_view word : words) {
      if (std::string_view(error.what()).find(word) != std::string_view::npos) continue;
      return testing::AssertionFailure() << "'" << word << "' is not in: " << error.what();
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

Array log_likelihoods(const HMM& model, const Observations& x) {
  const auto density = emission::bind(*model.emission().implementation(), x);
  return hmm::log_likelihood_table({*model.implementation().dynamics, *density, x});
}

Observations as_labels(const Path& path) { return std::vector<int>(path.begin(), path.end()); }

Expected::Expected(const HMM& model, const Observations& x)
    : transitions(Array::filled({model.state_count(), model.state_count()}, 0.0)) {
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    scores.push_back(0);
    path_scores.push_back(0);
    if (x.boundaries()[s] == x.boundaries()[s + 1]) continue;
    const Observations rows = rows_of(x, x.boundaries()[s], x.boundaries()[s + 1]);
    const Array b = log_likelihoods(model, rows);
    const Explanation tables = hmm::reference_tables(*model.implementation().dynamics, b, rows);
    scores.back() = tables.probability;
    path_scores.back() = tables.path_probability;
    append(log_alpha, tables.alpha);
    append(log_beta, tables.beta);
    append(smoothed, tables.gamma);
    append_filtered(filtered, model, b, rows);
    for (std::size_t k = 0; k < tables.xi.size(); ++k)
      transitions(k % transitions.size()) += tables.xi(k);
  }
}

void expect_engine_matches(const HMM& model, const Observations& x, const Expected& expected) {
  EXPECT_TRUE(same_logarithms(model.score_per_sequence(x), expected.scores)) << "score";
  EXPECT_TRUE(same_logarithms(model.forward(x).values(), expected.log_alpha)) << "forward";
  EXPECT_TRUE(same_logarithms(model.backward(x).values(), expected.log_beta)) << "backward";
  EXPECT_TRUE(all_near(model.filter(x).values(), expected.filtered)) << "filter";
  EXPECT_TRUE(all_near(model.posterior(x).values(), expected.smoothed)) << "posterior";
  EXPECT_TRUE(same_logarithms(model.expected_transitions(x).to_dense().values(),
                              expected.transitions.values()))
      << "transitions";

  // Paths are compared by their probability, since ties are real.
  const Decoding best = model.decode(x);
  EXPECT_TRUE(same_logarithms(best.per_sequence, expected.path_scores)) << "decode";
  EXPECT_TRUE(same_logarithm(model.joint(x, as_labels(best.states)), best.log_probability))
      << "path";

  const Path likeliest = model.decode(x, {.method = DecodeMethod::posterior}).states;
  for (std::size_t t = 0; t < x.steps(); ++t) {
    const auto row =
        std::span(expected.smoothed).subspan(t * model.state_count(), model.state_count());
    ASSERT_GE(row[static_cast<std::size_t>(likeliest[t])], std::ranges::max(row) - 1e-9)
        << "step " << t;
  }
}

void on_every_target(const std::function<void()>& check) {
  const std::string usual = kernels::current_target();
  for (const std::string& target : kernels::available_targets()) {
    SCOPED_TRACE(target);
    kernels::use_target(target);
    ASSERT_EQ(vector_target(), target);
    check();
  }
  kernels::use_target(usual);
}

void expect_exact_on_every_target(const HMM& model, const Observations& x) {
  const Expected expected(model, x);
  on_every_target([&] { expect_engine_matches(model, x, expected); });
}

}  // namespace markova::test
