#include <algorithm>
#include <cmath>
#include <utility>

#include "emission/family.hpp"
#include "hmm/durations/ages.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/training/chain_update.hpp"

namespace markova::hmm {
namespace {

struct StayCounts {
  ChainCounts plain;
  /// By state, then by age.
  std::vector<std::vector<AgeCounts>> ages;
};

StayCounts sort_counts(const Dynamics& chain, const ChainCounts& counts) {
  const std::size_t named = chain.named_states();
  const Table& ways = chain.plain().transitions();
  StayCounts sorted{{{counts.start.data(), counts.start.data() + named},
                     Buffer<double>(ways.values().size(), 0.0),
                     std::vector<double>(named, 0.0)},
                    {named, std::vector<AgeCounts>(chain.states() / named)}};
  const double* count = counts.transitions.data();
  chain.transitions().for_each([&](std::size_t state, std::size_t next, double /*probability*/) {
    const std::size_t j = state % named;
    AgeCounts& age = sorted.ages[j][state / named];
    const bool goes_on = next % named == j;
    if (!goes_on) sorted.plain.transitions[ways.find(j, next)] += *count;
    (goes_on ? age.stayed : age.left) += *count++;
  });
  for (std::size_t state = 0; state < chain.states(); ++state) {
    AgeCounts& age = sorted.ages[state % named][state / named];
    (chain.end() ? age.left : age.cut_off) += counts.end[state];
    sorted.plain.end[state % named] += counts.end[state];
  }
  return sorted;
}

// Each age has a hazard of its own, which is the share of its stays that left.
void update_free(Durations& durations, std::size_t state, std::vector<Hazard> hazards,
                 std::span<const AgeCounts> counts, const Rules& rules) {
  double reaching = 1;
  for (std::size_t k = 0; k < hazards.size(); ++k) {
    Hazard& hazard = hazards[k];
    const double left = counts[k].left + (hazard.leave > 0 ? rules.smoothing : 0);
    const double stayed = counts[k].stayed + (hazard.stay > 0 ? rules.smoothing : 0);
    if (const double sum = left + stayed; sum >= emission::least_weight) {
      hazard = {std::max(left / sum, std::min(hazard.leave, rules.least_transition)),
                std::max(stayed / sum, std::min(hazard.stay, rules.least_transition))};
    }
    durations.probabilities(state, k) = reaching * (k + 1 < hazards.size() ? hazard.leave : 1);
    reaching *= hazard.stay;
  }
  durations.stay(state) = hazards.back().stay;
}

// Those that the stays reached, and a margin for the next step's.
std::size_t ages_in_use(std::span<const AgeCounts> counts) {
  std::size_t ages = counts.size();
  while (ages > 1 && counts[ages - 2].stayed < negligible_age / 100) --ages;
  return ages + ages / 16 + 2;
}

}  // namespace

std::shared_ptr<const Dynamics> DurationForm::update(const Dynamics& old, ChainCounts counts,
                                                     const Rules& rules) const {
  const Dynamics& plain = old.plain();
  const std::size_t most = most_ages(plain);
  StayCounts sorted = sort_counts(old, counts);
  Durations next = durations_;
  std::size_t ages = 2;
  for (std::size_t j = 0; j < states(); ++j) {
    if (is_never_left(plain, j)) continue;
    const std::span<const AgeCounts> own = sorted.ages[j];
    ages = std::max(ages, ages_in_use(own));
    if (rules.freezes(name())) continue;
    if (is_free()) {
      update_free(next, j, hazards(j, own.size()), own, rules);
      continue;
    }
    const StayLaw fitted = law(j).fitted(own, !next.sizes.empty(), overlong_share, most);
    next.means(j) = 1 + fitted.extra;
    if (!next.sizes.empty())
      next.sizes(j) = std::clamp(1 / fitted.dispersion, StayLaw::least_size, StayLaw::most_size);
  }
  return std::make_shared<DurationForm>(std::move(next), std::min(ages, most))
      ->over(update_chain(plain, std::move(sorted.plain), rules));
}

double DurationForm::log_prior(const Rules& rules) const {
  double sum = 0;
  for (std::size_t j = 0; is_free() && rules.smoothing > 0 && j < states(); ++j) {
    for (const auto [leave, stay] : hazards(j, durations_.probabilities.shape()[1]))
      sum += std::log(leave > 0 ? leave : 1) + std::log(stay > 0 ? stay : 1);
  }
  return rules.smoothing * sum;
}

}  // namespace markova::hmm
