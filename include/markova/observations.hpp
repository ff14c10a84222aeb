#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "markova/array.hpp"

namespace markova {

enum class NumberType : std::uint8_t {
  float64,
  float32,
  int64,
  int32,
  int16,
  int8,
  uint64,
  uint32,
  uint16,
  uint8,
};

/// Numbers in someone else's memory, one step per row. Strides are in bytes and may be negative.
struct NumberView {
  const void* data = nullptr;
  NumberType type = NumberType::float64;
  std::size_t rows = 0;
  std::size_t columns = 1;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t column_stride = 0;
};

/// What is modelled in place of a series of numbers x.
enum class Transform : std::uint8_t {
  none,
  log,
  /// x(t) - x(t - 1). The first row of each sequence has none, and is no step.
  difference,
  /// log x(t) - log x(t - 1), likewise.
  log_return,
};

enum class DataFormat : std::uint8_t {
  /// A table, or values separated by white space.
  plain,
  /// A sentence a line. Unlike in plain text, every word is a symbol, even "NA" or a number.
  sentences,
  /// A sentence a line, written word/TAG.
  tagged,
  /// A word and its tags on each line, and an empty line after each sentence.
  columns,
  conllu,
  fasta,
};

/// How data was taken from a file or a table. A fitted model remembers it.
struct InputFormat {
  /// The name of each column, or nothing.
  std::vector<std::string> columns = {};
  /// Each character of the text is a symbol.
  bool characters = false;
  /// The columns that were named as the time, the group and the labels, or nothing.
  std::string time = {};
  std::string group = {};
  std::string labels = {};
  /// What was done to the numbers. Readers apply a model's transform; its methods do not.
  Transform transform = Transform::none;
  DataFormat format = DataFormat::plain;
  /// The symbols are the characters of words, and the states say where each lies in its word.
  bool segment = false;
  /// The name of each covariate, or nothing.
  std::vector<std::string> covariates = {};
  /// For a table that has words among its columns: those of each column, which holds their indices.
  /// A column of numbers has none, and if all are numbers, this is empty.
  std::vector<std::vector<std::string>> words = {};

  friend bool operator==(const InputFormat&, const InputFormat&) = default;
};

/// One or many sequences laid end to end: rows of numbers, where NaN is a missing value, or text
/// symbols. Immutable, and cheap to copy.
class Observations {
 public:
  /// Names the source of a row in error messages, such as "prices.csv, line 12".
  using Locator = std::function<std::string(std::size_t row)>;

  /// An item of `{"red", "white"}`. A template, so that a literal 0 is never taken for text.
  struct Word {
    template <std::convertible_to<std::string_view> Text>
    Word(const Text& word) : text(word) {}

    std::string text;
  };

  /// Stands for a missing symbol among the codes given to coded().
  static constexpr std::int32_t missing_code = -1;

  /// No data.
  Observations() = default;
  /// Shape (T) or (T, D).
  Observations(Array values);
  Observations(std::initializer_list<Array::Literal> values) : Observations(Array(values)) {}
  Observations(const std::vector<double>& values) : Observations(Array(values)) {}
  Observations(std::vector<int> values);
  Observations(const std::vector<std::string>& symbols);
  Observations(std::initializer_list<Word> symbols);

  /// One symbol for each code point of UTF-8 `text`.
  static Observations characters(std::string_view text);
  /// Symbols as indices into `vocabulary`, or missing_code.
  static Observations coded(Buffer<std::int32_t> codes, std::vector<std::string> vocabulary);
  /// Reads `numbers` in place. They must outlive every copy; `owner` is held to help with that.
  static Observations view(const NumberView& numbers, std::shared_ptr<const void> owner = nullptr);

  /// The same rows cut into sequences. The lengths must add up to steps(); 0 is allowed.
  Observations with_lengths(std::span<const std::size_t> lengths) const;
  Observations with_lengths(std::initializer_list<std::size_t> lengths) const {
    return with_lengths(std::span(lengths.begin(), lengths.size()));
  }
  Observations with_input(InputFormat input) const;
  Observations with_locator(Locator locator) const;
  /// The same rows with numbers that drive a model's transitions: row t drives the move from step t
  /// to step t + 1. The names of their columns, if they have any, become input().covariates.
  Observations with_covariates(const Observations& covariates) const;

  /// Rows in all sequences together.
  std::size_t steps() const { return numbers_.rows; }
  std::size_t columns() const { return numbers_.columns; }
  std::size_t sequences() const { return boundaries().size() - 1; }
  /// Sequence s is the rows from boundaries()[s] up to boundaries()[s + 1].
  std::span<const std::size_t> boundaries() const;
  /// The sequence that holds `row`.
  std::size_t sequence_of(std::size_t row) const;

  bool is_text() const { return vocabulary_ != nullptr; }
  /// The distinct symbols of text data; empty for numbers.
  std::span<const std::string> vocabulary() const;
  /// The numbers, or the int32 codes of text.
  const NumberView& numbers() const { return numbers_; }
  /// One number, or a symbol's index in vocabulary(); NaN if missing.
  double value(std::size_t row, std::size_t column = 0) const;
  const InputFormat& input() const;
  bool has_covariates() const { return covariates_ != nullptr; }
  /// A row for each step, or no data.
  const Observations& covariates() const;

  /// Empty if it was given none.
  Locator locator() const { return locator_ ? *locator_ : nullptr; }
  /// "sequence 2, step 7", preceded by the locator's words if there is one.
  std::string locate(std::size_t row) const;

 private:
  NumberView numbers_;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<const std::vector<std::string>> vocabulary_;
  std::shared_ptr<const std::vector<std::size_t>> boundaries_;
  std::shared_ptr<const InputFormat> input_;
  std::shared_ptr<const Locator> locator_;
  std::shared_ptr<const Observations> covariates_;
};

}  // namespace markova
