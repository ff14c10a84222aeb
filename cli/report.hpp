#pragma once

#include <cstdint>

#include "command.hpp"
#include "output.hpp"
#include "sheet.hpp"

namespace markova::cli {

enum class Format : std::uint8_t { table, csv, json };

/// Prints results in the format that the user asked for, or that suits where the output goes.
class Reporter {
 public:
  void declare(Command& command);
  Format format() const { return format_; }

  /// CSV has no room for the summary beside the sheet, so there it goes to standard error.
  void print(const Sheet& sheet, const Summary& summary = {}) const;
  void print(const Summary& summary) const;

 private:
  void print_csv(const Sheet& sheet) const;

  Format format_ = output_is_terminal() ? Format::table : Format::csv;
  bool verbatim_ = false;
};

}  // namespace markova::cli
