// The model file is laid out here rather than by a JSON library, so that a matrix row is a line.

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/atomic_write.hpp"
#include "io/model_format.hpp"
#include "markova/model_file.hpp"

namespace markova {
namespace {

class JsonWriter {
 public:
  template <class Value>
  void member(std::string_view key, const Value& value) {
    begin_member(key);
    write(value);
  }

  template <class WriteMembers>
  void object_member(std::string_view key, WriteMembers write_members) {
    begin_member(key);
    block('{', '}', write_members);
  }

  template <class WriteMembers>
  std::string document(WriteMembers write_members) {
    block('{', '}', write_members);
    text_ += '\n';
    return std::move(text_);
  }

 private:
  template <class WriteLines>
  void block(char open, char close, WriteLines write_lines) {
    text_ += open;
    ++depth_;
    write_lines();
    --depth_;
    break_line();
    text_ += close;
  }

  void break_line() {
    text_ += '\n';
    text_.append(2 * depth_, ' ');
  }

  void begin_line() {
    if (text_.back() != '{' && text_.back() != '[') text_ += ',';
    break_line();
  }

  void begin_member(std::string_view key) {
    begin_line();
    write(key);
    text_ += ": ";
  }

  template <class Items>
  void write_list(const Items& items) {
    text_ += '[';
    std::string_view separator;
    for (const auto& item : items) {
      text_ += std::exchange(separator, ", ");
      write(item);
    }
    text_ += ']';
  }

  void write(double number) {
    // JSON parsers read "-0" as an integer, which has no sign to keep.
    if (number == 0 && std::signbit(number)) {
      text_ += "-0.0";
      return;
    }
    std::array<char, 32> digits{};
    text_.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
  }

  void write(bool flag) { text_ += flag ? "true" : "false"; }
  void write(std::string_view word) { text_ += nlohmann::json(word).dump(); }
  void write(const std::string& word) { write(std::string_view(word)); }
  void write(const std::vector<std::string>& words) { write_list(words); }
  void write(const Array& array) { write(array.shape(), array.values()); }

  void write(std::span<const std::size_t> shape, std::span<const double> values) {
    if (shape.size() == 1 || values.empty()) return write_list(values);
    const std::size_t stride = values.size() / shape.front();
    block('[', ']', [&] {
      for (std::size_t i = 0; i < shape.front(); ++i) {
        begin_line();
        write(shape.subspan(1), values.subspan(i * stride, stride));
      }
    });
  }

  void write(const Table& table) {
    const std::array shape = {table.rows(), table.columns()};
    if (!table.is_sparse()) return write(shape, table.values());
    block('{', '}', [&] {
      begin_member("shape");
      text_ += fmt::format("[{}, {}]", table.rows(), table.columns());
      begin_member("entries");
      block('[', ']', [&] { write_entries(table); });
    });
  }

  void write_entries(const Table& table) {
    std::size_t row_on_this_line = table.rows();
    table.for_each([&](std::size_t row, std::size_t column, double value) {
      if (std::exchange(row_on_this_line, row) == row) {
        text_ += ", ";
      } else {
        begin_line();
      }
      fmt::format_to(std::back_inserter(text_), FMT_COMPILE("[{}, {}, "), row, column);
      write(value);
      text_ += ']';
    });
  }

  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string to_json(const HMM& model) {
  JsonWriter json;
  return json.document([&] {
    json.member("format", io::hmm_format);
    json.member("version", double{io::hmm_format_version});
    json.member("states", model.states());
    json.member("start", model.start());
    json.member("transitions", model.transitions());
    if (const auto& end = model.end()) json.member("end", *end);
    json.object_member("emission", [&] {
      json.member("family", model.emission().family());
      for (const auto& parameter : model.emission().parameters()) {
        std::visit([&](const auto& value) { json.member(parameter.first, value); },
                   parameter.second);
      }
    });
    const InputFormat& input = model.input();
    if (input == InputFormat{}) return;
    json.object_member("input", [&] {
      if (!input.columns.empty()) json.member("columns", input.columns);
      if (input.characters) json.member("characters", true);
    });
  });
}

void HMM::save(const std::filesystem::path& path) const {
  io::write_atomically(path, to_json(*this));
}

}  // namespace markova
