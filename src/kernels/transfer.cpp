#include "kernels/transfer.hpp"

#include <algorithm>
#include <cmath>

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

bool lane_is_inside(const NumberView& data, const CellRows& rows, size_t lane, size_t rounds) {
  const std::ptrdiff_t first = rows.first[lane];
  const std::ptrdiff_t last = row_of(rows, lane, rounds - 1);
  return std::min(first, last) >= 0 &&
         std::max(first, last) < static_cast<std::ptrdiff_t>(data.rows);
}

std::ptrdiff_t nearest_row(const NumberView& data, std::ptrdiff_t row) {
  return std::clamp<std::ptrdiff_t>(row, 0, static_cast<std::ptrdiff_t>(data.rows) - 1);
}

template <class Number>
void gather_lane(const NumberView& data, const CellRows& rows, size_t lane, const Block& out) {
  const size_t rounds = out.cells / lanes;
  const bool inside = lane_is_inside(data, rows, lane, rounds);
  const std::ptrdiff_t hop = rows.advance * data.row_stride;
  for (size_t column = 0; column < out.rows; ++column) {
    double* to = out.row(column) + lane;
    if (inside) {
      const std::byte* from = core::address(data, rows.first[lane], column);
      _Pragma("GCC unroll 4") for (size_t round = 0; round < rounds; ++round) {
        to[round * lanes] =
            core::read_number<Number>(from + static_cast<std::ptrdiff_t>(round) * hop);
      }
    } else {
      for (size_t round = 0; round < rounds; ++round) {
        const std::ptrdiff_t row = nearest_row(data, row_of(rows, lane, round));
        to[round * lanes] = core::read_number<Number>(core::address(data, row, column));
      }
    }
  }
}

const double* doubles_at(const NumberView& data, std::ptrdiff_t row, size_t column) {
  return reinterpret_cast<const double*>(core::address(data, row, column));
}

// The lanes of one vector, when each row's doubles are adjacent.
void gather_rows(const NumberView& data, const CellRows& rows, size_t lane, const Block out) {
  for (size_t round = 0; round < out.cells / lanes; ++round) {
    const double* from[width];
    MARKOVA_UNROLL
    for (size_t k = 0; k < width; ++k) {
      from[k] = doubles_at(data, nearest_row(data, row_of(rows, lane + k, round)), 0);
    }
    double* to = out.data + round * lanes + lane;
    load_columns(full, from, out.rows, [&](size_t column, Vector values) MARKOVA_LAMBDA {
      hn::Store(values, full, to + column * out.stride);
    });
  }
}

// The lanes of one vector, when each lane's doubles are adjacent in time.
void gather_runs(const NumberView& data, const CellRows& rows, size_t lane, const Block out) {
  for (size_t column = 0; column < out.rows; ++column) {
    const double* from[width];
    MARKOVA_UNROLL
    for (size_t k = 0; k < width; ++k) from[k] = doubles_at(data, rows.first[lane + k], column);
    double* to = out.row(column) + lane;
    load_columns(full, from, out.cells / lanes, [&](size_t round, Vector values) MARKOVA_LAMBDA {
      hn::Store(values, full, to + round * lanes);
    });
  }
}

Oddities find_oddities(const Block& block) {
  // x - x has no bit set unless x is NaN or infinite.
  Vector odd = hn::Zero(full);
  for (size_t i = 0; i < block.rows; ++i) {
    const double* row = block.row(i);
    _Pragma("GCC unroll 2") for (size_t cell = 0; cell < block.cells; cell += width) {
      const Vector x = hn::Load(full, row + cell);
      odd = hn::Or(odd, hn::Sub(x, x));
    }
  }
  if (hn::AllFalse(full, hn::IsNaN(odd))) return {};
  auto infinite = hn::FirstN(full, 0);
  for (size_t i = 0; i < block.rows; ++i) {
    for (size_t cell = 0; cell < block.cells; cell += width) {
      infinite = hn::Or(infinite, hn::IsInf(hn::Load(full, block.row(i) + cell)));
    }
  }
  return {.missing = true, .infinite = !hn::AllFalse(full, infinite)};
}

}  // namespace

Oddities gather(const NumberView& data, const CellRows& rows, const Block& out) {
  constexpr auto size = static_cast<std::ptrdiff_t>(sizeof(double));
  const bool doubles = data.type == NumberType::float64 &&
                       reinterpret_cast<std::uintptr_t>(data.data) % size == 0 &&
                       data.row_stride % size == 0 && data.column_stride % size == 0;
  for (size_t lane = 0; lane < lanes; lane += width) {
    bool runs = doubles && rows.advance * data.row_stride == size;
    for (size_t k = 0; runs && k < width; ++k) {
      runs = lane_is_inside(data, rows, lane + k, out.cells / lanes);
    }
    if (runs) {
      gather_runs(data, rows, lane, out);
    } else if (doubles && data.columns > 1 && data.column_stride == size) {
      gather_rows(data, rows, lane, out);
    } else {
      const auto gather_one = core::visit_number_type(
          data.type, [](auto zero) { return &gather_lane<decltype(zero)>; });
      for (size_t k = 0; k < width; ++k) gather_one(data, rows, lane + k, out);
    }
  }
  return core::is_floating(data.type) ? find_oddities(out) : Oddities{};
}

