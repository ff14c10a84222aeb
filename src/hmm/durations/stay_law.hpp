#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace markova::hmm {

/// The probabilities that a stay ends after a step, and that it goes on. They sum to 1, and each
/// has digits of its own.
struct Hazard {
  double leave = 1;
  double stay = 0;
};

/// How the stays of one age ended up, in expectation.
struct AgeCounts {
  double left = 0;
  double stayed = 0;
  /// The sequence stopped, and the stay may have gone on.
  double cut_off = 0;
};

/// The length of a stay, as 1 more than a negative binomial count of mean `extra`. With a
/// `dispersion` (1 / size) of 0 the count is Poisson.
struct StayLaw {
  static constexpr double least_size = 1e-2;
  static constexpr double most_size = 1e8;

  double extra = 0;
  double dispersion = 0;

  /// Whether at most `share` of the stays exceed this length, by a bound that is nearly tight.
  bool ends_within(double share, std::size_t length) const;
  /// The least such length, or else `most` + 1.
  std::size_t reach(double share, std::size_t most) const;
  /// With its mean lowered, if need be, until it ends_within(`share`, `most`).
  StayLaw shortened(double share, std::size_t most) const;

  /// For the first `ages` steps of a stay.
  std::vector<Hazard> hazards(std::size_t ages) const;
  /// The same, but that the last stands for all later steps too: repeated, it gives each length,
  /// and the chance of lasting that long, at least its probability. So its sum may pass 1.
  std::vector<Hazard> bounded(std::size_t ages) const;

  /// A law under which the counts are at least as likely, and which ends_within(`share`, `most`)
  /// if this one does. It is their maximum among such laws unless most stays were cut off.
  StayLaw fitted(std::span<const AgeCounts> counts, bool with_dispersion, double share,
                 std::size_t most) const;

  /// P(count + 1) / P(count).
  double ratio(std::size_t count) const;
  double log_probability(std::size_t count) const;

 private:
  /// What ratio() and Hazard::stay head for with age, without turning.
  double final_stay() const { return extra * dispersion / (1 + extra * dispersion); }
  std::vector<double> completed(std::span<const AgeCounts> counts, std::size_t most) const;
};

}  // namespace markova::hmm
