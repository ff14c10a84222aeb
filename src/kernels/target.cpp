#include "kernels/target.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "kernels/highway.hpp"
#include "markova/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/target.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "kernels/layout-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::kernels::HWY_NAMESPACE {

std::size_t lanes() { return Abreast::lanes; }
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace markova::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::kernels {
namespace {

HWY_EXPORT(lanes);
HWY_EXPORT(target_name);

// Taken before any target is disabled.
const std::vector<std::int64_t>& target_bits() {
  static const std::vector<std::int64_t> bits = hwy::SupportedAndGeneratedTargets();
  return bits;
}

void select(std::string_view name) {
  const std::vector<std::string>& names = available_targets();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    std::string message = "there is no vector target '" + std::string(name) + "' here; there are:";
    for (const std::string& other : names) message += " " + other;
    throw Error(message);
  }
  // Better targets have lower bits.
  hwy::DisableTargets(target_bits()[static_cast<std::size_t>(found - names.begin())] - 1);
}

void apply_environment() {
  [[maybe_unused]] static const bool applied = [] {
    const char* name = std::getenv("MARKOVA_VECTOR_TARGET");
    if (name != nullptr && *name != '\0') select(name);
    return true;
  }();
}

}  // namespace

const std::vector<std::string>& available_targets() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> list;
    for (const std::int64_t bit : target_bits()) list.emplace_back(hwy::TargetName(bit));
    return list;
  }();
  return names;
}

void use_target(std::string_view name) {
  apply_environment();
  select(name);
}

std::size_t lanes() {
  apply_environment();
  return HWY_DYNAMIC_DISPATCH(lanes)();
}

std::string current_target() {
  apply_environment();
  return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace markova::kernels
#endif
