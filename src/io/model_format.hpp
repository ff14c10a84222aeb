#pragma once

#include <string_view>

namespace markova::io {

inline constexpr std::string_view hmm_format = "markova.hmm";
inline constexpr unsigned hmm_format_version = 1;

}  // namespace markova::io
