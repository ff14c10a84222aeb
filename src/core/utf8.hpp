#pragma once

#include <string_view>
#include <vector>

namespace markova::core {

bool is_utf8(std::string_view text);

/// One view for each code point. Throws Error, naming the byte, if `text` is not UTF-8.
std::vector<std::string_view> split_characters(std::string_view text);

/// The code point that begins at byte `at`; throws like split_characters.
std::string_view character_at(std::string_view text, std::size_t at);

}  // namespace markova::core
