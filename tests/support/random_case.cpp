#include "support/random_case.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "emission/family.hpp"

namespace markova::test {
namespace {

bool allows(Chain topology, std::size_t i, std::size_t j, std::size_t states,
            core::Random& random) {
  switch (topology) {
    case Chain::zeros:
      return j == (i + 1) % states || random.uniform() < 0.4;
    case Chain::left_to_right:
      return j == i || j == i + 1;
    case Chain::ring:
      return j == i || j == (i + 1) % states || j == (i + 3) % states;
    default:
      return true;
  }
}

}  // namespace

std::vector<double> random_distribution(std::size_t size, bool zeros, core::Random& random) {
  std::vector<double> values(size);
  for (double& value : values) value = zeros && random.uniform() < 0.5 ? 0 : random.exponential();
  values[random.index(size)] += 0.1;
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= sum;
  return values;
}

HMM random_model(std::size_t states, Chain topology, const FamilyCase& family, bool with_end,
                 core::Random& random) {
  Array end = Array::filled({states}, 0.0);
  std::vector<Table::Entry> entries;
  for (std::size_t i = 0; i < states; ++i) {
    const std::size_t first = entries.size();
    double sum = 0;
    for (std::size_t j = 0; j < states; ++j) {
      if (!allows(topology, i, j, states, random)) continue;
      double weight = 0.01 + random.exponential();
      if (i == j && topology != Chain::dense) weight *= 30;
      if (i != j && topology == Chain::sticky) weight *= 1e-3;
      if (i != j && topology == Chain::tiny) weight *= std::pow(10.0, -310 * random.uniform());
      entries.push_back({i, j, weight});
      sum += weight;
    }
    if (with_end)
      end(i) = topology == Chain::tiny ? std::pow(10.0, -1 - 300 * random.uniform())
                                       : 0.01 + 0.2 * random.uniform();
    for (std::size_t k = first; k < entries.size(); ++k) entries[k].value *= (1 - end(i)) / sum;
  }
  const Table sparse = Table::sparse(states, states, entries);
  return {random_distribution(states, topology != Chain::dense, random),
          random.uniform() < 0.5 ? sparse : Table(sparse.to_dense()),
          family.make(states, random),
          {.end = with_end ? std::optional(end) : std::nullopt}};
}

Observations random_data(const HMM& model, const FamilyCase& family,
                         const std::vector<std::size_t>& lengths, const Damage& damage,
                         core::Random& random) {
  const core::RowSampler start(Array::from_values(
      {1, model.state_count()}, {model.start().values().begin(), model.start().values().end()}));
  const core::RowSampler moves(model.transitions());
  Path path;
  for (const std::size_t length : lengths) {
    for (std::size_t t = 0; t < length; ++t) {
      const std::size_t state = t == 0 ? start.draw(0, random)
                                       : moves.draw(static_cast<std::size_t>(path.back()), random);
      path.push_back(static_cast<std::int32_t>(state));
    }
  }
  const Observations clean = model.emission().implementation()->sample(path, lengths, random);
  Array values = Array::uninitialized({clean.steps(), clean.columns()});
  for (std::size_t k = 0; k < values.size(); ++k) {
    values(k) = clean.value(k / clean.columns(), k % clean.columns());
    if (random.uniform() < damage.outliers && family.outlier != 0)
      values(k) = std::round(family.outlier * random.uniform());
    if (random.uniform() < damage.missing) values(k) = std::nan("");
  }
  return Observations(values).with_lengths(lengths);
}

Observations rows_of(const Observations& x, std::size_t first, std::size_t last) {
  Array values = Array::uninitialized({last - first, x.columns()});
  for (std::size_t k = 0; k < values.size(); ++k)
    values(k) = x.value(first + k / x.columns(), k % x.columns());
  const Observations rows = std::move(values);
  return x.has_covariates() ? rows.with_covariates(rows_of(x.covariates(), first, last)) : rows;
}

}  // namespace markova::test
