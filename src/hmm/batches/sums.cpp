#include "hmm/batches/sums.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "emission/case_density.hpp"
#include "emission/column_words.hpp"

namespace markova::hmm {

// With z less `shift` in place of z, each sum of z y loses shift times the sum of y.
void move_centre(const emission::Basis::Centre& centre, double shift, std::span<double> sums) {
  const std::size_t z = centre.variable;
  const auto shift_product = [&](std::size_t y) {
    sums[centre.place(z, y)] -= shift * sums[centre.place(centre.one, y)];
  };
  // The square has two factors, of which the second meets the sum that has moved.
  shift_product(z);
  shift_product(centre.one);
  for (std::size_t y = 0; y < centre.size; ++y) {
    if (y != centre.one) shift_product(y);
  }
}

Sums::Sums(Statistics statistics, emission::Density& density)
    : statistics_(std::move(statistics)), imputed_(density.imputes()) {
  const emission::CaseDensity* cases = basis_of(density).cases;
  if (cases != nullptr) cases_ = cases->keep_known(statistics_.emission);
}

void Sums::operator+=(const Sums& other) {
  imputed_ |= other.imputed_;
  if (other.cases_.empty() || cases_ == other.cases_) {
    statistics_ += other.statistics_;
    return;
  }
  add_cases(other);
}

void Sums::add_cases(const Sums& other) {
  const std::size_t width = other.statistics_.emission.size() / other.cases_.size();
  std::vector<std::uint64_t> keys;
  std::ranges::set_union(cases_, other.cases_, std::back_inserter(keys));
  Buffer<double> rows(keys.size() * width, 0.0);
  for (const Sums* part : {&std::as_const(*this), &other}) {
    const double* from = part->statistics_.emission.data();
    std::size_t row = 0;
    for (const std::uint64_t key : part->cases_) {
      while (keys[row] != key) ++row;
      for (std::size_t j = 0; j < width; ++j) rows[row * width + j] += *from++;
    }
  }
  statistics_ += other.statistics_;
  statistics_.emission = std::move(rows);
  cases_ = std::move(keys);
}

// The lighter moves to the heavier. What that adds to its squares is at most twice what the
// distance between them adds to the variance, so nothing cancels.
void align(Sums& one, std::vector<double>& own_centres, Sums& other,
           std::span<const double> other_centres, std::span<const emission::Basis::Centre> places) {
  Buffer<double>& ours = one.statistics_.emission;
  Buffer<double>& theirs = other.statistics_.emission;
  for (std::size_t k = 0; k < places.size(); ++k) {
    const double shift = other_centres[k] - own_centres[k];
    if (shift == 0) continue;
    const std::size_t weight = places[k].place(places[k].one, places[k].one);
    if (ours[weight] >= theirs[weight]) {
      move_centre(places[k], -shift, theirs);
    } else {
      move_centre(places[k], shift, ours);
      own_centres[k] = other_centres[k];
    }
  }
}

Statistics Sums::for_update(emission::Density& density) && {
  if (emission::CaseDensity* cases = basis_of(density).cases) cases->adopt(cases_);
  return std::move(statistics_);
}

void Sums::fields(core::Archive& archive) {
  auto& [log_likelihood, start, end, transitions, emission, form] = statistics_;
  archive(log_likelihood, start, end, transitions, emission, form, cases_, imputed_);
}

emission::Basis basis_of(emission::Density& density) {
  emission::Basis basis;
  density.describe(basis, 0);
  return basis;
}

std::vector<double> centres_of(emission::Density& density) {
  std::vector<double> values;
  for (const auto& centre : basis_of(density).centres) values.push_back(*centre.value);
  return values;
}

void set_centres(emission::Density& density, std::span<const double> centres) {
  for (std::size_t k = 0; const auto& centre : basis_of(density).centres)
    *centre.value = centres[k++];
}

Observations no_rows_for(const emission::Family& family) {
  return Observations(Array::filled({0, family.dimensions()}, 0.0))
      .with_input({.words = emission::words_of_columns(family)});
}

}  // namespace markova::hmm
