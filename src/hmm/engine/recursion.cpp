#include "hmm/engine/recursion.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/shape.hpp"

namespace markova::hmm {

using kernels::max_lanes;
// The widest vector.
constexpr std::size_t guard = max_lanes / 2;

Recursion::Recursion(const Problem& problem, const SemiringForm& form, Pass pass, std::size_t lanes)
    : problem_(problem),
      form_(form),
      pass_(pass),
      states_(problem.states()),
      lanes_(lanes),
      vector_size_(core::round_up(states_ * lanes, guard) + guard),
      forward_size_(guard + 4 * vector_size_ + 4 * max_lanes),
      memory_(forward_size_ + max_lanes + guard + 6 * vector_size_) {
  double* next = memory_.data();
  const auto take = [&next](std::size_t size) {
    std::fill_n(next, size, 0.0);
    return std::exchange(next, next + size);
  };
  take(guard);
  for (double** vector : {&forward_.predicted, &forward_.current, &forward_.predicted_exponents,
                          &forward_.current_exponents}) {
    *vector = take(vector_size_);
  }
  for (double** per_lane : {&forward_.shift, &forward_.offset, &forward_.scale, &forward_.lowest}) {
    *per_lane = take(max_lanes);
  }
  if (!runs_backward(pass)) return;
  backward_.counting = take(max_lanes + guard);
  for (double** vector :
       {&backward_.carried, &backward_.work, &backward_.ending, &backward_.work_exponents,
        &backward_.alpha, &backward_.alpha_exponents}) {
    *vector = take(vector_size_);
  }
}

std::size_t Recursion::padded_size() const { return vector_size_ - guard; }

bool snapshots_agree(std::span<const double> a, std::span<const double> b) {
  // The second term allows for the rounding of the logarithm of a state that is far behind.
  return std::ranges::equal(a, b, [](double one, double other) {
    return one == other || std::abs(one - other) <= 1e-12 - 1e-15 * std::max(one, other);
  });
}

}  // namespace markova::hmm
