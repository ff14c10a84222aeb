// Moves between rows in memory, one for each lane, and vectors that hold one column of them.
// Two columns go at a time: half-vector loads and one interleave do what a gather does slowly.
#if defined(MARKOVA_KERNELS_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MARKOVA_KERNELS_TRANSPOSE_INL
#undef MARKOVA_KERNELS_TRANSPOSE_INL
#else
#define MARKOVA_KERNELS_TRANSPOSE_INL
#endif

#include "kernels/layout-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
// Columns k and k + 1 of every second row, side by side.
template <class D>
HWY_INLINE hn::Vec<D> load_pairs(D d, const double* const* rows, size_t k) {
  constexpr size_t lanes = hn::MaxLanes(D());
  if constexpr (lanes == 2) {
    return hn::LoadU(d, rows[0] + k);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_pairs(half, rows + lanes / 2, k), load_pairs(half, rows, k));
  }
}

template <bool kAdd, class D>
HWY_INLINE void store_pairs(D d, hn::Vec<D> pairs, double* const* rows, size_t k) {
  constexpr size_t lanes = hn::MaxLanes(D());
  if constexpr (lanes == 2) {
    hn::StoreU(kAdd ? hn::Add(pairs, hn::LoadU(d, rows[0] + k)) : pairs, d, rows[0] + k);
  } else {
    const hn::Half<D> half;
    store_pairs<kAdd>(half, hn::LowerHalf(half, pairs), rows, k);
    store_pairs<kAdd>(half, hn::UpperHalf(half, pairs), rows + lanes / 2, k);
  }
}
#endif

/// Calls `use(k, column k)` for k in [0, columns), in order; lane l comes from rows[l].
template <class D, class Use>
HWY_INLINE void load_columns(D d, const double* const* rows, size_t columns, Use use) {
  constexpr size_t lanes = hn::MaxLanes(D());
  size_t k = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (lanes > 1) {
    if (columns >= 2) {
      for (; k + 2 <= columns; k += 2) {
        const auto even = load_pairs(d, rows, k);
        const auto odd = load_pairs(d, rows + 1, k);
        use(k, hn::InterleaveLower(d, even, odd));
        use(k + 1, hn::InterleaveUpper(d, even, odd));
      }
      if (k < columns) {
        use(k, hn::InterleaveUpper(d, load_pairs(d, rows, k - 1), load_pairs(d, rows + 1, k - 1)));
      }
      return;
    }
  }
#endif
  for (; k < columns; ++k) {
    HWY_ALIGN double column[lanes];
    for (size_t lane = 0; lane < lanes; ++lane) column[lane] = rows[lane][k];
    use(k, hn::Load(d, column));
  }
}

/// The reverse: column k is the vector at `from + k * stride`. With kAdd it adds to the rows, which
/// may then coincide.
template <bool kAdd>
HWY_INLINE void store_columns(const double* from, size_t stride, size_t columns,
                              double* const* rows) {
  size_t k = 0;
#if HWY_TARGET != HWY_SCALAR
  for (; k + 2 <= columns; k += 2) {
    const Vector left = hn::Load(full, from + k * stride);
    const Vector right = hn::Load(full, from + (k + 1) * stride);
    store_pairs<kAdd>(full, hn::InterleaveLower(full, left, right), rows, k);
    store_pairs<kAdd>(full, hn::InterleaveUpper(full, left, right), rows + 1, k);
  }
#endif
  for (; k < columns; ++k) {
    MARKOVA_UNROLL
    for (size_t lane = 0; lane < width; ++lane) {
      rows[lane][k] = (kAdd ? rows[lane][k] : 0) + from[k * stride + lane];
    }
  }
}

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
