#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "markova/observations.hpp"

namespace markova::core {

/// Calls `visit` with a zero of the C++ type that `type` names.
template <class Visitor>
decltype(auto) visit_number_type(NumberType type, Visitor&& visit) {
  switch (type) {
    case NumberType::float32:
      return visit(float{});
    case NumberType::int64:
      return visit(std::int64_t{});
    case NumberType::int32:
      return visit(std::int32_t{});
    case NumberType::int16:
      return visit(std::int16_t{});
    case NumberType::int8:
      return visit(std::int8_t{});
    case NumberType::uint64:
      return visit(std::uint64_t{});
    case NumberType::uint32:
      return visit(std::uint32_t{});
    case NumberType::uint16:
      return visit(std::uint16_t{});
    case NumberType::uint8:
      return visit(std::uint8_t{});
    case NumberType::float64:
      break;
  }
  return visit(double{});
}

constexpr bool is_floating(NumberType type) {
  return type == NumberType::float64 || type == NumberType::float32;
}

inline const std::byte* address(const NumberView& view, std::ptrdiff_t row, std::size_t column) {
  return static_cast<const std::byte*>(view.data) + row * view.row_stride +
         static_cast<std::ptrdiff_t>(column) * view.column_stride;
}

/// A view's numbers need not be aligned.
template <class Number>
double read_number(const std::byte* place) {
  Number number;
  std::memcpy(&number, place, sizeof number);
  return static_cast<double>(number);
}

}  // namespace markova::core
