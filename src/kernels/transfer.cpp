#include "kernels/transfer.hpp"

#include <algorithm>

#include "core/number_type.hpp"
#include "kernels/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/transfer.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "kernels/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {
namespace {

constexpr size_t lanes = Abreast::lanes;

std::ptrdiff_t row_of(const CellRows& rows, size_t lane, size_t round) {
  return rows.first[lane] + static_cast<std::ptrdiff_t>(round) * rows.advance;
}

bool is_inside(const NumberView& data, const CellRows& rows, size_t rounds) {
  const auto [lowest, highest] =
      std::minmax_element(rows.first.begin(), rows.first.begin() + lanes);
  return *lowest >= 0 && *highest + static_cast<std::ptrdiff_t>(rounds - 1) * rows.advance <
                             static_cast<std::ptrdiff_t>(data.rows);
}

std::ptrdiff_t nearest_row(const NumberView& data, std::ptrdiff_t row) {
  return std::clamp<std::ptrdiff_t>(row, 0, static_cast<std::ptrdiff_t>(data.rows) - 1);
}

// Any type and strides, a value at a time.
template <class Number>
void gather_values(const NumberView& data, const CellRows& rows, bool inside, const Block out) {
  const size_t rounds = out.cells / lanes;
  const std::ptrdiff_t hop = rows.advance * data.row_stride;
  for (size_t column = 0; column < out.rows; ++column) {
    double* to = out.row(column);
    if (!inside) {
      for (size_t cell = 0; cell < out.cells; ++cell) {
        const std::ptrdiff_t row = nearest_row(data, row_of(rows, cell % lanes, cell / lanes));
        to[cell] = core::read_number<Number>(core::address(data, row, column));
      }
      continue;
    }
    for (size_t lane = 0; lane < lanes; lane += width) {
      const std::byte* from[width];
      MARKOVA_UNROLL
      for (size_t k = 0; k < width; ++k)
        from[k] = core::address(data, rows.first[lane + k], column);
      std::ptrdiff_t offset = 0;
      for (size_t round = 0; round < rounds; ++round, offset += hop) {
        MARKOVA_UNROLL
        for (size_t k = 0; k < width; ++k)
          to[round * lanes + lane + k] = core::read_number<Number>(from[k] + offset);
      }
    }
  }
}

// A lane's share of a block is too short for the processor to notice that it is a stream.
template <int kForWriting>
HWY_INLINE void prefetch(const void* origin, std::ptrdiff_t offset, std::ptrdiff_t bytes) {
  constexpr std::ptrdiff_t line = 64;
  constexpr std::ptrdiff_t most = 1024;
  // Integers, since the place may be outside the array.
  const std::uintptr_t first =
      reinterpret_cast<std::uintptr_t>(origin) + static_cast<std::uintptr_t>(offset);
  for (std::ptrdiff_t done = 0; done < std::min(bytes, most); done += line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(first + static_cast<std::uintptr_t>(done)),
                       kForWriting);
  }
}

const double* words_at(const NumberView& data, std::ptrdiff_t row, size_t column) {
  return reinterpret_cast<const double*>(core::address(data, row, column));
}

