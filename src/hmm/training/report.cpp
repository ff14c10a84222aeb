#include "hmm/training/report.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "core/checks.hpp"
#include "core/number_type.hpp"
#include "core/shape.hpp"
#include "emission/parameter_reader.hpp"

namespace markova::hmm {
namespace {

std::vector<std::string> notes_on(const Estimate& estimate, const HMM& model,
                                  const Observations& x) {
  std::vector<std::string> notes;
  for (std::size_t j = 0; j < estimate.occupancy.size(); ++j) {
    if (estimate.occupancy[j] >= 0.5) continue;
    notes.push_back(fmt::format("state '{}' went unused: it explains {:.2g} of the {} steps",
                                model.states()[j], estimate.occupancy[j], x.steps()));
  }
  std::map<std::size_t, std::vector<std::size_t>> states_by_column;
  for (const emission::Floored& floored : estimate.floored)
    states_by_column[floored.column].push_back(floored.state);
  for (auto& [column, states] : states_by_column) {
    const std::string name = core::column_name(x, column);
    if (states.size() == model.state_count()) {
      notes.push_back(fmt::format(
          "{} is degenerate: within each state it is constant, or follows from the columns "
          "before it, so its variance was raised to a floor",
          name));
      continue;
    }
    std::ranges::sort(states);
    for (const std::size_t state : states) {
      notes.push_back(
          fmt::format("state '{}' collapsed in {}, so its variance was raised to a floor",
                      model.states()[state], name));
    }
  }
  return notes;
}

}  // namespace

Estimate in_order(const Estimate& estimate) {
  const Dynamics& dynamics = *estimate.dynamics;
  std::vector<std::size_t> order(dynamics.states());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t state) { return estimate.family->sort_key(state); });

  const Table by_target = core::reorder_columns(dynamics.transitions(), order).transposed();
  const auto& end = dynamics.end();
  Estimate sorted{std::make_shared<Dynamics>(
                      emission::reorder_rows(dynamics.start(), order),
                      core::reorder_columns(by_target, order).transposed(),
                      end ? std::optional(emission::reorder_rows(*end, order)) : std::nullopt),
                  estimate.family->reordered(order), estimate.floored, estimate.occupancy};
  for (std::size_t j = 0; j < sorted.occupancy.size(); ++j)
    sorted.occupancy[j] = estimate.occupancy[order[j]];
  for (emission::Floored& floored : sorted.floored) {
    floored.state =
        static_cast<std::size_t>(std::ranges::find(order, floored.state) - order.begin());
  }
  return sorted;
}

Fit report(const Estimate& estimate, double log_likelihood, std::vector<std::string> states,
           InputFormat input, std::size_t fixed_parameters, const Observations& x) {
  const Dynamics& dynamics = *estimate.dynamics;
  Fit fit{HMM(dynamics.start(), dynamics.transitions(), Emission(estimate.family),
              {.states = std::move(states), .end = dynamics.end(), .input = std::move(input)}),
          log_likelihood};
  fit.free_parameters = fit.model.free_parameters() - fixed_parameters;
  const auto count = static_cast<double>(fit.free_parameters);
  fit.aic = 2 * count - 2 * log_likelihood;
  fit.bic = count * std::log(static_cast<double>(core::observed_rows(x))) - 2 * log_likelihood;
  fit.notes = notes_on(estimate, fit.model, x);
  return fit;
}

}  // namespace markova::hmm
