#include "hmm/durations/form.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/probability.hpp"
#include "emission/parameter_reader.hpp"

namespace markova::hmm {
namespace {

std::vector<Hazard> free_hazards(std::span<const double> probabilities, double stay,
                                 std::size_t ages) {
  std::vector<Hazard> all(std::max(ages, probabilities.size()), {1 - stay, stay});
  double later = probabilities.back();
  for (std::size_t k = probabilities.size() - 1; k-- > 0;) {
    const double reaching = later + probabilities[k];
    all[k] = reaching > 0 ? Hazard{probabilities[k] / reaching, later / reaching} : Hazard();
    later = reaching;
  }
  all.resize(ages);
  return all;
}

// A product of possible events stays possible.
double leaving_by(const Hazard& hazard, double way) {
  return hazard.leave > 0 && way > 0 ? std::max(hazard.leave * way, 1e-300) : 0;
}

}  // namespace

std::size_t DurationForm::most_ages(const Dynamics& plain) {
  constexpr std::size_t most = std::size_t{1} << 16U;
  constexpr std::size_t most_moves = std::size_t{1} << 24U;
  return std::min(most, most_moves / (plain.transitions().values().size() + plain.states()));
}

std::size_t DurationForm::states() const {
  return is_free() ? durations_.stay.size() : durations_.means.size();
}

StayLaw DurationForm::law(std::size_t state) const {
  return {durations_.means(state) - 1, durations_.sizes.empty() ? 0 : 1 / durations_.sizes(state)};
}

std::vector<Hazard> DurationForm::hazards(std::size_t state, std::size_t ages) const {
  return is_free() ? free_hazards(durations_.probabilities.row(state), durations_.stay(state), ages)
                   : law(state).hazards(ages);
}

double DurationForm::mean(std::size_t state) const {
  if (!is_free()) return durations_.means(state);
  const std::span<const double> probabilities = durations_.probabilities.row(state);
  const double stay = durations_.stay(state);
  double sum = probabilities.back() > 0 ? probabilities.back() * stay / (1 - stay) : 0;
  for (std::size_t k = 0; k < probabilities.size(); ++k)
    sum += static_cast<double>(k + 1) * probabilities[k];
  return sum;
}

std::size_t DurationForm::first_too_long(const Dynamics& plain) const {
  const std::size_t most = most_ages(plain);
  for (std::size_t j = 0; j < states() && !is_free(); ++j) {
    if (!is_never_left(plain, j) && !law(j).ends_within(overlong_share, most)) return j;
  }
  return states();
}

std::size_t DurationForm::reach(double share, const Dynamics& plain) const {
  const std::size_t most = most_ages(plain);
  std::size_t ages = 2;
  for (std::size_t j = 0; j < states(); ++j) {
    if (!is_never_left(plain, j)) ages = std::max(ages, law(j).reach(share, most) + 1);
  }
  return std::min(ages, most);
}

std::size_t DurationForm::zeros(const Dynamics& plain) const {
  std::size_t count = 0;
  for (std::size_t j = 0; is_free() && j < states(); ++j) {
    if (is_never_left(plain, j)) continue;
    const std::span<const double> row = durations_.probabilities.row(j);
    const bool has_tail = row.back() > 0 && durations_.stay(j) > 0 && durations_.stay(j) < 1;
    count += static_cast<std::size_t>(std::ranges::count(row, 0.0)) + (has_tail ? 0 : 1);
  }
  return count;
}

std::vector<std::pair<std::string, Array>> DurationForm::parameters() const {
  std::vector<std::pair<std::string, Array>> all;
  for (const auto& [name, part] : Durations::parts) {
    if (!(durations_.*part).empty())
      all.emplace_back(fmt::format("duration_{}", name), durations_.*part);
  }
  return all;
}

std::size_t DurationForm::free_parameters(const Dynamics& plain) const {
  const std::size_t each = is_free()                  ? durations_.probabilities.shape()[1]
                           : durations_.sizes.empty() ? 1
                                                      : 2;
  std::size_t count = 0;
  for (std::size_t j = 0; j < states(); ++j) count += is_never_left(plain, j) ? 0 : each;
  return count;
}

std::size_t DurationForm::ages_over(const Dynamics& plain) const {
  if (is_free()) return durations_.probabilities.shape()[1];
  return ages_ > 0 ? ages_ : reach(1e-16, plain);
}

// Each row lists the plain chain's stored ways out and then the way on, whatever their values. So
// the counts of a chain with fewer ages are laid out like the first of those with more.
std::shared_ptr<const Dynamics> DurationForm::over(std::shared_ptr<const Dynamics> plain) const {
  const std::size_t named = plain->states();
  const std::size_t ages = ages_over(*plain);
  const std::size_t count = named * ages;
  std::vector<std::vector<Hazard>> by_state(named, std::vector<Hazard>(ages, {0, 1}));
  for (std::size_t j = 0; j < named; ++j) {
    if (is_never_left(*plain, j)) continue;
    by_state[j] = is_free() ? hazards(j, ages) : law(j).bounded(ages);
  }

  const Table& ways = plain->transitions();
  const auto& ending = plain->end();
  std::vector<Table::Entry> entries;
  entries.reserve(ages * (ways.values().size() + named));
  Array end = Array::filled({count}, 0.0);
  for (std::size_t state = 0; state < count; ++state) {
    const std::size_t j = state % named;
    const Hazard& hazard = by_state[j][state / named];
    for (std::size_t k = 0; k < ways.row(j).size(); ++k) {
      if (const std::size_t next = ways.column(j, k); next != j)
        entries.push_back({state, next, leaving_by(hazard, ways.row(j)[k])});
    }
    entries.push_back({state, state + named < count ? state + named : state, hazard.stay});
    if (ending) end(state) = leaving_by(hazard, (*ending)(j));
  }
  Array start = Array::filled({count}, 0.0);
  std::ranges::copy(plain->start().values(), start.data());
  return std::make_shared<Dynamics>(
      std::move(start), Table::sparse(count, count, std::move(entries)),
      ending ? std::optional(std::move(end)) : std::nullopt, shared_from_this(), std::move(plain));
}

std::vector<std::string> DurationForm::notes(const Dynamics& plain,
                                             std::span<const std::string> states) const {
  std::vector<std::string> all;
  const std::size_t half = most_ages(plain) / 2;
  for (std::size_t j = 0; j < states.size() && !is_free(); ++j) {
    if (is_never_left(plain, j)) continue;
    if (!law(j).ends_within(overlong_share, half)) {
      all.push_back(
          fmt::format("the stays in state {} are near the limit of their length, and may "
                      "be longer than the model says",
                      core::quote(states[j])));
    } else if (!durations_.sizes.empty() && durations_.sizes(j) > StayLaw::most_size / 2) {
      all.push_back(
          fmt::format("the stays in state {} vary no more than Poisson ones, so its "
                      "size is at its limit",
                      core::quote(states[j])));
    }
  }
  return all;
}

std::shared_ptr<const ChainForm> DurationForm::reordered(std::span<const std::size_t> order) const {
  Durations sorted = durations_;
  for (const auto& [name, part] : Durations::parts) {
    if (Array& array = sorted.*part; !array.empty()) array = emission::reorder_rows(array, order);
  }
  return std::make_shared<DurationForm>(std::move(sorted), ages_);
}

// All are square roots, so that a stay of exactly one step, and a Poisson law, are not at infinity.
void DurationForm::append_coordinates(std::vector<double>& out) const {
  for (const double mean : durations_.means.values()) out.push_back(std::sqrt(mean - 1));
  for (const double size : durations_.sizes.values()) out.push_back(std::sqrt(1 / size));
  core::append_roots(durations_.probabilities.values(), out);
  for (const double stay : durations_.stay.values())
    core::append_roots(std::array{stay, 1 - stay}, out);
}

std::shared_ptr<const ChainForm> DurationForm::at(std::span<const double>& coordinates,
                                                  const Dynamics& plain) const {
  const auto next = [&] {
    const double root = coordinates.front();
    coordinates = coordinates.subspan(1);
    return root * root;
  };
  Durations moved = durations_;
  for (double& mean : moved.means.values()) mean = 1 + next();
  for (double& size : moved.sizes.values())
    size = std::clamp(1 / next(), StayLaw::least_size, StayLaw::most_size);
  for (std::size_t j = 0; is_free() && j < states(); ++j) {
    const std::span<double> row = moved.probabilities.row(j);
    std::ranges::generate(row, next);
    const double sum = std::reduce(row.begin(), row.end());
    for (double& probability : row) probability /= sum;
  }
  for (double& stay : moved.stay.values()) {
    stay = next();
    stay /= stay + next();
  }
  const auto form = std::make_shared<DurationForm>(std::move(moved), ages_);
  const auto is_finite = [](const auto& parameter) {
    return std::ranges::all_of(parameter.second.values(),
                               [](double x) { return std::isfinite(x); });
  };
  const bool is_valid =
      std::ranges::all_of(form->parameters(), is_finite) && form->first_too_long(plain) == states();
  return is_valid ? form : nullptr;
}

// The long run depends on the stays only through their means.
Dynamics with_geometric_stays(const Dynamics& chain) {
  const DurationForm& form = *DurationForm::of(chain);
  const Dynamics& plain = chain.plain();
  const std::size_t named = plain.states();
  std::vector<Table::Entry> entries;
  std::vector<double> leaving(named, 0.0);
  for (std::size_t j = 0; j < named; ++j) {
    double endless = 0;
    if (!DurationForm::is_never_left(plain, j)) {
      const double mean = form.mean(j);
      if (std::isinf(mean)) endless = form.durations().probabilities.row(j).back();
      leaving[j] = std::isinf(mean) ? 1 - endless : 1 / mean;
    }
    entries.push_back({j, j, std::max(0.0, 1 - leaving[j] - endless)});
    entries.push_back({j, named + j, endless});
    entries.push_back({named + j, named + j, 1});
  }
  plain.transitions().for_each([&](std::size_t i, std::size_t j, double way) {
    if (i != j) entries.push_back({i, j, leaving[i] * way});
  });
  std::erase_if(entries, [](const Table::Entry& entry) { return entry.value == 0; });
  Array start = Array::filled({2 * named}, 0.0);
  Array end = start;
  std::ranges::copy(plain.start().values(), start.data());
  const auto& ending = plain.end();
  for (std::size_t j = 0; ending && j < named; ++j) end(j) = leaving[j] * (*ending)(j);
  return {std::move(start), Table::sparse(2 * named, 2 * named, std::move(entries)),
          ending ? std::optional(std::move(end)) : std::nullopt, named};
}

}  // namespace markova::hmm
