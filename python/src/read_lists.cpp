#include "read_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "bindings.hpp"
#include "markova/error.hpp"

namespace markova::python {
namespace {

constexpr double missing_number = std::numeric_limits<double>::quiet_NaN();

/// An array with no axes is a sequence by its type, but has no length.
bool is_container(PyObject* object) {
  if (PySequence_Check(object) == 0) return false;
  if (PySequence_Size(object) >= 0) return true;
  PyErr_Clear();
  return false;
}

/// Gathers Python values into numbers or into coded words; the first that is not missing decides.
/// In a table it does so for each column, and the codes of words are kept among the numbers.
class Collector {
 public:
  Collector(std::size_t columns, std::size_t expected_values)
      : columns_(columns), expected_values_(expected_values) {}

  void begin_sequence(std::size_t sequence) {
    sequence_ = sequence;
    sequence_start_ = count_;
  }

  /// False if `item` is a container rather than a single value.
  bool add(nb::handle item) {
    PyObject* object = item.ptr();
    if (PyUnicode_Check(object)) {
      add_word(item);
    } else if (PyFloat_Check(object)) {
      add_number(item, PyFloat_AS_DOUBLE(object));
    } else if (!PyLong_Check(object) && is_missing(item)) {
      add_missing();
    } else if (is_container(object)) {
      return false;
    } else {
      add_number(item, as_number(item));
    }
    ++count_;
    if (++column_ == columns_.size()) column_ = 0;
    return true;
  }

  Observations finish() {
    if (is_text()) return Observations::coded(std::move(codes_), std::move(columns_[0].words));
    const Observations numbers =
        Array::from_values({count_ / columns_.size(), columns_.size()}, std::move(numbers_));
    InputFormat input;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].words.empty()) continue;
      input.words.resize(columns_.size());
      input.words[c] = std::move(columns_[c].words);
    }
    return input.words.empty() ? numbers : numbers.with_input(std::move(input));
  }

  [[noreturn]] void refuse(nb::handle item, std::string_view rule) const {
    constexpr Py_ssize_t most_characters = 40;
    const nb::str text = nb::repr(item);
    const auto shown = nb::steal<nb::str>(PyUnicode_Substring(text.ptr(), 0, most_characters));
    throw Error(fmt::format("{}step {}: {}{} {}",
                            sequence_ ? fmt::format("sequence {}, ", *sequence_) : "",
                            (count_ - sequence_start_) / columns_.size(), shown.c_str(),
                            nb::len(shown) < nb::len(text) ? "..." : "", rule));
  }

 private:
  struct Column {
    bool has_numbers = false;
    std::vector<std::string> words;
    /// A Python dictionary, because strings cache their hash and repeats are often one object.
    nb::dict code_of;
  };

  bool is_text() const { return columns_.size() == 1 && !columns_[0].words.empty(); }

  bool is_missing(nb::handle item) {
    if (item.is_none()) return true;
    if (markers_.empty()) {
      markers_ = {if_imported("pandas", "NA"), if_imported("numpy.ma", "masked")};
    }
    return std::ranges::any_of(markers_, [&](const nb::object& marker) { return marker.is(item); });
  }

  double as_number(nb::handle item) const {
    PyObject* object = item.ptr();
    const double value = PyLong_Check(object) ? PyLong_AsDouble(object) : PyFloat_AsDouble(object);
    if (value == -1 && PyErr_Occurred() != nullptr) {
      PyErr_Clear();
      refuse(item, "is neither a word nor a number that a double can hold");
    }
    return value;
  }

  void add_missing() {
    if (is_text()) {
      codes_.push_back(Observations::missing_code);
    } else {
      numbers_.push_back(missing_number);
    }
  }

  void add_number(nb::handle item, double value) {
    if (std::isnan(value)) {
      add_missing();
      return;
    }
    Column& column = columns_[column_];
    if (!column.words.empty()) refuse(item, "is a number among words; data is one or the other");
    if (!column.has_numbers) numbers_.reserve(expected_values_);
    column.has_numbers = true;
    numbers_.push_back(value);
  }

  void add_word(nb::handle item) {
    PyObject* known = PyDict_GetItemWithError(columns_[column_].code_of.ptr(), item.ptr());
    const auto code = static_cast<std::int32_t>(known ? PyLong_AsLong(known) : learn_word(item));
    if (columns_.size() == 1) return codes_.push_back(code);
    numbers_.push_back(code);
  }

  long learn_word(nb::handle item) {
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    Column& column = columns_[column_];
    if (column.has_numbers) refuse(item, "is a word among numbers; data is one or the other");
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(item.ptr(), &size);
    if (text == nullptr) {
      PyErr_Clear();
      refuse(item, "cannot be written as UTF-8");
    }
    if (columns_.size() == 1 && column.words.empty()) {
      codes_.reserve(expected_values_);
      codes_.resize(count_);
      std::ranges::fill(codes_, Observations::missing_code);
    }
    const auto code = static_cast<long>(column.words.size());
    column.code_of[item] = code;
    column.words.emplace_back(text, size);
    return code;
  }

  std::vector<Column> columns_;
  std::size_t column_ = 0;
  std::size_t expected_values_;
  std::size_t count_ = 0;
  std::optional<std::size_t> sequence_;
  std::size_t sequence_start_ = 0;
  Buffer<double> numbers_;
  Buffer<std::int32_t> codes_;
  std::vector<nb::object> markers_;
};

