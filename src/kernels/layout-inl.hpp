// The three ways to fill a vector. A recursion is written once, for any of them.
#if defined(MARKOVA_KERNELS_LAYOUT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MARKOVA_KERNELS_LAYOUT_INL
#undef MARKOVA_KERNELS_LAYOUT_INL
#else
#define MARKOVA_KERNELS_LAYOUT_INL
#endif

#include <algorithm>

#include "kernels/recursion.hpp"
#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {

/// A layout visits states in *groups*. Group j is `span` doubles of a vector over states, from
/// j * span on, which are `vectors` vectors. Here a group is one state, in every lane.
template <class Tag, size_t kVectors>
struct ByLane {
  using D = Tag;
  using V = hn::Vec<D>;
  static constexpr size_t vectors = kVectors;
  static constexpr size_t width = hn::MaxLanes(D());
  static constexpr size_t span = vectors * width;
  static constexpr size_t lanes = span;

  template <class States>
  static constexpr States groups(States states) {
    return states;
  }

  /// Group j of the step whose first cell is `cell`.
  static HWY_INLINE V load_cell(const Block& block, size_t j, size_t cell, size_t v) {
    return hn::Load(D(), block.row(j) + cell + v * width);
  }
  static HWY_INLINE void store_cell(V values, const Block& block, size_t j, size_t cell, size_t v) {
    hn::Store(values, D(), block.row(j) + cell + v * width);
  }

  /// A number that each lane has one of.
  static HWY_INLINE V load_lanes(const double* from, size_t v) {
    return hn::Load(D(), from + v * width);
  }
  static HWY_INLINE void store_lanes(V values, double* to, size_t v) {
    hn::Store(values, D(), to + v * width);
  }

  /// Completes a maximum that was taken over the groups.
  static HWY_INLINE V over_states(V top) { return top; }

  /// The input and the weight of term k of sparse moves.
  static HWY_INLINE V input(const double* in, std::int32_t state, size_t v) {
    return hn::Load(D(), in + static_cast<size_t>(state) * span + v * width);
  }
  static HWY_INLINE V weight(const double* weights, size_t k) { return hn::Set(D(), weights[k]); }
};

/// An independent stretch in each lane.
using Abreast = ByLane<Full, 2>;
/// One stretch of very few states, on one-lane vectors.
using Alone = ByLane<hn::CappedTag<double, 1>, 1>;
static_assert(Abreast::lanes <= max_lanes);

/// Either of those, for moves whose weights differ from cell to cell.
template <class L>
struct Varying : L {};

template <class L>
inline constexpr bool varies = false;
template <class L>
inline constexpr bool varies<Varying<L>> = true;

/// Term k of `weights`, which belong to `moves`, for the move out of a cell.
template <class L>
HWY_INLINE typename L::V weight_of(const Moves& moves, const double* weights, size_t k, size_t cell,
                                   size_t v) {
  if constexpr (varies<L>) {
    return L::load_lanes(weights + moves.places[k] + cell, v);
  } else {
    return L::weight(weights, k);
  }
}

/// One stretch, with neighbouring states in a vector. Blocks keep their usual form, so a vector is
/// put together from several rows; that is off the path on which each step waits for the last.
struct Across {
  using D = Full;
  using V = Vector;
  static constexpr size_t vectors = 1;
  static constexpr size_t width = HWY_NAMESPACE::width;
  static constexpr size_t span = width;
  static constexpr size_t lanes = 1;

  static constexpr size_t groups(size_t states) { return (states + width - 1) / width; }

  // The last group repeats the last row for the states that it lacks.
  static HWY_INLINE V load_cell(const Block& block, size_t j, size_t cell, size_t /*v*/) {
    const double* from = block.row(j * width) + cell;
    if (HWY_LIKELY((j + 1) * width <= block.rows))
      return load_rows(full, from, block.stride, 0, width);
    return load_rows(full, from, block.stride, 0, block.rows - 1 - j * width);
  }
  static HWY_INLINE void store_cell(V values, const Block& block, size_t j, size_t cell,
                                    size_t /*v*/) {
    double* to = block.row(j * width) + cell;
    if (HWY_LIKELY((j + 1) * width <= block.rows))
      return store_rows(full, values, to, block.stride, 0, width);
    store_rows(full, values, to, block.stride, 0, block.rows - 1 - j * width);
  }

  static HWY_INLINE V load_lanes(const double* from, size_t /*v*/) { return hn::Set(full, *from); }
  static HWY_INLINE void store_lanes(V values, double* to, size_t /*v*/) {
    *to = hn::GetLane(values);
  }
  static HWY_INLINE V over_states(V top) { return hn::MaxOfLanes(full, top); }

