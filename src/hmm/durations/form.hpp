#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "hmm/chain_form.hpp"
#include "hmm/durations/stay_law.hpp"
#include "hmm/dynamics.hpp"
#include "markova/fit.hpp"

namespace markova::hmm {

/// Durations, run as a chain with a state for each *age* of each stay. Each age goes on to the next
/// or leaves by the plain chain, and the oldest goes on to itself. That is exact for free
/// durations. Poisson and negative binomial stays have no longest, so their oldest age is an upper
/// bound on all longer stays, and ages.hpp adds ages until the data makes no use of it.
class DurationForm final : public ChainForm {
 public:
  /// A law's stays must end within most_ages(), but for this share.
  static constexpr double overlong_share = 1e-12;

  /// Nothing is checked. With `ages` 0, there are enough for all but 1e-16 of the stays.
  explicit DurationForm(Durations durations, std::size_t ages = 0)
      : durations_(std::move(durations)), ages_(ages) {}

  /// Null unless the chain has durations.
  static const DurationForm* of(const Dynamics& dynamics) {
    return dynamic_cast<const DurationForm*>(dynamics.form());
  }
  /// Null unless they are Poisson or negative binomial.
  static const DurationForm* unbounded(const Dynamics& dynamics) {
    const DurationForm* form = of(dynamics);
    return form == nullptr || form->is_free() ? nullptr : form;
  }
  /// The limit for a model with this plain chain.
  static std::size_t most_ages(const Dynamics& plain);
  static bool is_never_left(const Dynamics& plain, std::size_t state) {
    return plain.transitions()(state, state) > 0;
  }

  const Durations& durations() const { return durations_; }
  std::size_t states() const;
  bool is_free() const { return durations_.family == "free"; }
  /// Unless it is free.
  StayLaw law(std::size_t state) const;
  /// Those of the first `ages` steps, with no regard to how many run.
  std::vector<Hazard> hazards(std::size_t state, std::size_t ages) const;
  double mean(std::size_t state) const;
  /// The first state that is left and whose law reaches past most_ages(), or else states().
  std::size_t first_too_long(const Dynamics& plain) const;
  /// Unless it is free: the ages that all but `share` of each state's stays need, up to the limit.
  std::size_t reach(double share, const Dynamics& plain) const;
  /// How many of free_parameters() a fit cannot move, since a probability of 0 stays 0.
  std::size_t zeros(const Dynamics& plain) const;

  std::string_view name() const override { return "durations"; }
  std::vector<std::pair<std::string, Array>> parameters() const override;
  std::size_t free_parameters(const Dynamics& plain) const override;
  std::shared_ptr<const Dynamics> over(std::shared_ptr<const Dynamics> plain) const override;
  std::shared_ptr<const Dynamics> update(const Dynamics& old, ChainCounts counts,
                                         const Rules& rules) const override;
  double log_prior(const Rules& rules) const override;
  std::vector<std::string> notes(const Dynamics& plain,
                                 std::span<const std::string> states) const override;
  std::shared_ptr<const ChainForm> reordered(std::span<const std::size_t> order) const override;
  void append_coordinates(std::vector<double>& out) const override;
  std::shared_ptr<const ChainForm> at(std::span<const double>& coordinates,
                                      const Dynamics& plain) const override;

 private:
  std::size_t ages_over(const Dynamics& plain) const;

  Durations durations_;
  std::size_t ages_;
};

/// Throws Error unless the durations are valid and suit the chain; then normalises them, fills in
/// what was left out, and returns the chain that runs.
std::shared_ptr<const Dynamics> with_durations(Durations& durations,
                                               std::shared_ptr<const Dynamics> plain);

/// A small chain with the long run of `chain`, which has durations. Its state N + j is a stay in j
/// that never ends.
Dynamics with_geometric_stays(const Dynamics& chain);

/// Throws Error unless there is a family of durations of this name.
void check_duration_family(std::string_view family);

/// Starting points for a fit: chains with durations that behave somewhat like `plain`, the most
/// alike first. `occupancy` is the number of steps in each state, or empty.
std::vector<std::shared_ptr<const Dynamics>> duration_openings(const Dynamics& plain,
                                                               std::span<const double> occupancy,
                                                               const FitOptions& options);

}  // namespace markova::hmm
