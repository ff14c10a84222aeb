#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/random_case.hpp"

namespace markova::test {
namespace {

using Real = long double;
using Row = std::vector<double>;

template <std::size_t kSymbols, bool kZeros, bool kSparse>
Emission make_categorical(std::size_t states, core::Random& random) {
  std::vector<Table::Entry> entries;
  for (std::size_t j = 0; j < states; ++j) {
    const Row row = random_distribution(kSymbols, kZeros, random);
    for (std::size_t k = 0; k < kSymbols; ++k) {
      if (row[k] > 0) entries.push_back({j, k, row[k]});
    }
  }
  const Table table = Table::sparse(states, kSymbols, entries);
  return Categorical(kSparse ? table : Table(table.to_dense()));
}

Real categorical_density(const Emission& emission, std::size_t state, const Row& row) {
  return std::isnan(row[0]) ? 0
                            : std::log(Real{emission.array("probabilities")(
                                  state, static_cast<std::size_t>(row[0]))});
}

// A sparse one has zeros, empty rows and a back-off.
template <std::size_t kSymbols, bool kSparse>
Emission make_bigram(std::size_t states, core::Random& random) {
  Parameters parameters = make_categorical<kSymbols, false, false>(states, random).parameters();
  std::vector<Table::Entry> entries;
  Array backoff = Array::filled({states, kSymbols}, 0.0);
  for (std::size_t context = 0; context < backoff.size(); ++context) {
    if (kSparse && random.uniform() < 0.2) continue;
    if (kSparse) backoff(context) = random.uniform() / 2;
    const Row row = random_distribution(kSymbols, kSparse, random);
    for (std::size_t k = 0; k < kSymbols; ++k) {
      if (row[k] > 0) entries.push_back({context, k, row[k]});
    }
  }
  const Table rows = Table::sparse(backoff.size(), kSymbols, entries);
  parameters.emplace_back("given_previous", kSparse ? rows : Table(rows.to_dense()));
  parameters.emplace_back("backoff", backoff);
  return {"bigram", parameters};
}

template <std::size_t kSymbols, bool kSparse>
Real bigram_density(const Emission& emission, std::size_t state, const Row& row) {
  const Real alone = categorical_density(emission, state, row);
  if (std::isnan(row[0]) || std::isnan(row[1])) return alone;
  const std::size_t context = state * kSymbols + static_cast<std::size_t>(row[1]);
  const Array rows = emission.array("given_previous");
  const auto given = rows.values().subspan(context * kSymbols, kSymbols);
  if (std::ranges::max(given) == 0) return alone;
  const Real backoff = kSparse ? emission.array("backoff")(context) : 0;
  return std::log((1 - backoff) * given[static_cast<std::size_t>(row[0])] +
                  backoff * std::exp(alone));
}

template <std::size_t kColumns, int kLargest>
Emission make_poisson(std::size_t states, core::Random& random) {
  Array rates = Array::uninitialized({states, kColumns});
  for (double& rate : rates.values()) rate = kLargest - std::sqrt(kLargest) * 5 * random.uniform();
  return Poisson(rates);
}

Real poisson_density(const Emission& emission, std::size_t state, const Row& row) {
  const Array rates = emission.array("rates");
  Real sum = 0;
  for (std::size_t d = 0; d < row.size(); ++d) {
    const Real rate = rates.row(state)[d];
    if (!std::isnan(row[d])) sum += row[d] * std::log(rate) - rate - std::lgamma(Real{row[d]} + 1);
  }
  return sum;
}

Emission make_gaussian(std::size_t states, std::size_t columns, const std::string& type,
                       core::Random& random) {
  Array means = Array::uninitialized({states, columns});
  for (double& mean : means.values()) mean = 2 * random.normal();
  const bool matrices = type == "full" || type == "tied";
  Array covariances = Array::filled(type == "full"       ? Shape{states, columns, columns}
                                    : type == "tied"     ? Shape{columns, columns}
                                    : type == "diagonal" ? Shape{states, columns}
                                                         : Shape{states},
                                    0.0);
  for (std::size_t k = 0; k < covariances.size(); ++k) {
    if (!matrices || k % columns == k / columns % columns) covariances(k) = 0.3 + random.uniform();
  }
  for (std::size_t first = 0; matrices && first < covariances.size(); first += columns * columns) {
    Row direction(columns);
    for (double& value : direction) value = random.normal();
    for (std::size_t k = 0; k < columns * columns; ++k)
      covariances(first + k) += direction[k / columns] * direction[k % columns];
  }
  return Gaussian(means, covariances, {.covariance = type});
}

// The chain rule: each observed column, given the observed ones before it.
Real gaussian_density(const Emission& emission, std::size_t state, const Row& row) {
  const std::string type = std::get<std::string>(emission.parameter("covariance"));
  const Array means = emission.array("means");
  const Array given = emission.array("covariances");
  const std::size_t size = row.size();
  std::vector<Real> mean(means.row(state).begin(), means.row(state).end());
  std::vector<Real> covariance(size * size, 0);
  for (std::size_t k = 0; k < size * size; ++k) {
    if (type == "full") covariance[k] = given.row(state)[k];
    if (type == "tied") covariance[k] = given(k);
    if (type == "diagonal" && k % size == k / size) covariance[k] = given.row(state)[k % size];
    if (type == "spherical" && k % size == k / size) covariance[k] = given(state);
  }
  Real sum = 0;
  for (std::size_t d = 0; d < size; ++d) {
    if (std::isnan(row[d])) continue;
    const Real variance = covariance[d * size + d];
    const Real error = row[d] - mean[d];
    sum -= (std::log(2 * std::numbers::pi_v<Real> * variance) + error * error / variance) / 2;
    for (std::size_t i = d + 1; i < size; ++i) {
      const Real slope = covariance[i * size + d] / variance;
      mean[i] += slope * error;
      for (std::size_t j = d + 1; j < size; ++j)
        covariance[i * size + j] -= slope * covariance[d * size + j];
    }
  }
  return sum;
}

}  // namespace

const std::vector<FamilyCase>& family_cases() {
  using core::Random;
  static const std::vector<FamilyCase> cases{
      {"categorical", make_categorical<4, false, false>, categorical_density, 0},
      {"categorical_zeros", make_categorical<7, true, false>, categorical_density, 0},
      {"categorical_sparse", make_categorical<11, true, true>, categorical_density, 0},
      {"poisson", make_poisson<1, 30>, poisson_density, 5000},
      {"poisson_large", make_poisson<2, 4300>, poisson_density, 20000},
      {"gaussian", [](std::size_t n, Random& r) { return make_gaussian(n, 1, "full", r); },
       gaussian_density, 300},
      {"diagonal", [](std::size_t n, Random& r) { return make_gaussian(n, 3, "diagonal", r); },
       gaussian_density, 300},
      {"spherical", [](std::size_t n, Random& r) { return make_gaussian(n, 2, "spherical", r); },
       gaussian_density, 300},
      {"full", [](std::size_t n, Random& r) { return make_gaussian(n, 3, "full", r); },
       gaussian_density, 300},
      {"full_wide", [](std::size_t n, Random& r) { return make_gaussian(n, 11, "full", r); },
       gaussian_density, 300},
      {"tied", [](std::size_t n, Random& r) { return make_gaussian(n, 2, "tied", r); },
       gaussian_density, 300},
      {"bigram", make_bigram<3, false>, bigram_density<3, false>, 0, {"probabilities"}},
      {"bigram_sparse",
       make_bigram<6, true>,
       bigram_density<6, true>,
       0,
       {"probabilities", "backoff"}},
  };
  return cases;
}

const FamilyCase& family_case(std::string_view name) {
  return *std::ranges::find(family_cases(), name, &FamilyCase::name);
}

}  // namespace markova::test
