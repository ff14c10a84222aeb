#include "kernels/wide.hpp"

#include <algorithm>
#include <numbers>

#include "kernels/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/wide.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "kernels/exponential-inl.hpp"

// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {

using wide::Keep;

namespace {

// mantissa * 2^exponent for exponent <= 0, flushing to zero.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V plain(D d, V mantissa, V exponent) {
  return hn::Mul(mantissa, power_of_two(d, hn::Max(exponent, hn::Set(d, -1023.0))));
}

template <class L>
struct WideVector {
  StateVector<L> mantissas;
  StateVector<L> exponents;
};

// Calls `use(j, v, sum, top)` for each output of a step, which is sum * 2^top. The sum is 0, or at
// least 1.
template <class L, class Use>
HWY_INLINE void multiply(const Moves& moves, const WideVector<L>& in, size_t cell, Use use) {
  const typename L::D d;
  const auto exponent = [&](size_t k, size_t v) MARKOVA_LAMBDA {
    return hn::Add(L::input(in.exponents.data(), moves.inputs[k], v),
                   weight_of<L>(moves, moves.exponents, k, cell, v));
  };
  for (size_t j = 0; j < L::groups(moves.states); ++j) {
    const size_t begin = moves.starts[j];
    const size_t end = moves.starts[j + 1];
    PerVector<L> top(minus_infinity);
    for (size_t k = begin; k < end; ++k) {
      for_each_vector<L>([&](size_t v)
                             MARKOVA_LAMBDA { top[v] = hn::Max(top[v], exponent(k, v)); });
    }
    PerVector<L> sum(0.0);
    for (size_t k = begin; k < end; ++k) {
      for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
        const auto mantissa = hn::Mul(L::input(in.mantissas.data(), moves.inputs[k], v),
                                      weight_of<L>(moves, moves.weights, k, cell, v));
        const auto base = hn::Max(top[v], hn::Set(d, lowest_finite));
        sum[v] = hn::Add(sum[v], plain(d, mantissa, hn::Sub(exponent(k, v), base)));
      });
    }
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { use(j, v, sum[v], top[v]); });
  }
}

template <class L>
WideVector<L> wide_vector(double* mantissas, double* exponents) {
  return {StateVector<L>(mantissas), StateVector<L>(exponents)};
}

template <class L>
HWY_NOINLINE void run_forward(const Moves moves, const Planes planes, const Steps steps,
                              const ForwardState state, Keep keep) {
  const typename L::D d;
  const auto predicted = wide_vector<L>(state.predicted, state.predicted_exponents);
  const auto current = wide_vector<L>(state.current, state.current_exponents);
  const WideVector<L> kept = keep == Keep::prediction ? predicted : current;
  PerVector<L> shift(state.shift);
  PerVector<L> offset(state.offset);
  const auto note_factor = [&](size_t cell) MARKOVA_LAMBDA {
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
      L::store_lanes(hn::MulAdd(shift[v], hn::Set(d, std::numbers::ln2), offset[v]),
                     planes.offsets + cell, v);
    });
  };

  for (size_t cell = steps.first * L::lanes; cell < steps.last * L::lanes; cell += L::lanes) {
    PerVector<L> cell_offset(planes.offsets + cell);
    if (keep == Keep::prediction) note_factor(cell);
    PerVector<L> top(lowest_finite);
    for_each_state<L>(moves.states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto product =
          hn::Mul(predicted.mantissas.get(j, v), L::load_cell(planes.first, j, cell, v));
      const auto exponent =
          hn::Add(hn::Add(predicted.exponents.get(j, v), L::load_cell(planes.second, j, cell, v)),
                  exponent_of(d, product));
      // Infinity's bits are the exponent field; 1.0's put the mantissa in [1, 2).
      current.mantissas.set(
          j, v, hn::Or(hn::AndNot(hn::Set(d, minus_infinity), product), hn::Set(d, 1.0)));
      current.exponents.set(j, v, exponent);
      top[v] = hn::Max(top[v], exponent);
    });
    top.complete_maximum();
    for_each_state<L>(moves.states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      current.exponents.set(j, v, hn::Sub(current.exponents.get(j, v), top[v]));
      if (keep == Keep::nothing) return;
      L::store_cell(kept.mantissas.get(j, v), planes.first, j, cell, v);
      L::store_cell(kept.exponents.get(j, v), planes.second, j, cell, v);
    });
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
      shift[v] = hn::Add(shift[v], top[v]);
      offset[v] = hn::Add(offset[v], cell_offset[v]);
    });
    if (keep == Keep::alpha) note_factor(cell);

    multiply(moves, current, cell, [&](size_t j, size_t v, auto sum, auto exponent) MARKOVA_LAMBDA {
      predicted.mantissas.set(j, v, sum);
      predicted.exponents.set(j, v, exponent);
    });
  }
  shift.store(state.shift);
  offset.store(state.offset);
}

