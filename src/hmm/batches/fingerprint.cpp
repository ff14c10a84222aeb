#include "hmm/batches/fingerprint.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/number_type.hpp"

namespace markova::hmm {
namespace {

// 2^64 over the golden ratio, which is odd.
constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;

// Both halves of a product, so that every bit of `value` reaches every bit of the result.
std::uint64_t scrambled(std::uint64_t value) {
  __extension__ using Wide = unsigned __int128;
  const Wide product = Wide{value} * golden;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

// Adds a term for each value to the sum of its sequence. A gap has none. `role` tells the
// observations from their covariates and labels, and `cuts` are those of the observations.
void add_values(const Observations& x, std::uint64_t role, std::span<const std::size_t> cuts,
                std::span<std::uint64_t> sums) {
  const NumberView view = x.numbers();
  const auto& words = x.input().words;
  for (std::size_t column = 0; column < view.columns && view.rows == cuts.back(); ++column) {
    std::vector<std::uint64_t> symbols;
    for (const std::string& word : column < words.size() ? words[column] : x.vocabulary())
      symbols.push_back(digest(word));
    const bool is_coded = x.is_text() || !symbols.empty();
    const std::uint64_t first_key = scrambled(scrambled(role) + column);
    core::visit_number_type(view.type, [&]<class Number>(Number /*zero*/) {
      for (std::size_t s = 0; s < sums.size(); ++s) {
        std::uint64_t sum = 0;
        std::uint64_t key = first_key;
        for (std::size_t row = cuts[s]; row < cuts[s + 1]; ++row, key += golden) {
          const double value = core::read_number<Number>(
              core::address(view, static_cast<std::ptrdiff_t>(row), column));
          if (std::isnan(value) || (is_coded && value < 0)) continue;
          sum += scrambled(key ^ (is_coded ? symbols[static_cast<std::size_t>(value)]
                                           : std::bit_cast<std::uint64_t>(value)));
        }
        sums[s] += sum;
      }
    });
  }
}

}  // namespace

Fingerprint::Fingerprint(const markova::Batch& batch) : batches_(1), steps_(batch.x.steps()) {
  const auto cuts = batch.x.boundaries();
  std::vector<std::uint64_t> sums(batch.x.sequences(), 0);
  add_values(batch.x, 1, cuts, sums);
  if (batch.x.has_covariates()) add_values(batch.x.covariates(), 2, cuts, sums);
  if (batch.labels) add_values(*batch.labels, 3, cuts, sums);
  for (std::size_t s = 0; s < sums.size(); ++s) {
    if (cuts[s] == cuts[s + 1]) continue;
    const double weight = s < batch.weights.size() ? batch.weights[s] : 1;
    const std::uint64_t size = scrambled(cuts[s + 1] - cuts[s]);
    const std::uint64_t weighted = scrambled(size ^ std::bit_cast<std::uint64_t>(weight));
    sequences_.append({scrambled(sums[s] ^ weighted), golden});
  }
  cuts_ = {scrambled(steps_), golden};
}

void Fingerprint::operator+=(const Fingerprint& later) {
  sequences_.append(later.sequences_);
  cuts_.append(later.cuts_);
  batches_ += later.batches_;
  steps_ += later.steps_;
}

std::uint64_t digest(std::string_view bytes) {
  std::uint64_t sum = scrambled(bytes.size());
  for (std::size_t first = 0; first < bytes.size(); first += sizeof sum) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[first], std::min(sizeof word, bytes.size() - first));
    sum = scrambled(sum ^ word) + golden;
  }
  return sum;
}

}  // namespace markova::hmm
