#pragma once

#include "kernels/recursion.hpp"

// The fast recursion: plain doubles, rescaled by a power of two every few steps.
//
// Nothing here underflows. Every non-zero start, transition, end and likelihood is first raised to
// at least `floor`, so a zero is always a true zero. That adds at most N * floor * unit to each
// prediction, which is harmless as long as every non-zero prediction is at least `trusted`: each is
// then right to N * 2^-100, and relative errors do not grow in a recursion without subtraction.
// The forward kernel records the least one. Where it is too small, the caller runs wide.hpp.
//
// The backward kernel reuses the forward scales, so alpha * beta sums to 1 and needs no check.
namespace markova::kernels::scaled {

inline constexpr double floor = 0x1p-400;
/// The size that vectors are rescaled to; it leaves room for a product of three floors.
inline constexpr double unit = 0x1p250;
inline constexpr double trusted = unit * 0x1p-300;

constexpr double floored(double probability) {
  return probability > 0 && probability < floor ? floor : probability;
}

/// Turns the log-likelihoods in planes.first into floored ones, the largest of each cell being 1.
void prepare(const Planes& planes);

/// With `keep`, planes.first becomes the scaled likelihoods and planes.second becomes alpha.
/// A vector's true value has the further factor 1 / unit.
void forward(const Moves& into, const Planes& planes, const Steps& steps, const ForwardState& state,
             bool keep);

/// Writes gamma. state.carried is beta, and state.work is beta times the scaled likelihoods, one
/// step later; state.ending is room. With `count`, that vector replaces planes.first, so that
/// xi(i, j) = planes.second(i) * transition(i, j) * planes.first(j) in each cell.
///
/// The move before the first step may be in another block. So where the moves vary, a call leaves
/// that product to the next, and state.carried holds only the beta of stretches that end.
void backward(const Moves& out_of, const Planes& planes, const Steps& steps,
              const BackwardState& state, const Block& gamma, bool count);

}  // namespace markova::kernels::scaled
