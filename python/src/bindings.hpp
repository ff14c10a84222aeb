#pragma once

#include <nanobind/nanobind.h>

namespace markova::python {

namespace nb = nanobind;

void bind_observations(nb::module_& module);
void bind_emission(nb::module_& module);
void bind_custom_family(nb::module_& module);
void bind_hmm(nb::module_& module);
void bind_stream(nb::module_& module);
void bind_fit(nb::module_& module);
void bind_stepwise(nb::module_& module);
void bind_batches(nb::module_& module);
void bind_text(nb::module_& module);
void bind_classifier(nb::module_& module);
void bind_marginals(nb::module_& module);
void bind_cases(nb::module_& module);
void bind_network(nb::module_& module);
void bind_network_fit(nb::module_& module);
void bind_chain(nb::module_& module);
void bind_dynamic(nb::module_& module);
void bind_data(nb::module_& module);
void bind_files(nb::module_& module);

/// Runs `work` while other Python threads go on. It must not touch Python objects.
template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

}  // namespace markova::python
