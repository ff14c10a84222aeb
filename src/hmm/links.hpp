#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "markova/table.hpp"

namespace markova::hmm {

enum class Direction : std::uint8_t { into, out_of };

/// The non-zero transitions into, or out of, each group of states, as the terms of kernels::Moves.
struct Links {
  /// A place in a term that has no transition.
  static constexpr std::size_t absent = std::numeric_limits<std::size_t>::max();

  std::vector<std::uint32_t> starts;
  /// For each term, the state at the other end from the group's first. It may be out of range.
  std::vector<std::int32_t> others;
  /// For each term and each state of its group, the index in the table's values.
  std::vector<std::size_t> slots;
};

Links make_links(const Table& transitions, Direction direction, std::size_t width);

}  // namespace markova::hmm
