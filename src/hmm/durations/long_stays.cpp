#include "hmm/durations/long_stays.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/probability.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/durations/oldest_age.hpp"

namespace markova::hmm {
namespace {

struct LongStay {
  std::size_t state;
  std::size_t steps;
  bool is_cut_off;
};

std::vector<LongStay> long_stays(const Dynamics& chain, std::span<const std::int32_t> path) {
  std::vector<LongStay> stays;
  const std::size_t ages = ages_of(chain);
  for (std::size_t first = 0, stop = 0; first < path.size(); first = stop) {
    while (stop < path.size() && path[stop] == path[first]) ++stop;
    const auto state = static_cast<std::size_t>(path[first]);
    if (stop - first >= ages && !DurationForm::is_never_left(chain.plain(), state))
      stays.push_back({state, stop - first, stop == path.size() && !chain.end()});
  }
  return stays;
}

// The logarithm of the law's probability over the bound's.
double shortfall(const StayLaw& law, std::size_t ages, const LongStay& stay) {
  const Hazard bound = law.bounded(ages).back();
  const std::vector<Hazard> exact = law.hazards(stay.steps);
  double sum = stay.is_cut_off ? 0 : std::log(exact.back().leave / bound.leave);
  for (std::size_t k = ages - 1; k + 1 < stay.steps; ++k)
    sum += std::log(exact[k].stay / bound.stay);
  return sum;
}

}  // namespace

bool reaches_oldest_age(const Dynamics& chain, std::span<const std::int32_t> path) {
  return !long_stays(chain, path).empty();
}

void correct_long_stays(const Dynamics& chain, std::span<const std::size_t> boundaries,
                        std::span<const std::int32_t> path, std::span<double> scores) {
  const DurationForm* form = DurationForm::unbounded(chain);
  for (std::size_t s = 0; form != nullptr && s < scores.size(); ++s) {
    if (scores[s] == core::impossible) continue;
    const auto own = path.subspan(boundaries[s], boundaries[s + 1] - boundaries[s]);
    for (const LongStay& stay : long_stays(chain, own))
      scores[s] += shortfall(form->law(stay.state), ages_of(chain), stay);
  }
}

}  // namespace markova::hmm
