#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/quote.hpp"
#include "markova/error.hpp"

namespace markova::io {

using core::quote;
using core::utf8_prefix;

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

}  // namespace markova::io
