#include <algorithm>
#include <cmath>
#include <utility>

#include "hmm/checking.hpp"
#include "hmm/durations/form.hpp"

namespace markova::hmm {
namespace {

// EM hardly revives a probability that the plain fit drove toward 0.
void loosen(std::span<double> probabilities) {
  constexpr double share = 0.02;
  const auto possible = std::ranges::count_if(probabilities, [](double p) { return p > 0; });
  for (double& p : probabilities) {
    if (p > 0) p += share * (1 / static_cast<double>(possible) - p);
  }
}

// Where each stay leads. `means` are the plain chain's lengths of stay.
std::shared_ptr<const Dynamics> ways_out(const Dynamics& plain, const Array& means,
                                         const FitOptions& options) {
  const auto moves = [&](std::string_view name) {
    return !options.init && std::ranges::count(options.freeze, name) == 0;
  };
  Array start = plain.start();
  Table ways = plain.transitions();
  std::optional<Array> end = plain.end();
  if (moves("start")) loosen(start.values());
  for (std::size_t j = 0; j < plain.states(); ++j) {
    if (std::isinf(means(j))) continue;
    const std::span<double> row = ways.row(j);
    std::vector<double> out(row.size() + 1, end ? (*end)(j)*means(j) : 0);
    for (std::size_t k = 0; k < row.size(); ++k)
      out[k] = ways.column(j, k) == j ? 0 : row[k] * means(j);
    if (moves("transitions")) loosen(out);
    std::copy_n(out.begin(), row.size(), row.begin());
    if (end) (*end)(j) = out.back();
  }
  return std::make_shared<Dynamics>(std::move(start), std::move(ways), std::move(end));
}

Durations geometric(const Array& means, std::size_t lengths) {
  Durations durations{.family = "free",
                      .probabilities = Array::uninitialized({means.size(), lengths}),
                      .stay = means};
  for (std::size_t j = 0; j < means.size(); ++j) {
    const double stay = durations.stay(j) = 1 - 1 / means(j);
    for (std::size_t k = 0; k < lengths; ++k)
      durations.probabilities(j, k) = std::pow(stay, k) * (k + 1 < lengths ? 1 - stay : 1);
  }
  return durations;
}

// A law that is too long is first made more regular, and then shorter.
std::shared_ptr<const DurationForm> form_within_limit(const std::string& family,
                                                      std::span<const StayLaw> laws,
                                                      const Dynamics& ways) {
  constexpr double share = DurationForm::overlong_share / 2;
  const std::size_t most = DurationForm::most_ages(ways);
  const bool has_sizes = family != "poisson";
  Durations durations{.family = family, .means = Array::uninitialized({laws.size()})};
  if (has_sizes) durations.sizes = Array::uninitialized({laws.size()});
  for (std::size_t j = 0; j < laws.size(); ++j) {
    StayLaw law{laws[j].extra, has_sizes ? laws[j].dispersion : 0};
    while (law.dispersion > 1e-3 && !law.ends_within(share, most)) law.dispersion /= 2;
    durations.means(j) = 1 + law.shortened(share, most).extra;
    if (has_sizes) durations.sizes(j) = 1 / law.dispersion;
  }
  return std::make_shared<DurationForm>(std::move(durations));
}

}  // namespace

std::vector<std::shared_ptr<const Dynamics>> duration_openings(const Dynamics& plain,
                                                               std::span<const double> occupancy,
                                                               const FitOptions& options) {
  Array means = expected_durations(plain);
  const auto ways = ways_out(plain, means, options);
  const std::size_t most = DurationForm::most_ages(*ways);
  // A stay of exactly one step could never become longer.
  for (std::size_t j = 0; j < means.size(); ++j) {
    const double most_steps = occupancy.empty() ? means(j) : occupancy[j];
    means(j) = std::isinf(means(j)) ? 2 : std::max(1.05, std::min(means(j), most_steps));
  }
  const double longest = std::ranges::max(means.values());

  if (options.durations == "free") {
    const auto usual = static_cast<std::size_t>(std::min(std::ceil(3 * longest), 256.0));
    Durations durations = geometric(
        means, std::min(options.longest_duration.value_or(std::min(usual, most)), most + 1));
    return {with_durations(durations, ways)};
  }
  // A plain model explains regular stays by shorter ones where the states overlap, and irregular
  // ones by longer.
  std::vector<std::shared_ptr<const Dynamics>> openings;
  for (const auto& [factor, size] : {std::pair(1.0, 2.0), {1.6, 8.0}, {0.6, 8.0}}) {
    std::vector<StayLaw> laws;
    for (const double mean : means.values()) laws.push_back({(mean - 1) * factor, 1 / size});
    openings.push_back(form_within_limit(options.durations, laws, *ways)->over(ways));
  }
  return openings;
}

}  // namespace markova::hmm