/// Adds the items of a list or tuple, and returns the first that is not a single value, if any.
nb::object add_all(Collector& collector, nb::handle items) {
  // The size is read anew each time: a number's __float__ may change the list.
  for (Py_ssize_t k = 0; k < PySequence_Fast_GET_SIZE(items.ptr()); ++k) {
    nb::object item = nb::borrow(PySequence_Fast_GET_ITEM(items.ptr(), k));
    if (!collector.add(item)) return item;
  }
  return {};
}

}  // namespace

Observations read_values(const nb::list& values, std::size_t columns) {
  if (columns == 0) throw Error("the data has no columns");
  Collector collector(columns, values.size());
  if (const nb::object stray = add_all(collector, values); stray.is_valid()) {
    collector.refuse(stray, "is neither a word nor a number");
  }
  return collector.finish();
}

std::optional<Observations> join_lists(const nb::list& lists) {
  std::vector<std::size_t> lengths;
  std::size_t total = 0;
  for (const nb::handle items : lists) {
    if (!PyList_Check(items.ptr()) && !PyTuple_Check(items.ptr())) return std::nullopt;
    lengths.push_back(nb::len(items));
    total += lengths.back();
  }
  Collector collector(1, total);
  for (std::size_t s = 0; s < lengths.size(); ++s) {
    const nb::object items = lists[s];
    collector.begin_sequence(s);
    if (add_all(collector, items).is_valid()) return std::nullopt;
  }
  return collector.finish().with_lengths(lengths);
}

nb::object table_to_numpy(const Observations& x) {
  nb::list cells;
  for (std::size_t t = 0; t < x.steps(); ++t) {
    for (std::size_t c = 0; const std::vector<std::string>& words : x.input().words) {
      const double value = x.value(t, c++);
      if (words.empty() || std::isnan(value)) {
        cells.append(value);
      } else {
        const std::string& word = words[static_cast<std::size_t>(value)];
        cells.append(nb::str(word.data(), word.size()));
      }
    }
  }
  return nb::module_::import_("numpy").attr("array")(cells, "O").attr("reshape")(-1, x.columns());
}

nb::list words_to_list(const Observations& x) {
  std::vector<nb::object> words;
  for (const std::string& word : x.vocabulary()) words.push_back(nb::str(word.data(), word.size()));
  nb::list result;
  for (std::size_t t = 0; t < x.steps(); ++t) {
    const double code = x.value(t);
    result.append(std::isnan(code) ? nb::object(nb::none())
                                   : words[static_cast<std::size_t>(code)]);
  }
  return result;
}

}  // namespace markova::python
