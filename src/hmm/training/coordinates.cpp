#include "hmm/training/coordinates.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/probability.hpp"
#include "hmm/model.hpp"

namespace markova::hmm {

std::vector<double> coordinates_of(const Estimate& estimate, const Rules& rules) {
  const Dynamics& dynamics = estimate.dynamics->plain();
  std::vector<double> point;
  core::append_roots(dynamics.start().values(), point);
  core::append_roots(dynamics.transitions().values(), point);
  if (const auto& end = dynamics.end()) core::append_roots(end->values(), point);
  if (const ChainForm* form = estimate.dynamics->form()) form->append_coordinates(point);
  estimate.family->append_coordinates(rules, point);
  return point;
}

Estimate estimate_at(std::span<const double> point, const Estimate& like, const Rules& rules) {
  const Dynamics& dynamics = like.dynamics->plain();
  ChainCounts counts{std::vector<double>(dynamics.states()),
                     Buffer<double>(dynamics.transitions().values().size()),
                     std::vector<double>(dynamics.end() ? dynamics.states() : 0)};
  for (const auto part :
       std::initializer_list<std::span<double>>{counts.start, counts.transitions, counts.end}) {
    core::square(point.first(part.size()), part);
    point = point.subspan(part.size());
  }
  std::shared_ptr<const Dynamics> chain = normalize(dynamics, std::move(counts), rules);
  if (const ChainForm* form = like.dynamics->form()) {
    const std::shared_ptr<const ChainForm> moved = form->at(point, *chain);
    if (!moved) return {};
    chain = (rules.freezes(form->name()) ? *form : *moved).over(std::move(chain));
  }
  return {std::move(chain), like.family->at(point, rules), like.floored, like.occupancy};
}

namespace {

Estimate mixed(const Estimate& estimate, const Estimate& blank, double share, const Rules& rules) {
  std::vector<double> point = coordinates_of(estimate, rules);
  const ChainForm* form = estimate.dynamics->form();
  // The form stays as it is.
  const std::vector<double> neutral = coordinates_of(
      {form != nullptr ? blank.dynamics->with_form(*form) : blank.dynamics, blank.family}, rules);
  for (std::size_t k = 0; k < point.size(); ++k) point[k] += share * (neutral[k] - point[k]);
  return estimate_at(point, estimate, rules);
}

}  // namespace

Estimate made_possible(const Estimate& estimate, const Estimate& blank, const Trainer& trainer) {
  if (trainer.log_likelihood(estimate) > core::impossible) return estimate;
  return mixed(estimate, blank, 1e-3, trainer.rules());
}

Estimate loosened(const Estimate& estimate, const Estimate& blank, const Trainer& trainer) {
  Estimate loose = mixed(estimate, blank, 0.03, trainer.rules());
  const Dynamics& chain = *loose.dynamics;
  if (!trainer.rules().stationary)
    loose.dynamics =
        std::make_shared<Dynamics>(blank.dynamics->start(), chain.transitions(), chain.end());
  if (Emission::emits_symbols(estimate.family->name())) return loose;
  // Numbers stay where they are, since tight states would be blurred.
  return made_possible({loose.dynamics, estimate.family}, blank, trainer);
}

double largest_change(const Estimate& before, const Estimate& after) {
  const auto old = numeric_parameters(*before.dynamics, *before.family);
  const auto fresh = numeric_parameters(*after.dynamics, *after.family);
  double largest = 0;
  for (std::size_t part = 0; part < old.size(); ++part) {
    for (std::size_t k = 0; k < old[part].second.size(); ++k) {
      largest = std::max(largest, std::abs(old[part].second(k) - fresh[part].second(k)));
    }
  }
  return largest;
}

}  // namespace markova::hmm
