#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/scratch.hpp"
#include "core/shape.hpp"
#include "emission/family.hpp"
#include "kernels/target.hpp"
#include "kernels/transfer.hpp"

namespace markova::hmm {

using kernels::Block;

/// The size of the blocks of one run.
struct BlockShape {
  /// Small enough to stay in cache, and no larger than the `needed` cells. Sums over cells
  /// end in a reduction for each result, so where those are many it pays to make blocks `long`.
  BlockShape(std::size_t states, std::size_t needed, bool is_long = true);

  Block block(double* memory, std::size_t rows) const { return {memory, rows, cells, stride}; }

  std::size_t cells;
  std::size_t stride;
};

/// Cells that are consecutive rows, from `first` on.
kernels::CellRows consecutive_rows(std::ptrdiff_t first);

/// Lists the cells' rows of a table, where each lane's rows follow one another.
void wish_rows(const void* table, std::size_t row_bytes, const kernels::CellRows& rows,
               std::size_t cells, kernels::Wishlist& wishes);
void wish_columns(const NumberView& data, const kernels::CellRows& rows, std::size_t cells,
                  kernels::Wishlist& wishes);

/// Reads blocks of observations and checks them, while they are in cache.
class CellReader {
 public:
  /// `tape` holds the values of `x`, in any order.
  CellReader(const emission::Density& density, const Observations& x, const NumberView& tape,
             const BlockShape& shape);

  /// Valid until the next call. Throws Error for the first bad value in all of the data, so that
  /// the message does not depend on which thread met one.
  const emission::Cells& read(const kernels::CellRows& rows, std::size_t cells,
                              const kernels::Wishlist* wishes = nullptr);
  /// Lists the data that read() would take.
  void wish(const kernels::CellRows& rows, std::size_t cells, kernels::Wishlist& wishes) const;

 private:
  [[noreturn]] void fail_at_first_bad_value() const;

  const emission::Density& density_;
  const Observations& x_;
  NumberView tape_;
  kernels::CodeRange range_;
  core::Scratch memory_;
  std::array<std::int32_t, kernels::max_cells> codes_;
  emission::Cells cells_;
};

/// Calls `visit(first_row, rows, cells, spare)` for the rows of `x` in order, a block at a time.
/// The cells after the first `rows` are padding. `spare` is a block with a row for each state.
template <class Visit>
void for_each_block(const emission::Density& density, const Observations& x, std::size_t states,
                    Visit visit) {
  const BlockShape shape(states, x.steps());
  CellReader reader(density, x, density.tape(x), shape);
  core::Scratch memory(states * shape.stride);
  for (std::size_t first = 0; first < x.steps(); first += shape.cells) {
    const std::size_t rows = std::min(shape.cells, x.steps() - first);
    Block spare = shape.block(memory.data(), states);
    spare.cells = core::round_up(rows, kernels::lanes());
    visit(first, rows,
          reader.read(consecutive_rows(static_cast<std::ptrdiff_t>(first)), spare.cells), spare);
  }
}

}  // namespace markova::hmm
