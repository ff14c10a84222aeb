#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "core/wide_number.hpp"
#include "hmm/dynamics.hpp"

// For chains with Poisson or negative binomial durations, whose oldest age is only a bound.
namespace markova::hmm {

inline std::size_t ages_of(const Dynamics& chain) { return chain.states() / chain.named_states(); }

/// The states of the oldest age, but for those that are never left, whose age does not matter.
std::vector<std::size_t> oldest_states(const Dynamics& chain);

/// Judges the oldest age from a forward recursion alone. All ages of a state emit alike and leave
/// by the same ways. So if a younger one outweighs the oldest, both as it is and in what leaves it,
/// then at this step the oldest adds only a share to any path, whatever the data does next.
class OldestAge {
 public:
  OldestAge(const Dynamics& chain, double share);

  std::span<const std::size_t> states() const { return oldest_; }

  /// For one of states(), whose weight is `own`; `weight(state)` gives the others'.
  template <class Number, class Weight>
  bool is_outweighed(std::size_t state, Number own, Weight weight) const {
    for (std::size_t other = state % named_; other < state; other += named_) {
      if (own < weight(other) * factors_[other]) return true;
    }
    return false;
  }

 private:
  std::size_t named_;
  std::vector<std::size_t> oldest_;
  std::vector<double> factors_;
};

/// Tells a recursion that cannot look back when to take more ages: before its oldest matters.
class AgeAlarm {
 public:
  explicit AgeAlarm(const Dynamics& chain);

  /// `weight(state)` is a WideNumber, and the highest is about 1.
  template <class Weight>
  bool rings(Weight weight) const {
    return std::ranges::any_of(oldest_.states(), [&](std::size_t state) {
      const core::WideNumber own = weight(state);
      return least_ < own && !oldest_.is_outweighed(state, own, weight);
    });
  }

 private:
  OldestAge oldest_;
  core::WideNumber least_;
};

}  // namespace markova::hmm