template <class L>
HWY_NOINLINE void run_backward(const Moves into, const Moves out_of, const Planes planes,
                               const Steps steps, const BackwardState state, const Block gamma,
                               double* counts) {
  const typename L::D d;
  const auto alpha = wide_vector<L>(state.alpha, state.alpha_exponents);
  // gamma one step later, over the prediction for that step.
  const auto ratio = wide_vector<L>(state.work, state.work_exponents);
  const StateVector<L> later(state.carried);
  const StateVector<L> ending(state.ending);
  PerVector<L> counting(state.counting);
  // Probabilities below this become 0, so that their products are never subnormal, which is slow.
  constexpr double least_exponent = -400;
  constexpr double least = 0x1p-400;

  for (size_t step = steps.last; step-- > steps.first;) {
    const size_t cell = step * L::lanes;
    for_each_state<L>(into.states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      alpha.mantissas.set(j, v, L::load_cell(planes.first, j, cell, v));
      alpha.exponents.set(j, v, L::load_cell(planes.second, j, cell, v));
    });
    multiply(into, alpha, cell, [&](size_t j, size_t v, auto sum, auto exponent) MARKOVA_LAMBDA {
      ratio.mantissas.set(j, v, hn::Div(later.get(j, v), hn::Max(sum, hn::Set(d, 1.0))));
      ratio.exponents.set(j, v, hn::Neg(hn::Max(exponent, hn::Set(d, lowest_finite))));
    });
    for (size_t i = 0; i < L::groups(into.states); ++i) {
      PerVector<L> total(0.0);
      for (size_t k = out_of.starts[i]; k < out_of.starts[i + 1]; ++k) {
        auto counted = hn::Zero(d);
        for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
          // Added in the order of multiply(), so that it is at most 0 even where it is rounded.
          const auto exponent = hn::Add(hn::Add(alpha.exponents.get(i, v),
                                                weight_of<L>(out_of, out_of.exponents, k, cell, v)),
                                        L::input(ratio.exponents.data(), out_of.inputs[k], v));
          const auto factor = hn::IfThenElseZero(hn::Gt(exponent, hn::Set(d, least_exponent)),
                                                 power_of_two(d, exponent));
          const auto move = hn::Mul(
              hn::Mul(alpha.mantissas.get(i, v), weight_of<L>(out_of, out_of.weights, k, cell, v)),
              factor);
          const auto xi = hn::Mul(move, L::input(ratio.mantissas.data(), out_of.inputs[k], v));
          total[v] = hn::Add(total[v], xi);
          if constexpr (!varies<L>) {
            counted = hn::MulAdd(xi, counting[v], counted);
          } else if (counts != nullptr) {
            L::store_lanes(hn::Mul(xi, counting[v]), counts + out_of.places[k] + cell, v);
          }
        });
        if (!varies<L> && counts != nullptr)
          hn::Store(hn::Add(hn::Load(d, counts + k * width), counted), d, counts + k * width);
      }
      for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
        if (step + 1 == steps.last) {
          total[v] = hn::Add(total[v], ending.get(i, v));
          ending.set(i, v, hn::Zero(d));
        }
        later.set(i, v, hn::IfThenElseZero(hn::Gt(total[v], hn::Set(d, least)), total[v]));
        L::store_cell(total[v], gamma, i, cell, v);
      });
    }
  }
}

template <class Run>
HWY_INLINE void with_layout(const Moves& moves, const Steps& steps, Run run) {
  if (moves.places != nullptr)
    return steps.lanes == 1 ? run(Varying<Alone>()) : run(Varying<Abreast>());
  return steps.lanes == 1 ? run(Across()) : run(Abreast());
}

