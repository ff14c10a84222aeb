#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace markova::kernels {

/// Stretches that run side by side: two vectors of doubles, so that one hides the other's latency.
/// Call it before any kernel: the first call applies MARKOVA_VECTOR_TARGET.
std::size_t lanes();

/// The instruction sets that are built in and that this processor has, best first.
const std::vector<std::string>& available_targets();
std::string current_target();

/// Switches every thread to one of available_targets(). No kernel may be running.
void use_target(std::string_view name);

}  // namespace markova::kernels
