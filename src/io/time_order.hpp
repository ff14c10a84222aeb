#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace markova::io {

/// Works out which way a column of numbers, dates or times runs. A date such as 01/02/03 is
/// followed under each order of year, month and day, until the column rules that order out.
class TimeOrder {
 public:
  enum class Step : std::uint8_t { in_order, out_of_order, unreadable };
  enum class Direction : std::uint8_t { forwards, backwards, ambiguous };

  /// Equal times are in order.
  Step add(std::string_view time);
  /// The next time is not compared with the last.
  void start_sequence();
  Direction direction() const;

 private:
  struct Reading {
    std::optional<double> last;
    bool readable = true;
    bool rises = false;
    bool falls = false;

    bool possible() const { return readable && !(rises && falls); }
  };

  std::array<Reading, 3> readings_;
};

}  // namespace markova::io
