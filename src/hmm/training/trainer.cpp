#include "hmm/training/trainer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "hmm/engine/engine.hpp"

namespace markova::hmm {
namespace {

// `row` and `end` hold counts. False, changing nothing, if there are too few to mean anything.
bool normalize_row(std::span<double> row, double* end, double smoothing) {
  const auto places = static_cast<double>(row.size() + (end != nullptr ? 1 : 0));
  const double sum =
      std::reduce(row.begin(), row.end()) + (end != nullptr ? *end : 0) + smoothing * places;
  if (sum < emission::least_weight) return false;
  for (double& count : row) count = (count + smoothing) / sum;
  if (end != nullptr) *end = (*end + smoothing) / sum;
  return true;
}

std::vector<double> occupancy_of(const Table& layout, const Statistics& statistics) {
  std::vector<double> occupancy = statistics.end;
  for (std::size_t i = 0; i < occupancy.size(); ++i) {
    const double* counts = statistics.transitions.data();
    occupancy[i] += std::reduce(counts + layout.row_start(i), counts + layout.row_start(i + 1));
  }
  return occupancy;
}

double largest_difference(std::span<const double> a, std::span<const double> b) {
  double largest = 0;
  for (std::size_t k = 0; k < a.size(); ++k) largest = std::max(largest, std::abs(a[k] - b[k]));
  return largest;
}

std::span<const double> numbers_of(const Parameter& parameter) {
  if (const auto* array = std::get_if<Array>(&parameter)) return array->values();
  if (const auto* table = std::get_if<Table>(&parameter)) return table->values();
  return {};
}

}  // namespace

std::shared_ptr<const Dynamics> normalize_counts(const Dynamics& old,
                                                 std::span<const double> start_counts,
                                                 Buffer<double> counts,
                                                 std::span<const double> end_counts,
                                                 double smoothing) {
  Array start = old.start();
  std::ranges::copy(start_counts, start.data());
  if (!normalize_row(start.values(), nullptr, smoothing)) start = old.start();

  Table transitions = old.transitions().with_values(std::move(counts));
  std::optional<Array> end = old.end();
  for (std::size_t i = 0; i < old.states(); ++i) {
    double end_count = end ? end_counts[i] : 0;
    if (!normalize_row(transitions.row(i), end ? &end_count : nullptr, smoothing)) {
      std::ranges::copy(old.transitions().row(i), transitions.row(i).begin());
    } else if (end) {
      (*end)(i) = end_count;
    }
  }
  return std::make_shared<Dynamics>(std::move(start), std::move(transitions), std::move(end));
}

Evaluated Trainer::update(Estimate estimate, const Gather& gather) const {
  const auto density = emission::bind(*estimate.family, x_);
  const Dynamics& dynamics = *estimate.dynamics;
  const Problem problem{dynamics, *density, x_, threads_};
  Statistics statistics = gather(problem);
  // Each round gains about sixteen digits, so this covers the range of a double.
  for (int round = 0; round < 20 && density->recentre(statistics.emission, rules_); ++round) {
    statistics = gather(problem);
  }
  std::vector<double> occupancy = occupancy_of(dynamics.transitions(), statistics);
  emission::Update emissions = density->update(std::move(statistics.emission), rules_);
  Estimate next{normalize_counts(dynamics, statistics.start, std::move(statistics.transitions),
                                 statistics.end, rules_.smoothing),
                std::move(emissions.family), std::move(emissions.floored), std::move(occupancy)};
  return {std::move(estimate), statistics.log_likelihood, std::move(next)};
}

Evaluated Trainer::step(Estimate estimate) const {
  return update(std::move(estimate),
                [](const Problem& problem) { return expected_statistics(problem); });
}

double Trainer::score(const Estimate& estimate) const {
  const auto density = emission::bind(*estimate.family, x_);
  const Problem problem{*estimate.dynamics, *density, x_, threads_};
  return require_possible(problem);
}

double largest_change(const Estimate& before, const Estimate& after) {
  const Dynamics& one = *before.dynamics;
  const Dynamics& other = *after.dynamics;
  double largest =
      std::max(largest_difference(one.start().values(), other.start().values()),
               largest_difference(one.transitions().values(), other.transitions().values()));
  const auto& old_end = one.end();
  const auto& new_end = other.end();
  if (old_end && new_end)
    largest = std::max(largest, largest_difference(old_end->values(), new_end->values()));
  const Parameters old = before.family->parameters();
  const Parameters fresh = after.family->parameters();
  for (std::size_t k = 0; k < old.size(); ++k) {
    largest = std::max(largest,
                       largest_difference(numbers_of(old[k].second), numbers_of(fresh[k].second)));
  }
  return largest;
}

}  // namespace markova::hmm
