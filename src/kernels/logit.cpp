#include "kernels/logit.hpp"

#include <algorithm>
#include <cmath>

#include "core/scratch.hpp"
#include "kernels/highway.hpp"
#include "kernels/max_plus.hpp"
#include "kernels/scaled.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/logit.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "kernels/exponential-inl.hpp"

// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {

using logit::Terms;

namespace {

constexpr size_t pair = Abreast::vectors;

// Leaves the logits of a state's moves, in the two vectors from `cell` on, and returns the highest.
HWY_INLINE PerVector<Abreast> put_logits(const double* coefficients, const Block covariates,
                                         const Block moves, size_t cell) {
  PerVector<Abreast> top(lowest_finite);
  for (size_t a = 0; a < moves.rows; ++a) {
    PerVector<Abreast> logit(*coefficients++);
    for (size_t k = 0; k < covariates.rows; ++k) {
      const Vector slope = hn::Set(full, *coefficients++);
      for_each_vector<Abreast>([&](size_t v) MARKOVA_LAMBDA {
        logit[v] = hn::MulAdd(slope, Abreast::load_cell(covariates, k, cell, v), logit[v]);
      });
    }
    for_each_vector<Abreast>([&](size_t v) MARKOVA_LAMBDA {
      Abreast::store_cell(logit[v], moves, a, cell, v);
      top[v] = hn::Max(top[v], logit[v]);
    });
  }
  return top;
}

// e^values, for values of at most 0; none comes out below the scaled floor.
HWY_INLINE void floored_exponentials(Vector (&values)[pair]) {
  const Vector rounder = hn::Set(full, 0x1.8p52);
  Vector wholes[pair];
  for_each_vector<Abreast>([&](size_t v) MARKOVA_LAMBDA {
    const Vector floored = hn::Max(values[v], hn::Set(full, -399 / log2_e));
    wholes[v] = hn::MulAdd(floored, hn::Set(full, log2_e), rounder);
    values[v] = hn::MulAdd(floored, hn::Set(full, log2_e), hn::Sub(rounder, wholes[v]));
  });
  exp2_fractions(values);
  const hn::RebindToUnsigned<Full> bits;
  for_each_vector<Abreast>([&](size_t v) MARKOVA_LAMBDA {
    // The whole part is in the low bits; add it to the exponent field.
    values[v] = hn::BitCast(full, hn::Add(hn::BitCast(bits, values[v]),
                                          hn::ShiftLeft<52>(hn::BitCast(bits, wholes[v]))));
  });
}

// Floored probabilities, or their logarithms, which have no floor. Each stage takes a whole row of
// cells, so that none waits for the one before.
template <bool kLogarithms>
HWY_NOINLINE void put_softmax(const double* coefficients, double total, const Block covariates,
                              const Block moves) {
  HWY_ALIGN double room[max_cells];
  for (size_t cell = 0; cell < moves.cells; cell += Abreast::lanes)
    put_logits(coefficients, covariates, moves, cell).store(room + cell);

  for (size_t cell = 0; cell < moves.cells; cell += Abreast::lanes) {
    PerVector<Abreast> top(room + cell);
    PerVector<Abreast> sum(0.0);
    for (size_t a = 0; a < moves.rows; ++a) {
      Vector values[pair];
      for_each_vector<Abreast>([&](size_t v) MARKOVA_LAMBDA {
        values[v] = hn::Sub(Abreast::load_cell(moves, a, cell, v), top[v]);
        if constexpr (kLogarithms) Abreast::store_cell(values[v], moves, a, cell, v);
      });
      floored_exponentials(values);
      for_each_vector<Abreast>([&](size_t v) MARKOVA_LAMBDA {
        sum[v] = hn::Add(sum[v], values[v]);
        if constexpr (!kLogarithms) Abreast::store_cell(values[v], moves, a, cell, v);
      });
    }
    sum.store(room + cell);
  }

  const Vector whole = hn::Set(full, kLogarithms ? std::log(total) : total);
  for (size_t cell = 0; cell < moves.cells; cell += width) {
    const Vector sum = hn::Load(full, room + cell);
    const Vector factor = kLogarithms ? hn::Sub(whole, hn::Log(full, sum)) : hn::Div(whole, sum);
    for (size_t a = 0; a < moves.rows; ++a) {
      const Vector value = hn::Load(full, moves.row(a) + cell);
      hn::Store(kLogarithms ? hn::Add(value, factor)
                            : hn::Max(hn::Mul(value, factor), hn::Set(full, scaled::floor)),
                full, moves.row(a) + cell);
    }
  }
}

template <bool kLogarithms>
void put_moves(const Terms& terms, const Block& covariates, const Block& out) {
  for (size_t i = 0; i < terms.states; ++i) {
    const size_t first = terms.starts[i];
    if (first == terms.starts[i + 1]) continue;
    put_softmax<kLogarithms>(terms.coefficients + first * (1 + covariates.rows), terms.totals[i],
                             covariates, out.slice(first, terms.starts[i + 1] - first));
  }
}

bool has_share_below(const Block shares, double limit) {
  Vector least = hn::Set(full, 1.0);
  for (size_t a = 0; a < shares.rows; ++a) {
    for (size_t cell = 0; cell < shares.cells; cell += width)
      least = rough_least(full, least, hn::Load(full, shares.row(a) + cell));
  }
  return !hn::AllFalse(full, hn::Lt(least, hn::Set(full, limit)));
}

double sum_of_powers(const double* values, const double* factors, size_t cells) {
  Vector sum = hn::Zero(full);
  for (size_t cell = 0; cell < cells; cell += width) {
    const Vector size =
        hn::Mul(hn::Abs(hn::Load(full, values + cell)), hn::Load(full, factors + cell));
    Vector power = hn::Min(size, hn::Set(full, logit::largest_in_powers));
    for (int squarings = 0; squarings < 4; ++squarings) power = hn::Mul(power, power);
    sum = hn::Add(sum, power);
  }
  return sum_of_lanes(full, sum);
}

}  // namespace

