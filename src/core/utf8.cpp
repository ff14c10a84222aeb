#include "core/utf8.hpp"

#include <boost/nowide/utf/utf.hpp>

#include "core/fail.hpp"

namespace markova::core {
namespace {

// 0 if no code point begins at `at`.
std::size_t character_length(std::string_view text, std::size_t at) {
  namespace utf = boost::nowide::utf;
  const char* first = text.data() + at;
  const char* next = first;
  const utf::code_point point = utf::utf_traits<char>::decode(next, text.data() + text.size());
  return point == utf::illegal || point == utf::incomplete ? 0
                                                           : static_cast<std::size_t>(next - first);
}

}  // namespace

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = character_length(text, at);
    if (length == 0) return false;
    at += length;
  }
  return true;
}

std::string_view character_at(std::string_view text, std::size_t at) {
  const std::size_t length = character_length(text, at);
  if (length == 0) fail("the text is not valid UTF-8 at byte {}", at);
  return text.substr(at, length);
}

std::vector<std::string_view> split_characters(std::string_view text) {
  std::vector<std::string_view> characters;
  for (std::size_t at = 0; at < text.size(); at += characters.back().size()) {
    characters.push_back(character_at(text, at));
  }
  return characters;
}

}  // namespace markova::core
