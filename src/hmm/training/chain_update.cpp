#include "hmm/training/chain_update.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "chain/long_run.hpp"
#include "emission/family.hpp"
#include "hmm/training/stationary_update.hpp"

namespace markova::hmm {
namespace {

// Calls `visit(part, index, probability, pseudo_count)`. A probability of zero is structure, which
// no prior changes.
template <class Visit>
void for_each_pseudo_count(const Dynamics& dynamics, const Rules& rules, Visit visit) {
  if (rules.prior.empty() && rules.smoothing == 0) return;
  const std::size_t states = dynamics.states();
  const auto visit_vector = [&](std::string_view name, const Array& probabilities, auto part) {
    const emission::PseudoCounts extra = rules.pseudo_counts(name, 1, states);
    for (std::size_t j = 0; j < states; ++j) {
      if (probabilities(j) > 0) visit(part, j, probabilities(j), extra(0, j));
    }
  };
  if (!rules.stationary) visit_vector("start", dynamics.start(), &ChainCounts::start);
  if (const auto& end = dynamics.end()) visit_vector("end", *end, &ChainCounts::end);

  const emission::PseudoCounts extra = rules.pseudo_counts("transitions", states, states);
  const emission::PseudoCounts stay = rules.pseudo_counts("stay", 1, states);
  const bool sticky = rules.prior.contains("stay");
  std::size_t slot = 0;
  dynamics.transitions().for_each([&](std::size_t i, std::size_t j, double probability) {
    // "stay" is an addition, and not a concentration that starts from 1.
    const double bonus = sticky && i == j ? stay(0, j) + 1 - rules.smoothing : 0;
    if (probability > 0) visit(&ChainCounts::transitions, slot, probability, extra(i, j) + bonus);
    ++slot;
  });
}

// Scales `counts` to sum to `total`. With too few to mean anything, takes `old` instead.
bool scale_to(std::span<double> counts, double others, double total, std::span<const double> old) {
  const double sum = std::reduce(counts.begin(), counts.end()) + others;
  if (sum < emission::least_weight) {
    std::ranges::copy(old, counts.begin());
    return false;
  }
  for (double& count : counts) count = count / sum * total;
  return true;
}

}  // namespace

std::shared_ptr<const Dynamics> made_stationary(Table transitions) {
  const std::vector<double> anywhere(transitions.rows(),
                                     1 / static_cast<double>(transitions.rows()));
  Array start = chain::long_run_distribution(transitions, anywhere);
  return std::make_shared<Dynamics>(std::move(start), std::move(transitions), std::nullopt);
}

std::shared_ptr<const Dynamics> normalize(const Dynamics& old, ChainCounts counts,
                                          const Rules& rules) {
  scale_to(counts.start, 0, 1, old.start().values());
  Array start = rules.freezes("start") || rules.stationary ? old.start() : Array(counts.start);
  std::optional<Array> end = old.end();
  if (rules.freezes("transitions"))
    return std::make_shared<Dynamics>(std::move(start), old.transitions(), std::move(end),
                                      old.named_states());

  Table transitions = old.transitions().with_values(std::move(counts.transitions));
  for (std::size_t i = 0; i < old.states(); ++i) {
    const std::span<double> row = transitions.row(i);
    if (!end || rules.freezes("end")) {
      scale_to(row, 0, end ? 1 - (*end)(i) : 1, old.transitions().row(i));
      continue;
    }
    const double sum = std::reduce(row.begin(), row.end()) + counts.end[i];
    if (scale_to(row, counts.end[i], 1, old.transitions().row(i))) (*end)(i) = counts.end[i] / sum;
  }
  const std::span<const double> before = old.transitions().values();
  for (std::size_t k = 0; rules.least_transition > 0 && k < before.size(); ++k) {
    double& probability = transitions.values()[k];
    probability = std::max(probability, std::min(before[k], rules.least_transition));
  }
  if (rules.stationary) return made_stationary(std::move(transitions));
  return std::make_shared<Dynamics>(std::move(start), std::move(transitions), std::move(end),
                                    old.named_states());
}

void add_pseudo_counts(const Dynamics& plain, const Rules& rules, ChainCounts& counts) {
  for_each_pseudo_count(plain, rules,
                        [&](auto part, std::size_t index, double /*probability*/, double count) {
                          (counts.*part)[index] += count;
                        });
}

std::shared_ptr<const Dynamics> update_chain(const Dynamics& old, ChainCounts counts,
                                             const Rules& rules) {
  if (const ChainForm* form = old.form()) return form->update(old, std::move(counts), rules);
  add_pseudo_counts(old, rules, counts);
  if (!rules.stationary || rules.freezes("transitions"))
    return normalize(old, std::move(counts), rules);
  return update_stationary(old, counts, normalize(old, counts, rules));
}

double log_prior(const Dynamics& dynamics, const Rules& rules) {
  double sum = dynamics.form() != nullptr ? dynamics.form()->log_prior(rules) : 0;
  for_each_pseudo_count(dynamics.plain(), rules,
                        [&](auto /*part*/, std::size_t /*index*/, double probability,
                            double count) { sum += count * std::log(probability); });
  return sum;
}

}  // namespace markova::hmm
