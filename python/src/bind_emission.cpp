#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "markova/emission.hpp"
#include "parameters.hpp"

namespace markova::python {
namespace {

void construct_emission(Emission* self, std::string_view family, const nb::dict& given) {
  Parameters parameters;
  for (const auto& [name, value] : given) {
    parameters.emplace_back(nb::cast<std::string>(name), parameter_from_python(value));
  }
  new (self) Emission(family, parameters);
}

nb::dict parameters_of(const Emission& emission) {
  nb::dict result;
  for (auto& [name, value] : emission.parameters()) {
    result[nb::cast(name)] = parameter_to_python(std::move(value));
  }
  return result;
}

}  // namespace

void bind_emission(nb::module_& module) {
  nb::class_<Emission>(module, "Emission")
      .def("__init__", &construct_emission)
      .def_prop_ro("family", &Emission::family)
      .def_prop_ro("states", &Emission::states)
      .def_prop_ro("dimensions", &Emission::dimensions)
      .def_prop_ro("free_parameters", &Emission::free_parameters)
      .def("parameters", &parameters_of);
  module.def("families", &Emission::families);
}

}  // namespace markova::python
