#pragma once

#include <cstdint>

#include "core/random.hpp"
#include "hmm/training/trainer.hpp"

namespace markova::hmm {

/// Starting models of several kinds.
class Starts {
 public:
  /// `trainer` and `features` must outlive it.
  Starts(const Trainer& trainer, Estimate blank, const Array& features, const FitOptions& options);

  /// The same `index` always gives the same start.
  Estimate make(std::size_t index) const;

 private:
  Array for_numbers(std::size_t index, core::Random& random) const;
  Array for_symbols(std::size_t index, core::Random& random) const;

  Array by_rank(const Array& features) const;
  Array by_k_means(const Array& features, core::Random& random) const;
  Array by_random_rows(double spill, core::Random& random) const;
  Array by_random_direction(core::Random& random) const;
  Array by_slices(bool equal, core::Random& random) const;

  std::size_t random_reach(core::Random& random) const;
  void order_by_level(Array& assignment) const;
  void obey_labels(Array& assignment, bool labels_alone) const;

  const Trainer& trainer_;
  Estimate blank_;
  const Array& features_;
  Topology topology_;
  std::uint64_t seed_;
  bool symbols_;
  std::size_t rows_;
  std::size_t states_;
};

}  // namespace markova::hmm
