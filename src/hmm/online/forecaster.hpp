#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "hmm/covariates.hpp"
#include "hmm/model.hpp"
#include "hmm/online/filter.hpp"
#include "hmm/online/symbol_table.hpp"
#include "hmm/step_moves.hpp"
#include "markova/forecast.hpp"
#include "markova/hmm.hpp"

namespace markova::hmm {

/// The future is a run of gaps, so a forecast of the states is the filter's. That also conditions
/// on the sequence not having ended.
class Forecaster {
 public:
  /// Checks the options. `model` must outlive it.
  Forecaster(const Model& model, const ForecastOptions& options, std::size_t sequences);

  /// Runs `filter` on from the end of a sequence, whose last symbol gives the `context` of a
  /// SymbolTable, and whose last rows of numbers are the `history` that the family remembers. With
  /// covariates, its last step must have been driven.
  void follow(std::size_t sequence, Filter& filter, std::size_t context,
              std::span<const double> history);
  Forecast finish() &&;

 private:
  /// The logarithms of the moves out of a row of the forecast, if they vary.
  const Table& moves_out_of(std::size_t row);
  void add_states(std::size_t first, Filter& filter);
  void add_symbols(std::size_t row);
  void add_symbols_in_context(std::size_t first_row, const Filter& filter, std::size_t context);
  void add_numbers(std::size_t row);
  void add_lines(std::size_t sequence, const Filter& filter, std::span<const double> history);

  const emission::Family& family_;
  std::size_t threads_;
  StepMoves moves_;
  std::optional<RowsAhead> covariates_;
  std::optional<RowsAhead> regressors_;
  /// P(symbol | context, state), context x symbol x state; empty if symbols are not forecast.
  Array emissions_;
  Forecast forecast_;
};

}  // namespace markova::hmm
