#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/scratch.hpp"
#include "hmm/engine/problem.hpp"
#include "hmm/logit_sums.hpp"
#include "kernels/logit.hpp"
#include "kernels/transfer.hpp"

namespace markova::hmm {

class Logit;

/// Whether covariates make the moves differ from cell to cell.
bool moves_vary(const Problem& problem);
/// The most rows in any block of a run, from which its blocks take their size.
std::size_t block_rows(const Problem& problem);

/// Makes the moves of one block at a time from its covariates, which it checks while they are in
/// cache. Making them again on the way back costs less than keeping N * N numbers for each cell.
class MoveReader {
 public:
  enum class Semiring : std::uint8_t { scaled, wide, max_plus };

  /// For blocks of up to `stride` cells. With `counts` it can also gather LogitSums.
  MoveReader(const Problem& problem, Semiring semiring, std::size_t stride, bool counts);

  /// Those of the block that was read last.
  const kernels::Moves& into() const { return into_; }
  const kernels::Moves& out_of() const { return out_of_; }
  /// Throws Error for the first bad covariate in all of the data.
  void read(const kernels::CellRows& rows, std::size_t cells);

  /// Room for xi, a row for each term of out_of().
  const kernels::Block& xi() const { return xi_; }
  /// Adds what xi() says of the last block. That uses up xi() and the moves.
  void add_sums(std::vector<double>& sums);

 private:
  kernels::Block covariates() const { return features_.slice(1, sums_.covariates()); }
  void check(const kernels::CellRows& rows, std::size_t cells) const;

  const Problem& problem_;
  const Dynamics& dynamics_;
  const Logit& logit_;
  Semiring semiring_;
  LogitSums sums_;
  std::vector<double> coefficients_;
  std::vector<double> totals_;
  kernels::logit::Terms terms_;
  std::vector<std::size_t> places_;
  kernels::Moves into_;
  kernels::Moves out_of_;
  core::Scratch memory_;
  /// 1, the centred covariates, and their products; then the same times some weight.
  kernels::Block features_;
  kernels::Block weighted_;
  kernels::Block weights_;
  /// The exponents of wide moves, and later the expected moves.
  kernels::Block spare_;
  kernels::Block xi_;
};

}  // namespace markova::hmm
