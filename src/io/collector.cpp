#include "io/collector.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "core/unicode.hpp"
#include "io/errors.hpp"
#include "io/table_shape.hpp"

namespace markova::io {
namespace {

constexpr double missing_number = std::numeric_limits<double>::quiet_NaN();

bool contains(const std::vector<std::string>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

std::string_view without_decimal_zeros(std::string_view word) {
  const std::size_t mark = word.find_last_not_of("0123456789");
  if (mark == word.npos || word[mark] != '.' || !parse_number(word, {})) return word;
  const std::size_t last = word.find_last_not_of('0');
  return word.substr(0, last == mark ? mark : last + 1);
}

void note_near_twins(std::span<const std::string> words, std::vector<std::string>& notes) {
  constexpr std::size_t most_categories = 30;
  if (words.size() > most_categories) return;
  const auto stem = [](std::string_view word) {
    return without_decimal_zeros(word.substr(0, word.find_last_not_of('.') + 1));
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const std::string& earlier : words.first(i)) {
      const std::string one = core::composed(earlier);
      const std::string other = core::composed(words[i]);
      if (!same_name(core::to_lower(stem(one)), core::to_lower(stem(other)))) continue;
      notes.push_back(fmt::format("{} and {} count as different{}", quote(earlier), quote(words[i]),
                                  one == other ? ": their Unicode normal forms differ" : ""));
    }
  }
}

SymbolCoder::SymbolCoder(const std::vector<std::string>& missing, std::vector<std::string> known)
    : missing_(missing), known_(std::move(known)) {
  single_bytes_.fill(unseen);
}

std::int32_t SymbolCoder::code(std::string_view symbol) {
  if (symbol.size() == 1) {
    std::int32_t& code = single_bytes_[static_cast<unsigned char>(symbol.front())];
    if (code == unseen) code = add(symbol);
    return code;
  }
  return codes_.code(symbol, [&](std::string_view fresh) { return add(fresh); });
}

std::int32_t SymbolCoder::add(std::string_view symbol) {
  const bool is_missing = missing_.empty() ? is_missing_symbol(symbol) && !contains(known_, symbol)
                                           : symbol.empty() || contains(missing_, symbol);
  if (is_missing) return Observations::missing_code;
  vocabulary_.emplace_back(symbol);
  return static_cast<std::int32_t>(vocabulary_.size() - 1);
}

void LineIndex::add(std::size_t step, std::size_t line) {
  if (anchors_.empty() || anchors_.back().line + stride_ * (step - anchors_.back().step) != line) {
    anchors_.push_back({step, line});
  }
}

std::size_t LineIndex::line(std::size_t step) const {
  const Anchor& anchor = *std::prev(std::ranges::upper_bound(anchors_, step, {}, &Anchor::step));
  return anchor.line + stride_ * (step - anchor.step);
}

Observations::Locator locate_lines(std::string file, LineIndex lines, std::size_t steps) {
  // Shared, since a locator is copied with each change of the observations.
  return [file = std::move(file), lines = std::make_shared<const LineIndex>(std::move(lines)),
          steps](std::size_t step) {
    return step < steps ? fmt::format("{}, line {}", file, lines->line(step)) : file;
  };
}

Collector::Collector(const Plan& plan, const ReadOptions& options, bool continues)
    : plan_(plan),
      options_(options),
      continues_(continues),
      width_(plan.layout == Layout::rows ? plan.columns.observed.size() : 1),
      lines_(plan.layout == Layout::rows),
      coder_(options.missing, plan.symbols_like_gaps),
      label_coder_(options.missing, {}) {
  result_.spare.resize(plan.columns.spare.size());
  if (!plan.columns.words.empty()) word_coders_.resize(plan.width);
  for (std::size_t k = 0; const std::size_t c : plan.columns.observed) {
    if (std::ranges::count(plan.columns.words, c) > 0)
      word_coders_[c] =
          std::make_unique<SymbolCoder>(options.missing, known_words(options.model, k));
    ++k;
  }
}

void Collector::add_steps(std::size_t line, std::size_t count) {
  lines_.add(steps_, line);
  steps_ += count;
  line_ = line;
}

void Collector::add_value(std::string_view cell, std::size_t column) {
  const bool is_missing = plan_.symbols
                              ? codes_.emplace_back(coder_.code(cell)) == Observations::missing_code
                              : std::isnan(numbers_.emplace_back(read_cell(cell, column)));
  if (is_missing && result_.missing_count++ == 0) result_.first_missing_line = line_;
}

void Collector::add_group(std::string_view cell) {
  std::vector<std::string>& names = result_.data.groups;
  result_.group_of_step.push_back(group_codes_.code(cell, [&](std::string_view name) {
    names.emplace_back(name);
    return static_cast<std::int32_t>(names.size() - 1);
  }));
}

double Collector::read_cell(std::string_view cell, std::size_t column) {
  if (word_coders_.empty() || !word_coders_[column]) return read_number(cell, column);
  const std::int32_t code = word_coders_[column]->code(cell);
  return code == Observations::missing_code ? missing_number : code;
}

double Collector::read_number(std::string_view cell, std::size_t column) {
  const bool usual_spellings = options_.missing.empty();
  if (!usual_spellings && (cell.empty() || contains(options_.missing, cell))) return missing_number;
  if (const auto number = parse_number(cell, plan_.style)) return *number;
  if (usual_spellings && is_missing_number(cell)) return missing_number;
  if (options_.model && options_.model->emission().family() == "precomputed" &&
      is_minus_infinity(cell)) {
    return -std::numeric_limits<double>::infinity();
  }
  // The first lines of a single column need not show that it is CSV.
  if (!plan_.dialect.is_csv() && cell.size() > 1 && cell.front() == '"' &&
      cell.find('"', 1) == cell.size() - 1) {
    return read_number(cell.substr(1, cell.size() - 2), column);
  }
  refuse_number(cell, column);
}

void Collector::refuse_number(std::string_view cell, std::size_t column) const {
  constexpr std::size_t longest_heading = 20;
  std::string advice = "correct it, or use --missing if it marks a gap";
  const bool is_table = plan_.layout == Layout::rows && plan_.width > 1;
  if (parse_number(cell, {'.', true}) || parse_number(cell, {',', true})) {
    advice = "name the decimal mark with --decimal point or --decimal comma";
  } else if (has_thousands_form(cell.substr(0, cell.find_first_of(".,")), ' ')) {
    advice = "remove the spaces between its thousands, or use --delimiter if it is several values";
  } else if (classify(cell) == CellKind::word && plan_.layout == Layout::rows && line_ > 1 &&
             steps_ <= longest_heading) {
    advice += fmt::format(", or --skip {} if the header is on this line", line_ - 1);
  } else if (is_table && options_.columns.empty() && steps_ == 1) {
    advice += ", or --columns to leave the column out";
  } else if (cell.find_first_of(" ,;\t|") != std::string_view::npos && !is_table) {
    advice += ", or --delimiter if it is several values";
  }
  if (options_.values == Values::automatic && width_ == 1) {
    advice += "; --values symbols reads all values as text";
  }
  const std::string place =
      is_table ? fmt::format(" in column {}", quote(column_name(plan_.names, column))) : "";
  fail_at(plan_.file, line_, "{}{} is not a finite number; {}", quote(cell), place, advice);
}

void Collector::end_sequence() {
  if (steps_ == sequence_start_ && !(continues_ && lengths_.empty())) return;
  lengths_.push_back(steps_ - std::exchange(sequence_start_, steps_));
}

Collected Collector::finish() && {
  end_sequence();
  const Observations::Locator locator = locate_lines(plan_.file, std::move(lines_), steps_);
  const Shape shape = width_ == 1 ? Shape{steps_} : Shape{steps_, width_};
  const Observations values = plan_.symbols
                                  ? Observations::coded(std::move(codes_), coder_.take_vocabulary())
                                  : Observations(Array::from_values(shape, std::move(numbers_)));
  Dataset& data = result_.data;
  InputFormat input = plan_.input;
  for (std::size_t k = 0; !word_coders_.empty() && k < width_; ++k) {
    const auto& coder = word_coders_[plan_.columns.observed[k]];
    input.words.push_back(coder ? coder->take_vocabulary() : std::vector<std::string>());
  }
  data.observations =
      values.with_lengths(lengths_).with_input(std::move(input)).with_locator(locator);
  if (const std::vector<std::string>& names = plan_.input.covariates; !names.empty()) {
    const Observations covariates =
        Array::from_values({steps_, names.size()}, std::move(covariates_));
    data.observations =
        data.observations.with_covariates(covariates.with_input({.columns = names}));
  }
  if (!labels_.empty()) {
    data.labels = Observations::coded(std::move(labels_), label_coder_.take_vocabulary())
                      .with_lengths(lengths_)
                      .with_locator(locator);
  }
  const auto heading = [&](std::size_t column, const char* unnamed) -> std::string {
    return plan_.names.empty() || plan_.names[column].empty() ? unnamed : plan_.names[column];
  };
  if (plan_.columns.time) data.time_name = heading(*plan_.columns.time, "time");
  if (plan_.columns.group) data.group_name = heading(*plan_.columns.group, "sequence");
  return std::move(result_);
}

}  // namespace markova::io
