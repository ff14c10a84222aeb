#pragma once

#include "kernels/recursion.hpp"

// The recursion that cannot lose a state: every number is mantissa * 2^exponent, with an exponent
// of its own, held in a double. An exponent of -inf means zero, whatever the mantissa. It has the
// range of log space without a logarithm or an exponential per term, and without log space's loss
// of digits in states that fall far behind. Moves are always in their sparse form.
namespace markova::kernels::wide {

/// Splits the log-likelihoods in planes.first into mantissas there and exponents in planes.second.
void prepare(const Planes& planes);

enum class Keep : std::uint8_t { nothing, alpha, prediction };

/// The planes become what is kept: alpha, or the prediction that it was made from. planes.offsets
/// becomes the logarithm of the factor that they are short by.
void forward(const Moves& into, const Planes& planes, const Steps& steps, const ForwardState& state,
             Keep keep);

/// Writes gamma, from alpha alone: xi(i, j) = gamma'(j) * alpha(i) a(i, j) / prediction(j), whose
/// factors are all plain probabilities. state.carried is gamma one step later. If `counts` is not
/// null, xi is added to it: one vector for each term of `out_of`. Where the moves vary, each cell's
/// xi is written to it instead, laid out like their weights.
void backward(const Moves& into, const Moves& out_of, const Planes& planes, const Steps& steps,
              const BackwardState& state, const Block& gamma, double* counts);

/// What forward() left, as plain doubles without their common factor, or as whole logarithms.
void to_plain(const Planes& planes, const Block& out);
void to_logarithms(const Planes& planes, const Block& out);

}  // namespace markova::kernels::wide
