// One step of a recursion, out = in * moves, for any semiring, layout and form of the moves.
#if defined(MARKOVA_KERNELS_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MARKOVA_KERNELS_PRODUCT_INL
#undef MARKOVA_KERNELS_PRODUCT_INL
#else
#define MARKOVA_KERNELS_PRODUCT_INL
#endif

#include <algorithm>
#include <bit>

#include "core/parallel.hpp"
#include "core/scratch.hpp"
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

// One step's share of the memory that will be needed next. A product has time to spare for fetching
// it, and the passes over the next block would otherwise wait.
class Upcoming {
 public:
  HWY_INLINE Upcoming(const Planes& planes, size_t step, size_t lanes)
      : planes_(planes), step_(step), lanes_(lanes) {}

  HWY_INLINE const Planes& planes() const { return planes_; }

  /// The part that goes with `count` outputs, from `first` on.
  HWY_INLINE void fetch(size_t first, size_t count) const {
    const size_t states = planes_.first.rows;
    if (const size_t share = planes_.wishes_per_step; share > 0) {
      // Shares of a power of two, which covers them all without a division.
      const auto shift = static_cast<unsigned>(std::bit_width(states) - 1);
      const auto reach = [&](size_t output) { return std::min(share, output * share >> shift); };
      planes_.wishes->fetch(step_ * share + reach(first), reach(first + count) - reach(first));
    }
    if (planes_.upcoming == nullptr) return;
    const double* from = planes_.upcoming + (step_ * states + first) * lanes_;
    const std::ptrdiff_t second = planes_.second.data - planes_.first.data;
    for (size_t k = 0; k < count * lanes_; k += 8) {
      __builtin_prefetch(from + k, 0, 2);
      __builtin_prefetch(from + k + second, 0, 2);
    }
  }

 private:
  const Planes& planes_;
  size_t step_;
  size_t lanes_;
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
    upcoming.fetch(j, kTile);
    const double* weights = matrix + j * stride;
    Vector sums[kTile][vectors];
    MARKOVA_UNROLL
    for (size_t k = 0; k < kTile * vectors; ++k) {
      sums[k / vectors][k % vectors] = hn::Set(full, Ring::zero);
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

// Fills vectors with outputs, those in [first, last), for kInputs stretches that share each load of
// the moves. State i of stretch s is in[i * spacing + s], and its outputs are a row of `out`. The
// states go in bands, few enough to be prefetched.
template <class Ring, size_t kInputs>
HWY_NOINLINE void product_by_outputs(const Moves& moves, const double* in, size_t spacing,
                                     double* out, size_t first, size_t last) {
  const size_t states = moves.states;
  const size_t stride = dense_stride(states);
  const double* matrix = moves.by_input;
  const size_t band = states <= 128 ? states : 8;
  for (size_t top = 0; top < states; top += band) {
    const size_t bottom = std::min(states, top + band);
    const auto tile = [&]<size_t kTile>(size_t vector, Count<kTile>) MARKOVA_LAMBDA {
      const auto place = [&](size_t k) {
        return out + k / kTile * stride + (vector + k % kTile) * width;
      };
      Vector sums[kInputs * kTile];
      MARKOVA_UNROLL
      for (size_t k = 0; k < kInputs * kTile; ++k)
        sums[k] = top == 0 ? hn::Set(full, Ring::zero) : hn::Load(full, place(k));
      for (size_t i = top; i < bottom; ++i) {
        const double* weights = matrix + i * stride + vector * width;
        MARKOVA_UNROLL
        for (size_t k = 0; k < kInputs * kTile; ++k) {
          sums[k] = Ring::times_plus(hn::Set(full, in[i * spacing + k / kTile]),
                                     hn::Load(full, weights + k % kTile * width), sums[k]);
        }
      }
      MARKOVA_UNROLL
      for (size_t k = 0; k < kInputs * kTile; ++k) hn::Store(sums[k], full, place(k));
    };
    for_each_tile<kInputs == 1 ? 8 : 3>(last, tile, first);
  }
}

// Moves that outgrow one core's cache come no faster than memory gives them, so threads share them.
template <class Ring, size_t kInputs>
HWY_INLINE void product_by_outputs(const Moves& moves, const double* in, size_t spacing,
                                   double* out, size_t threads) {
  constexpr size_t least_states_in_part = 384;
  const size_t vectors = Across::groups(moves.states);
  if (threads == 1 || moves.states < 2 * least_states_in_part)
    return product_by_outputs<Ring, kInputs>(moves, in, spacing, out, 0, vectors);
  const size_t parts = std::min(moves.states / least_states_in_part, core::thread_count(threads));
  core::parallel_for(parts, threads, [&](size_t part) {
    product_by_outputs<Ring, kInputs>(moves, in, spacing, out, vectors * part / parts,
                                      vectors * (part + 1) / parts);
  });
}

template <class Ring>
HWY_INLINE void dense_product(Across /*layout*/, const Moves& moves, const double* in, double* out,
                              const Upcoming upcoming) {
  upcoming.fetch(0, moves.states);
  product_by_outputs<Ring, 1>(moves, in, 1, out, upcoming.planes().threads);
}

// A few sequences of a large model: the idle lanes keep their zeros, and cost nothing.
HWY_NOINLINE inline void product_of_busy_lanes(const Moves& moves, const Planes& planes,
                                               const double* in, double* out) {
  const size_t stride = dense_stride(moves.states);
  core::Scratch memory(lanes_in_tile * stride);
  double* rows = memory.data();
  for_each_tile<lanes_in_tile>(planes.busy_lanes, [&]<size_t kInputs>(
                                                      size_t lane, Count<kInputs>) MARKOVA_LAMBDA {
    product_by_outputs<SumProduct, kInputs>(moves, in + lane, Abreast::lanes, rows, planes.threads);
    for (size_t j = 0; j < moves.states; ++j) {
      MARKOVA_UNROLL
      for (size_t k = 0; k < kInputs; ++k)
        out[j * Abreast::lanes + lane + k] = rows[k * stride + j];
    }
  });
}

template <class Ring, class L>
HWY_INLINE void sparse_product(const Moves moves, const double* in, const StateVector<L> out,
                               size_t cell) {
  for (size_t j = 0; j < L::groups(moves.states); ++j) {
    PerVector<L> sums(Ring::zero);
    for (size_t k = moves.starts[j]; k < moves.starts[j + 1]; ++k) {
      for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
        sums[v] = Ring::times_plus(L::input(in, moves.inputs[k], v),
                                   weight_of<L>(moves, moves.weights, k, cell, v), sums[v]);
      });
    }
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { out.set(j, v, sums[v]); });
  }
}

