#include "durations.hpp"

#include <nanobind/stl/string.h>

#include "bindings.hpp"
#include "parameters.hpp"

namespace markova::python {

std::optional<Durations> durations_from_python(nb::handle value) {
  if (value.is_none()) return std::nullopt;
  Durations durations{.family = nb::cast<std::string>(value[0])};
  const auto arrays = nb::cast<nb::dict>(value[1]);
  for (const auto& [name, part] : Durations::parts) {
    if (arrays.contains(name)) durations.*part = array_from_python(arrays[name]);
  }
  return durations;
}

nb::object view_of(const std::optional<Durations>& durations, nb::handle owner) {
  if (!durations) return nb::none();
  nb::dict arrays;
  for (const auto& [name, part] : Durations::parts) {
    if (const Array& array = (*durations).*part; !array.empty())
      arrays[name] = view_of(array, owner);
  }
  return nb::make_tuple(durations->family, arrays);
}

}  // namespace markova::python
