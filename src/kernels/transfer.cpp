#include "kernels/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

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
  // Negative where covariates are read against time.
  const std::ptrdiff_t travel = static_cast<std::ptrdiff_t>(rounds - 1) * rows.advance;
  return *lowest + std::min<std::ptrdiff_t>(travel, 0) >= 0 &&
         *highest + std::max<std::ptrdiff_t>(travel, 0) < static_cast<std::ptrdiff_t>(data.rows);
}

// Whether the cells are one stretch, so that cell k is row first[0] + k.
bool is_consecutive(const CellRows& rows) { return rows.advance == lanes; }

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

const double* words_at(const NumberView& data, std::ptrdiff_t row, size_t column) {
  return reinterpret_cast<const double*>(core::address(data, row, column));
}

// Eight-byte numbers that lie next to one another in time, or else along their row, move a vector
// at a time, to `put(words, index in the block)`. False if they do neither.
template <class Put>
HWY_INLINE bool gather_words(const NumberView& data, const CellRows& rows, const Block out,
                             Put put) {
  constexpr std::ptrdiff_t size = 8;
  if (reinterpret_cast<std::uintptr_t>(data.data) % size != 0 || data.row_stride % size != 0 ||
      data.column_stride % size != 0) {
    return false;
  }
  if (is_consecutive(rows) && data.row_stride == size) {
    for (size_t column = 0; column < out.rows; ++column) {
      const double* from = words_at(data, rows.first[0], column);
      for (size_t cell = 0; cell < out.cells; cell += width)
        put(hn::LoadU(full, from + cell), column * out.stride + cell);
    }
    return true;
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
      const size_t first = outer * (in_time ? out.stride : lanes) + lane;
      load_columns(full, from, in_time ? rounds : out.rows,
                   [&](size_t inner, Vector words)
                       MARKOVA_LAMBDA { put(words, first + inner * stride); });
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
  const bool done =
      gather_words(data, rows, out, [&seen, to = out.data](Vector words, size_t at) MARKOVA_LAMBDA {
        seen = hn::Or(seen, words);
        hn::Store(hn::Sub(hn::Or(words, hn::Set(full, 0x1p52)), hn::Set(full, 0x1p52)), full,
                  to + at);
      });
  return done &&
         hn::AllTrue(bits, hn::Eq(hn::ShiftRight<52>(hn::BitCast(bits, seen)), hn::Zero(bits)));
}

// The sign bit of `wrong` is set by a code below 0 or above `last`.
template <class Number>
bool gather_codes_of(const NumberView& data, const CellRows& rows, size_t cells, CodeRange range,
                     std::int32_t* codes) {
  const auto lowest = static_cast<std::uint64_t>(range.lowest);
  const auto last = static_cast<std::uint64_t>(range.count - 1);
  const std::ptrdiff_t hop = rows.advance * data.row_stride;
  const size_t rounds = cells / lanes;
  std::uint64_t wrong = 0;
  for (size_t lane = 0; lane < lanes; ++lane) {
    const std::byte* from = core::address(data, rows.first[lane], 0);
    _Pragma("GCC unroll 4") for (size_t round = 0; round < rounds; ++round) {
      Number number;
      std::memcpy(&number, from + static_cast<std::ptrdiff_t>(round) * hop, sizeof number);
      const std::uint64_t code =
          static_cast<std::uint64_t>(static_cast<std::int64_t>(number)) - lowest;
      wrong |= code | (last - code);
      codes[round * lanes + lane] = static_cast<std::int32_t>(code);
    }
  }
  return wrong >> 63U == 0;
}

// Calls `move(cell, rows, states)` for each vector of cells, with their rows of a table. The
// tables of neighbouring lanes lie `apart` values from one another.
template <class Value, class Move>
HWY_INLINE void for_table_rows(std::span<Value> whole, const std::int32_t* codes, const Block block,
                               size_t apart, Move move) {
  with_small_count(block.rows, [&](auto states) MARKOVA_LAMBDA {
    Value* table = whole.data();
    for (size_t cell = 0; cell < block.cells; cell += width) {
      Value* rows[width];
      MARKOVA_UNROLL
      for (size_t k = 0; k < width; ++k)
        rows[k] =
            table + (cell % lanes + k) * apart + static_cast<size_t>(codes[cell + k]) * states;
      move(cell, rows, states);
    }
  });
}

}  // namespace

