#pragma once

#include <cstddef>

#include "hmm/engine/problem.hpp"

namespace markova::hmm {

/// After how many steps two runs from different guesses agree, at the slowest of a few places on
/// the tape; 0 if that is more than `limit`. It only sizes overlaps: every seam is still checked.
std::size_t steps_to_forget(const Problem& problem, Pass pass, std::size_t limit);

}  // namespace markova::hmm
