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

  /// The least length that at most `share` of the stays exceed, or else `most` + 1.
  std::size_t reach(double share, std::size_t most) const;
  /// For the first `ages` steps of a stay.
  std::vector<Hazard> hazards(std::size_t ages) const;
  /// What Hazard::stay tends to with age.
  double final_stay() const { return extra * dispersion / (1 + extra * dispersion); }

  /// A law under which the counts are at least as likely, and whose reach(`share`) is within
  /// `most` if this one's is. It is their maximum unless most stays were cut off.
  StayLaw fitted(std::span<const AgeCounts> counts, bool with_dispersion, double share,
                 std::size_t most) const;

 private:
  /// P(count + 1) / P(count).
  double ratio(std::size_t count) const;
  std::vector<double> completed(std::span<const AgeCounts> counts, std::size_t most) const;
};

}  // namespace markova::hmm
