#include "hmm/covariates.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "emission/family.hpp"
#include "hmm/logit.hpp"

namespace markova::hmm {

bool drives_a_move(const Observations& x, std::size_t row) {
  return !std::ranges::binary_search(x.boundaries(), row + 1);
}

std::string covariate_name(std::span<const std::string> names, std::size_t k) {
  return k < names.size() ? fmt::format("covariate {}", core::quote(names[k]))
                          : fmt::format("covariate {}", k);
}

std::string count_covariates(std::size_t count) {
  return fmt::format("{} covariate{}", count, count == 1 ? "" : "s");
}

std::optional<std::string> objection_to(std::span<const double> covariates,
                                        std::span<const std::string> names) {
  const auto bad = std::ranges::find_if_not(covariates, is_usable);
  if (bad == covariates.end()) return std::nullopt;
  const std::string name =
      covariate_name(names, static_cast<std::size_t>(bad - covariates.begin()));
  if (std::isnan(*bad))
    return fmt::format("{} is missing, but it drives the move to the next step; fill it in", name);
  return fmt::format("{} is {}, but it must be a finite number of at most {} in size", name, *bad,
                     largest_covariate);
}

void require_covariates(const Dynamics& dynamics, std::size_t count) {
  const Logit* logit = logit_of(dynamics);
  if (count == (logit != nullptr ? logit->size() : 0)) return;
  if (logit == nullptr) core::fail("covariates were given, but the model has none");
  const std::string names =
      logit->names().empty() ? "" : fmt::format(" ({})", core::list_names(logit->names()));
  core::fail("the model's transitions depend on {}{}, but {} given",
             count_covariates(logit->size()), names,
             count == 0 ? "none was" : fmt::format("{} {}", count, count == 1 ? "was" : "were"));
}

void require_covariates(const Dynamics& dynamics, const Observations& x) {
  require_covariates(dynamics, x.has_covariates() ? x.covariates().columns() : 0);
}

void check_covariates(const Observations& x) {
  const Observations& z = x.covariates();
  std::vector<double> values(z.columns());
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    for (std::size_t row = x.boundaries()[s]; row + 1 < x.boundaries()[s + 1]; ++row) {
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = z.value(row, k);
      if (const auto objection = objection_to(values, x.input().covariates))
        core::fail("{}: {}", x.locate(row), *objection);
    }
  }
}

RowsAhead::RowsAhead(const Observations& rows, std::string_view what, std::size_t sequences,
                     std::size_t fewest, std::size_t most)
    : rows_(rows) {
  if (rows.is_text() || !rows.input().words.empty()) core::fail("the {} must be numbers", what);
  if (rows.sequences() != 1 && rows.sequences() != sequences) {
    core::fail("there are {} sequences of {} for {}; give one for all, or one for each",
               rows.sequences(), what, sequences);
  }
  for (std::size_t s = 0; s < rows.sequences(); ++s) {
    if (length(s) >= fewest && length(s) <= most) continue;
    core::fail("the {}{} have {} rows, but there are {} steps", what,
               rows.sequences() > 1 ? fmt::format(" of sequence {}", s) : "", length(s), most);
  }
}

std::size_t RowsAhead::longest() const {
  std::size_t most = 0;
  for (std::size_t s = 0; s < rows_.sequences(); ++s) most = std::max(most, length(s));
  return most;
}

Observations RowsAhead::take(std::span<const std::size_t> lengths) const {
  Array values =
      Array::uninitialized({std::reduce(lengths.begin(), lengths.end()), rows_.columns()});
  double* next = values.data();
  for (std::size_t s = 0; s < lengths.size(); ++s) {
    for (std::size_t row = first(s); row < first(s) + lengths[s]; ++row) {
      for (std::size_t k = 0; k < rows_.columns(); ++k) *next++ = rows_.value(row, k);
    }
  }
  return Observations(std::move(values)).with_input({.columns = rows_.input().columns});
}

void check_regressors(const Emission& emission, const Observations& regressors) {
  const std::size_t count = emission.implementation()->regressors();
  if (regressors.columns() != count) {
    core::fail("this {} emission takes {} regressor{}, but was given {}", emission.family(), count,
               count == 1 ? "" : "s", regressors.columns());
  }
  for (std::size_t k = 0; k < regressors.steps() * count; ++k) {
    const double value = regressors.value(k / count, k % count);
    if (std::isinf(value))
      core::fail("{}: the regressor {} is not a finite number", regressors.locate(k / count),
                 value);
  }
}

}  // namespace markova::hmm
