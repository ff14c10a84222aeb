#include "emission/case_density.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/fail.hpp"
#include "emission/basis.hpp"
#include "kernels/scaled.hpp"

namespace markova::emission {
namespace {

// The index of each row's symbol. For M symbols, a gap is M, and an unseen word is M + 1 plus its
// place in the vocabulary of `x`.
Buffer<std::int32_t> read_symbols(const CategoricalFamily& base, const Observations& x) {
  const Alphabet& alphabet = *base.symbols();
  const auto gap = static_cast<std::int32_t>(alphabet.size());
  Buffer<std::int32_t> symbols(x.steps());
  if (x.is_text()) {
    std::vector<std::int32_t> by_code{gap};
    for (const std::string& word : x.vocabulary()) {
      const std::int32_t symbol = alphabet.find(word);
      const bool unseen = symbol == Alphabet::unknown && base.takes_unseen();
      by_code.push_back(unseen ? gap + static_cast<std::int32_t>(by_code.size()) : symbol);
    }
    const auto* codes = static_cast<const std::int32_t*>(x.numbers().data);
    std::transform(codes, codes + x.steps(), symbols.begin(), [&](std::int32_t code) {
      return by_code[static_cast<std::size_t>(code - Observations::missing_code)];
    });
  } else {
    for (std::size_t row = 0; row < x.steps(); ++row) {
      const double value = x.value(row);
      symbols[row] = std::isnan(value) ? gap : alphabet.find(value);
    }
  }
  if (const auto bad = std::ranges::find(symbols, Alphabet::unknown); bad != symbols.end()) {
    const auto row = static_cast<std::size_t>(bad - symbols.begin());
    core::fail("{}: {}", x.locate(row),
               SymbolReader(alphabet, x).objection(x.value(row), "symbol"));
  }
  return symbols;
}

template <class Function>
Array with_each(Array table, Function function) {
  for (double& value : table.values()) value = function(value);
  return table;
}

}  // namespace

CaseDensity::CaseDensity(const CategoricalFamily& base, const Observations& x, bool with_previous)
    : symbols_(base.symbols()->size()), base_(base), tape_(read_symbols(base, x)) {
  number_cases(x.boundaries(), symbols_ + 1 + (base.takes_unseen() ? x.vocabulary().size() : 0),
               with_previous);
  fill_table(x.vocabulary());
}

void CaseDensity::fill_table(std::span<const std::string> vocabulary) {
  table_ = Array::filled({cases_.size(), base_.states()}, 1.0);
  for (std::size_t c = 0; c < cases_.size(); ++c) {
    const std::size_t symbol = cases_[c].symbol;
    if (symbol < symbols_) base_.likelihoods(symbol, table_.row(c));
    if (symbol > symbols_) base_.likelihoods(vocabulary[symbol - symbols_ - 1], table_.row(c));
  }
}

// Replaces each symbol on the tape, of which there are so many `kinds`, with its case.
void CaseDensity::number_cases(std::span<const std::size_t> boundaries, std::size_t kinds,
                               bool with_previous) {
  // `number_of(key)` refers to one more than the case's number, or to 0 if it has none yet.
  const auto walk = [&](auto number_of) {
    for (std::size_t s = 0; s + 1 < boundaries.size(); ++s) {
      std::size_t previous = symbols_;
      for (std::size_t row = boundaries[s]; row < boundaries[s + 1]; ++row) {
        const auto symbol = static_cast<std::size_t>(tape_[row]);
        std::int32_t& number = number_of((symbols_ - previous) * kinds + symbol);
        if (number == 0) {
          cases_.push_back({previous, symbol});
          number = static_cast<std::int32_t>(cases_.size());
        }
        tape_[row] = number - 1;
        if (with_previous) previous = std::min(symbol, symbols_);
      }
    }
  };
  const std::size_t keys = kinds * (with_previous ? symbols_ + 1 : 1);
  if (keys <= 8 * tape_.size() + 64) {
    std::vector<std::int32_t> numbers(keys, 0);
    walk([&](std::size_t key) -> std::int32_t& { return numbers[key]; });
  } else {
    std::unordered_map<std::size_t, std::int32_t> numbers(tape_.size() / 2);
    walk([&](std::size_t key) -> std::int32_t& { return numbers[key]; });
  }
}

NumberView CaseDensity::tape(const Observations& /*x*/) const {
  return {tape_.data(), NumberType::int32, tape_.size(), 1, sizeof(std::int32_t)};
}

kernels::CodeRange CaseDensity::code_range() const {
  return {0, static_cast<std::int32_t>(cases_.size())};
}

bool CaseDensity::read(const Cells& cells) const {
  return cells.coded ||
         kernels::encode(cells.values.data, cells.values.cells, 0, code_range().count, cells.codes);
}

void CaseDensity::log_likelihoods(const Cells& cells, const Block& out) const {
  const Array& table =
      logarithms_.get([this] { return with_each(table_, [](double p) { return std::log(p); }); });
  kernels::look_up(table.values(), cells.codes, out);
}

bool CaseDensity::likelihoods(const Cells& cells, const Block& out) const {
  const Array& table = floored_.get([this] { return with_each(table_, kernels::scaled::floored); });
  kernels::look_up(table.values(), cells.codes, out);
  return true;
}

void CaseDensity::accumulate(const Cells& cells, const Block& weights, double* statistics) const {
  kernels::tally(weights, cells.codes, {statistics, statistics_size()});
}

void CaseDensity::describe(Basis& basis, std::size_t /*first*/) { basis.cases = this; }

std::vector<std::uint64_t> CaseDensity::keep_known(Buffer<double>& statistics) const {
  std::vector<std::pair<std::uint64_t, std::size_t>> known;
  for (std::size_t c = 0; c < cases_.size(); ++c) {
    const auto [previous, symbol] = cases_[c];
    if (symbol < symbols_) known.emplace_back(previous * symbols_ + symbol, c);
  }
  std::ranges::sort(known);
  std::vector<std::uint64_t> keys;
  Buffer<double> rows(known.size() * states());
  for (const auto& [key, c] : known) {
    std::copy_n(&statistics[c * states()], states(), &rows[keys.size() * states()]);
    keys.push_back(key);
  }
  statistics = std::move(rows);
  return keys;
}

void CaseDensity::adopt(std::span<const std::uint64_t> keys) {
  cases_.clear();
  for (const std::uint64_t key : keys) cases_.push_back({key / symbols_, key % symbols_});
  fill_table({});
  refine_table();
}

Array CaseDensity::by_symbol(std::span<const double> statistics) const {
  Array counts = Array::filled({symbols_, states()}, 0.0);
  for (std::size_t c = 0; c < cases_.size(); ++c) {
    for (std::size_t j = 0; cases_[c].symbol < symbols_ && j < states(); ++j)
      counts(cases_[c].symbol, j) += statistics[c * states() + j];
  }
  return counts;
}

}  // namespace markova::emission