template <class L>
HWY_INLINE void fetch_wishes(const Planes& planes, size_t cell) {
  const size_t share = planes.wishes_per_step;
  if (L::lanes > 1 && share > 0) planes.wishes->fetch(cell / L::lanes * share, share);
}

template <class Ring, class L, class States>
class Product {
 public:
  HWY_INLINE Product(const Moves& moves, const Planes& planes) : moves_(moves), planes_(planes) {}

  HWY_INLINE void operator()(const StateVector<L>& in, StateVector<L>& out, size_t cell) const {
    if constexpr (varies<L>) {
      fetch_wishes<L>(planes_, cell);
      sparse_product<Ring>(moves_, in.data(), out, cell);
    } else if (moves_.by_output != nullptr) {
      if constexpr (std::is_same_v<Ring, SumProduct> && L::lanes > 1) {
        if (skips_idle_lanes(moves_.states, planes_.busy_lanes, L::lanes))
          return product_of_busy_lanes(moves_, planes_, in.data(), out.data());
      }
      dense_product<Ring>(L(), moves_, in.data(), out.data(),
                          Upcoming(planes_, cell / L::lanes, L::lanes));
    } else {
      Upcoming(planes_, cell / L::lanes, L::lanes).fetch(0, moves_.states);
      sparse_product<Ring>(moves_, in.data(), out, cell);
    }
  }

 private:
  const Moves& moves_;
  const Planes& planes_;
};

// With few states the weights are spread over whole vectors once, and the vectors of a group go one
// after the other, so that the states fit in registers.
template <class Ring, class L, size_t kStates>
class Product<Ring, L, Count<kStates>> {
 public:
  HWY_INLINE Product(const Moves& moves, const Planes& planes) : planes_(planes) {
    MARKOVA_UNROLL
    for (size_t k = 0; k < kStates * kStates; ++k) {
      const double weight = moves.by_output[k / kStates * dense_stride(kStates) + k % kStates];
      weights_[k / kStates][k % kStates] = hn::Set(typename L::D(), weight);
    }
  }

  HWY_INLINE void operator()(const StateVector<L, Count<kStates>>& in,
                             StateVector<L, Count<kStates>>& out, size_t cell) const {
    fetch_wishes<L>(planes_, cell);
    MARKOVA_UNROLL
    for (size_t k = 0; k < L::vectors * kStates; ++k) {
      const size_t v = k / kStates;
      const size_t j = k % kStates;
      auto sum = Ring::times(in.get(0, v), weights_[j][0]);
      MARKOVA_UNROLL
      for (size_t i = 1; i < kStates; ++i)
        sum = Ring::times_plus(in.get(i, v), weights_[j][i], sum);
      out.set(j, v, sum);
    }
  }

 private:
  const Planes& planes_;
  typename L::V weights_[kStates][kStates];
};

/// Calls `run(layout, states)` with the layout for `steps`, and a constant count if it is small.
template <class Run>
HWY_INLINE void with_shape(const Moves& moves, const Steps& steps, Run run) {
  if (moves.places != nullptr) {
    return steps.lanes == 1 ? run(Varying<Alone>(), moves.states)
                            : run(Varying<Abreast>(), moves.states);
  }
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
