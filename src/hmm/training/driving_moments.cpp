#include "hmm/training/driving_moments.hpp"

#include <algorithm>
#include <utility>

#include "core/number_type.hpp"
#include "emission/basis.hpp"
#include "hmm/batches/sums.hpp"
#include "hmm/covariates.hpp"

namespace markova::hmm {
namespace {

// Calls `visit(covariates)` for each row that drives a move.
template <class Visit>
void for_each_driving_row(const Observations& x, Visit visit) {
  const NumberView view = x.covariates().numbers();
  const auto read = core::visit_number_type(
      view.type, [](auto zero) { return &core::read_number<decltype(zero)>; });
  const std::span<const std::size_t> boundaries = x.boundaries();
  std::vector<double> values(view.columns);
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    for (std::size_t row = boundaries[s]; row + 1 < boundaries[s + 1]; ++row) {
      for (std::size_t k = 0; k < values.size(); ++k)
        values[k] = read(core::address(view, static_cast<std::ptrdiff_t>(row), k));
      visit(std::span(values));
    }
  }
}

void widen(std::pair<double, double>& range, std::pair<double, double> other) {
  range = {std::min(range.first, other.first), std::max(range.second, other.second)};
}

}  // namespace

DrivingMoments::DrivingMoments(const Observations& x) {
  const std::size_t count = x.covariates().columns();
  const std::size_t size = 1 + count;
  for_each_driving_row(x, [&](std::span<double> z) {
    if (!std::ranges::all_of(z, is_usable)) check_covariates(x);
    if (origin.empty()) {
      origin.assign(z.begin(), z.end());
      sums.assign(size * size, 0.0);
      for (const double value : z) ranges.emplace_back(value, value);
    }
    sums[0] += 1;
    for (std::size_t k = 0; k < count; ++k) {
      widen(ranges[k], {z[k], z[k]});
      z[k] -= origin[k];
      double* row = &sums[(1 + k) * size];
      row[0] += z[k];
      for (std::size_t l = 0; l <= k; ++l) row[1 + l] += z[k] * z[l];
    }
  });
}

void DrivingMoments::operator+=(DrivingMoments later) {
  if (origin.empty()) std::swap(*this, later);
  emission::Basis basis;
  basis.add_products(later.origin, 0, 1 + origin.size(), 0, 1);
  for (std::size_t k = 0; k < later.origin.size(); ++k)
    move_centre(basis.centres[k], origin[k] - later.origin[k], later.sums);
  for (std::size_t k = 0; k < later.ranges.size(); ++k) widen(ranges[k], later.ranges[k]);
  for (std::size_t k = 0; k < later.sums.size(); ++k) sums[k] += later.sums[k];
}

}  // namespace markova::hmm
