#include "kernels/scaled.hpp"

#include "kernels/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/scaled.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "kernels/exponential-inl.hpp"
#include "kernels/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {
namespace {

constexpr double unit_exponent = 250;
constexpr double floor_exponent = -400;
static_assert(scaled::unit == 0x1p250 && scaled::floor == 0x1p-400);

template <class L, class States>
HWY_NOINLINE void run_forward(const Moves moves, States states, const Planes planes,
                              const Steps steps, const ForwardState& state, bool keep) {
  const typename L::D d;
  const hn::RebindToUnsigned<typename L::D> bits;
  StateVector<L, States> predicted(state.predicted);
  StateVector<L, States> current(state.current);
  PerVector<L> scale(state.scale);
  PerVector<L> shift(state.shift);
  PerVector<L> offset(state.offset);
  PerVector<L> lowest(state.lowest);

  for (size_t cell = steps.first * L::lanes; cell < steps.last * L::lanes; cell += L::lanes) {
    // Not 0, so that the scale of an empty lane stays finite.
    PerVector<L> top(0x1p-700);
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto prediction = predicted.get(j, v);
      const auto unreachable =
          hn::RebindMask(d, hn::Eq(hn::BitCast(bits, prediction), hn::Zero(bits)));
      const auto likelihood = hn::Mul(L::load_cell(planes.first, j, cell, v), scale[v]);
      const auto alpha = hn::Mul(prediction, likelihood);
      current.set(j, v, alpha);
      top[v] = hn::Max(top[v], alpha);
      const auto stand_in = hn::IfThenElseZero(unreachable, hn::Set(d, scaled::unit));
      lowest[v] = hn::Min(lowest[v], hn::Or(prediction, stand_in));
      if (keep) {
        // Beta is bounded only where alpha is not zero, so it must not flow through the rest.
        L::store_cell(hn::IfThenZeroElse(unreachable, likelihood), planes.first, j, cell, v);
        L::store_cell(alpha, planes.second, j, cell, v);
      }
    });
    top.complete_maximum();
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
      // scale = unit / 2^exponent(top), by subtracting exponent fields.
      constexpr std::uint64_t field = std::uint64_t{2046 + 250} << 52U;
      const auto power = hn::And(top[v], hn::Set(d, -minus_infinity));
      scale[v] = hn::BitCast(d, hn::Sub(hn::Set(bits, field), hn::BitCast(bits, power)));
      shift[v] = hn::Add(shift[v], exponent_of(d, top[v]));
    });
    if (planes.offsets != nullptr) offset.add(planes.offsets + cell);
    multiply<SumProduct>(moves, current, predicted, planes, cell);
  }

  const auto units = hn::Set(d, unit_exponent * static_cast<double>(steps.last - steps.first));
  for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
    shift[v] = hn::Sub(shift[v], units);
    lowest[v] = hn::Neg(L::over_states(hn::Neg(lowest[v])));
  });
  predicted.save();
  current.save();
  scale.store(state.scale);
  shift.store(state.shift);
  offset.store(state.offset);
  lowest.store(state.lowest);
}

template <class L, class States>
HWY_NOINLINE void run_backward(const Moves moves, States states, const Planes planes,
                               const Steps steps, const BackwardState& state, const Block gamma,
                               bool count) {
  StateVector<L, States> beta(state.carried);
  StateVector<L, States> weighted(state.work);
  PerVector<L> counting(state.counting);

  for (size_t step = steps.last; step-- > steps.first;) {
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const size_t cell = step * L::lanes;
      const auto likelihood = L::load_cell(planes.first, j, cell, v);
      const auto here = beta.get(j, v);
      L::store_cell(hn::Mul(L::load_cell(planes.second, j, cell, v), here), gamma, j, cell, v);
      if (count) L::store_cell(hn::Mul(weighted.get(j, v), counting[v]), planes.first, j, cell, v);
      weighted.set(j, v, hn::Mul(likelihood, here));
    });
    multiply<SumProduct>(moves, weighted, beta, planes, step * L::lanes);
  }
  beta.save();
  weighted.save();
}

}  // namespace

void scaled_prepare(const Planes& planes) {
  const hn::RebindToUnsigned<Full> bits;
  const auto split = [](Vector power, Vector& whole) MARKOVA_LAMBDA {
    const Vector rounder = hn::Set(full, 0x1.8p52);
    const Vector floored = hn::Max(power, hn::Set(full, floor_exponent));
    whole = hn::Add(floored, rounder);
    return hn::Sub(floored, hn::Sub(whole, rounder));
  };
  const double* logarithms = planes.first.data;
  const auto join = [=](Vector fraction, Vector whole, size_t index) MARKOVA_LAMBDA {
    // The whole part is in the low bits of `whole`; add it to the exponent field.
    const auto likelihood =
        hn::Add(hn::BitCast(bits, fraction), hn::ShiftLeft<52>(hn::BitCast(bits, whole)));
    // Compared as integers, which leaves the multipliers free.
    const auto impossible = hn::Eq(hn::BitCast(bits, hn::Load(full, logarithms + index)),
                                   hn::BitCast(bits, hn::Set(full, minus_infinity)));
    return hn::BitCast(full, hn::IfThenZeroElse(impossible, likelihood));
  };
  exponentiate(planes.first, planes.offsets, split, join);
}

void scaled_forward(const Moves& into, const Planes& planes, const Steps& steps,
                    const ForwardState& state, bool keep) {
  with_shape(into, steps, [&](auto layout, auto states) MARKOVA_LAMBDA {
    run_forward<decltype(layout)>(into, states, planes, steps, state, keep);
  });
}

void scaled_backward(const Moves& out_of, const Planes& planes, const Steps& steps,
                     const BackwardState& state, const Block& gamma, bool count) {
  with_shape(out_of, steps, [&](auto layout, auto states) MARKOVA_LAMBDA {
    run_backward<decltype(layout)>(out_of, states, planes, steps, state, gamma, count);
  });
}

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::kernels {

HWY_EXPORT(scaled_prepare);
void scaled::prepare(const Planes& planes) { HWY_DYNAMIC_DISPATCH(scaled_prepare)(planes); }

HWY_EXPORT(scaled_forward);
void scaled::forward(const Moves& into, const Planes& planes, const Steps& steps,
                     const ForwardState& state, bool keep) {
  HWY_DYNAMIC_DISPATCH(scaled_forward)(into, planes, steps, state, keep);
}

HWY_EXPORT(scaled_backward);
void scaled::backward(const Moves& out_of, const Planes& planes, const Steps& steps,
                      const BackwardState& state, const Block& gamma, bool count) {
  HWY_DYNAMIC_DISPATCH(scaled_backward)(out_of, planes, steps, state, gamma, count);
}

}  // namespace markova::kernels
#endif
