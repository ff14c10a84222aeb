#include <fmt/format.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <vector>

#include "bindings.hpp"
#include "markova/error.hpp"
#include "markova/observations.hpp"
#include "read_arrays.hpp"
#include "read_lists.hpp"

namespace markova::python {
namespace {

using Lengths = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

Observations with_lengths(const Observations& x, const Lengths& lengths) {
  std::vector<std::size_t> sizes(lengths.size());
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    if (lengths(s) < 0) {
      throw Error(fmt::format("lengths[{}] is {}; a length cannot be negative", s, lengths(s)));
    }
    sizes[s] = static_cast<std::size_t>(lengths(s));
  }
  return x.with_lengths(sizes);
}

template <class T>
std::vector<T> to_vector(std::span<const T> items) {
  return {items.begin(), items.end()};
}

}  // namespace

void bind_observations(nb::module_& module) {
  nb::class_<Observations>(module, "Observations")
      .def_prop_ro("steps", &Observations::steps)
      .def_prop_ro("is_text", &Observations::is_text)
      .def("boundaries", [](const Observations& x) { return to_vector(x.boundaries()); })
      .def("vocabulary", [](const Observations& x) { return to_vector(x.vocabulary()); })
      .def("values",
           [](const Observations& x) {
             if (!x.input().words.empty()) return table_to_numpy(x);
             return x.is_text() ? nb::object(words_to_list(x)) : numbers_to_numpy(x);
           })
      .def("numbers", &numbers_to_numpy)
      .def("columns", [](const Observations& x) { return x.input().columns; })
      .def("with_lengths", &with_lengths)
      .def("with_covariates", &Observations::with_covariates)
      .def("covariates",
           [](const Observations& x) {
             return x.has_covariates() ? std::optional(x.covariates()) : std::nullopt;
           })
      .def("with_columns", [](const Observations& x, std::vector<std::string> names) {
        return x.with_input({.columns = std::move(names), .words = x.input().words});
      });

  module.def("view_array", &view_array);
  module.def("join_arrays", &join_arrays);
  module.def("read_values", &read_values);
  module.def("join_lists", &join_lists);
  module.def("read_characters", &Observations::characters);
}

}  // namespace markova::python
