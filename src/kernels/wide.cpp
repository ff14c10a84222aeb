#include "kernels/wide.hpp"

#include <algorithm>
#include <numbers>

#include "kernels/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/wide.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "kernels/vector-inl.hpp"

// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {
namespace {

// mantissa * 2^exponent for exponent <= 0, flushing to zero.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V plain(D d, V mantissa, V exponent) {
  return hn::Mul(mantissa, power_of_two(d, hn::Max(exponent, hn::Set(d, -1023.0))));
}

struct Inputs {
  const double* mantissas;
  const double* exponents;
  size_t stride;
};

// Output j of a step is sum * 2^top. Each term of the sum also goes to `use(k, v, term)`.
template <class L, class Use>
HWY_INLINE void add_terms(const Moves& moves, size_t j, const Inputs& in, PerVector<L>& sum,
                          PerVector<L>& top, Use use) {
  const typename L::D d;
  const size_t begin = moves.starts[j];
  const size_t end = moves.starts[j + 1];
  const auto place = [&](size_t k, size_t v) { return moves.inputs[k] * in.stride + v * L::width; };
  const auto exponent = [&](size_t k, size_t v) MARKOVA_LAMBDA {
    return hn::Add(hn::Load(d, in.exponents + place(k, v)), hn::Set(d, moves.exponents[k]));
  };
  for (size_t k = begin; k < end; ++k) {
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA { top[v] = hn::Max(top[v], exponent(k, v)); });
  }
  for (size_t k = begin; k < end; ++k) {
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
      const auto mantissa =
          hn::Mul(hn::Load(d, in.mantissas + place(k, v)), hn::Set(d, moves.weights[k]));
      const auto base = hn::Max(top[v], hn::Set(d, lowest_finite));
      const auto term = plain(d, mantissa, hn::Sub(exponent(k, v), base));
      sum[v] = hn::Add(sum[v], term);
      use(k, v, term);
    });
  }
}

template <class L>
void run_forward(const Moves moves, const Planes planes, const Steps steps,
                 const ForwardState state, bool keep_predicted) {
  const typename L::D d;
  PerVector<L> shift(state.shift);
  PerVector<L> offset(state.offset);
  const auto note_factor = [&](size_t cell) MARKOVA_LAMBDA {
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
      const auto factor = hn::MulAdd(shift[v], hn::Set(d, std::numbers::ln2), offset[v]);
      hn::Store(factor, d, planes.offsets + cell + v * L::width);
    });
  };

  for (size_t cell = steps.first * L::lanes; cell < steps.last * L::lanes; cell += L::lanes) {
    PerVector<L> cell_offset(planes.offsets + cell);
    if (keep_predicted) note_factor(cell);
    PerVector<L> top(lowest_finite);
    for_each_state<L>(moves.states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const size_t here = j * L::lanes + v * L::width;
      const size_t index = j * planes.first.stride + cell + v * L::width;
      const auto product =
          hn::Mul(hn::Load(d, state.predicted + here), hn::Load(d, planes.first.data + index));
      const auto exponent = hn::Add(hn::Add(hn::Load(d, state.predicted_exponents + here),
                                            hn::Load(d, planes.second.data + index)),
                                    exponent_of(d, product));
      // Infinity's bits are the exponent field; 1.0's put the mantissa in [1, 2).
      const auto mantissa =
          hn::Or(hn::AndNot(hn::Set(d, minus_infinity), product), hn::Set(d, 1.0));
      hn::Store(mantissa, d, state.current + here);
      hn::Store(exponent, d, state.current_exponents + here);
      top[v] = hn::Max(top[v], exponent);
    });
    const double* kept = keep_predicted ? state.predicted : state.current;
    const double* kept_exponents =
        keep_predicted ? state.predicted_exponents : state.current_exponents;
    for_each_state<L>(moves.states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const size_t here = j * L::lanes + v * L::width;
      const size_t index = j * planes.first.stride + cell + v * L::width;
      double* exponent = state.current_exponents + here;
      hn::Store(hn::Sub(hn::Load(d, exponent), top[v]), d, exponent);
      hn::Store(hn::Load(d, kept + here), d, planes.first.data + index);
      hn::Store(hn::Load(d, kept_exponents + here), d, planes.second.data + index);
    });
    for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
      shift[v] = hn::Add(shift[v], top[v]);
      offset[v] = hn::Add(offset[v], cell_offset[v]);
    });
    if (!keep_predicted) note_factor(cell);

    const Inputs alpha{state.current, state.current_exponents, L::lanes};
    for (size_t j = 0; j < moves.states; ++j) {
      PerVector<L> sum(0.0);
      PerVector<L> exponent(minus_infinity);
      add_terms(moves, j, alpha, sum, exponent, [](size_t, size_t, auto) MARKOVA_LAMBDA {});
      sum.store(state.predicted + j * L::lanes);
      exponent.store(state.predicted_exponents + j * L::lanes);
    }
  }
  shift.store(state.shift);
  offset.store(state.offset);
}

