#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <exception>
#include <string_view>

#include "bindings.hpp"
#include "markova/about.hpp"
#include "markova/error.hpp"

namespace markova::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* python_type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // A message may quote bytes from a file that is not UTF-8.
    const std::string_view text = error.what();
    const nb::object message = nb::steal(
        PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
    if (message.is_valid()) PyErr_SetObject(static_cast<PyObject*>(python_type), message.ptr());
  }
}

void bind_error(nb::module_& module) {
  // The translator keeps this reference for as long as the process runs.
  PyObject* type = PyErr_NewExceptionWithDoc(
      "markova.Error", "Bad data, a bad model or a bad option.", PyExc_ValueError, nullptr);
  if (type == nullptr) throw nb::python_error();
  module.attr("Error") = nb::handle(type);
  nb::register_exception_translator(translate_error, type);
}

}  // namespace
}  // namespace markova::python

NB_MODULE(_core, module) {
  using namespace markova::python;
  // Libraries such as JAX hold arrays, and so their models, past exit. That is no fault to report.
  nb::set_leak_warnings(false);
  module.doc() = "The compiled part of markova. Private: use the names in `markova`.";
  module.def("version", &markova::version);
  module.def("vector_target", &markova::vector_target,
             "The instruction set that the kernels use on this processor, such as 'AVX2'.");
  bind_error(module);
  bind_observations(module);
  bind_emission(module);
  bind_custom_family(module);
  bind_hmm(module);
  bind_stream(module);
  bind_fit(module);
  bind_stepwise(module);
  bind_batches(module);
  bind_text(module);
  bind_classifier(module);
  bind_marginals(module);
  bind_cases(module);
  bind_network(module);
  bind_network_fit(module);
  bind_chain(module);
  bind_dynamic(module);
  bind_data(module);
  bind_files(module);
}
