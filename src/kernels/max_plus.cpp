#include "kernels/max_plus.hpp"

#include <algorithm>
#include <utility>

#include "kernels/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/max_plus.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "kernels/pruning-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {
namespace {

template <class L, class States>
HWY_NOINLINE void run_forward(const Moves& moves, States states, const Planes& planes,
                              const Steps steps, const ForwardState& state) {
  const typename L::D d;
  const Product<MaxSum, L, States> multiply(moves, planes);
  const Block first = planes.first;
  StateVector<L, States> predicted(state.predicted);
  StateVector<L, States> current(state.current);
  PerVector<L> offset(state.offset);
  constexpr bool is_gathered = std::is_same_v<L, Across>;
  // One stretch of sparse moves would mostly wait for the best of its states, so it moves on first,
  // and takes that from the next step's emissions. A best that is far down would swamp them.
  const bool may_wait = is_gathered && moves.by_output == nullptr;
  constexpr double lowest_owed = -1.625 * max_plus::rounder;
  auto owed = hn::Zero(d);

  for (size_t cell = steps.first * L::lanes; cell < steps.last * L::lanes; cell += L::lanes) {
    // The likeliest emission is moved to where the last place is the grid. That rounds them all,
    // and keeps an outlier from swamping the predictions.
    PerVector<L> base(lowest_finite);
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto emitted = L::load_cell(first, j, cell, v);
      if constexpr (is_gathered) current.set(j, v, emitted);
      base[v] = hn::Max(base[v], emitted);
    });
    base.complete_maximum();
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
      base[v] = hn::Add(base[v], hn::Set(d, 1.5 * max_plus::rounder));
    });
    PerVector<L> top(lowest_finite);
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      auto emitted =
          hn::Sub(is_gathered ? current.get(j, v) : L::load_cell(first, j, cell, v), base[v]);
      if constexpr (is_gathered) emitted = hn::Sub(emitted, owed);
      current.set(j, v, hn::Add(predicted.get(j, v), emitted));
      top[v] = hn::Max(top[v], current.get(j, v));
    });
    top.complete_maximum();
    const bool is_late = may_wait && HWY_LIKELY(hn::GetLane(top[0]) > lowest_owed);
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const auto delta = hn::Sub(current.get(j, v), top[v]);
      if (!is_late) current.set(j, v, delta);
      L::store_cell(delta, first, j, cell, v);
    });
    owed = is_late ? top[0] : hn::Zero(d);

    for_each_vector<L>(
        [&](size_t v) MARKOVA_LAMBDA { offset[v] = hn::Add(offset[v], hn::Add(base[v], top[v])); });
    if constexpr (std::is_same_v<States, size_t> && !varies<L>) {
      if (may_prune(moves) &&
          pruned_step(L(), moves, state, Upcoming(planes, cell / L::lanes, L::lanes)))
        continue;
    }
    multiply(current, predicted, cell);
  }
  if (may_wait) {
    for_each_state<L>(states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      current.set(j, v, hn::Sub(current.get(j, v), owed));
      predicted.set(j, v, hn::Sub(predicted.get(j, v), owed));
    });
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

// The same for one lane and any dense moves.
HWY_INLINE size_t best_before(const Moves& moves, const Block& delta, size_t cell, size_t next) {
  // No delta is above 0, so a stay that beats every move from there needs no search.
  if (delta(next, cell) + moves.staying[next] > moves.entering[next]) return next;
  const double* weights = moves.by_output + next * dense_stride(moves.states);
  Vector index = hn::Iota(full, 0);
  Argmax<Full> best;
  for (size_t j = 0; j < Across::groups(moves.states); ++j) {
    best.offer(index,
               hn::Add(Across::load_cell(delta, j, cell, 0), hn::Load(full, weights + j * width)));
    index = hn::Add(index, hn::Set(full, width));
  }
  return best.index_over_lanes();
}

// Where no move leads, as in an idle lane, any state will do. The next block, which lies `ahead`,
// is likely to be read in the same places.
template <class L>
HWY_INLINE size_t best_linked(const Moves& moves, const Block& delta, std::ptrdiff_t ahead,
                              size_t cell, size_t next) {
  size_t state = next;
  double best = minus_infinity;
  for (size_t k = moves.starts[next]; k < moves.starts[next + 1]; ++k) {
    const auto i = static_cast<size_t>(moves.inputs[k]);
    __builtin_prefetch(&delta(i, cell) + ahead);
    const double score = delta(i, cell) + moves.weights[varies<L> ? moves.places[k] + cell : k];
    state = score > best ? i : state;
    best = std::max(best, score);
  }
  return state;
}

// Each lane on its own, since each has its own weights to look at.
template <class Before>
HWY_INLINE void trace_lanes(const Steps steps, const BackwardState& state, double* path,
                            Before before) {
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
      do {
        const size_t cell = --step * steps.lanes + lane;
        next = before(cell, stay);
        path[cell] = static_cast<std::int32_t>(next);
      } while (next == stay && step > steps.first);
    }
    state.carried[lane] = static_cast<double>(next);
  }
}

template <class L, class States>
HWY_NOINLINE void run_backward(const Moves& moves, States states, const Planes& planes,
                               const Steps steps, const BackwardState& state, double* path) {
  const Block delta = planes.first;
  const typename L::D d;
  PerVector<L> next(state.carried);
  PerVector<L> ending(state.ending);
  for (size_t step = steps.last; step-- > steps.first;) {
    const size_t cell = step * L::lanes;
    fetch_wishes<L>(planes, cell);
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
  const Moves moves = into;
  const Block delta = planes.first;
  if (moves.by_output == nullptr) {
    const std::ptrdiff_t ahead = planes.upcoming != nullptr ? planes.upcoming - delta.data : 0;
    const auto trace = [&]<class L>(L /*layout*/) MARKOVA_LAMBDA {
      trace_lanes(steps, state, path.data, [&](size_t cell, size_t next) MARKOVA_LAMBDA {
        return best_linked<L>(moves, delta, ahead, cell, next);
      });
    };
    return moves.places != nullptr ? trace(Varying<Alone>()) : trace(Alone());
  }
  with_shape(moves, steps, [&](auto layout, auto states) MARKOVA_LAMBDA {
    if constexpr (std::is_same_v<decltype(states), size_t>) {
      trace_lanes(steps, state, path.data, [&](size_t cell, size_t next) MARKOVA_LAMBDA {
        return best_before(moves, delta, cell, next);
      });
    } else {
      run_backward<decltype(layout)>(moves, states, planes, steps, state, path.data);
    }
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
