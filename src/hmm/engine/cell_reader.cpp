#include "hmm/engine/cell_reader.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "core/fail.hpp"
#include "core/number_type.hpp"

namespace markova::hmm {

BlockShape::BlockShape(std::size_t states, std::size_t needed, bool is_long) {
  const std::size_t most_values = is_long ? std::size_t{1} << 17U : std::size_t{1} << 11U;
  cells = core::round_up(
      std::clamp<std::size_t>(std::min(needed, most_values / states), 1, kernels::max_cells),
      kernels::max_lanes);
  // An odd number of cache lines, so that the rows of one cell fall in different cache sets.
  stride = cells <= 48 ? cells : cells + 8;
}

kernels::CellRows consecutive_rows(std::ptrdiff_t first) {
  kernels::CellRows rows{.advance = static_cast<std::ptrdiff_t>(kernels::lanes())};
  for (std::ptrdiff_t& row : rows.first) row = first++;
  return rows;
}

void wish_rows(const void* table, std::size_t row_bytes, const kernels::CellRows& rows,
               std::size_t cells, kernels::Wishlist& wishes) {
  const std::size_t lanes = kernels::lanes();
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    wishes.add(table, rows.first[lane] * static_cast<std::ptrdiff_t>(row_bytes),
               cells / lanes * row_bytes);
  }
}

void wish_columns(const NumberView& data, const kernels::CellRows& rows, std::size_t cells,
                  kernels::Wishlist& wishes) {
  // Columns that are kept apart are each a stream of their own.
  const bool apart = data.column_stride > data.row_stride;
  for (std::size_t column = 0; data.row_stride > 0 && column < (apart ? data.columns : 1);
       ++column) {
    wish_rows(core::address(data, 0, column), static_cast<std::size_t>(data.row_stride), rows,
              cells, wishes);
  }
}

CellReader::CellReader(const emission::Density& density, const Observations& x,
                       const NumberView& tape, const BlockShape& shape)
    : density_(density),
      x_(x),
      tape_(tape),
      range_(density.code_range()),
      memory_((tape.columns + density.scratch_rows()) * shape.stride) {
  cells_.values = shape.block(memory_.data(), tape.columns);
  cells_.scratch = shape.block(cells_.values.row(tape.columns), density.scratch_rows());
  cells_.codes = codes_.data();
}

const emission::Cells& CellReader::read(const kernels::CellRows& rows, std::size_t cells,
                                        const kernels::Wishlist* wishes) {
  cells_.values.cells = cells_.scratch.cells = cells;
  cells_.wishes = wishes;
  cells_.coded =
      range_.count > 0 && kernels::gather_codes(tape_, rows, cells, range_, cells_.codes);
  const auto found =
      cells_.coded ? kernels::Oddities() : kernels::gather(tape_, rows, cells_.values);
  cells_.missing = found.missing;
  if ((found.infinite && !density_.takes_infinities()) || !density_.read(cells_))
    fail_at_first_bad_value();
  return cells_;
}

void CellReader::wish(const kernels::CellRows& rows, std::size_t cells,
                      kernels::Wishlist& wishes) const {
  wish_columns(tape_, rows, cells, wishes);
}

void CellReader::fail_at_first_bad_value() const {
  for (std::size_t row = 0; row < x_.steps(); ++row) {
    for (std::size_t column = 0; column < x_.columns(); ++column) {
      const double value = x_.value(row, column);
      if (std::isnan(value)) continue;
      const std::string objection =
          std::isinf(value) && !density_.takes_infinities()
              ? fmt::format("{} is not a finite number; write NaN for a missing value", value)
              : density_.objection_in(column, value);
      if (objection.empty()) continue;
      if (x_.columns() == 1) core::fail("{}: {}", x_.locate(row), objection);
      core::fail("{}, {}: {}", x_.locate(row), core::column_name(x_, column), objection);
    }
  }
  core::fail("the observations changed while they were being read");
}

}  // namespace markova::hmm
