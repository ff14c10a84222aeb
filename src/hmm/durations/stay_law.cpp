#include "hmm/durations/stay_law.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "emission/family.hpp"
#include "emission/special.hpp"

namespace markova::hmm {
namespace {

// x - log(1 + x), without the cancellation.
double above_log1p(double x) {
  return x < 1e-3 ? x * x * (1.0 / 2 - x * (1.0 / 3 - x * (1.0 / 4 - x / 5))) : x - std::log1p(x);
}

// The maximum for counts of 0, 1, ... with these weights. The mean is theirs, whatever the size.
StayLaw law_of(std::vector<double> weights, bool with_dispersion) {
  std::partial_sum(weights.rbegin(), weights.rend(), weights.rbegin());
  const double total = weights[0];
  const auto beyond = std::span(weights).subspan(1);
  const double mean = std::reduce(beyond.begin(), beyond.end()) / total;
  if (!with_dispersion) return {mean, 0};
  // The slope in the size, times its square. The digammas of the usual form telescope.
  const auto slope = [&](double size) {
    double sum = 0;
    for (std::size_t k = 1; k < beyond.size(); ++k)
      sum += beyond[k] * static_cast<double>(k) / (size + static_cast<double>(k));
    return size * (size * above_log1p(mean / size) - sum / total);
  };
  return {mean, 1 / emission::falling_root(slope, StayLaw::least_size, StayLaw::most_size)};
}

}  // namespace

double StayLaw::ratio(std::size_t count) const {
  const auto k = static_cast<double>(count);
  return extra * (1 + k * dispersion) / ((1 + extra * dispersion) * (k + 1));
}

std::size_t StayLaw::reach(double share, std::size_t most) const {
  double log_mass = dispersion > 0 ? -std::log1p(extra * dispersion) / dispersion : -extra;
  const double log_share = std::log(share);
  for (std::size_t k = 0; k < most; ++k) {
    // The ratios head for final_stay() without turning, so the rest is below a geometric series.
    const double highest = std::max(ratio(k), final_stay());
    if (highest < 1 && (highest == 0 || log_mass + std::log(highest / (1 - highest)) <= log_share))
      return k + 1;
    log_mass += std::log(ratio(k));
  }
  return most + 1;
}

// The odds of going on are P(more than k) / P(k), and follow from those at k + 1 without a
// subtraction.
std::vector<Hazard> StayLaw::hazards(std::size_t ages) const {
  constexpr double most_odds = 1e300;
  double odds = 0;
  double term = 1;
  for (std::size_t k = ages; term > 1e-19 * odds && odds < most_odds; ++k) {
    term *= ratio(k);
    odds += term;
  }
  std::vector<Hazard> all(ages);
  for (std::size_t k = ages; k-- > 0;) {
    odds = std::min(ratio(k) * (1 + odds), most_odds);
    all[k] = {1 / (1 + odds), odds / (1 + odds)};
  }
  return all;
}

// The weight of each length, once the stays that were cut off have run on under this law.
std::vector<double> StayLaw::completed(std::span<const AgeCounts> counts, std::size_t most) const {
  const std::vector<Hazard> ahead = hazards(counts.size() + reach(1e-17, 2 * most));
  std::vector<double> weights(ahead.size(), 0.0);
  double running = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if (k < counts.size()) {
      weights[k] = counts[k].left;
      running += counts[k].cut_off;
    }
    weights[k] += running * ahead[k].leave;
    running *= ahead[k].stay;
    if (running < 1e-100) running = 0;
  }
  return weights;
}

StayLaw StayLaw::fitted(std::span<const AgeCounts> counts, bool with_dispersion, double share,
                        std::size_t most) const {
  double stays = 0;
  for (const AgeCounts& age : counts) stays += age.left + age.cut_off;
  StayLaw law = *this;
  // EM within the M-step, which costs nothing beside a pass over the data.
  for (int round = 0; round < 12 && stays >= emission::least_weight; ++round) {
    const StayLaw next = law_of(law.completed(counts, most), with_dispersion);
    if (next.reach(share, most) > most) break;
    const double change = std::abs(next.extra - law.extra) / (1 + law.extra) +
                          std::abs(next.dispersion - law.dispersion);
    law = next;
    if (change < 1e-12) break;
  }
  return law;
}

}  // namespace markova::hmm