bool logit_centre(const Block& covariates, const double* centres, double limit) {
  auto usable = hn::FirstN(full, width);
  for (size_t k = 0; k < covariates.rows; ++k) {
    double* row = covariates.row(k);
    const Vector centre = hn::Set(full, centres[k]);
    for (size_t cell = 0, cells = covariates.cells; cell < cells; cell += width) {
      const Vector value = hn::Load(full, row + cell);
      const auto inside = hn::Le(hn::Abs(value), hn::Set(full, limit));
      usable = hn::And(usable, inside);
      hn::Store(hn::IfThenElseZero(inside, hn::Sub(value, centre)), full, row + cell);
    }
  }
  return hn::AllTrue(full, usable);
}

void logit_scaled(const Terms& terms, const Block& covariates, const Block& out) {
  put_moves<false>(terms, covariates, out);
}

void logit_max_plus(const Terms& terms, const Block& covariates, const Block& out) {
  put_moves<true>(terms, covariates, out);
  const Vector rounder = hn::Set(full, max_plus::rounder);
  for (size_t a = 0; a < out.rows; ++a) {
    double* row = out.row(a);
    for (size_t cell = 0, cells = out.cells; cell < cells; cell += width)
      hn::Store(hn::Add(hn::Sub(hn::Load(full, row + cell), rounder), rounder), full, row + cell);
  }
}

void logit_wide(const Terms& terms, const Block& covariates, const Block& mantissas,
                const Block& exponents) {
  put_moves<true>(terms, covariates, mantissas);
  for (size_t a = 0; a < mantissas.rows; ++a) {
    for (size_t cell = 0; cell < mantissas.cells; cell += Abreast::lanes) {
      Vector values[pair];
      // The recursion wants mantissas of at least 1, so they are doubled.
      for_each_vector<Abreast>([&](size_t v) MARKOVA_LAMBDA {
        const Vector power =
            hn::Mul(Abreast::load_cell(mantissas, a, cell, v), hn::Set(full, log2_e));
        const Vector whole = hn::Round(power);
        values[v] =
            hn::Max(hn::Min(hn::Sub(power, whole), hn::Set(full, 0.5)), hn::Set(full, -0.5));
        Abreast::store_cell(hn::Sub(whole, hn::Set(full, 1.0)), exponents, a, cell, v);
      });
      exp2_fractions(values);
      for_each_vector<Abreast>([&](size_t v) MARKOVA_LAMBDA {
        Abreast::store_cell(hn::Add(values[v], values[v]), mantissas, a, cell, v);
      });
    }
  }
}

void logit_expected_moves(const Moves& out_of, const Planes& planes, const Block& xi) {
  for (size_t i = 0; i < out_of.states; ++i) {
    const double* before = planes.second.row(i);
    for (size_t k = out_of.starts[i]; k < out_of.starts[i + 1]; ++k) {
      const double* weights = out_of.weights + out_of.places[k];
      const double* after = planes.first.row(static_cast<size_t>(out_of.inputs[k]));
      double* out = xi.row(k);
      for (size_t cell = 0, cells = xi.cells; cell < cells; cell += width) {
        const Vector ends = hn::Mul(hn::Load(full, before + cell), hn::Load(full, after + cell));
        hn::Store(hn::Mul(ends, hn::Load(full, weights + cell)), full, out + cell);
      }
    }
  }
}