template <class Convert>
HWY_INLINE void convert_planes(const Planes planes, const Block out, Convert convert) {
  for (size_t j = 0; j < out.rows; ++j) {
    for (size_t cell = 0; cell < out.cells; cell += width) {
      const Vector mantissa = hn::Load(full, planes.first.row(j) + cell);
      const Vector exponent = hn::Load(full, planes.second.row(j) + cell);
      hn::Store(convert(mantissa, exponent, cell), full, out.row(j) + cell);
    }
  }
}

}  // namespace

void wide_prepare(const Planes& planes) {
  const auto split = [](Vector logarithm, Vector& whole) MARKOVA_LAMBDA {
    const Vector power = hn::Mul(logarithm, hn::Set(full, log2_e));
    // Rounds a number that is at most 0. Past 2^52 it is whole already, and the fraction is noise.
    const Vector rounder = hn::Set(full, 0x1p52);
    whole = hn::Add(hn::Sub(power, rounder), rounder);
    return hn::IfThenElseZero(hn::Gt(power, hn::Neg(rounder)), hn::Sub(power, whole));
  };
  double* exponents = planes.second.data;
  const auto join = [exponents](Vector fraction, Vector whole, size_t index) MARKOVA_LAMBDA {
    hn::Store(whole, full, exponents + index);
    return fraction;
  };
  exponentiate(planes.first, planes.offsets, split, join);
}

void wide_forward(const Moves& into, const Planes& planes, const Steps& steps,
                  const ForwardState& state, Keep keep) {
  with_layout(into, steps, [&](auto layout) MARKOVA_LAMBDA {
    run_forward<decltype(layout)>(into, planes, steps, state, keep);
  });
}

void wide_backward(const Moves& into, const Moves& out_of, const Planes& planes, const Steps& steps,
                   const BackwardState& state, const Block& gamma, double* counts) {
  with_layout(into, steps, [&](auto layout) MARKOVA_LAMBDA {
    run_backward<decltype(layout)>(into, out_of, planes, steps, state, gamma, counts);
  });
}

void wide_to_plain(const Planes& planes, const Block& out) {
  convert_planes(planes, out, [](Vector mantissa, Vector exponent, size_t /*cell*/) MARKOVA_LAMBDA {
    return plain(full, mantissa, exponent);
  });
}

void wide_to_logarithms(const Planes& planes, const Block& out) {
  const double* factors = planes.offsets;
  convert_planes(planes, out,
                 [factors](Vector mantissa, Vector exponent, size_t cell) MARKOVA_LAMBDA {
                   // A mantissa below 1 is that of a zero, which Log does not take.
                   const Vector fraction = hn::Log(full, hn::Max(mantissa, hn::Set(full, 1.0)));
                   return hn::Add(hn::MulAdd(exponent, hn::Set(full, std::numbers::ln2), fraction),
                                  hn::Load(full, factors + cell));
                 });
}

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::kernels {

HWY_EXPORT(wide_prepare);
void wide::prepare(const Planes& planes) { HWY_DYNAMIC_DISPATCH(wide_prepare)(planes); }

HWY_EXPORT(wide_forward);
void wide::forward(const Moves& into, const Planes& planes, const Steps& steps,
                   const ForwardState& state, Keep keep) {
  HWY_DYNAMIC_DISPATCH(wide_forward)(into, planes, steps, state, keep);
}

HWY_EXPORT(wide_backward);
void wide::backward(const Moves& into, const Moves& out_of, const Planes& planes,
                    const Steps& steps, const BackwardState& state, const Block& gamma,
                    double* counts) {
  HWY_DYNAMIC_DISPATCH(wide_backward)(into, out_of, planes, steps, state, gamma, counts);
}

HWY_EXPORT(wide_to_plain);
void wide::to_plain(const Planes& planes, const Block& out) {
  HWY_DYNAMIC_DISPATCH(wide_to_plain)(planes, out);
}

HWY_EXPORT(wide_to_logarithms);
void wide::to_logarithms(const Planes& planes, const Block& out) {
  HWY_DYNAMIC_DISPATCH(wide_to_logarithms)(planes, out);
}

}  // namespace markova::kernels
#endif