// Eight-byte numbers that lie next to one another in time, or else along their row, move a vector
// at a time, through `convert`. False if they do neither.
template <class Convert>
HWY_INLINE bool gather_words(const NumberView& data, const CellRows& rows, const Block out,
                             Convert convert) {
  constexpr std::ptrdiff_t size = 8;
  if (reinterpret_cast<std::uintptr_t>(data.data) % size != 0 || data.row_stride % size != 0 ||
      data.column_stride % size != 0) {
    return false;
  }
  const size_t rounds = out.cells / lanes;
  const bool in_time = rows.advance * data.row_stride == size;
  if (!in_time && (data.columns == 1 || data.column_stride != size)) return false;
  const size_t stride = in_time ? lanes : out.stride;
  for (size_t outer = 0; outer < (in_time ? out.rows : rounds); ++outer) {
    for (size_t lane = 0; lane < lanes; lane += width) {
      const double* from[width];
      MARKOVA_UNROLL
      for (size_t k = 0; k < width; ++k) {
        from[k] = in_time ? words_at(data, rows.first[lane + k], outer)
                          : words_at(data, row_of(rows, lane + k, outer), 0);
      }
      for (size_t k = 0; !in_time && k < width; ++k) {
        const auto row_bytes = static_cast<std::ptrdiff_t>(out.rows) * size;
        prefetch<0>(from[k], (row_bytes < 256 ? 8 : 2) * rows.advance * data.row_stride, row_bytes);
      }
      double* to = out.data + outer * (in_time ? out.stride : lanes) + lane;
      load_columns(full, from, in_time ? rounds : out.rows,
                   [&](size_t inner, Vector words)
                       MARKOVA_LAMBDA { hn::Store(convert(words), full, to + inner * stride); });
    }
  }
  return true;
}

// x - x has no bit set unless x is NaN or infinite.
HWY_INLINE Vector note_oddity(Vector odd, Vector x) { return hn::Or(odd, hn::Sub(x, x)); }

Oddities classify(Vector odd, const Block& block) {
  if (hn::AllFalse(full, hn::IsNaN(odd))) return {};
  auto infinite = hn::FirstN(full, 0);
  for (size_t i = 0; i < block.rows; ++i) {
    for (size_t cell = 0; cell < block.cells; cell += width) {
      infinite = hn::Or(infinite, hn::IsInf(hn::Load(full, block.row(i) + cell)));
    }
  }
  return {.missing = true, .infinite = !hn::AllFalse(full, infinite)};
}

// An integer in [0, 2^52) is the mantissa of 2^52 plus itself. False if there is any other.
bool gather_small_integers(const NumberView& data, const CellRows& rows, const Block& out) {
  const hn::RebindToUnsigned<Full> bits;
  Vector seen = hn::Zero(full);
  const bool done = gather_words(data, rows, out, [&](Vector words) MARKOVA_LAMBDA {
    seen = hn::Or(seen, words);
    return hn::Sub(hn::Or(words, hn::Set(full, 0x1p52)), hn::Set(full, 0x1p52));
  });
  return done &&
         hn::AllTrue(bits, hn::Eq(hn::ShiftRight<52>(hn::BitCast(bits, seen)), hn::Zero(bits)));
}

// The rows that each lane will reach `blocks` blocks from this one.
template <int kForWriting>
HWY_INLINE void prefetch_block(const void* origin, std::ptrdiff_t row_bytes, const CellRows& rows,
                               size_t cells, std::ptrdiff_t blocks) {
  if (rows.advance != 1) return;
  const auto rounds = static_cast<std::ptrdiff_t>(cells / lanes);
  for (size_t lane = 0; lane < lanes; ++lane) {
    prefetch<kForWriting>(origin, (rows.first[lane] + blocks * rounds) * row_bytes,
                          rounds * row_bytes);
  }
}

// Calls `move(cell, rows, states)` for each vector of cells, with their rows of a table.
template <class Value, class Move>
HWY_INLINE void for_table_rows(std::span<Value> whole, const std::int32_t* codes, const Block block,
                               Move move) {
  with_small_count(block.rows, [&](auto states) MARKOVA_LAMBDA {
    constexpr size_t ahead = 16;
    Value* table = whole.data();
    const bool is_large = states > 4 && whole.size_bytes() > (std::size_t{1} << 18U);
    const auto row_bytes = static_cast<std::ptrdiff_t>(states * sizeof(double));
    for (size_t cell = 0; is_large && cell < std::min(ahead, block.cells); ++cell)
      prefetch<0>(table, codes[cell] * row_bytes, row_bytes);
    for (size_t cell = 0; cell < block.cells; cell += width) {
      Value* rows[width];
      MARKOVA_UNROLL
      for (size_t k = 0; k < width; ++k) {
        rows[k] = table + static_cast<size_t>(codes[cell + k]) * states;
        if (is_large && cell + ahead < block.cells)
          prefetch<0>(table, codes[cell + ahead + k] * row_bytes, row_bytes);
      }
      move(cell, rows, states);
    }
  });
}

}  // namespace

