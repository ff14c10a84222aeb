#include "kernels/max_plus.hpp"

#include "kernels/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/max_plus.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "kernels/product-inl.hpp"
#include "kernels/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector on_grid(Vector score) {
  const Vector far = hn::CopySignToAbs(hn::Set(full, max_plus::rounder), score);
  return hn::Sub(hn::Add(score, far), far);
}

template <class L, class States>
HWY_NOINLINE void run_forward(const Moves moves, States states, const Planes planes,
                              const Steps steps, const ForwardState& state) {
  StateVector<L, States> predicted(state.predicted);
  StateVector<L, States> current(state.current);
  PerVector<L> offset(state.offset);

  for (size_t cell = steps.first * L::lanes; cell < steps.last * L::lanes; cell += L::lanes) {
    PerVector<L> top(lowest_finite);
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto delta = hn::Add(predicted.get(j, v), L::load_cell(planes.first, j, cell, v));
      current.set(j, v, delta);
      top[v] = hn::Max(top[v], delta);
    });
    top.complete_maximum();
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto delta = hn::Sub(current.get(j, v), top[v]);
      current.set(j, v, delta);
      L::store_cell(delta, planes.first, j, cell, v);
    });
    if (planes.offsets != nullptr) top.add(planes.offsets + cell);
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { offset[v] = hn::Add(offset[v], top[v]); });
    multiply<MaxSum>(moves, current, predicted);
  }
  predicted.save();
  current.save();
  offset.store(state.offset);
}

// The best state before `next`, for a vector of lanes whose delta(0) is at `delta`. With few
// states, selecting each lane's column of the moves beats loading it.
template <class D, size_t kStates>
HWY_INLINE hn::Vec<D> best_before(D d, const Moves& moves, Count<kStates> /*states*/,
                                  const double* delta, size_t stride, hn::Vec<D> next) {
  Argmax<D> best;
  MARKOVA_UNROLL
  for (size_t i = 0; i < kStates; ++i) {
    const double* weights = moves.by_input + i * dense_stride(kStates);
    auto weight = hn::Set(d, weights[0]);
    MARKOVA_UNROLL
    for (size_t j = 1; j < kStates; ++j) {
      weight = hn::IfThenElse(hn::Eq(next, hn::Set(d, static_cast<double>(j))),
                              hn::Set(d, weights[j]), weight);
    }
    best.offer(hn::Set(d, static_cast<double>(i)),
               hn::Add(hn::Load(d, delta + i * stride), weight));
  }
  return best.index();
}

template <class D>
HWY_INLINE hn::Vec<D> best_before(D d, const Moves& moves, size_t states, const double* delta,
                                  size_t stride, hn::Vec<D> next) {
  constexpr size_t lanes = hn::MaxLanes(D());
  const hn::Rebind<std::int32_t, D> integers;
  HWY_ALIGN std::int32_t targets[lanes];
  hn::Store(hn::DemoteTo(integers, next), integers, targets);

  if (moves.by_output == nullptr) {
    HWY_ALIGN double found[lanes];
    const Alone::D one;
    for (size_t lane = 0; lane < lanes; ++lane) {
      Argmax<Alone::D> best;
      for (size_t k = moves.starts[targets[lane]]; k < moves.starts[targets[lane] + 1]; ++k) {
        const auto i = static_cast<size_t>(moves.inputs[k]);
        best.offer(hn::Set(one, moves.inputs[k]),
                   hn::Set(one, delta[i * stride + lane] + moves.weights[k]));
      }
      found[lane] = hn::GetLane(best.index());
    }
    return hn::Load(d, found);
  }

  const double* columns[lanes];
  MARKOVA_UNROLL
  for (size_t lane = 0; lane < lanes; ++lane) {
    columns[lane] = moves.by_output + static_cast<size_t>(targets[lane]) * dense_stride(states);
  }
  Argmax<D> best;
  auto index = hn::Zero(d);
  load_columns(d, columns, states, [&](size_t i, auto weight) MARKOVA_LAMBDA {
    best.offer(index, hn::Add(hn::Load(d, delta + i * stride), weight));
    index = hn::Add(index, hn::Set(d, 1.0));
  });
  return best.index();
}

template <class L, class States>
HWY_NOINLINE void run_backward(const Moves moves, States states, const Block delta,
                               const Steps steps, const BackwardState& state, double* path) {
  const typename L::D d;
  PerVector<L> next(state.carried);
  PerVector<L> ending(state.ending);
  for (size_t step = steps.last; step-- > steps.first;) {
    const size_t cell = step * L::lanes;
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
      next[v] =
          best_before(d, moves, states, delta.data + cell + v * L::width, delta.stride, next[v]);
    });
    if (HWY_UNLIKELY(step + 1 == steps.last)) {
      for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
        next[v] = hn::IfThenElse(hn::Lt(ending[v], hn::Zero(d)), next[v], ending[v]);
      });
      PerVector<L>(-1.0).store(state.ending);
    }
    next.store(path + cell);
  }
  next.store(state.carried);
}

}  // namespace

void max_plus_prepare(const Planes& planes) {
  const auto convert = [](Vector log_likelihood, Vector top, size_t /*index*/) MARKOVA_LAMBDA {
    return hn::Sub(on_grid(log_likelihood), on_grid(top));
  };
  convert_below_top(planes.first, planes.offsets, convert);
}

void max_plus_forward(const Moves& into, const Planes& planes, const Steps& steps,
                      const ForwardState& state) {
  with_shape(into, steps, [&](auto layout, auto states) MARKOVA_LAMBDA {
    run_forward<decltype(layout)>(into, states, planes, steps, state);
  });
}

void max_plus_backward(const Moves& into, const Planes& planes, const Steps& steps,
                       const BackwardState& state, const Block& path) {
  with_shape(into, steps, [&](auto layout, auto states) MARKOVA_LAMBDA {
    using Layout = std::conditional_t<decltype(layout)::lanes == 1, Alone, Abreast>;
    run_backward<Layout>(into, states, planes.first, steps, state, path.data);
  });
}

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::kernels {

HWY_EXPORT(max_plus_prepare);
void max_plus::prepare(const Planes& planes) { HWY_DYNAMIC_DISPATCH(max_plus_prepare)(planes); }

HWY_EXPORT(max_plus_forward);
void max_plus::forward(const Moves& into, const Planes& planes, const Steps& steps,
                       const ForwardState& state) {
  HWY_DYNAMIC_DISPATCH(max_plus_forward)(into, planes, steps, state);
}

HWY_EXPORT(max_plus_backward);
void max_plus::backward(const Moves& into, const Planes& planes, const Steps& steps,
                        const BackwardState& state, const Block& path) {
  HWY_DYNAMIC_DISPATCH(max_plus_backward)(into, planes, steps, state, path);
}

}  // namespace markova::kernels
#endif
