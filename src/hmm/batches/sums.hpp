#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <utility>
#include "core/archive.hpp"
#include "emission/basis.hpp"
#include "hmm/training/statistics.hpp"

namespace markova::hmm {

/// Statistics that have left the density that gathered them, and merge with those of other data.
class Sums {
 public:
  /// Of no data.
  Sums() = default;
  /// Of the chain alone.
  explicit Sums(Statistics statistics) : statistics_(std::move(statistics)) {}
  Sums(Statistics statistics, emission::Density& density);

  const Statistics& statistics() const { return statistics_; }
  /// As Density::imputes().
  bool imputed() const { return imputed_; }

  /// Both must be of one model, and their moments about the same centres.
  void operator+=(const Sums& other);
  /// Takes the moments of both about the same centres, without losing digits.
  friend void align(Sums& one, std::vector<double>& own_centres, Sums& other,
                    std::span<const double> other_centres,
                    std::span<const emission::Basis::Centre> places);

  /// The statistics as `density` lays them out, which is then good only for an update.
  Statistics for_update(emission::Density& density) &&;

  void fields(core::Archive& archive);

 private:
  void add_cases(const Sums& other);

  Statistics statistics_;
  /// If the emission's statistics are a row for each case: their keys, rising.
  std::vector<std::uint64_t> cases_;
  bool imputed_ = false;
};

/// Makes `sums` those about a centre that is greater by `shift`.
void move_centre(const emission::Basis::Centre& centre, double shift, std::span<double> sums);

emission::Basis basis_of(emission::Density& density);
std::vector<double> centres_of(emission::Density& density);
void set_centres(emission::Density& density, std::span<const double> centres);

/// Data of the family's form without a row, to bind it to for an update from Sums.
Observations no_rows_for(const emission::Family& family);

}  // namespace markova::hmm
