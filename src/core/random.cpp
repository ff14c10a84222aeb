#include "core/random.hpp"

#include <algorithm>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <numeric>
#include <utility>

namespace markova::core {

// The odd multiplier (2^64 over the golden ratio) keeps small seeds and small streams apart.
Random::Random(std::uint64_t seed, std::uint64_t stream)
    : engine_(seed + stream * 0x9e3779b97f4a7c15) {}

std::size_t Random::index(std::size_t count) {
  return boost::random::uniform_int_distribution<std::size_t>(0, count - 1)(engine_);
}

double Random::normal() { return boost::random::normal_distribution<double>()(engine_); }

double Random::exponential() { return boost::random::exponential_distribution<double>()(engine_); }

std::int64_t Random::poisson(double rate) {
  return rate > 0 ? boost::random::poisson_distribution<std::int64_t>(rate)(engine_) : 0;
}

RowSampler::RowSampler(Table probabilities) : cumulative_(std::move(probabilities)) {
  for (std::size_t i = 0; i < cumulative_.rows(); ++i) {
    const auto row = cumulative_.row(i);
    std::partial_sum(row.begin(), row.end(), row.begin());
  }
}

std::size_t RowSampler::draw(std::size_t row, Random& random) const {
  const auto sums = cumulative_.row(row);
  // In (0, total], so the first sum that reaches it belongs to a positive probability.
  const double target = (1 - random.uniform()) * sums.back();
  return cumulative_.column(
      row, static_cast<std::size_t>(std::ranges::lower_bound(sums, target) - sums.begin()));
}

}  // namespace markova::core
