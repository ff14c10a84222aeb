#include <nanobind/stl/string.h>

#include "cases.hpp"
#include "markova/dynamic_network.hpp"
#include "parameters.hpp"
#include "table_fit.hpp"

namespace markova::python {
namespace {

using namespace nb::literals;

Array table_or_empty(nb::handle table) {
  return table.is_none() ? Array() : array_from_python(table);
}

/// Each item is (name, states, previous, parents, table, first), and `first` is None or
/// (parents, table).
void construct_dynamic(DynamicNetwork* self, const nb::list& items, std::string name) {
  std::vector<DynamicNode> nodes;
  for (const nb::handle item : items) {
    DynamicNode& node = nodes.emplace_back();
    node.name = name_from(item[0], "the variable");
    node.states = states_from(item[1], node.name);
    node.previous = names_from(item[2], "previous");
    node.parents = names_from(item[3], "parents");
    node.table = table_or_empty(item[4]);
    if (const nb::object first = item[5]; !first.is_none()) {
      node.first = Conditional{names_from(first[0], "parents"), table_or_empty(first[1])};
    }
  }
  new (self) DynamicNetwork(std::move(nodes), std::move(name));
}

nb::tuple node_of(const DynamicNetwork& network, nb::handle variable) {
  DynamicNode node = network.node(name_from(variable, "the variable"));
  nb::object first = nb::none();
  if (node.first) {
    first = nb::make_tuple(to_list(node.first->parents),
                           to_numpy<const double>(std::move(node.first->table)));
  }
  return nb::make_tuple(node.name, to_list(node.states), to_list(node.previous),
                        to_list(node.parents), to_numpy<const double>(std::move(node.table)),
                        first);
}

std::vector<std::size_t> lengths_from(nb::handle values) {
  std::vector<std::size_t> lengths;
  for (const nb::handle length : values) lengths.push_back(whole_number(length, "a length"));
  return lengths;
}

/// `given` is (lengths, targets, memory_limit, threads).
SequenceOptions sequence_options(const nb::tuple& given) {
  if (given.size() != 4) throw nb::type_error("the options must have four items");
  return {.lengths = lengths_from(given[0]),
          .targets = names_from(given[1], "targets"),
          .memory_limit = memory_limit_from(given[2]),
          .threads = thread_count(given[3])};
}

nb::object answer_to_python(double value) { return nb::float_(value); }
nb::object answer_to_python(std::vector<double> values) { return to_numpy(std::move(values)); }
nb::object answer_to_python(StepMarginals found) {
  return nb::make_tuple(std::move(found.domain), to_numpy(std::move(found.probabilities)));
}
nb::object answer_to_python(DynamicDecoding found) {
  return nb::make_tuple(columns_to_python(std::move(found.states)), found.log_probability,
                        to_numpy(std::move(found.per_sequence)));
}

template <auto method>
nb::object run(const DynamicNetwork& network, const Cases& x, const nb::tuple& given) {
  const SequenceOptions options = sequence_options(given);
  return answer_to_python(without_gil([&] { return (network.*method)(x, options); }));
}

nb::list sample_dynamic(const DynamicNetwork& network, nb::handle steps, nb::handle seed,
                        nb::handle sequences) {
  const std::size_t length = whole_number(steps, "steps");
  const SampleOptions options{.seed = whole_number(seed, "seed"),
                              .sequences = whole_number(sequences, "sequences")};
  return columns_to_python(without_gil([&] { return network.sample(length, options); }));
}

BayesNet unroll_network(const DynamicNetwork& network, nb::handle steps) {
  const std::size_t length = whole_number(steps, "steps");
  return without_gil([&] { return network.unroll(length); });
}

BayesNet unroll_hmm(const HMM& model, nb::handle steps) {
  const std::size_t length = whole_number(steps, "steps");
  return without_gil([&] { return unroll(model, length); });
}

nb::tuple run_dynamic_fit(const Cases& x, const nb::dict& settings, nb::handle callback,
                          nb::handle draw, bool on_main_thread) {
  auto options = shared_fit_options<DynamicFitOptions>(settings);
  options.structure = nb::cast<std::optional<DynamicNetwork>>(settings["structure"]);
  options.lengths = lengths_from(settings["lengths"]);
  return run_watched(&fit_dynamic_network, x, std::move(options),
                     Watcher(callback, draw, on_main_thread));
}

}  // namespace

void bind_dynamic(nb::module_& module) {
  nb::class_<DynamicNetwork>(module, "DynamicNetwork")
      .def("__init__", &construct_dynamic)
      .def_prop_ro("name", &DynamicNetwork::name)
      .def("domain", [](const DynamicNetwork& network) { return network.domain(); })
      .def("free_parameters", &DynamicNetwork::free_parameters)
      .def("node", &node_of, "variable"_a.none())
      .def("unroll", &unroll_network, "steps"_a.none())
      .def("score", &run<&DynamicNetwork::score>)
      .def("score_per_sequence", &run<&DynamicNetwork::score_per_sequence>)
      .def("filter", &run<&DynamicNetwork::filter>)
      .def("posterior", &run<&DynamicNetwork::posterior>)
      .def("decode", &run<&DynamicNetwork::decode>)
      .def("sample", &sample_dynamic, "steps"_a.none(), "seed"_a.none(), "sequences"_a);

  module.def("unroll", &unroll_hmm, "model"_a, "steps"_a.none());
  module.def("fit_dynamic_network", &run_dynamic_fit, "cases"_a, "settings"_a, "callback"_a.none(),
             "draw"_a.none(), "on_main_thread"_a);
}

}  // namespace markova::python
