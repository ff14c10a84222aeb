#pragma once

#include <fmt/core.h>

#include <utility>

#include "core/quote.hpp"
#include "markova/error.hpp"

namespace markova::core {

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace markova::core
