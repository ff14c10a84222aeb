#include "ahead_argument.hpp"

#include <fmt/format.h>

#include <map>

#include "markova/covariates.hpp"
#include "markova/error.hpp"
#include "markova/series.hpp"
#include "output.hpp"

namespace markova::cli {
namespace {

/// The sequences of `ahead`, in the order of the groups of `data` if both have groups.
Observations in_order_of_groups(const Dataset& ahead, const Dataset& data) {
  if (ahead.groups.empty() || data.groups.empty()) return ahead.observations;
  const std::span<const std::size_t> boundaries = ahead.observations.boundaries();
  std::map<std::string_view, std::size_t> places;
  for (const std::string& group : ahead.groups) places.emplace(group, places.size());
  RowOrder order;
  for (const std::string& group : data.groups) {
    const auto place = places.find(group);
    if (place == places.end())
      throw Error(fmt::format("--ahead has no rows for the group '{}'", group));
    const std::size_t s = place->second;
    order.lengths.push_back(boundaries[s + 1] - boundaries[s]);
    for (std::size_t row = boundaries[s]; row < boundaries[s + 1]; ++row) order.rows.push_back(row);
  }
  return take_rows(ahead.observations, order);
}

bool regresses(const ReadOptions& like) {
  return like.model && like.model->emission().family() == "regression";
}

/// The table is written as the data is, but need not have the data's other columns.
Observations read_ahead(decltype(read_covariates) read, const std::string& path,
                        const ReadOptions& like, const Dataset& data) {
  const Dataset ahead = read(path, {.model = like.model,
                                    .covariates = like.covariates,
                                    .keep_order = like.keep_order,
                                    .blank_lines = like.blank_lines,
                                    .delimiter = like.delimiter,
                                    .decimal = like.decimal,
                                    .missing = like.missing,
                                    .encoding = like.encoding});
  tell_notes(ahead.notes);
  return in_order_of_groups(ahead, data);
}

}  // namespace

void AheadArgument::declare(Command& command) {
  command.text("--ahead", "FILE", path_,
               "A table of the covariates or regressors of the steps ahead");
}

std::optional<Observations> AheadArgument::read(const ReadOptions& like, const Dataset& data,
                                                std::size_t steps) const {
  if (path_.empty()) {
    if (steps == 1 || !data.observations.has_covariates()) return std::nullopt;
    throw UsageError(
        "the model's transitions depend on covariates; name a table of those of the steps ahead "
        "with --ahead");
  }
  if (regresses(like) && !data.observations.has_covariates()) return std::nullopt;
  return read_ahead(read_covariates, path_, like, data);
}

std::optional<Observations> AheadArgument::regressors(const ReadOptions& like,
                                                      const Dataset& data) const {
  if (path_.empty() || !regresses(like)) return std::nullopt;
  return read_ahead(read_regressors, path_, like, data);
}

}  // namespace markova::cli
