// Maximises Q(A) = sum of n(i, j) log A(i, j) + sum of s(i) log p(i), where p A = p.
//
// The slope of the second sum in A(i, j) is p(i) h(j), for (I - A + 1 p) h = s / p. With that sum
// taken as linear, the best row i is n(i, j) / (lambda - p(i) h(j)), for the lambda at which it
// sums to 1. That lies uphill, so a step toward it, halved if need be, raises Q.

#include "hmm/training/stationary_update.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/linear_algebra.hpp"
#include "core/probability.hpp"
#include "emission/family.hpp"

namespace markova::hmm {
namespace {

double expected_log(std::span<const double> counts, std::span<const double> probabilities) {
  double sum = 0;
  for (std::size_t k = 0; k < counts.size(); ++k)
    sum += counts[k] > 0 ? counts[k] * std::log(probabilities[k]) : 0;
  return sum;
}

double objective(const Dynamics& chain, const ChainCounts& counts) {
  return expected_log(counts.start, chain.start().values()) +
         expected_log(counts.transitions, chain.transitions().values());
}

std::vector<double> slopes(const Dynamics& chain, std::span<const double> start_counts) {
  const std::size_t states = chain.states();
  Array system = chain.transitions().to_dense();
  std::vector<double> h(states);
  for (std::size_t i = 0; i < states; ++i) {
    for (std::size_t j = 0; j < states; ++j)
      system(i, j) = (i == j ? 1 : 0) - system(i, j) + chain.start()(j);
    h[i] = start_counts[i] > 0 ? start_counts[i] / chain.start()(i) : 0;
  }
  core::solve(system.values(), h);
  return h;
}

// `row` holds counts. The sum of count / (lambda + gap) is convex and falls in lambda, so Newton's
// method on its reciprocal climbs to the root from a lambda at which one term is 1.
void solve_row(std::span<double> row, std::span<double> bonuses) {
  double top = core::impossible;
  for (std::size_t k = 0; k < row.size(); ++k) top = row[k] > 0 ? std::max(top, bonuses[k]) : top;
  double lambda = 0;
  for (std::size_t k = 0; k < row.size(); ++k) {
    bonuses[k] = row[k] > 0 ? top - bonuses[k] : 1;
    lambda = std::max(lambda, row[k] - bonuses[k]);
  }
  double sum = 0;
  for (int round = 0;; ++round) {
    double slope = sum = 0;
    for (std::size_t k = 0; k < row.size(); ++k) {
      sum += row[k] / (lambda + bonuses[k]);
      slope += row[k] / (lambda + bonuses[k]) / (lambda + bonuses[k]);
    }
    if (sum - 1 < 1e-14 || round == 100) break;
    lambda += sum * (sum - 1) / slope;
  }
  for (std::size_t k = 0; k < row.size(); ++k) row[k] /= (lambda + bonuses[k]) * sum;
}

Table uphill(const Dynamics& chain, const ChainCounts& counts) {
  const std::vector<double> h = slopes(chain, counts.start);
  Table target = chain.transitions().with_values(counts.transitions);
  std::vector<double> bonuses;
  for (std::size_t i = 0; i < chain.states(); ++i) {
    const std::span<double> row = target.row(i);
    bonuses.resize(row.size());
    for (std::size_t k = 0; k < row.size(); ++k)
      bonuses[k] = chain.start()(i) * h[target.column(i, k)];
    if (std::reduce(row.begin(), row.end()) >= emission::least_weight) solve_row(row, bonuses);
    // No counts, or a chain in separate parts, for which h is not defined.
    if (!(std::abs(std::reduce(row.begin(), row.end()) - 1) < 1e-9))
      std::ranges::copy(chain.transitions().row(i), row.begin());
  }
  return target;
}

}  // namespace

std::shared_ptr<const Dynamics> update_stationary(const Dynamics& old, const ChainCounts& counts,
                                                  std::shared_ptr<const Dynamics> plain) {
  std::shared_ptr<const Dynamics> best = std::move(plain);
  if (objective(*best, counts) < objective(old, counts)) best = made_stationary(old.transitions());
  double value = objective(*best, counts);
  // EM comes back here at every iteration, from where it left off, so a few rounds are enough.
  for (int round = 0; round < 4; ++round) {
    Table target = uphill(*best, counts);
    const double before = value;
    for (int halving = 0; halving < 8 && value == before; ++halving) {
      auto candidate = made_stationary(target);
      if (const double reached = objective(*candidate, counts); reached > value) {
        best = std::move(candidate);
        value = reached;
      }
      std::ranges::transform(target.values(), best->transitions().values(), target.values().begin(),
                             [](double a, double b) { return (a + b) / 2; });
    }
    if (!(value - before > 1e-9)) break;
  }
  return best;
}

}  // namespace markova::hmm
