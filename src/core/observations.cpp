#include "markova/observations.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>
#include <utility>

#include "core/fail.hpp"
#include "core/number_type.hpp"
#include "core/own.hpp"
#include "core/shape.hpp"
#include "core/utf8.hpp"

namespace markova {
namespace {

// Numbers each distinct word by its first appearance. The words must outlive it.
class Encoder {
 public:
  explicit Encoder(std::size_t expected) {
    codes_.reserve(expected);
    by_byte_.fill(unseen);
  }

  void add(std::string_view word) {
    std::int32_t& code = word.size() == 1 ? by_byte_[static_cast<unsigned char>(word[0])]
                                          : by_word_.try_emplace(word, unseen).first->second;
    if (code == unseen) {
      code = static_cast<std::int32_t>(vocabulary_.size());
      vocabulary_.emplace_back(word);
    }
    codes_.push_back(code);
  }

  Observations finish() && {
    return Observations::coded(std::move(codes_), std::move(vocabulary_));
  }

 private:
  static constexpr std::int32_t unseen = -1;

  Buffer<std::int32_t> codes_;
  std::vector<std::string> vocabulary_;
  std::array<std::int32_t, 256> by_byte_{};
  std::unordered_map<std::string_view, std::int32_t> by_word_;
};

}  // namespace

Observations::Observations(Array values) {
  if (values.rank() > 2) {
    core::fail("observations must have shape (steps) or (steps, columns), not {}",
               core::describe(values.shape()));
  }
  const std::size_t rows = values.shape()[0];
  const std::size_t columns = values.rank() == 2 ? values.shape()[1] : 1;
  *this = core::own(std::move(values), NumberType::float64, rows, columns);
}

Observations::Observations(std::vector<int> values) {
  const std::size_t rows = values.size();
  *this = core::own(std::move(values), NumberType::int32, rows, 1);
}

Observations::Observations(const std::vector<std::string>& symbols) {
  Encoder encoder(symbols.size());
  for (const std::string& symbol : symbols) encoder.add(symbol);
  *this = std::move(encoder).finish();
}

Observations::Observations(std::initializer_list<Word> symbols) {
  Encoder encoder(symbols.size());
  for (const Word& symbol : symbols) encoder.add(symbol.text);
  *this = std::move(encoder).finish();
}

Observations Observations::characters(std::string_view text) {
  Encoder encoder(text.size());
  for (std::size_t at = 0; at < text.size();) {
    const bool ascii = static_cast<unsigned char>(text[at]) < 0x80;
    const std::string_view character = ascii ? text.substr(at, 1) : core::character_at(text, at);
    encoder.add(character);
    at += character.size();
  }
  return std::move(encoder).finish().with_input({.characters = true});
}

Observations Observations::coded(Buffer<std::int32_t> codes, std::vector<std::string> vocabulary) {
  const auto count = static_cast<std::ptrdiff_t>(vocabulary.size());
  const auto stray = std::ranges::find_if(
      codes, [count](std::int32_t code) { return code < missing_code || code >= count; });
  if (stray != codes.end()) {
    core::fail("the code {} at step {} is outside a vocabulary of {} symbols", *stray,
               stray - codes.begin(), count);
  }
  const auto garbled = std::ranges::find_if_not(vocabulary, core::is_utf8);
  if (garbled != vocabulary.end()) {
    const auto first_use = std::ranges::find(codes, garbled - vocabulary.begin());
    core::fail("the symbol at step {} is not valid UTF-8", first_use - codes.begin());
  }
  const std::size_t rows = codes.size();
  Observations text = core::own(std::move(codes), NumberType::int32, rows, 1);
  text.vocabulary_ = std::make_shared<const std::vector<std::string>>(std::move(vocabulary));
  return text;
}

Observations Observations::view(const NumberView& numbers, std::shared_ptr<const void> owner) {
  if (numbers.columns == 0 && numbers.rows > 0) core::fail("the observations have no columns");
  Observations observations;
  observations.numbers_ = numbers;
  observations.owner_ = std::move(owner);
  observations.boundaries_ =
      std::make_shared<const std::vector<std::size_t>>(std::vector<std::size_t>{0, numbers.rows});
  return observations;
}

Observations Observations::with_lengths(std::span<const std::size_t> lengths) const {
  std::vector<std::size_t> boundaries(lengths.size() + 1, 0);
  for (std::size_t s = 0; s < lengths.size(); ++s) {
    if (lengths[s] > steps() - boundaries[s]) {
      core::fail("the lengths add up to more than the {} steps of the data, from sequence {} on",
                 steps(), s);
    }
    boundaries[s + 1] = boundaries[s] + lengths[s];
  }
  if (boundaries.back() != steps()) {
    core::fail("the lengths add up to {}, but the data has {} steps", boundaries.back(), steps());
  }
  Observations cut = *this;
  cut.boundaries_ = std::make_shared<const std::vector<std::size_t>>(std::move(boundaries));
  return cut;
}

Observations Observations::with_input(InputFormat input) const {
  if (!input.columns.empty() && input.columns.size() != columns()) {
    core::fail("{} column names were given for {} columns", input.columns.size(), columns());
  }
  if (!input.words.empty() && input.words.size() != columns())
    core::fail("words were given for {} columns, but there are {}", input.words.size(), columns());
  Observations named = *this;
  named.input_ = std::make_shared<const InputFormat>(std::move(input));
  return named;
}

Observations Observations::with_locator(Locator locator) const {
  Observations located = *this;
  located.locator_ = locator ? std::make_shared<const Locator>(std::move(locator)) : nullptr;
  return located;
}

Observations Observations::with_covariates(const Observations& covariates) const {
  if (covariates.is_text() || !covariates.input().words.empty())
    core::fail("covariates must be numbers; write a category as columns of 0 and 1");
  if (covariates.steps() != steps()) {
    core::fail("the covariates have {} rows, but the observations have {}", covariates.steps(),
               steps());
  }
  if (covariates.sequences() > 1 && sequences() > 1 &&
      !std::ranges::equal(covariates.boundaries(), boundaries())) {
    core::fail("the sequences of the covariates are not as long as those of the observations");
  }
  InputFormat named = input();
  named.covariates = covariates.input().columns;
  Observations driven = with_input(std::move(named));
  driven.covariates_ = std::make_shared<const Observations>(covariates.with_lengths({steps()}));
  return driven;
}

const Observations& Observations::covariates() const {
  static const Observations none;
  return covariates_ ? *covariates_ : none;
}

std::span<const std::size_t> Observations::boundaries() const {
  static constexpr std::array<std::size_t, 1> none{0};
  return boundaries_ ? std::span<const std::size_t>(*boundaries_) : none;
}

std::size_t Observations::sequence_of(std::size_t row) const {
  const auto cuts = boundaries();
  return static_cast<std::size_t>(std::ranges::upper_bound(cuts, row) - cuts.begin()) - 1;
}

std::span<const std::string> Observations::vocabulary() const {
  return vocabulary_ ? std::span<const std::string>(*vocabulary_) : std::span<const std::string>();
}

double Observations::value(std::size_t row, std::size_t column) const {
  const std::byte* place = core::address(numbers_, static_cast<std::ptrdiff_t>(row), column);
  const double number = core::visit_number_type(
      numbers_.type, [place](auto zero) { return core::read_number<decltype(zero)>(place); });
  return is_text() && number == missing_code ? std::numeric_limits<double>::quiet_NaN() : number;
}

const InputFormat& Observations::input() const {
  static const InputFormat plain;
  return input_ ? *input_ : plain;
}

std::string Observations::locate(std::size_t row) const {
  const std::size_t sequence = sequence_of(row);
  const std::string place =
      fmt::format("sequence {}, step {}", sequence, row - boundaries()[sequence]);
  return locator_ ? fmt::format("{} ({})", (*locator_)(row), place) : place;
}

}  // namespace markova
