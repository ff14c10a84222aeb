#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "markova/error.hpp"

namespace markova::io {

template <class... Args>
[[noreturn]] void fail_in(std::string_view file, fmt::format_string<Args...> message,
                          Args&&... args) {
  throw Error(fmt::format("{}: {}", file, fmt::format(message, std::forward<Args>(args)...)));
}

template <class... Args>
[[noreturn]] void fail_at(std::string_view file, std::size_t line,
                          fmt::format_string<Args...> message, Args&&... args) {
  fail_in(fmt::format("{}, line {}", file, line), message, std::forward<Args>(args)...);
}

inline std::string errno_text() { return std::generic_category().message(errno); }

/// "1 line", "2 lines".
inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// At most `bytes` of UTF-8 `text`, cut between characters.
inline std::string_view utf8_prefix(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80U) --bytes;
  return text.substr(0, bytes);
}

/// A user's text for a message: in quotes, shortened, with invisible characters spelt out.
inline std::string quote(std::string_view text) {
  const std::string_view shown = utf8_prefix(text, 60);
  return fmt::format("{:?}{}", shown, shown.size() < text.size() ? "..." : "");
}

}  // namespace markova::io