  static HWY_INLINE V input(const double* in, std::int32_t state, size_t /*v*/) {
    return hn::LoadU(full, in + state);
  }
  static HWY_INLINE V weight(const double* weights, size_t k) {
    return hn::LoadU(full, weights + k * width);
  }

 private:
  template <class Part>
  static HWY_INLINE hn::Vec<Part> load_rows(Part part, const double* from, size_t stride,
                                            size_t first, size_t last) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (constexpr size_t half = hn::MaxLanes(Part()) / 2; half > 0) {
      return hn::Combine(part, load_rows(hn::Half<Part>(), from, stride, first + half, last),
                         load_rows(hn::Half<Part>(), from, stride, first, last));
    }
#endif
    return hn::LoadU(part, from + std::min(first, last) * stride);
  }

  // Upper lanes first, so that the last row ends up with its own value.
  template <class Part>
  static HWY_INLINE void store_rows(Part part, hn::Vec<Part> values, double* to, size_t stride,
                                    size_t first, size_t last) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (constexpr size_t half = hn::MaxLanes(Part()) / 2; half > 0) {
      const hn::Half<Part> smaller;
      store_rows(smaller, hn::UpperHalf(smaller, values), to, stride, first + half, last);
      store_rows(smaller, hn::LowerHalf(smaller, values), to, stride, first, last);
      return;
    }
#endif
    hn::StoreU(values, part, to + std::min(first, last) * stride);
  }
};

/// Calls `visit(v)` for each vector of a group.
template <class L, class Visit>
HWY_INLINE void for_each_vector(Visit visit) {
  MARKOVA_UNROLL
  for (size_t v = 0; v < L::vectors; ++v) visit(v);
}

/// Calls `visit(j, v)` for each vector of each group.
template <class L, class States, class Visit>
HWY_INLINE void for_each_state(States states, Visit visit) {
  if constexpr (std::is_same_v<States, size_t>) {
    for (size_t j = 0; j < L::groups(states); ++j)
      for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { visit(j, v); });
  } else {
    MARKOVA_UNROLL
    for (size_t j = 0; j < States::value; ++j)
      for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { visit(j, v); });
  }
}

/// The vectors of one group, in registers. In memory it is one number for each lane.
template <class L>
class PerVector {
 public:
  HWY_INLINE explicit PerVector(double value) {
    for_each_vector<L>([&](size_t v)
                           MARKOVA_LAMBDA { values_[v] = hn::Set(typename L::D(), value); });
  }
  HWY_INLINE explicit PerVector(const double* from) {
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { values_[v] = L::load_lanes(from, v); });
  }
  HWY_INLINE void store(double* to) const {
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { L::store_lanes(values_[v], to, v); });
  }
  HWY_INLINE void add(const double* from) {
    for_each_vector<L>(
        [&](size_t v) MARKOVA_LAMBDA { values_[v] = hn::Add(values_[v], L::load_lanes(from, v)); });
  }
  HWY_INLINE void complete_maximum() {
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { values_[v] = L::over_states(values_[v]); });
  }
  HWY_INLINE typename L::V& operator[](size_t v) { return values_[v]; }

 private:
  typename L::V values_[L::vectors];
};

/// A vector over states for each lane. With a constant count it lives in registers until save().
template <class L, class States = size_t>
class StateVector {
 public:
  HWY_INLINE explicit StateVector(double* memory) : memory_(memory) {}
  HWY_INLINE typename L::V get(size_t j, size_t v) const {
    return hn::Load(typename L::D(), memory_ + j * L::span + v * L::width);
  }
  HWY_INLINE void set(size_t j, size_t v, typename L::V value) const {
    hn::Store(value, typename L::D(), memory_ + j * L::span + v * L::width);
  }
  HWY_INLINE void save() const {}
  HWY_INLINE double* data() const { return memory_; }

 private:
  double* memory_;
};

template <class L, size_t kStates>
class StateVector<L, Count<kStates>> {
 public:
  HWY_INLINE explicit StateVector(double* memory) : memory_(memory) {
    for_each_state<L>(Count<kStates>(),
                      [&](size_t j, size_t v) MARKOVA_LAMBDA { set(j, v, memory_.get(j, v)); });
  }
  HWY_INLINE typename L::V get(size_t j, size_t v) const { return values_[j][v]; }
  HWY_INLINE void set(size_t j, size_t v, typename L::V value) { values_[j][v] = value; }
  HWY_INLINE void save() const {
    for_each_state<L>(Count<kStates>(),
                      [&](size_t j, size_t v) MARKOVA_LAMBDA { memory_.set(j, v, get(j, v)); });
  }

 private:
  StateVector<L> memory_;
  typename L::V values_[kStates][L::vectors];
};

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
