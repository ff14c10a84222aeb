#include "hmm/training/report.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/checks.hpp"
#include "core/shape.hpp"
#include "emission/lines.hpp"
#include "emission/parameter_reader.hpp"
#include "hmm/training/extent.hpp"

namespace markova::hmm {

Estimate reordered(const Estimate& estimate, std::span<const std::size_t> order) {
  const Dynamics& dynamics = estimate.dynamics->plain();
  const Table by_target = core::reorder_columns(dynamics.transitions(), order).transposed();
  const auto& end = dynamics.end();
  Estimate sorted{std::make_shared<Dynamics>(
                      emission::reorder_rows(dynamics.start(), order),
                      core::reorder_columns(by_target, order).transposed(),
                      end ? std::optional(emission::reorder_rows(*end, order)) : std::nullopt),
                  estimate.family->reordered(order), estimate.floored, estimate.occupancy};
  if (const ChainForm* form = estimate.dynamics->form())
    sorted.dynamics = form->reordered(order)->over(sorted.dynamics);
  for (std::size_t j = 0; j < sorted.occupancy.size(); ++j)
    sorted.occupancy[j] = estimate.occupancy[order[j]];
  for (emission::Floored& floored : sorted.floored) {
    floored.state =
        static_cast<std::size_t>(std::ranges::find(order, floored.state) - order.begin());
  }
  return sorted;
}

Estimate in_order(const Estimate& estimate) {
  std::vector<std::size_t> order(estimate.dynamics->named_states());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t state) { return estimate.family->sort_key(state); });
  return reordered(estimate, order);
}

std::vector<std::string> notes_on(const Estimate& estimate, const std::vector<std::string>& states,
                                  const TrainingData& data) {
  const Dynamics& chain = *estimate.dynamics;
  std::vector<std::string> notes;
  if (chain.form() != nullptr) notes = chain.form()->notes(chain.plain(), states);
  for (std::size_t j = 0; j < estimate.occupancy.size(); ++j) {
    const double steps = estimate.occupancy[j];
    if (steps < 1e-3) {
      notes.push_back(fmt::format("state {} went unused: it explains none of the {} steps",
                                  core::quote(states[j]), steps_of(data)));
    } else if (estimate.family->is_conditional() ? estimate.is_thin(j)
                                                 : steps < estimate.family->least_occupancy()) {
      notes.push_back(
          fmt::format("state {} explains only {:.2g} steps, too few to measure its spread",
                      core::quote(states[j]), steps));
    } else if (estimate.is_thin(j)) {
      notes.push_back(fmt::format(
          "a component of state {} explains only {:.2g} steps, too few to measure its spread",
          core::quote(states[j]), steps * estimate.family->least_share(j)));
    }
  }
  if (estimate.family->regressors() > 0) {
    for (const std::size_t column :
         emission::constant_regressors(*estimate.family, scales_of(data))) {
      notes.push_back(
          fmt::format("{} is constant, and each state has an intercept of its own; leave it out",
                      core::column_name(data.x, column)));
    }
  }
  std::map<std::size_t, std::vector<std::size_t>> states_by_column;
  for (const emission::Floored& floored : estimate.floored)
    states_by_column[floored.column].push_back(floored.state);
  for (auto& [column, collapsed] : states_by_column) {
    const std::string name = core::column_name(data.x, column);
    if (collapsed.size() == states.size()) {
      notes.push_back(fmt::format(
          "{} is degenerate: within each state it is constant, or follows from the columns "
          "before it, so its variance was raised to a floor",
          name));
      continue;
    }
    std::ranges::sort(collapsed);
    for (const std::size_t state : collapsed) {
      notes.push_back(fmt::format("state {} collapsed in {}, so its variance was raised to a floor",
                                  core::quote(states[state]), name));
    }
  }
  return notes;
}

}  // namespace markova::hmm
