#include "markova/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "ahead_argument.hpp"
#include "data_arguments.hpp"
#include "markova/series.hpp"
#include "sequence_names.hpp"
#include "step_columns.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

void add_number_columns(Sheet& sheet, const Forecast& forecast,
                        const std::vector<std::string>& names) {
  for (std::size_t c = 0; c < names.size(); ++c) {
    const auto add = [&](std::string_view statistic, const Array& values) {
      sheet.columns.push_back(
          {names.size() == 1 ? std::string(statistic) : fmt::format("{}({})", statistic, names[c]),
           [&values, c](std::size_t row) { return Cell(values(row, c)); }});
    };
    add("mean", forecast.mean);
    add("median", forecast.median);
    add("lower", forecast.lower);
    add("upper", forecast.upper);
  }
}

void add_symbol_columns(Sheet& sheet, const Forecast& forecast) {
  constexpr std::size_t most_symbols_shown = 32;
  const auto likeliest = [&forecast](std::size_t row) {
    const std::span<const double> all = forecast.probabilities.row(row);
    return static_cast<std::size_t>(std::ranges::max_element(all) - all.begin());
  };
  sheet.columns.push_back({"symbol", [&forecast, likeliest](std::size_t row) {
                             if (std::isnan(forecast.states(row, 0))) return Cell();
                             return Cell(forecast.symbols[likeliest(row)]);
                           }});
  sheet.columns.push_back(
      {.name = "P(symbol)",
       .cell = [&forecast, likeliest](
                   std::size_t row) { return Cell(forecast.probabilities(row, likeliest(row))); },
       .is_probability = true});
  if (forecast.symbols.size() > most_symbols_shown) return;
  std::vector<std::string> events;
  events.reserve(forecast.symbols.size());
  for (const std::string& symbol : forecast.symbols)
    events.push_back(fmt::format("symbol={}", symbol));
  sheet.add(probability_columns(events, forecast.probabilities));
}

class HmmForecastVerb final : public InferenceVerb {
  void describe(Command& command) override {
    command.name = "forecast";
    command.summary = "The states and observations that follow each sequence, with intervals";
    command.examples = "  markova forecast quakes.json earthquakes.csv --steps 10 --level 0.9";
    command.count("-n,--steps", options_.steps, "How far ahead (default 1)", 1);
    command.amount("--level", options_.level,
                   "The probability that each interval holds (default 0.95)");
    ahead_.declare(command);
    declare_threads(command, options_.threads);
  }

  void report(const HMM& model, const Dataset& data, const Reporter& reporter) override {
    const Observations& x = data.observations;
    options_.covariates = ahead_.read(data_arguments().options, data, options_.steps);
    options_.regressors = ahead_.regressors(data_arguments().options, data);
    const Forecast forecast = model.forecast(x, options_);
    const std::size_t steps = forecast.steps;
    Sheet sheet{"steps", forecast.running.size()};
    if (shows_sequences(data))
      sheet.columns.push_back(
          name_sequences(data, [steps](std::size_t row) { return row / steps; }));
    sheet.columns.push_back({"ahead", [steps](std::size_t row) { return Cell(row % steps + 1); }});
    if (model.end()) sheet.columns.push_back(number_column("running", forecast.running, true));
    sheet.add(probability_columns(model.states(), forecast.states));
    if (!forecast.symbols.empty()) add_symbol_columns(sheet, forecast);
    if (forecast.mean.empty()) return reporter.print(sheet);

    const std::vector<std::string> names = column_names(x.input(), x.columns());
    add_number_columns(sheet, forecast, names);
    if (const Transform transform = x.input().transform; transform != Transform::none) {
      tell(fmt::format("note: these are forecasts of each step's {}, not of the values in the file",
                       name_of(transform)));
    }
    Summary summary{{"level", forecast.level}};
    if (names.size() == 1) summary.emplace_back("of", std::string_view(names[0]));
    reporter.print(sheet, summary);
  }

  ForecastOptions options_;
  AheadArgument ahead_;
};

}  // namespace

std::unique_ptr<Verb> make_forecast() { return std::make_unique<HmmForecastVerb>(); }

}  // namespace markova::cli
