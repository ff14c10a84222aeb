#pragma once

#include <string>
#include <string_view>

#include "sheet.hpp"

namespace markova::cli {

/// Aligned columns for people to read, with numbers rounded.
void print_text_table(const Sheet& sheet);
void print_text_summary(const Summary& summary);

/// With control characters spelt out, so that data cannot break a row or drive the terminal.
std::string printable(std::string_view text);
std::string readable(const Cell& cell);

}  // namespace markova::cli
