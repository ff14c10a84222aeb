#include "markova/about.hpp"

#include "kernels/target.hpp"

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "Markova needs NaN and infinity: build it without -ffast-math, -Ofast or -ffinite-math-only."
#endif

namespace markova {

std::string_view version() { return MARKOVA_VERSION; }

std::string vector_target() { return kernels::current_target(); }

}  // namespace markova
