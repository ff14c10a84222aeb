#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/code_cache.hpp"
#include "io/plan.hpp"
#include "markova/data_file.hpp"

namespace markova::io {

/// "1" for "1.0", and "0.5" for "0.50". What is no such number stays as it is.
std::string_view without_decimal_zeros(std::string_view word);

/// Among a few categories, "Rain" beside "rain" or "rain." is more likely a slip than a meaning.
void note_near_twins(std::span<const std::string> words, std::vector<std::string>& notes);

/// Gives each distinct symbol a code, in the order of first appearance.
class SymbolCoder {
 public:
  /// `missing` replaces the usual spellings of NA. Symbols in `known` are never taken for those.
  SymbolCoder(const std::vector<std::string>& missing, std::vector<std::string> known);

  std::int32_t code(std::string_view symbol);
  std::vector<std::string> take_vocabulary() { return std::move(vocabulary_); }

 private:
  static constexpr std::int32_t unseen = -2;

  std::int32_t add(std::string_view symbol);

  const std::vector<std::string>& missing_;
  std::vector<std::string> known_;
  std::vector<std::string> vocabulary_;
  CodeCache codes_;
  /// Spares DNA and Latin letters the hashing.
  std::array<std::int32_t, 256> single_bytes_{};
};

/// The line of each step, stored only where it breaks the pattern.
class LineIndex {
 public:
  /// A step is on the line after the last one's if `line_per_step`, else on the same line.
  explicit LineIndex(bool line_per_step) : stride_(line_per_step ? 1 : 0) {}

  /// Steps must come in rising order.
  void add(std::size_t step, std::size_t line);
  std::size_t line(std::size_t step) const;

 private:
  struct Anchor {
    std::size_t step;
    std::size_t line;
  };

  std::size_t stride_;
  std::vector<Anchor> anchors_;
};

/// Names the line of each of `steps` steps.
Observations::Locator locate_lines(std::string file, LineIndex lines, std::size_t steps);

/// The steps of a plain file as it has them, not yet grouped, ordered or transformed.
struct Collected {
  Dataset data;
  /// For each step, its place among `data.groups`; empty without a group column.
  Buffer<std::int32_t> group_of_step;
  /// The cells of the plan's spare columns.
  std::vector<TextColumn> spare;
  std::size_t missing_count = 0;
  std::size_t first_missing_line = 0;
};

/// Gathers cells into a Dataset, a step at a time.
class Collector {
 public:
  /// If it `continues` where another stopped, its first sequence may be empty.
  Collector(const Plan& plan, const ReadOptions& options, bool continues = false);

  std::size_t steps() const { return steps_; }

  /// Starts `count` steps, whose cells must then be added.
  void add_steps(std::size_t line, std::size_t count);
  /// `column` is for messages.
  void add_value(std::string_view cell, std::size_t column);
  void add_covariate(std::string_view cell, std::size_t column) {
    covariates_.push_back(read_number(cell, column));
  }
  void add_label(std::string_view cell) { labels_.push_back(label_coder_.code(cell)); }
  void add_time(std::string_view cell) { result_.data.times.push_back(cell); }
  void add_group(std::string_view cell);
  void add_spare(std::size_t place, std::string_view cell) { result_.spare[place].push_back(cell); }
  /// Those of the last step.
  std::span<const double> last_numbers() const { return std::span(numbers_).last(width_); }
  /// Ends the current sequence, unless it is empty.
  void end_sequence();

  Collected finish() &&;

 private:
  double read_cell(std::string_view cell, std::size_t column);
  double read_number(std::string_view cell, std::size_t column);
  [[noreturn]] void refuse_number(std::string_view cell, std::size_t column) const;

  const Plan& plan_;
  const ReadOptions& options_;
  bool continues_;
  std::size_t width_;
  std::size_t steps_ = 0;
  std::size_t line_ = 0;
  std::size_t sequence_start_ = 0;
  std::vector<std::size_t> lengths_;
  LineIndex lines_;
  Buffer<double> numbers_;
  Buffer<double> covariates_;
  Buffer<std::int32_t> codes_;
  Buffer<std::int32_t> labels_;
  SymbolCoder coder_;
  SymbolCoder label_coder_;
  /// For each column of a table that has words among them; null for the others.
  std::vector<std::unique_ptr<SymbolCoder>> word_coders_;
  CodeCache group_codes_;
  Collected result_;
};

}  // namespace markova::io
