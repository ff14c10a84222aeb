#pragma once

#include <cstdint>

#include "core/random.hpp"
#include "hmm/training/trainer.hpp"

namespace markova::hmm {

/// Starting models of several kinds. Each is a soft assignment of rows to states, from which the
/// family's own update makes parameters, so they serve every family.
class Starts {
 public:
  Starts(const Trainer& trainer, Estimate blank, bool symbols, std::uint64_t seed);

  /// The same `index` always gives the same start.
  Estimate make(std::size_t index) const;

 private:
  Array weights(std::size_t index, core::Random& random) const;
  Array by_rank(bool of_spread) const;
  Array by_centres(std::size_t index, core::Random& random) const;
  Array by_time(core::Random& random) const;
  Array by_symbol(core::Random& random) const;

  const Trainer& trainer_;
  Estimate blank_;
  bool symbols_;
  std::uint64_t seed_;
  std::size_t states_;
  /// The rows in units of each column's spread, with 0 for a missing value.
  Array features_;
};

}  // namespace markova::hmm
