#pragma once

#include <string>
#include <string_view>

namespace markova {

std::string_view version();

/// The instruction set that the kernels use on this processor, such as "AVX2". The environment
/// variable MARKOVA_VECTOR_TARGET, read once, picks another that the processor has.
std::string vector_target();

}  // namespace markova
