#include "step_columns.hpp"

#include <fmt/core.h>

#include <cmath>

namespace markova::cli {
namespace {

Cell observation(const Observations& x, std::size_t row, std::size_t column) {
  const double value = x.value(row, column);
  if (std::isnan(value)) return {};
  const auto& words = x.input().words;
  if (words.empty() || words[column].empty()) return value;
  return std::string_view(words[column][static_cast<std::size_t>(value)]);
}

}  // namespace

Column sequence_column(const Observations& x) {
  return {"sequence", [&x](std::size_t row) { return Cell(x.sequence_of(row)); }};
}

Column sequence_column(const Dataset& data) {
  if (data.groups.empty()) return sequence_column(data.observations);
  return {data.group_name, [&data](std::size_t row) {
            return Cell(data.groups[data.observations.sequence_of(row)]);
          }};
}

bool shows_sequences(const Dataset& data) {
  return data.observations.sequences() > 1 || !data.groups.empty();
}

Column time_column(const Dataset& data) {
  if (!data.time_name.empty()) {
    return {data.time_name, [&data](std::size_t row) { return Cell(data.times[row]); }};
  }
  return {"step", [&x = data.observations](std::size_t row) {
            return Cell(row - x.boundaries()[x.sequence_of(row)]);
          }};
}

Column state_column(const HMM& model, const Path& states) {
  return coded_column("state", model.states(), states);
}

std::vector<Column> probability_columns(const std::vector<std::string>& states,
                                        const Array& probabilities) {
  std::vector<Column> columns;
  columns.reserve(states.size());
  for (std::size_t j = 0; j < states.size(); ++j) {
    columns.push_back(
        {.name = fmt::format("P({})", states[j]),
         .cell = [&probabilities, j](std::size_t row) { return Cell(probabilities(row, j)); },
         .is_probability = true});
  }
  return columns;
}

std::vector<Column> observation_columns(const Observations& x, const InputFormat& input) {
  if (x.is_text()) {
    const std::span codes(static_cast<const std::int32_t*>(x.numbers().data), x.steps());
    return {coded_column(column_names(input, 1).front(), x.vocabulary(), codes)};
  }
  std::vector<Column> columns;
  for (std::string& name : column_names(input, x.columns())) {
    columns.push_back({std::move(name), [&x, c = columns.size()](std::size_t row) {
                         return observation(x, row, c);
                       }});
  }
  return columns;
}

std::vector<Column> covariate_columns(const Observations& x) {
  if (!x.has_covariates()) return {};
  std::vector<std::string> names = x.input().covariates;
  while (names.size() < x.covariates().columns())
    names.push_back(fmt::format("covariate_{}", names.size()));
  return observation_columns(x.covariates(), {.columns = std::move(names)});
}

Sheet step_sheet(const Dataset& data) {
  Sheet sheet{"steps", data.observations.steps()};
  if (shows_sequences(data)) sheet.columns.push_back(sequence_column(data));
  sheet.columns.push_back(time_column(data));
  return sheet;
}

Sheet observed_step_sheet(const Dataset& data) {
  Sheet sheet = step_sheet(data);
  sheet.add(observation_columns(data.observations, data.observations.input()));
  return sheet;
}

Sheet probability_sheet(const HMM& model, const Dataset& data, const Array& probabilities) {
  Sheet sheet = observed_step_sheet(data);
  sheet.add(probability_columns(model.states(), probabilities));
  return sheet;
}

Sheet score_sheet(const Observations& x, const std::vector<double>& scores) {
  return {
      "sequences",
      scores.size(),
      {{"sequence", [](std::size_t s) { return Cell(s); }},
       {"steps", [ends = x.boundaries()](std::size_t s) { return Cell(ends[s + 1] - ends[s]); }},
       {"log_likelihood", [&scores](std::size_t s) { return Cell(scores[s]); }}}};
}

}  // namespace markova::cli