Oddities gather(const NumberView& data, const CellRows& rows, const Block& out) {
  const bool inside = is_inside(data, rows, out.cells / lanes);
  if (data.columns == 1) prefetch_block<0>(data.data, data.row_stride, rows, out.cells, 1);
  Vector odd = hn::Zero(full);
  const auto note = [&](Vector values) MARKOVA_LAMBDA {
    odd = note_oddity(odd, values);
    return values;
  };
  if (inside && data.type == NumberType::float64 && gather_words(data, rows, out, note))
    return classify(odd, out);
  if (inside && data.type == NumberType::int64 && gather_small_integers(data, rows, out)) return {};

  core::visit_number_type(data.type, [](auto zero) { return &gather_values<decltype(zero)>; })(
      data, rows, inside, out);
  if (!core::is_floating(data.type)) return {};
  for (size_t i = 0; i < out.rows; ++i) {
    for (size_t cell = 0; cell < out.cells; cell += width) note(hn::Load(full, out.row(i) + cell));
  }
  return classify(odd, out);
}

void scatter(const Block& block, const CellRows& rows, const LiveRounds& live, double* out) {
  const Block from = block;
  const auto place = [&](size_t lane, size_t round) {
    return out + static_cast<size_t>(row_of(rows, lane, round)) * from.rows;
  };
  for (size_t lane = 0; lane < lanes; lane += width) {
    // Rounds in which a whole vector is live go together; the ragged edges go one by one.
    const size_t begin = *std::max_element(&live.begin[lane], &live.begin[lane] + width);
    const size_t end = std::max(begin, *std::min_element(&live.end[lane], &live.end[lane] + width));
    if (begin < end) {
      with_small_count(from.rows, [&](auto columns) MARKOVA_LAMBDA {
        const std::ptrdiff_t hop = rows.advance * static_cast<std::ptrdiff_t>(from.rows);
        double* firsts[width];
        MARKOVA_UNROLL
        for (size_t k = 0; k < width; ++k) firsts[k] = place(lane + k, begin);
        // Backward, as blocks come, so that each lane is one stream.
        for (size_t round = end; round-- > begin;) {
          double* to[width];
          MARKOVA_UNROLL
          for (size_t k = 0; k < width; ++k)
            to[k] = firsts[k] + static_cast<std::ptrdiff_t>(round - begin) * hop;
          const auto row_bytes = static_cast<std::ptrdiff_t>(columns * sizeof(double));
          // Each lane is a stream that the processor does not foresee, since it is written in
          // bursts.
          if (row_bytes >= 64 || round % (8 / columns) == 0) {
            MARKOVA_UNROLL
            for (const double* row : to)
              prefetch<1>(row, -std::max<std::ptrdiff_t>(768, 2 * row_bytes), row_bytes);
          }
          store_columns<false>(from.data + round * lanes + lane, from.stride, columns, to);
        }
      });
    }
    for (size_t one = lane; one < lane + width; ++one) {
      const auto copy = [&](size_t first, size_t last) {
        for (size_t round = first; round < last; ++round) {
          double* to = place(one, round);
          for (size_t j = 0; j < from.rows; ++j) to[j] = from(j, round * lanes + one);
        }
      };
      copy(live.begin[one], std::min(begin, live.end[one]));
      copy(end, live.end[one]);
    }
  }
}

