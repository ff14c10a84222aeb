// One step of a recursion, out = in * moves, for any semiring, layout and form of the moves.
#if defined(MARKOVA_KERNELS_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MARKOVA_KERNELS_PRODUCT_INL
#undef MARKOVA_KERNELS_PRODUCT_INL
#else
#define MARKOVA_KERNELS_PRODUCT_INL
#endif

#include <algorithm>

#include "kernels/layout-inl.hpp"
#include "kernels/recursion.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {

struct SumProduct {
  static constexpr double zero = 0;
  template <class V>
  static HWY_INLINE V times(V a, V b) {
    return hn::Mul(a, b);
  }
  template <class V>
  static HWY_INLINE V times_plus(V a, V b, V sum) {
    return hn::MulAdd(a, b, sum);
  }
};

struct MaxSum {
  static constexpr double zero = minus_infinity;
  template <class V>
  static HWY_INLINE V times(V a, V b) {
    return hn::Add(a, b);
  }
  template <class V>
  static HWY_INLINE V times_plus(V a, V b, V best) {
    return hn::Max(hn::Add(a, b), best);
  }
};

// One step's share of the next block's planes. A product has time to spare for fetching it, and the
// passes over the block would otherwise wait for memory.
struct Upcoming {
  Upcoming(const Planes& planes, size_t cell) {
    if (planes.upcoming == nullptr) return;
    const size_t share = cell * planes.first.rows;
    rows[0] = planes.upcoming + share;
    if (planes.second.data != planes.first.data)
      rows[1] = rows[0] + (planes.second.data - planes.first.data);
  }
  const double* rows[2] = {};
};

// A tile of outputs for all lanes stays in registers while the inputs go by, as in a matrix
// product.
template <class Ring>
HWY_NOINLINE void dense_product(Abreast /*layout*/, const Moves& moves, const double* in,
                                double* out, const Upcoming upcoming) {
  constexpr size_t vectors = Abreast::vectors;
  const size_t states = moves.states;
  const size_t stride = dense_stride(states);
  const double* matrix = moves.by_output;
  for_each_tile<6>(states, [&]<size_t kTile>(size_t j, Count<kTile>) MARKOVA_LAMBDA {
    const double* weights = matrix + j * stride;
    Vector sums[kTile][vectors];
    MARKOVA_UNROLL
    for (size_t k = 0; k < kTile * vectors; ++k) {
      sums[k / vectors][k % vectors] = hn::Set(full, Ring::zero);
    }
    for (const double* rows : upcoming.rows) {
      if (rows == nullptr) break;
      for (size_t k = 0; k < kTile * Abreast::lanes; k += 8)
        __builtin_prefetch(rows + j * Abreast::lanes + k, 0, 2);
    }
    for (size_t i = 0; i < states; ++i) {
      Vector inputs[vectors];
      MARKOVA_UNROLL
      for (size_t v = 0; v < vectors; ++v)
        inputs[v] = hn::Load(full, in + (i * vectors + v) * width);
      MARKOVA_UNROLL
      for (size_t k = 0; k < kTile; ++k) {
        const Vector weight = hn::Set(full, weights[k * stride + i]);
        MARKOVA_UNROLL
        for (size_t v = 0; v < vectors; ++v) {
          sums[k][v] = Ring::times_plus(inputs[v], weight, sums[k][v]);
        }
      }
    }
    MARKOVA_UNROLL
    for (size_t k = 0; k < kTile * vectors; ++k) {
      hn::Store(sums[k / vectors][k % vectors], full, out + (j * vectors + k) * width);
    }
  });
}

// One stretch fills its vectors with outputs. Inputs go in bands, few enough to be prefetched.
template <class Ring>
HWY_NOINLINE void dense_product(Across /*layout*/, const Moves& moves, const double* in,
                                double* out, const Upcoming /*upcoming*/) {
  const size_t states = moves.states;
  const size_t stride = dense_stride(states);
  const double* matrix = moves.by_input;
  const size_t band = states <= 128 ? states : 8;
  for (size_t top = 0; top < states; top += band) {
    const size_t bottom = std::min(states, top + band);
    for_each_tile<8>(
        (states + width - 1) / width, [&]<size_t kTile>(size_t first, Count<kTile>) MARKOVA_LAMBDA {
          double* to = out + first * width;
          Vector sums[kTile];
          MARKOVA_UNROLL
          for (size_t k = 0; k < kTile; ++k) {
            sums[k] = top == 0 ? hn::Set(full, Ring::zero) : hn::Load(full, to + k * width);
          }
          for (size_t i = top; i < bottom; ++i) {
            const Vector input = hn::Set(full, in[i]);
            const double* weights = matrix + i * stride + first * width;
            MARKOVA_UNROLL
            for (size_t k = 0; k < kTile; ++k) {
              sums[k] = Ring::times_plus(input, hn::Load(full, weights + k * width), sums[k]);
            }
          }
          MARKOVA_UNROLL
          for (size_t k = 0; k < kTile; ++k) hn::Store(sums[k], full, to + k * width);
        });
  }
}

template <class Ring, class L>
HWY_INLINE void sparse_product(const Moves& moves, const double* in, const StateVector<L>& out) {
  for (size_t j = 0; j < L::groups(moves.states); ++j) {
    PerVector<L> sums(Ring::zero);
    for (size_t k = moves.starts[j]; k < moves.starts[j + 1]; ++k) {
      for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
        sums[v] = Ring::times_plus(L::input(in, moves.inputs[k], v), L::weight(moves.weights, k),
                                   sums[v]);
      });
    }
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { out.set(j, v, sums[v]); });
  }
}

template <class Ring, class L>
HWY_INLINE void multiply(const Moves& moves, const StateVector<L>& in, StateVector<L>& out,
                         const Planes& planes, size_t cell) {
  if (moves.by_output != nullptr) {
    dense_product<Ring>(L(), moves, in.data(), out.data(), Upcoming(planes, cell));
  } else {
    sparse_product<Ring>(moves, in.data(), out);
  }
}

template <class Ring, class L, size_t kStates>
HWY_INLINE void multiply(const Moves& moves, const StateVector<L, Count<kStates>>& in,
                         StateVector<L, Count<kStates>>& out, const Planes& /*planes*/,
                         size_t /*cell*/) {
  const typename L::D d;
  MARKOVA_UNROLL
  for (size_t j = 0; j < kStates; ++j) {
    const double* weights = moves.by_output + j * dense_stride(kStates);
    MARKOVA_UNROLL
    for (size_t v = 0; v < L::vectors; ++v) {
      auto sum = Ring::times(in.get(0, v), hn::Set(d, weights[0]));
      MARKOVA_UNROLL
      for (size_t i = 1; i < kStates; ++i)
        sum = Ring::times_plus(in.get(i, v), hn::Set(d, weights[i]), sum);
      out.set(j, v, sum);
    }
  }
}

/// Calls `run(layout, states)` with the layout for `steps`, and a constant count if it is small.
template <class Run>
HWY_INLINE void with_shape(const Moves& moves, const Steps& steps, Run run) {
  const auto with_layout = [&](auto states) MARKOVA_LAMBDA {
    if (steps.lanes == 1) {
      run(std::conditional_t<std::is_same_v<decltype(states), size_t>, Across, Alone>(), states);
    } else {
      run(Abreast(), states);
    }
  };
  with_small_count(moves.states, with_layout);
}

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