Oddities gather(const NumberView& data, const CellRows& rows, const Block& out) {
  const bool inside = is_inside(data, rows, out.cells / lanes);
  Vector odd = hn::Zero(full);
  const auto put = [&odd, to = out.data](Vector values, size_t at) MARKOVA_LAMBDA {
    odd = note_oddity(odd, values);
    hn::Store(values, full, to + at);
  };
  if (inside && data.type == NumberType::float64 && gather_words(data, rows, out, put))
    return classify(odd, out);
  if (inside && data.type == NumberType::int64 && gather_small_integers(data, rows, out)) return {};

  core::visit_number_type(data.type, [](auto zero) { return &gather_values<decltype(zero)>; })(
      data, rows, inside, out);
  if (!core::is_floating(data.type)) return {};
  for (size_t i = 0; i < out.rows; ++i) {
    for (size_t cell = 0; cell < out.cells; cell += width)
      odd = note_oddity(odd, hn::Load(full, out.row(i) + cell));
  }
  return classify(odd, out);
}

bool gather_codes(const NumberView& data, const CellRows& rows, size_t cells, CodeRange range,
                  std::int32_t* codes) {
  if (!is_inside(data, rows, cells / lanes)) return false;
  if (data.type == NumberType::int64) {
    const hn::RebindToUnsigned<Full> bits;
    const hn::Rebind<std::uint32_t, Full> halves;
    const auto lowest = hn::Set(bits, static_cast<std::uint64_t>(range.lowest));
    const auto last = hn::Set(bits, static_cast<std::uint64_t>(range.count - 1));
    auto wrong = hn::Zero(bits);
    const auto put = [&, to = reinterpret_cast<std::uint32_t*>(codes)](Vector words, size_t at)
                         MARKOVA_LAMBDA {
                           const auto code = hn::Sub(hn::BitCast(bits, words), lowest);
                           wrong = hn::Or(wrong, hn::Or(code, hn::Sub(last, code)));
                           hn::StoreU(hn::TruncateTo(halves, code), halves, to + at);
                         };
    if (gather_words(data, rows, {nullptr, 1, cells, 0}, put))
      return hn::AllTrue(bits, hn::Eq(hn::ShiftRight<63>(wrong), hn::Zero(bits)));
  }
  return core::visit_number_type(data.type, [&]<class Number>(Number /*zero*/) {
    if constexpr (std::is_integral_v<Number> && !std::is_same_v<Number, std::uint64_t>) {
      return gather_codes_of<Number>(data, rows, cells, range, codes);
    }
    return false;
  });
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
  if (is_consecutive(rows)) {
    const size_t begin = std::reduce(live.begin.begin(), live.begin.begin() + lanes);
    const size_t end = std::reduce(live.end.begin(), live.end.begin() + lanes);
    for (size_t cell = begin; cell < end; ++cell)
      out[rows.first[0] + static_cast<std::ptrdiff_t>(cell)] =
          static_cast<std::int32_t>(block.data[cell]);
    return;
  }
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
  for_table_rows(table, codes, to, 0,
                 [&](size_t cell, const double* const* rows, size_t states) MARKOVA_LAMBDA {
                   load_columns(full, rows, states, [&](size_t j, Vector values) MARKOVA_LAMBDA {
                     hn::Store(values, full, to.row(j) + cell);
                   });
                 });
}

void tally(const Block& weights, const std::int32_t* codes, std::span<double> table) {
  const Block from = weights;
  const auto add_to = [&](std::span<double> sums, size_t apart) MARKOVA_LAMBDA {
    for_table_rows(sums, codes, from, apart,
                   [&](size_t cell, double* const* rows, size_t states) MARKOVA_LAMBDA {
                     store_columns<true>(from.data + cell, from.stride, states, rows);
                   });
  };
  // With few symbols each addition would wait for the one before, so each lane has its own table.
  constexpr size_t small = 32;
  if (table.size() > small || from.cells < 8 * small) return add_to(table, 0);
  double tables[lanes * small] = {};
  add_to(tables, small);
  for (size_t lane = 0; lane < lanes; ++lane) {
    for (size_t k = 0; k < table.size(); ++k) table[k] += tables[lane * small + k];
  }
}

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::kernels {

HWY_EXPORT(gather);
Oddities gather(const NumberView& data, const CellRows& rows, const Block& out) {
  return HWY_DYNAMIC_DISPATCH(gather)(data, rows, out);
}

HWY_EXPORT(gather_codes);
bool gather_codes(const NumberView& data, const CellRows& rows, std::size_t cells, CodeRange range,
                  std::int32_t* codes) {
  return HWY_DYNAMIC_DISPATCH(gather_codes)(data, rows, cells, range, codes);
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
