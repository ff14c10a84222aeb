#include "kernels/max_plus.hpp"

#include <algorithm>
#include <utility>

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

// max_plus::on_grid, for a score of at most 128.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V on_grid(D d, V score) {
  const V far = hn::Set(d, 1.5 * max_plus::rounder);
  return hn::Add(hn::Sub(score, far), far);
}

template <class L, class States>
HWY_NOINLINE void run_forward(const Moves moves, States states, const Planes planes,
                              const Steps steps, const ForwardState& state) {
  const typename L::D d;
  StateVector<L, States> predicted(state.predicted);
  StateVector<L, States> current(state.current);
  PerVector<L> offset(state.offset);

  for (size_t cell = steps.first * L::lanes; cell < steps.last * L::lanes; cell += L::lanes) {
    // The likeliest emission is moved to 0, so that an outlier does not swamp the predictions.
    PerVector<L> base(lowest_finite);
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      current.set(j, v, L::load_cell(planes.first, j, cell, v));
      base[v] = hn::Max(base[v], current.get(j, v));
    });
    base.complete_maximum();
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { base[v] = on_grid(d, base[v]); });
    PerVector<L> top(lowest_finite);
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto delta =
          hn::Add(predicted.get(j, v), on_grid(d, hn::Sub(current.get(j, v), base[v])));
      current.set(j, v, delta);
      top[v] = hn::Max(top[v], delta);
    });
    top.complete_maximum();
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto delta = hn::Sub(current.get(j, v), top[v]);
      current.set(j, v, delta);
      L::store_cell(delta, planes.first, j, cell, v);
    });

    for_each_vector<L>(
        [&](size_t v) MARKOVA_LAMBDA { offset[v] = hn::Add(offset[v], hn::Add(base[v], top[v])); });
    multiply<MaxSum>(moves, current, predicted, planes, cell);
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

// Each lane on its own, since each has its own list of states to come from.
void trace_sparse(const Moves moves, const Block delta, const Steps steps,
                  const BackwardState& state, double* path) {
  for (size_t lane = 0; lane < steps.lanes; ++lane) {
    auto next = static_cast<size_t>(state.carried[lane]);
    size_t step = steps.last;
    if (const double ending = std::exchange(state.ending[lane], -1); ending >= 0) {
      path[--step * steps.lanes + lane] = ending;
      next = static_cast<size_t>(ending);
    }
    // A stay is the usual step, and a loop over it lets the processor run ahead on that guess.
    while (step > steps.first) {
      const size_t stay = next;
      const size_t begin = moves.starts[stay];
      const size_t end = moves.starts[stay + 1];
      do {
        const size_t cell = --step * steps.lanes + lane;
        double best = minus_infinity;
        for (size_t k = begin; k < end; ++k) {
          const auto i = static_cast<size_t>(moves.inputs[k]);
          const double score = delta(i, cell) + moves.weights[k];
          next = score > best ? i : next;
          best = std::max(best, score);
        }
        path[cell] = static_cast<std::int32_t>(next);
      } while (next == stay && step > steps.first);
    }
    state.carried[lane] = static_cast<double>(next);
  }
}

template <class L, class States>
HWY_NOINLINE void run_backward(const Moves moves, States states, const Planes planes,
                               const Steps steps, const BackwardState& state, double* path) {
  const Block delta = planes.first;
  const typename L::D d;
  PerVector<L> next(state.carried);
  PerVector<L> ending(state.ending);
  for (size_t step = steps.last; step-- > steps.first;) {
    const size_t cell = step * L::lanes;
    if (const double* upcoming = Upcoming(planes, cell).rows[0]; upcoming != nullptr) {
      for (size_t k = 0; k < states * L::lanes; k += 8) __builtin_prefetch(upcoming + k, 0, 2);
    }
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

void max_plus_forward(const Moves& into, const Planes& planes, const Steps& steps,
                      const ForwardState& state) {
  with_shape(into, steps, [&](auto layout, auto states) MARKOVA_LAMBDA {
    run_forward<decltype(layout)>(into, states, planes, steps, state);
  });
}

void max_plus_backward(const Moves& into, const Planes& planes, const Steps& steps,
                       const BackwardState& state, const Block& path) {
  if (into.by_output == nullptr) return trace_sparse(into, planes.first, steps, state, path.data);
  with_shape(into, steps, [&](auto layout, auto states) MARKOVA_LAMBDA {
    using Layout = std::conditional_t<decltype(layout)::lanes == 1, Alone, Abreast>;
    run_backward<Layout>(into, states, planes, steps, state, path.data);
  });
}

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::kernels {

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