void scatter_states(const Block& block, const CellRows& rows, const LiveRounds& live,
                    std::int32_t* out) {
  const hn::Rebind<std::int32_t, Full> integers;
  const size_t rounds = block.cells / lanes;
  // Each lane's states are put side by side, to be converted a vector at a time.
  HWY_ALIGN double states[max_cells];
  for (size_t lane = 0; lane < lanes; lane += width) {
    double* to[width];
    MARKOVA_UNROLL
    for (size_t k = 0; k < width; ++k) to[k] = states + (lane + k) * rounds;
    store_columns<false>(block.data + lane, lanes, rounds, to);
  }
  for (size_t lane = 0; lane < lanes; ++lane) {
    const double* from = states + lane * rounds;
    const size_t end = live.end[lane];
    size_t round = live.begin[lane];
    if (rows.advance == 1) {
      for (const std::ptrdiff_t first = rows.first[lane]; round + width <= end; round += width) {
        hn::StoreU(hn::DemoteTo(integers, hn::LoadU(full, from + round)), integers,
                   out + (first + static_cast<std::ptrdiff_t>(round)));
      }
    }
    for (; round < end; ++round)
      out[row_of(rows, lane, round)] = static_cast<std::int32_t>(from[round]);
  }
  prefetch_block<1>(out, sizeof(std::int32_t), rows, block.cells, -2);
}

bool encode(const double* values, size_t cells, double lowest, std::int32_t count,
            std::int32_t* codes) {
  const hn::Rebind<std::int32_t, Full> integers;
  const Vector first = hn::Set(full, lowest);
  const Vector limit = hn::Set(full, count);
  const Vector rounder = hn::Set(full, 0x1p52);
  auto all_valid = hn::FirstN(full, width);
  for (size_t cell = 0; cell < cells; cell += width) {
    const Vector value = hn::Load(full, values + cell);
    const Vector whole = hn::Sub(hn::Add(hn::Abs(hn::Sub(value, first)), rounder), rounder);
    const auto known = hn::And(hn::Eq(hn::Add(whole, first), value), hn::Lt(whole, limit));
    all_valid = hn::And(all_valid, hn::Or(known, hn::IsNaN(value)));
    hn::StoreU(hn::DemoteTo(integers, hn::IfThenElse(known, whole, limit)), integers, codes + cell);
  }
  return hn::AllTrue(full, all_valid);
}

void look_up(std::span<const double> table, const std::int32_t* codes, const Block& out) {
  const Block to = out;
  for_table_rows(table, codes, to,
                 [&](size_t cell, const double* const* rows, size_t states) MARKOVA_LAMBDA {
                   load_columns(full, rows, states, [&](size_t j, Vector values) MARKOVA_LAMBDA {
                     hn::Store(values, full, to.row(j) + cell);
                   });
                 });
}

void tally(const Block& weights, const std::int32_t* codes, std::span<double> table) {
  const Block from = weights;
  for_table_rows(table, codes, from,
                 [&](size_t cell, double* const* rows, size_t states) MARKOVA_LAMBDA {
                   store_columns<true>(from.data + cell, from.stride, states, rows);
                 });
}

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::kernels {

HWY_EXPORT(gather);
Oddities gather(const NumberView& data, const CellRows& rows, const Block& out) {
  return HWY_DYNAMIC_DISPATCH(gather)(data, rows, out);
}

HWY_EXPORT(scatter);
void scatter(const Block& block, const CellRows& rows, const LiveRounds& live, double* out) {
  HWY_DYNAMIC_DISPATCH(scatter)(block, rows, live, out);
}

HWY_EXPORT(scatter_states);
void scatter_states(const Block& block, const CellRows& rows, const LiveRounds& live,
                    std::int32_t* out) {
  HWY_DYNAMIC_DISPATCH(scatter_states)(block, rows, live, out);
}

HWY_EXPORT(encode);
bool encode(const double* values, std::size_t cells, double lowest, std::int32_t count,
            std::int32_t* codes) {
  return HWY_DYNAMIC_DISPATCH(encode)(values, cells, lowest, count, codes);
}

HWY_EXPORT(look_up);
void look_up(std::span<const double> table, const std::int32_t* codes, const Block& out) {
  HWY_DYNAMIC_DISPATCH(look_up)(table, codes, out);
}

HWY_EXPORT(tally);
void tally(const Block& weights, const std::int32_t* codes, std::span<double> table) {
  HWY_DYNAMIC_DISPATCH(tally)(weights, codes, table);
}

}  // namespace markova::kernels
#endif