template <class L>
void run_backward(const Moves moves, const Planes planes, const Steps steps,
                  const BackwardState state, const Block gamma, double* counts) {
  const typename L::D d;
  PerVector<L> counting(state.counting);
  // state.ending doubles as the sum that becomes gamma, and is left zero.
  for (size_t step = steps.last; step-- > steps.first;) {
    const size_t cell = step * L::lanes;
    const Inputs alpha{planes.first.data + cell, planes.second.data + cell, planes.first.stride};
    for (size_t j = 0; j < moves.states; ++j) {
      const size_t begin = moves.starts[j];
      const auto term_of = [&](size_t k, size_t v) {
        return state.work + (k - begin) * L::lanes + v * L::width;
      };
      PerVector<L> sum(0.0);
      PerVector<L> exponent(minus_infinity);
      add_terms(moves, j, alpha, sum, exponent, [&](size_t k, size_t v, auto term) MARKOVA_LAMBDA {
        hn::Store(term, d, term_of(k, v));
      });
      // The sum is 0, or at least 1.
      PerVector<L> share(state.carried + j * L::lanes);
      for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
        share[v] = hn::Div(share[v], hn::Max(sum[v], hn::Set(d, 1.0)));
      });
      for (size_t k = begin; k < moves.starts[j + 1]; ++k) {
        auto counted = hn::Zero(d);
        for_each_vector<L>([&](size_t v) MARKOVA_LAMBDA {
          double* total = state.ending + moves.inputs[k] * L::lanes + v * L::width;
          const auto xi = hn::Mul(hn::Load(d, term_of(k, v)), share[v]);
          hn::Store(hn::Add(hn::Load(d, total), xi), d, total);
          counted = hn::MulAdd(xi, counting[v], counted);
        });
        if (counts != nullptr) {
          hn::Store(hn::Add(hn::Load(d, counts + k * L::width), counted), d, counts + k * L::width);
        }
      }
    }
    for_each_state<L>(moves.states, [&](size_t j, size_t v) MARKOVA_LAMBDA {
      const size_t here = j * L::lanes + v * L::width;
      const auto total = hn::Load(d, state.ending + here);
      hn::Store(total, d, gamma.row(j) + cell + v * L::width);
      hn::Store(total, d, state.carried + here);
      hn::Store(hn::Zero(d), d, state.ending + here);
    });
  }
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
  double* exponents = planes.second.data;
  const auto convert = [exponents](Vector log_likelihood, Vector top, size_t index) MARKOVA_LAMBDA {
    const Vector power = hn::Mul(hn::Sub(log_likelihood, top), hn::Set(full, log2_e));
    // Rounds a number that is at most 0. Past 2^52 it is whole already, and the fraction is noise.
    const Vector rounder = hn::Set(full, 0x1p52);
    const Vector whole = hn::Add(hn::Sub(power, rounder), rounder);
    hn::Store(whole, full, exponents + index);
    return exp2_fraction(
        hn::IfThenElseZero(hn::Gt(power, hn::Neg(rounder)), hn::Sub(power, whole)));
  };
  convert_below_top(planes.first, planes.offsets, convert);
}

void wide_forward(const Moves& into, const Planes& planes, const Steps& steps,
                  const ForwardState& state, bool keep_predicted) {
  (steps.lanes == 1 ? run_forward<Alone> : run_forward<Abreast>)(into, planes, steps, state,
                                                                 keep_predicted);
}

void wide_backward(const Moves& into, const Planes& planes, const Steps& steps,
                   const BackwardState& state, const Block& gamma, double* counts) {
  (steps.lanes == 1 ? run_backward<Alone> : run_backward<Abreast>)(into, planes, steps, state,
                                                                   gamma, counts);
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
                   const ForwardState& state, bool keep_predicted) {
  HWY_DYNAMIC_DISPATCH(wide_forward)(into, planes, steps, state, keep_predicted);
}

HWY_EXPORT(wide_backward);
void wide::backward(const Moves& into, const Planes& planes, const Steps& steps,
                    const BackwardState& state, const Block& gamma, double* counts) {
  HWY_DYNAMIC_DISPATCH(wide_backward)(into, planes, steps, state, gamma, counts);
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
