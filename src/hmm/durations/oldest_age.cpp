#include "hmm/durations/oldest_age.hpp"

#include "hmm/durations/ages.hpp"
#include "hmm/durations/form.hpp"

namespace markova::hmm {

std::vector<std::size_t> oldest_states(const Dynamics& chain) {
  std::vector<std::size_t> oldest;
  for (std::size_t j = 0; j < chain.named_states(); ++j) {
    if (!DurationForm::is_never_left(chain.plain(), j))
      oldest.push_back(chain.states() - chain.named_states() + j);
  }
  return oldest;
}

OldestAge::OldestAge(const Dynamics& chain, double share)
    : named_(chain.named_states()), oldest_(oldest_states(chain)), factors_(chain.states()) {
  for (const std::size_t state : oldest_) {
    const std::size_t j = state % named_;
    const std::vector<Hazard> hazards = DurationForm::of(chain)->law(j).bounded(ages_of(chain));
    for (std::size_t k = 0; k < hazards.size(); ++k)
      factors_[k * named_ + j] = share * std::min(1.0, hazards[k].leave / hazards.back().leave);
  }
}

// An old stay that is outweighed falls further behind, except with a size below 1, where it can
// gain a factor of about its age / size. The share leaves room for that.
AgeAlarm::AgeAlarm(const Dynamics& chain) : oldest_(chain, 1e-18) {
  // Nothing outweighs the first stay in a state that is never entered again. To follow it for ever
  // would make each step slower than the last.
  constexpr std::size_t cheap_ages = 256;
  if (ages_of(chain) >= cheap_ages) least_ = 1e-300;
  if (ages_of(chain) >= DurationForm::most_ages(chain.plain())) least_ = negligible_age;
}

}  // namespace markova::hmm