void scatter(const Block& block, const CellRows& rows, const LiveRounds& live, double* out) {
  const size_t columns = block.rows;
  const auto place = [&](size_t lane, size_t round) {
    return out + static_cast<size_t>(row_of(rows, lane, round)) * columns;
  };
  for (size_t lane = 0; lane < lanes; lane += width) {
    // Rounds in which a whole vector is live go together; the ragged edges go one by one.
    const size_t begin = *std::max_element(&live.begin[lane], &live.begin[lane] + width);
    const size_t end = std::max(begin, *std::min_element(&live.end[lane], &live.end[lane] + width));
    for (size_t round = begin; round < end; ++round) {
      double* to[width];
      MARKOVA_UNROLL
      for (size_t k = 0; k < width; ++k) to[k] = place(lane + k, round);
      store_columns<false>(block.data + round * lanes + lane, block.stride, columns, to);
    }
    for (size_t one = lane; one < lane + width; ++one) {
      const auto copy = [&](size_t first, size_t last) {
        for (size_t round = first; round < last; ++round) {
          double* to = place(one, round);
          for (size_t j = 0; j < columns; ++j) to[j] = block(j, round * lanes + one);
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
  HWY_ALIGN std::int32_t states[max_cells];
  for (size_t cell = 0; cell < block.cells; cell += width) {
    hn::Store(hn::DemoteTo(integers, hn::Load(full, block.data + cell)), integers, states + cell);
  }
  for (size_t lane = 0; lane < lanes; ++lane) {
    const size_t end = live.end[lane];
    _Pragma("GCC unroll 4") for (size_t round = live.begin[lane]; round < end; ++round) {
      out[row_of(rows, lane, round)] = states[round * lanes + lane];
    }
  }
}

bool encode(const double* values, size_t cells, double lowest, std::int32_t count,
            std::int32_t* codes) {
  const hn::Rebind<std::int32_t, Full> integers;
  const Vector limit = hn::Set(full, count);
  const Vector rounder = hn::Set(full, 0x1p52);
  auto all_valid = hn::FirstN(full, width);
  for (size_t cell = 0; cell < cells; cell += width) {
    const Vector value = hn::Load(full, values + cell);
    const Vector index = hn::Sub(value, hn::Set(full, lowest));
    const Vector whole = hn::Sub(hn::Add(hn::Abs(index), rounder), rounder);
    const auto known =
        hn::And(hn::Eq(hn::Add(whole, hn::Set(full, lowest)), value), hn::Lt(whole, limit));
    all_valid = hn::And(all_valid, hn::Or(known, hn::IsNaN(value)));
    hn::StoreU(hn::DemoteTo(integers, hn::IfThenElse(known, whole, limit)), integers, codes + cell);
  }
  return hn::AllTrue(full, all_valid);
}

void look_up(const double* table, const std::int32_t* codes, const Block& out) {
  const auto run = [&](auto states) MARKOVA_LAMBDA {
    const Block to = out;
    for (size_t cell = 0; cell < to.cells; cell += width) {
      const double* from[width];
      MARKOVA_UNROLL
      for (size_t k = 0; k < width; ++k)
        from[k] = table + static_cast<size_t>(codes[cell + k]) * states;
      load_columns(full, from, states, [&](size_t j, Vector values) MARKOVA_LAMBDA {
        hn::Store(values, full, to.row(j) + cell);
      });
    }
  };
  with_small_count(out.rows, run);
}

void tally(const Block& weights, const std::int32_t* codes, double* table) {
  const auto run = [&](auto states) MARKOVA_LAMBDA {
    const Block from = weights;
    for (size_t cell = 0; cell < from.cells; cell += width) {
      double* to[width];
      MARKOVA_UNROLL
      for (size_t k = 0; k < width; ++k)
        to[k] = table + static_cast<size_t>(codes[cell + k]) * states;
      store_columns<true>(from.data + cell, from.stride, states, to);
    }
  };
  with_small_count(weights.rows, run);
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
void look_up(const double* table, const std::int32_t* codes, const Block& out) {
  HWY_DYNAMIC_DISPATCH(look_up)(table, codes, out);
}

HWY_EXPORT(tally);
void tally(const Block& weights, const std::int32_t* codes, double* table) {
  HWY_DYNAMIC_DISPATCH(tally)(weights, codes, table);
}

}  // namespace markova::kernels
#endif
