#include "hmm/online/forecaster.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/shape.hpp"
#include "emission/quantiles.hpp"
#include "hmm/online/line_forecast.hpp"

namespace markova::hmm {

Forecaster::Forecaster(const Model& model, const ForecastOptions& options, std::size_t sequences)
    : family_(*model.emission.implementation()),
      threads_(options.threads),
      moves_(*model.dynamics) {
  constexpr double most_values = 0x1p28;
  if (options.steps == 0) core::fail("steps must be at least 1");
  // Closer to 1, a bound's share would itself round to 1.
  if (std::isnan(options.level) || options.level <= 0 || options.level > 1 - 1e-15)
    core::fail("level is {}, but it must lie between 0 and 1, such as 0.95", options.level);

  if (const auto& ahead = options.covariates) {
    covariates_.emplace(*ahead, "covariates ahead", sequences, options.steps - 1, options.steps);
    if (ahead->steps() > 0) require_covariates(*model.dynamics, ahead->columns());
  } else if (moves_.vary() && options.steps > 1) {
    core::fail(
        "the model's transitions depend on covariates, so a forecast of more than one step needs "
        "those of the steps ahead");
  }
  if (const auto& ahead = options.regressors) {
    regressors_.emplace(*ahead, "regressors ahead", sequences, options.steps, options.steps);
    check_regressors(model.emission, *ahead);
  }

  const std::size_t states = family_.states();
  const auto table = SymbolTable::of(family_, std::size_t{1} << 24U);
  const std::size_t symbols = table ? family_.symbols()->size() : 0;
  const bool has_lines = regressors_ || (family_.memory() > 0 && family_.symbols() == nullptr);
  std::size_t columns = has_lines ? family_.dimensions() : 0;
  for (std::size_t column = 0; column < family_.dimensions(); ++column) {
    if (family_.marginal(0, column)) columns = family_.dimensions();
  }
  const double values = static_cast<double>(options.steps) * static_cast<double>(sequences) *
                        static_cast<double>(1 + states + symbols + 4 * columns);
  if (values > most_values) {
    core::fail("a forecast of {} steps would hold {:.3g} numbers, past the limit of {:.3g}",
               options.steps, values, most_values);
  }

  const std::size_t rows = options.steps * sequences;
  const auto undefined = [rows](std::size_t width) {
    return width == 0 ? Array()
                      : Array::filled({rows, width}, std::numeric_limits<double>::quiet_NaN());
  };
  forecast_ = {.steps = options.steps,
               .running = Array::filled({rows}, 0.0),
               .states = undefined(states),
               .mean = undefined(columns),
               .median = undefined(columns),
               .lower = undefined(columns),
               .upper = undefined(columns),
               .level = options.level,
               .probabilities = undefined(symbols)};
  if (!table) return;
  for (std::size_t k = 0; k < symbols; ++k) forecast_.symbols.push_back(family_.symbols()->name(k));
  emissions_ = Array::uninitialized({table->contexts(), symbols, states});
  for (std::size_t k = 0; k < table->contexts() * symbols; ++k) {
    std::ranges::transform(table->row(k / symbols, k % symbols), &emissions_(k * states),
                           [](double logarithm) { return std::exp(logarithm); });
  }
}

const Table& Forecaster::moves_out_of(std::size_t row) {
  if (covariates_) {
    const Observations& rows = covariates_->rows();
    try {
      moves_.leave_row(rows, covariates_->first(row / forecast_.steps) + row % forecast_.steps,
                       rows);
    } catch (const Error& error) {
      core::fail("the covariates ahead: {}", error.what());
    }
  }
  return moves_.logarithms();
}

void Forecaster::follow(std::size_t sequence, Filter& filter, std::size_t context,
                        std::span<const double> history) {
  const std::size_t first = sequence * forecast_.steps;
  const bool has_lines = regressors_ || !history.empty();
  const bool has_contexts = emissions_.shape()[0] > 1;
  if (!has_lines && !has_contexts) return add_states(first, filter);

  // The states come first, since they find out how many ages the steps ahead need.
  Filter ahead(filter.dynamics(), 0);
  ahead.restart(filter);
  add_states(first, ahead);
  Filter start(ahead.dynamics(), 0);
  start.restart(filter);
  if (has_lines) add_lines(sequence, start, history);
  if (has_contexts) add_symbols_in_context(first, start, context);
}

void Forecaster::add_states(std::size_t first, Filter& filter) {
  const std::vector<double> gap(family_.states(), 0.0);
  const double before = filter.log_likelihood();
  for (std::size_t row = first; row < first + forecast_.steps; ++row) {
    if (moves_.vary() && row > first) filter.drive(moves_out_of(row - 1).values());
    filter.make_room();
    if (!filter.step({gap})) return;
    forecast_.running(row) =
        filter.dynamics().end() ? std::exp(filter.log_likelihood() - before) : 1;
    sum_by_name(filter.filtered(), forecast_.states.row(row));
  }
}

// Where a symbol depends on the last, the chain to follow is that of a state and a context.
void Forecaster::add_symbols_in_context(std::size_t first_row, const Filter& filter,
                                        std::size_t context) {
  using Wide = core::WideNumber;
  const Dynamics& dynamics = filter.dynamics();
  const std::size_t states = dynamics.states();
  const std::size_t contexts = emissions_.shape()[0];
  std::vector<Wide> predicted(contexts * states);
  std::vector<Wide> emitted(predicted.size());
  for (std::size_t j = 0; j < states; ++j) predicted[context * states + j] = filter.predicted(j);

  for (std::size_t row = first_row; row < first_row + forecast_.steps; ++row) {
    const Wide total = std::accumulate(predicted.begin(), predicted.end(), Wide());
    if (!total.positive()) return;
    std::ranges::fill(emitted, Wide());
    for (std::size_t k = 0; k < predicted.size(); ++k) {
      if (!predicted[k].positive()) continue;
      const std::size_t j = k % states;
      const Wide weight = predicted[k] / total;
      double unseen = 1;
      for (std::size_t symbol = 0; symbol + 1 < contexts; ++symbol) {
        const double probability = emissions_(k / states, symbol, dynamics.named(j));
        emitted[(symbol + 1) * states + j] += weight * probability;
        unseen -= probability;
      }
      if (family_.takes_unseen()) emitted[j] += weight * std::max(0.0, unseen);
    }
    std::ranges::fill(predicted, Wide());
    const bool driven = moves_.vary() && row + 1 < first_row + forecast_.steps;
    const Table& moves = driven ? moves_out_of(row) : dynamics.transitions();
    for (std::size_t next = 0; next < contexts; ++next) {
      const Wide* from = &emitted[next * states];
      if (next > 0) {
        forecast_.probabilities(row, next - 1) =
            static_cast<double>(std::accumulate(from, from + states, Wide()));
      }
      moves.for_each([&](std::size_t i, std::size_t j, double value) {
        predicted[next * states + j] += from[i] * (driven ? Wide::from_log(value) : value);
      });
    }
  }
}

void Forecaster::add_symbols(std::size_t row) {
  const std::span<const double> weights = forecast_.states.row(row);
  for (std::size_t k = 0; k < forecast_.symbols.size(); ++k) {
    forecast_.probabilities(row, k) =
        std::inner_product(weights.begin(), weights.end(), &emissions_(0, k, 0), 0.0);
  }
}

void Forecaster::add_numbers(std::size_t row) {
  const double outside = (1 - forecast_.level) / 2;
  for (std::size_t column = 0; column < family_.dimensions(); ++column) {
    if (!family_.marginal(0, column)) continue;
    const emission::Mixture mixture(family_, column, forecast_.states.row(row));
    forecast_.mean(row, column) = mixture.mean();
    forecast_.median(row, column) = mixture.quantile(0.5);
    forecast_.lower(row, column) = mixture.quantile(outside);
    forecast_.upper(row, column) = mixture.quantile(1 - outside);
  }
}

void Forecaster::add_lines(std::size_t sequence, const Filter& filter,
                           std::span<const double> history) {
  LineForecast lines(dynamic_cast<const emission::RegressionFamily&>(family_), filter, history);
  std::vector<double> given(family_.regressors());
  for (std::size_t step = 0; step < forecast_.steps; ++step) {
    const std::size_t row = sequence * forecast_.steps + step;
    // With durations, the filter's chain need not be the model's own.
    if (step > 0)
      lines.move(moves_.vary() ? moves_out_of(row - 1) : filter.dynamics().log_transitions());
    for (std::size_t k = 0; regressors_ && k < given.size(); ++k)
      given[k] = regressors_->rows().value(regressors_->first(sequence) + step, k);
    lines.emit(given, forecast_, row);
  }
}

Forecast Forecaster::finish() && {
  constexpr std::size_t chunk = 64;
  const std::size_t rows = forecast_.running.size();
  core::parallel_for(core::divide_up(rows, chunk), threads_, [&](std::size_t k) {
    for (std::size_t row = k * chunk; row < std::min(rows, (k + 1) * chunk); ++row) {
      if (std::isnan(forecast_.states(row, 0))) continue;
      if (emissions_.shape()[0] == 1) add_symbols(row);
      if (!forecast_.mean.empty()) add_numbers(row);
    }
  });
  return std::move(forecast_);
}

}  // namespace markova::hmm
