#include "hmm/batches/outline.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <unordered_map>

#include "core/fail.hpp"
#include "core/number_type.hpp"
#include "emission/alphabet.hpp"
#include "hmm/batches/gaps.hpp"
#include "hmm/training/data.hpp"
#include "markova/join.hpp"

namespace markova::hmm {
namespace {

using Marks = std::vector<bool>;

std::vector<std::size_t> lengths_of(const Observations& x) {
  std::vector<std::size_t> lengths(x.sequences());
  std::ranges::transform(x.boundaries().subspan(1), x.boundaries(), lengths.begin(), std::minus());
  return lengths;
}

template <class Visit>
void for_each_value(const Observations& x, std::size_t column, Visit visit) {
  const NumberView view = x.numbers();
  const bool is_text = x.is_text();
  core::visit_number_type(view.type, [&]<class Number>(Number /*zero*/) {
    for (std::size_t row = 0; row < view.rows; ++row) {
      const double value =
          core::read_number<Number>(core::address(view, static_cast<std::ptrdiff_t>(row), column));
      if (!std::isnan(value) && (!is_text || value >= 0)) visit(row, value);
    }
  });
}

void mark_extremes(const Observations& x, std::size_t column, Marks& marks) {
  std::pair least(HUGE_VAL, std::size_t{0});
  std::pair greatest(-HUGE_VAL, std::size_t{0});
  bool has_finite = false;
  bool has_fraction = false;
  for_each_value(x, column, [&](std::size_t row, double value) {
    if (value < least.first) least = {value, row};
    if (value > greatest.first) greatest = {value, row};
    if (!has_finite && std::isfinite(value)) marks[row] = has_finite = true;
    if (!has_fraction && value != std::floor(value)) marks[row] = has_fraction = true;
  });
  marks[least.second] = marks[greatest.second] = true;
}

Observations one_column(const Observations& x, std::size_t column) {
  NumberView numbers = x.numbers();
  numbers.data = core::address(numbers, 0, column);
  numbers.columns = 1;
  return Observations::view(numbers).with_lengths(lengths_of(x)).with_locator(x.locator());
}

// How often each whole number has come, up to 2.
class Sightings {
 public:
  bool is_fresh(double value) {
    std::uint8_t& count =
        value >= 0 && value < 0x1p20 ? at(static_cast<std::size_t>(value)) : large_[value];
    if (count == 2) return false;
    ++count;
    return true;
  }

 private:
  std::uint8_t& at(std::size_t index) {
    if (index >= small_.size()) small_.resize(2 * index + 1, 0);
    return small_[index];
  }

  std::vector<std::uint8_t> small_;
  std::unordered_map<double, std::uint8_t> large_;
};

// Twice, since words that come only once are the sign of an open vocabulary; and apart for the
// rows that have labels, since only theirs are known to such a model.
void mark_symbols(const Observations& x, std::size_t column, const Marks& is_labelled,
                  Marks& marks) {
  // This names the place of any number that cannot be a symbol.
  if (!x.is_text()) emission::Alphabet::of(one_column(x, column));
  std::array<Sightings, 2> seen;
  for_each_value(x, column, [&](std::size_t row, double value) {
    if (seen[is_labelled[row] ? 1 : 0].is_fresh(value)) marks[row] = true;
  });
}

std::vector<Stretch> runs_of(const Marks& marks, std::span<const std::size_t> boundaries) {
  std::vector<Stretch> runs;
  for (std::size_t s = 0; s + 1 < boundaries.size(); ++s) {
    for (std::size_t row = boundaries[s]; row < boundaries[s + 1]; ++row) {
      if (!marks[row]) continue;
      if (row == boundaries[s] || !marks[row - 1]) runs.push_back({row, row});
      ++runs.back().end;
    }
  }
  return runs;
}

Observations labels_or_gaps(const markova::Batch& batch) {
  if (batch.labels) return *batch.labels;
  return Array::filled({batch.x.steps()}, std::nan(""));
}

}  // namespace

Detail::Detail(const FitOptions& options)
    : is_wanted(!options.init), emission(options.emission), families(options.families) {}

bool Detail::has_symbols(const Observations& x, std::size_t column) const {
  if (!is_wanted) return false;
  const InputFormat& input = x.input();
  if (x.is_text() || (column < input.words.size() && !input.words[column].empty())) return true;
  if (families.empty()) return !emission.empty() && Emission::emits_symbols(emission);
  if (input.columns.empty() || families[0].first.empty())
    return column < families.size() && Emission::emits_symbols(families[column].second);
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::any_of(families, [&](const auto& entry) {
    return std::ranges::equal(entry.first, input.columns[column], {}, lower, lower) &&
           Emission::emits_symbols(entry.second);
  });
}

markova::Batch outline_of(const markova::Batch& batch, const Detail& detail) {
  const Observations& x = batch.x;
  Marks marks(x.steps(), false);
  Marks is_labelled(x.steps(), false);
  if (batch.labels) {
    mark_symbols(*batch.labels, 0, is_labelled, marks);
    for_each_value(*batch.labels, 0,
                   [&](std::size_t row, double /*label*/) { is_labelled[row] = true; });
  }
  if (const auto open = std::find(is_labelled.begin(), is_labelled.end(), false);
      open != is_labelled.end()) {
    marks[static_cast<std::size_t>(open - is_labelled.begin())] = true;
  }
  for (std::size_t column = 0; column < x.columns(); ++column) {
    mark_extremes(x, column, marks);
    if (detail.has_symbols(x, column)) mark_symbols(x, column, is_labelled, marks);
  }

  const std::vector<Stretch> runs = runs_of(marks, x.boundaries());
  markova::Batch outline{without_unused_words(TrainingData{x}.excerpt(runs).x)};
  if (batch.labels) outline.labels = TrainingData{*batch.labels}.excerpt(runs).x;
  return outline;
}

Observations without_unused_words(const Observations& x) {
  if (!x.is_text()) return x;
  std::vector<std::int32_t> renamed(x.vocabulary().size(), Observations::missing_code);
  for_each_value(
      x, 0, [&](std::size_t /*row*/, double code) { renamed[static_cast<std::size_t>(code)] = 0; });
  std::vector<std::string> words;
  for (std::size_t k = 0; k < renamed.size(); ++k) {
    if (renamed[k] != 0) continue;
    renamed[k] = static_cast<std::int32_t>(words.size());
    words.push_back(x.vocabulary()[k]);
  }
  Buffer<std::int32_t> codes(x.steps(), Observations::missing_code);
  for_each_value(x, 0, [&](std::size_t row, double code) {
    codes[row] = renamed[static_cast<std::size_t>(code)];
  });
  Observations text =
      Observations::coded(std::move(codes), std::move(words)).with_lengths(lengths_of(x));
  if (x.has_covariates()) text = text.with_covariates(x.covariates());
  return text.with_input(x.input());
}

markova::Batch end_to_end(const markova::Batch& first, const markova::Batch& second) {
  markova::Batch both{join(std::array{first.x, second.x}).with_locator(nullptr)};
  if (first.labels || second.labels) {
    std::array parts{labels_or_gaps(first), labels_or_gaps(second)};
    match_gaps(parts[0], parts[1]);
    if (parts[0].is_text() != parts[1].is_text())
      core::fail("the labels of some batches are words, and those of others are numbers");
    both.labels = join(parts);
  }
  return both;
}

}  // namespace markova::hmm
