#include "markova/join.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "core/fail.hpp"

namespace markova {
namespace {

Observations join_numbers(std::span<const Observations> parts, std::size_t steps) {
  Array values = Array::uninitialized({steps, parts[0].columns()});
  double* next = values.data();
  for (const Observations& part : parts) {
    for (std::size_t row = 0; row < part.steps(); ++row) {
      for (std::size_t column = 0; column < part.columns(); ++column)
        *next++ = part.value(row, column);
    }
  }
  return values;
}

Observations join_words(std::span<const Observations> parts, std::size_t steps) {
  std::vector<std::string> vocabulary;
  std::unordered_map<std::string_view, std::int32_t> known;
  Buffer<std::int32_t> codes;
  codes.reserve(steps);
  for (const Observations& part : parts) {
    std::vector<std::int32_t> renamed;
    for (const std::string& word : part.vocabulary()) {
      const auto [entry, is_new] = known.try_emplace(word, static_cast<std::int32_t>(known.size()));
      if (is_new) vocabulary.push_back(word);
      renamed.push_back(entry->second);
    }
    for (std::size_t row = 0; row < part.steps(); ++row) {
      const double code = part.value(row);
      codes.push_back(std::isnan(code) ? Observations::missing_code
                                       : renamed[static_cast<std::size_t>(code)]);
    }
  }
  return Observations::coded(std::move(codes), std::move(vocabulary));
}

// The parts may number the words of a column differently.
Observations join_tables(std::span<const Observations> parts, std::size_t steps) {
  const std::size_t columns = parts[0].columns();
  Array values = Array::uninitialized({steps, columns});
  std::vector<std::vector<std::string>> words(columns);
  for (std::size_t c = 0; c < columns; ++c) {
    std::unordered_map<std::string_view, double> known;
    bool has_numbers = false;
    for (std::size_t t = 0; const Observations& part : parts) {
      const bool has_words = !part.input().words.empty() && !part.input().words[c].empty();
      for (std::size_t row = 0; row < part.steps(); ++row, ++t) {
        values(t, c) = part.value(row, c);
        if (std::isnan(values(t, c))) continue;
        has_numbers |= !has_words;
        if (has_words) {
          const std::string& word =
              part.input().words[c].at(static_cast<std::size_t>(values(t, c)));
          const auto [entry, is_new] = known.try_emplace(word, static_cast<double>(known.size()));
          if (is_new) words[c].push_back(word);
          values(t, c) = entry->second;
        }
        if (has_numbers && !known.empty())
          core::fail("{}: column {} has both words and numbers", part.locate(row), c);
      }
    }
  }
  return Observations(std::move(values)).with_input({.words = std::move(words)});
}

std::string form_of(const Observations& x) {
  const std::string covariates =
      x.has_covariates() ? fmt::format(" with {} as covariates", form_of(x.covariates())) : "";
  if (x.is_text()) return fmt::format("symbols{}", covariates);
  return fmt::format("{} column{} of numbers{}", x.columns(), x.columns() == 1 ? "" : "s",
                     covariates);
}

}  // namespace

Observations join(std::span<const Observations> parts) {
  if (parts.empty()) core::fail("there are no observations");
  std::vector<std::size_t> starts{0};
  std::vector<std::size_t> lengths;
  std::vector<Observations::Locator> locators;
  for (const Observations& part : parts) {
    if (form_of(part) != form_of(parts[0])) {
      core::fail("{}: here are {}, but the first part of the data has {}",
                 part.steps() > 0 ? part.locate(0) : "an empty part", form_of(part),
                 form_of(parts[0]));
    }
    for (std::size_t s = 0; s < part.sequences(); ++s)
      lengths.push_back(part.boundaries()[s + 1] - part.boundaries()[s]);
    starts.push_back(starts.back() + part.steps());
    locators.push_back(part.locator());
  }
  const bool has_words = std::ranges::any_of(
      parts, [](const Observations& part) { return !part.input().words.empty(); });
  Observations all = (parts[0].is_text() ? join_words
                      : has_words        ? join_tables
                                         : join_numbers)(parts, starts.back());
  InputFormat input = parts[0].input();
  input.words = all.input().words;
  if (parts[0].has_covariates()) {
    std::vector<Observations> covariates(parts.size());
    std::ranges::transform(parts, covariates.begin(), &Observations::covariates);
    all = all.with_covariates(
        join_numbers(covariates, starts.back()).with_input(covariates[0].input()));
  }
  const auto locate = [starts, locators](std::size_t row) {
    const auto k = static_cast<std::size_t>(std::ranges::upper_bound(starts, row) - starts.begin());
    return locators[k - 1] ? locators[k - 1](row - starts[k - 1]) : fmt::format("part {}", k - 1);
  };
  return all.with_lengths(lengths).with_input(std::move(input)).with_locator(locate);
}

}  // namespace markova
