#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "bindings.hpp"
#include "fit_conversion.hpp"
#include "markova/starting_model.hpp"
#include "markova/stepwise.hpp"
#include "parameters.hpp"
#include "watcher.hpp"

namespace markova::python {
namespace {

using namespace nb::literals;

/// A step releases the GIL, so Python threads that share one take turns.
class SharedStepwise {
 public:
  SharedStepwise(const Observations& x, const nb::dict& settings)
      : stepwise_(x, options_from(settings)) {}

  template <auto method>
  auto call() {
    const std::scoped_lock lock(mutex_);
    return (stepwise_.*method)();
  }

 private:
  Stepwise stepwise_;
  std::mutex mutex_;
};

HMM find_starting_model(const Observations& x, const nb::dict& given, const nb::dict& settings,
                        nb::handle callback, nb::handle draw, bool on_main_thread) {
  Parameters parameters;
  for (const auto [name, value] : given)
    parameters.emplace_back(nb::cast<std::string>(name), parameter_from_python(value));
  FitOptions options = options_from(settings);
  Watcher watcher(callback, draw, on_main_thread);
  watcher.attach(options);
  HMM model = without_gil([&] { return starting_model(x, parameters, options); });
  watcher.finish(false);
  return model;
}

}  // namespace

void bind_stepwise(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> releases_gil;
  nb::class_<SharedStepwise>(module, "Stepwise")
      .def(nb::init<const Observations&, const nb::dict&>(), "x"_a, "settings"_a)
      .def("step", &SharedStepwise::call<&Stepwise::step>, releases_gil)
      .def("model", &SharedStepwise::call<&Stepwise::model>, releases_gil)
      .def("notes", &SharedStepwise::call<&Stepwise::notes>, releases_gil);
  module.def("starting_model", &find_starting_model, "x"_a, "given"_a, "settings"_a,
             "callback"_a.none(), "draw"_a.none(), "on_main_thread"_a);
}

}  // namespace markova::python
