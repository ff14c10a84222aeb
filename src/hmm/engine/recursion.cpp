#include "hmm/engine/recursion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/probability.hpp"
#include "core/shape.hpp"

namespace markova::hmm {

using kernels::max_lanes;
// The widest vector.
constexpr std::size_t guard = max_lanes / 2;

Recursion::Recursion(const Problem& problem, Semiring semiring, Pass pass, std::size_t lanes)
    : problem_(problem),
      varies_(moves_vary(problem)),
      group_width_(varies_ ? 1 : kernels::group_width(lanes, kernels::lanes())),
      form_(semiring == Semiring::scaled ? problem.dynamics.scaled(group_width_)
            : semiring == Semiring::wide ? problem.dynamics.wide(group_width_)
                                         : problem.dynamics.max_plus(group_width_)),
      pass_(pass),
      states_(problem.states()),
      lanes_(lanes),
      semiring_(semiring),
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
  for (double** per_lane : {&forward_.shift, &forward_.offset, &forward_.lowest, &forward_.pause}) {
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

bool Recursion::fill(const emission::Cells& cells, const kernels::CellRows& rows, const Block& out,
                     bool prefer_plain) const {
  const bool plain = prefer_plain && problem_.density.likelihoods(cells, out);
  if (!plain) problem_.density.log_likelihoods(cells, out);
  if (problem_.known.empty()) return plain;

  alignas(64) std::array<double, kernels::max_cells> known;
  kernels::gather(
      {problem_.known.data(), NumberType::int32, problem_.known.size(), 1, sizeof(std::int32_t)},
      rows, {known.data(), 1, out.cells, known.size()});
  for (std::size_t j = 0; j < states_; ++j) {
    const auto state = static_cast<double>(problem_.dynamics.named(j));
    const double zero = plain ? 0 : core::impossible;
    double* row = out.row(j);
    for (std::size_t cell = 0; cell < out.cells; ++cell)
      row[cell] = known[cell] < 0 || known[cell] == state ? row[cell] : zero;
  }
  return plain;
}

void Recursion::load_moves(const kernels::CellRows& rows, const Block& block) {
  if (!varying_)
    varying_ =
        std::make_unique<MoveReader>(problem_, semiring_, block.stride, pass_ == Pass::count);
  varying_->read(rows, block.cells);
}

std::size_t Recursion::padded_size() const { return vector_size_ - guard; }

bool snapshots_agree(std::span<const double> a, std::span<const double> b) {
  // The second term allows for the rounding of the logarithm of a state that is far behind.
  return std::ranges::equal(a, b, [](double one, double other) {
    return one == other || std::abs(one - other) <= 1e-12 - 1e-15 * std::max(one, other);
  });
}

}  // namespace markova::hmm
