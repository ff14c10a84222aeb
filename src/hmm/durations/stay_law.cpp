#include "hmm/durations/stay_law.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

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

double log_likelihood(const StayLaw& law, std::span<const double> weights) {
  double sum = 0;
  double log_mass = law.log_probability(0);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if (weights[k] > 0) sum += weights[k] * log_mass;
    log_mass += std::log(law.ratio(k));
  }
  return sum;
}

// The maximum among laws that end within the limit. For each dispersion it has the mean that is
// nearest to the weights' own, and a golden section finds the dispersion.
StayLaw law_at_limit(std::span<const double> weights, const StayLaw& unlimited, double share,
                     std::size_t most) {
  if (unlimited.dispersion == 0) return unlimited.shortened(share, most);
  while (weights.back() == 0) weights = weights.first(weights.size() - 1);
  const auto law_at = [&](double log_size) {
    return StayLaw{unlimited.extra, std::exp(-log_size)}.shortened(share, most);
  };
  // The best so far lies between the other two, and `far` is the further from it.
  double near = std::log(StayLaw::least_size);
  double far = std::log(StayLaw::most_size);
  double best = std::lerp(near, far, 2 - std::numbers::phi);
  double highest = log_likelihood(law_at(best), weights);
  while (std::abs(far - near) > 1e-6) {
    const double tried = std::lerp(best, far, 2 - std::numbers::phi);
    if (const double value = log_likelihood(law_at(tried), weights); value > highest) {
      near = std::exchange(best, tried);
      highest = value;
    } else {
      far = std::exchange(near, tried);
    }
  }
  return law_at(best);
}

}  // namespace

double StayLaw::ratio(std::size_t count) const {
  const auto k = static_cast<double>(count);
  return extra * (1 + k * dispersion) / ((1 + extra * dispersion) * (k + 1));
}

double StayLaw::log_probability(std::size_t count) const {
  using emission::log_gamma;
  const double first = dispersion > 0 ? -std::log1p(extra * dispersion) / dispersion : -extra;
  if (count == 0) return first;
  const auto k = static_cast<double>(count);
  if (dispersion == 0) return first + k * std::log(extra) - log_gamma(k + 1);
  const double size = 1 / dispersion;
  return first + k * std::log(final_stay()) + (log_gamma(k + size) - log_gamma(size)) -
         log_gamma(k + 1);
}

// The rest is below a geometric series.
bool StayLaw::ends_within(double share, std::size_t length) const {
  const double highest = std::max(ratio(length - 1), final_stay());
  if (highest == 0) return true;
  return highest < 1 &&
         log_probability(length - 1) + std::log(highest / (1 - highest)) <= std::log(share);
}

std::size_t StayLaw::reach(double share, std::size_t most) const {
  std::size_t enough = most + 1;
  for (std::size_t too_few = 0; enough - too_few > 1;) {
    const std::size_t middle = std::midpoint(too_few, enough);
    (ends_within(share, middle) ? enough : too_few) = middle;
  }
  return enough;
}

StayLaw StayLaw::shortened(double share, std::size_t most) const {
  // The margin is for the rounding of its parameters.
  share *= 0.999;
  if (ends_within(share, most)) return *this;
  StayLaw within{0, dispersion};
  double step = std::min(extra, static_cast<double>(most));
  for (int round = 0; round < 50; ++round) {
    step /= 2;
    if (StayLaw{within.extra + step, dispersion}.ends_within(share, most)) within.extra += step;
  }
  return within;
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

// From the last age on, the probabilities fall at least as fast as the highest of their ratios. If
// they may still rise, each hazard has a bound of its own.
std::vector<Hazard> StayLaw::bounded(std::size_t ages) const {
  std::vector<Hazard> all = hazards(ages);
  if (const double highest = std::max(ratio(ages - 1), final_stay()); highest < 1) {
    all.back().stay = highest;
  } else {
    all.back().leave = 1;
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
    const std::vector<double> weights = law.completed(counts, most);
    const StayLaw next = law_of(weights, with_dispersion);
    if (!next.ends_within(share, most)) {
      const StayLaw limited = law_at_limit(weights, next, share, most);
      return log_likelihood(limited, weights) > log_likelihood(law, weights) ? limited : law;
    }
    const double change = std::abs(next.extra - law.extra) / (1 + law.extra) +
                          std::abs(next.dispersion - law.dispersion);
    law = next;
    if (change < 1e-12) break;
  }
  return law;
}

}  // namespace markova::hmm
