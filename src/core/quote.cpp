#include "core/quote.hpp"

#include <fmt/format.h>

namespace markova::core {

std::string_view utf8_prefix(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80U) --bytes;
  return text.substr(0, bytes);
}

std::string printable(std::string_view text) {
  const std::string_view shown = utf8_prefix(text, 60);
  const std::string escaped = fmt::format("{:?}", shown);
  return escaped.substr(1, escaped.size() - 2) + (shown.size() < text.size() ? "..." : "");
}

std::string quote(std::string_view text) { return fmt::format("'{}'", printable(text)); }

}  // namespace markova::core