void logit_residuals(const Terms& terms, const Block& weights, const Block& xi,
                     const Block& expected, double* moved) {
  const Block shares = weights;
  const Block residuals = xi;
  const Block means = expected;
  std::fill_n(moved, shares.cells, 0.0);
  for (size_t i = 0; i < terms.states; ++i) {
    const size_t first = terms.starts[i];
    const size_t last = terms.starts[i + 1];
    // Below the floor the weights say nothing, and the state is never left.
    const Vector factor = hn::Set(full, 1 / std::max(terms.totals[i], scaled::floor));
    for (size_t cell = 0; cell < shares.cells; cell += width) {
      Vector left = hn::Zero(full);
      for (size_t a = first; a < last; ++a)
        left = hn::Add(left, hn::Load(full, residuals.row(a) + cell));
      // A product with two floors must not be subnormal, which is slow.
      left = hn::IfThenElseZero(hn::Gt(left, hn::Set(full, 0x1p-150)), left);
      hn::Store(hn::Add(hn::Load(full, moved + cell), left), full, moved + cell);
      for (size_t a = first; a < last; ++a) {
        const Vector share = hn::Mul(hn::Load(full, shares.row(a) + cell), factor);
        const Vector mean = hn::Mul(left, share);
        hn::Store(share, full, shares.row(a) + cell);
        hn::Store(mean, full, means.row(a) + cell);
        hn::Store(hn::Sub(hn::Load(full, residuals.row(a) + cell), mean), full,
                  residuals.row(a) + cell);
      }
    }
  }
}

void logit_add_powers(const Terms& terms, const Block& covariates, const Block& shares,
                      const double* moved, const Block& room, double* sums) {
  const size_t count = covariates.rows;
  const size_t cells = covariates.cells;
  HWY_ALIGN double counted[max_cells];
  HWY_ALIGN double tops[max_cells];
  for (size_t cell = 0; cell < cells; cell += width) {
    const auto counts = hn::Gt(hn::Load(full, moved + cell), hn::Zero(full));
    hn::Store(hn::IfThenElseZero(counts, hn::Set(full, 1.0)), full, counted + cell);
  }
  core::Scratch unshrunk(count);
  for (size_t k = 0; k < count; ++k)
    unshrunk.data()[k] = sum_of_powers(covariates.row(k), counted, cells);

  constexpr double span = 2 * logit::longest_change;
  for (size_t i = 0; i < terms.states; ++i) {
    const size_t first = terms.starts[i];
    const Block logits = room.slice(first, terms.starts[i + 1] - first);
    double* own = sums + first * count;
    if (!has_share_below(shares.slice(first, logits.rows), std::exp(-logit::far_behind - span))) {
      for (size_t k = 0; k < logits.rows * count; ++k) own[k] += unshrunk.data()[k % count];
      continue;
    }
    for (size_t cell = 0; cell < cells; cell += Abreast::lanes)
      put_logits(terms.coefficients + first * (1 + count), covariates, logits, cell)
          .store(tops + cell);
    for (size_t a = 0; a < logits.rows; ++a) {
      double* factors = logits.row(a);
      for (size_t cell = 0; cell < cells; cell += width) {
        const Vector behind = hn::Sub(hn::Load(full, tops + cell), hn::Load(full, factors + cell));
        const Vector slack =
            hn::Max(hn::Sub(behind, hn::Set(full, logit::far_behind)), hn::Set(full, span));
        hn::Store(hn::Div(hn::Mul(hn::Load(full, counted + cell), hn::Set(full, span)), slack),
                  full, factors + cell);
      }
      for (size_t k = 0; k < count; ++k)
        own[a * count + k] += sum_of_powers(covariates.row(k), factors, cells);
    }
  }
}

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::kernels {

HWY_EXPORT(logit_centre);
bool logit::centre(const Block& covariates, const double* centres, double limit) {
  return HWY_DYNAMIC_DISPATCH(logit_centre)(covariates, centres, limit);
}

HWY_EXPORT(logit_scaled);
void logit::scaled(const Terms& terms, const Block& covariates, const Block& out) {
  HWY_DYNAMIC_DISPATCH(logit_scaled)(terms, covariates, out);
}

HWY_EXPORT(logit_max_plus);
void logit::max_plus(const Terms& terms, const Block& covariates, const Block& out) {
  HWY_DYNAMIC_DISPATCH(logit_max_plus)(terms, covariates, out);
}

HWY_EXPORT(logit_wide);
void logit::wide(const Terms& terms, const Block& covariates, const Block& mantissas,
                 const Block& exponents) {
  HWY_DYNAMIC_DISPATCH(logit_wide)(terms, covariates, mantissas, exponents);
}

HWY_EXPORT(logit_expected_moves);
void logit::expected_moves(const Moves& out_of, const Planes& planes, const Block& xi) {
  HWY_DYNAMIC_DISPATCH(logit_expected_moves)(out_of, planes, xi);
}

HWY_EXPORT(logit_residuals);
void logit::residuals(const Terms& terms, const Block& weights, const Block& xi,
                      const Block& expected, double* moved) {
  HWY_DYNAMIC_DISPATCH(logit_residuals)(terms, weights, xi, expected, moved);
}

HWY_EXPORT(logit_add_powers);
void logit::add_powers(const Terms& terms, const Block& covariates, const Block& shares,
                       const double* moved, const Block& room, double* sums) {
  HWY_DYNAMIC_DISPATCH(logit_add_powers)(terms, covariates, shares, moved, room, sums);
}

}  // namespace markova::kernels
#endif
