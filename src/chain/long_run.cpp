#include "chain/long_run.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"

namespace markova::chain {

// State reduction (Grassmann, Taksar and Heyman): states are removed one by one, and their flow is
// passed on. It never subtracts, so a rare move keeps all its digits. A state that can no longer
// leave stands for a closed class, and is kept.
std::vector<double> long_run_distribution(const Table& transitions, std::span<const double> start) {
  constexpr std::size_t most_states = 10'000;
  const std::size_t states = transitions.rows();
  if (states > most_states) {
    core::fail("a stationary distribution is found for at most {} states, and there are {}",
               most_states, states);
  }
  Array flow = transitions.to_dense();
  std::vector<double> arrival(start.begin(), start.end());
  std::vector<double> leaving(states, 0.0);
  std::vector<std::size_t> closed;
  std::vector<std::size_t> targets;

  for (std::size_t k = states; k-- > 0;) {
    targets.clear();
    for (std::size_t j = 0; j < states; ++j) {
      if (j == k || flow(k, j) == 0 || (j > k && leaving[j] > 0)) continue;
      targets.push_back(j);
      leaving[k] += flow(k, j);
    }
    if (targets.empty()) {
      closed.push_back(k);
      continue;
    }
    const auto pass_on = [&](std::span<double> row) {
      if (row[k] == 0) return;
      for (const std::size_t j : targets) row[j] += row[k] * (flow(k, j) / leaving[k]);
    };
    for (std::size_t i = 0; i < k; ++i) pass_on(flow.row(i));
    pass_on(arrival);
  }

  // Putting the states back, each one's weight is its inflow over its outflow.
  std::vector<double> shares(states, 0.0);
  std::vector<double> weights(states);
  for (const std::size_t root : closed) {
    if (arrival[root] == 0) continue;
    std::ranges::fill(weights, 0.0);
    weights[root] = 1;
    for (std::size_t k = root + 1; k < states; ++k) {
      if (leaving[k] == 0) continue;
      double inflow = 0;
      for (std::size_t i = root; i < k; ++i) inflow += weights[i] * flow(i, k);
      if (inflow > leaving[k]) {
        // The largest weight stays at 1, so that none overflows.
        for (std::size_t i = root; i < k; ++i) weights[i] *= leaving[k] / inflow;
        inflow = leaving[k];
      }
      weights[k] = inflow / leaving[k];
    }
    const double total = std::reduce(weights.begin(), weights.end());
    for (std::size_t k = root; k < states; ++k) shares[k] += arrival[root] * weights[k] / total;
  }
  return shares;
}

}  // namespace markova::chain
