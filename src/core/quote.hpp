#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace markova::core {

/// At most `bytes` of UTF-8 `text`, cut between characters.
std::string_view utf8_prefix(std::string_view text, std::size_t bytes);

/// A user's text for a message: shortened, with invisible characters spelt out.
std::string printable(std::string_view text);
std::string quote(std::string_view text);

}  // namespace markova::core
