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

static_assert(scaled::unit == 0x1p250 && scaled::floor == 0x1p-400);

// Rescaling more rarely would bring the predictions nearer to `trusted`, for little gain.
constexpr size_t steps_between_scales = 4;

template <class L, class States>
HWY_NOINLINE void run_forward(const Moves& moves, States states, const Planes& planes,
                              const Steps steps, const ForwardState& state, const bool keep) {
  const typename L::D d;
  const hn::RebindToUnsigned<typename L::D> bits;
  const Product<SumProduct, L, States> multiply(moves, planes);
  const Block first = planes.first;
  const Block second = planes.second;
  StateVector<L, States> predicted(state.predicted);
  StateVector<L, States> current(state.current);
  PerVector<L> shift(state.shift);
  auto lowest = hn::Set(d, *state.lowest);

  const auto advance = [&](size_t cell, auto likelihood) MARKOVA_LAMBDA {
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto prediction = predicted.get(j, v);
      // One less in its bits, a zero is the largest number of all.
      const auto less = hn::Add(hn::BitCast(bits, prediction), hn::Set(bits, ~std::uint64_t{0}));
      lowest = rough_least(d, lowest, hn::BitCast(d, less));
      current.set(j, v, hn::Mul(prediction, likelihood(j, v)));
      if (keep) L::store_cell(current.get(j, v), second, j, cell, v);
    });
    multiply(current, predicted, cell);
  };
  const size_t end = steps.last * L::lanes;
  for (size_t cell = steps.first * L::lanes; cell < end;) {
    // Not 0, so that the scale of an empty lane stays finite.
    PerVector<L> top(0x1p-700);
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      top[v] = hn::Max(top[v], predicted.get(j, v));
    });
    top.complete_maximum();
    PerVector<L> scale(0.0);
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
      // scale = unit / 2^exponent(top), by subtracting exponent fields.
      constexpr std::uint64_t field = std::uint64_t{2046 + 250} << 52U;
      const auto power = hn::And(top[v], hn::Set(d, -minus_infinity));
      scale[v] = hn::BitCast(d, hn::Sub(hn::Set(bits, field), hn::BitCast(bits, power)));
      shift[v] = hn::Sub(shift[v], exponent_of(d, scale[v]));
    });
    advance(cell, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto likelihood = hn::Mul(L::load_cell(first, j, cell, v), scale[v]);
      if (keep) L::store_cell(likelihood, first, j, cell, v);
      return likelihood;
    });
    const size_t stop = std::min(end, cell + steps_between_scales * L::lanes);
    for (cell += L::lanes; cell < stop; cell += L::lanes) {
      advance(cell,
              [&](size_t j, size_t v) MARKOVA_LAMBDA { return L::load_cell(first, j, cell, v); });
    }
  }

  if (planes.offsets != nullptr) {
    PerVector<L> offset(0.0);
    for (size_t cell = steps.first * L::lanes; cell < end; cell += L::lanes)
      offset.add(planes.offsets + cell);
    offset.add(state.offset);
    offset.store(state.offset);
  }

  predicted.save();
  current.save();
  shift.store(state.shift);
  *state.lowest = hn::GetLane(hn::MinOfLanes(d, lowest));
}

template <class L, class States>
HWY_NOINLINE void run_backward(const Moves& moves, States states, const Planes& planes,
                               const Steps steps, const BackwardState& state, const Block gamma,
                               bool count) {
  const typename L::D d;
  // A state that can be reached has gamma / prediction here, which is less. Nothing bounds the
  // others, whose values count for nothing as long as they are finite.
  const auto ceiling = rough_limit(d, 4 / scaled::trusted);
  const Product<SumProduct, L, States> multiply(moves, planes);
  const Block first = planes.first;
  const Block second = planes.second;
  StateVector<L, States> beta(state.carried);
  StateVector<L, States> weighted(state.work);
  PerVector<L> counting(state.counting);

  if constexpr (varies<L>) {
    StateVector<L> owed(state.ending);
    multiply(weighted, owed, (steps.last - 1) * L::lanes);
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      beta.set(j, v, hn::Add(beta.get(j, v), owed.get(j, v)));
    });
  }
  for (size_t step = steps.last; step-- > steps.first;) {
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const size_t cell = step * L::lanes;
      const auto likelihood = L::load_cell(first, j, cell, v);
      const auto here = beta.get(j, v);
      L::store_cell(hn::Mul(L::load_cell(second, j, cell, v), here), gamma, j, cell, v);
      if (count) L::store_cell(hn::Mul(weighted.get(j, v), counting[v]), first, j, cell, v);
      weighted.set(j, v, rough_least(d, hn::Mul(likelihood, here), ceiling));
    });
    if constexpr (!varies<L>) {
      multiply(weighted, beta, step * L::lanes);
    } else if (step > steps.first) {
      multiply(weighted, beta, (step - 1) * L::lanes);
    } else {
      std::fill_n(state.carried, states * L::lanes, 0.0);
    }
  }
  beta.save();
  weighted.save();
}

}  // namespace

void scaled_prepare(const Planes& planes) {
  const hn::RebindToUnsigned<Full> bits;
  const auto split = [](Vector logarithm, Vector& whole) MARKOVA_LAMBDA {
    const Vector rounder = hn::Set(full, 0x1.8p52);
    // The leader's logarithm is +0.0, which is the least of all as an integer.
    const Vector floored = rough_least(full, logarithm, rough_limit(full, -399 / log2_e));
    whole = hn::MulAdd(floored, hn::Set(full, log2_e), rounder);
    return hn::MulAdd(floored, hn::Set(full, log2_e), hn::Sub(rounder, whole));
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
