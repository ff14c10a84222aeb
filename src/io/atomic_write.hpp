#pragma once

#include <filesystem>
#include <string_view>

namespace markova::io {

/// Afterwards the file holds either all of `text` or what it held before. Its permissions, and a
/// symbolic link to it, survive. A device or a pipe cannot be replaced, so it is written in place.
void write_atomically(const std::filesystem::path& path, std::string_view text);

}  // namespace markova::io
