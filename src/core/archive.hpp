#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "markova/observations.hpp"
#include "markova/table.hpp"

namespace markova::core {

/// Turns values into bytes, or back, bit for bit. One function describes both ways: a member
/// `fields(Archive&)`, or an overload of transfer() in this namespace.
class Archive {
 public:
  /// One that writes.
  Archive() = default;
  /// One that reads.
  explicit Archive(std::string_view bytes) : unread_(bytes), reads_(true) {}

  bool reads() const { return reads_; }
  std::string written() && { return std::move(written_); }

  template <class... Values>
  void operator()(Values&... values) {
    (transfer(*this, values), ...);
  }
  void raw(void* data, std::size_t size);
  /// The length of a list, which is `present` if it is being written.
  std::size_t length(std::size_t present);

 private:
  std::string written_;
  std::string_view unread_;
  bool reads_ = false;
};

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

void transfer(Archive& archive, Scalar auto& value) { archive.raw(&value, sizeof value); }

template <class T>
  requires requires(T value, Archive archive) { value.fields(archive); }
void transfer(Archive& archive, T& value) {
  value.fields(archive);
}

inline void transfer(Archive& /*archive*/, std::monostate& /*nothing*/) {}
void transfer(Archive& archive, std::string& text);
void transfer(Archive& archive, Array& array);
void transfer(Archive& archive, Table& table);
void transfer(Archive& archive, InputFormat& input);
/// Numbers keep their type. The locator is left behind.
void transfer(Archive& archive, Observations& x);

template <class T, class Allocator>
void transfer(Archive& archive, std::vector<T, Allocator>& list) {
  const std::size_t size = archive.length(list.size());
  if (archive.reads()) list.resize(size);
  if constexpr (Scalar<T>) {
    archive.raw(list.data(), size * sizeof(T));
  } else {
    for (T& item : list) archive(item);
  }
}

template <class First, class Second>
void transfer(Archive& archive, std::pair<First, Second>& pair) {
  archive(pair.first, pair.second);
}

template <class T>
void transfer(Archive& archive, std::optional<T>& value) {
  bool is_there = value.has_value();
  archive(is_there);
  if (is_there) archive(value ? *value : value.emplace());
}

template <class... Kinds>
void transfer(Archive& archive, std::variant<Kinds...>& value) {
  auto kind = static_cast<std::uint8_t>(value.index());
  archive(kind);
  std::uint8_t k = 0;
  if (archive.reads()) ((k++ == kind ? void(value.template emplace<Kinds>()) : void()), ...);
  std::visit(archive, value);
}

template <class... Values>
std::string pack(const Values&... values) {
  Archive archive;
  archive(const_cast<Values&>(values)...);  // Writing changes nothing.
  return std::move(archive).written();
}

template <class Value>
Value unpack(std::string_view bytes) {
  Value value{};
  Archive archive(bytes);
  archive(value);
  return value;
}

/// How sealed bytes of this kind begin.
std::string heading_of(std::string_view kind);
/// For bytes that leave the process: with their `kind`, the format's version and a checksum.
std::string seal(std::string_view kind, std::string_view contents);
/// Throws Error unless they were sealed as this kind, in this version, and are intact.
std::string_view unseal(std::string_view kind, std::string_view bytes);

}  // namespace markova::core
