#include "markova/about.hpp"

#include "kernels/target.hpp"

namespace markova {

std::string_view version() { return MARKOVA_VERSION; }

std::string vector_target() { return kernels::current_target(); }

}  // namespace markova
