#include <nanobind/stl/string.h>

#include "arguments.hpp"
#include "bindings.hpp"
#include "cases.hpp"
#include "known.hpp"
#include "markova/network.hpp"
#include "names.hpp"
#include "parameters.hpp"
#include "to_numpy.hpp"

// `add` runs with the GIL, and leaves earlier copies as they were. So whatever releases the GIL, or
// may run the user's code, works on a copy, which is one pointer.
// NOLINTBEGIN(performance-unnecessary-copy-initialization)
namespace markova::python {
namespace {

using namespace nb::literals;

std::string variable_from(nb::handle name) { return name_from(name, "the variable"); }

Marginals marginals(const Network& self, const nb::tuple& known) {
  const Network network = self;
  const QueryOptions options = query_options(known, network.domain());
  return without_gil([&] { return network.marginals(options); });
}

nb::tuple query(const Network& self, nb::handle variables, const nb::tuple& known) {
  const Network network = self;
  const auto names = names_from(variables, "variables");
  const QueryOptions options = query_options(known, network.domain());
  JointTable table = without_gil([&] { return network.query(names, options); });
  return nb::make_tuple(std::move(table.domain), to_numpy(std::move(table.probabilities)));
}

double log_probability(const Network& self, nb::handle assignment, const nb::tuple& known) {
  const Network network = self;
  const Assignment given = assignment_from(assignment, "the assignment", network.domain());
  const QueryOptions options = query_options(known, network.domain());
  return without_gil([&] { return network.log_probability(given, options); });
}

nb::tuple most_probable(const Network& self, nb::handle variables, const nb::tuple& known) {
  const Network network = self;
  const bool of_all = variables.is_none();
  const auto names = names_from(variables, "variables");
  const QueryOptions options = query_options(known, network.domain());
  const MostProbable found = without_gil([&] {
    return of_all ? network.most_probable(options) : network.most_probable(names, options);
  });
  return nb::make_tuple(assignment_to_python(found.assignment), found.log_probability);
}

PredictOptions limits(nb::handle memory_limit, nb::handle threads) {
  return {.memory_limit = memory_limit_from(memory_limit), .threads = thread_count(threads)};
}

nb::tuple predict(const Network& self, const Cases& cases, nb::handle targets,
                  nb::handle memory_limit, nb::handle threads) {
  const Network network = self;
  PredictOptions options = limits(memory_limit, threads);
  options.targets = names_from(targets, "targets");
  Prediction found = without_gil([&] { return network.predict(cases, options); });
  return nb::make_tuple(std::move(found.domain), to_numpy(std::move(found.probabilities)),
                        columns_to_python(std::move(found.states)),
                        to_numpy(std::move(found.log_probabilities)));
}

nb::object score_network(const Network& self, const Cases& cases, bool per_row,
                         nb::handle memory_limit, nb::handle threads) {
  const Network network = self;
  const PredictOptions options = limits(memory_limit, threads);
  if (per_row) return to_numpy(without_gil([&] { return network.score_per_row(cases, options); }));
  return nb::float_(without_gil([&] { return network.score(cases, options); }));
}

nb::list sample_network(const Network& self, nb::handle rows, nb::handle seed,
                        const nb::tuple& known) {
  const Network network = self;
  const std::size_t count = whole_number(rows, "rows");
  auto options = options_given<NetworkSampleOptions>(known, network.domain());
  options.seed = whole_number(seed, "seed");
  return columns_to_python(without_gil([&] { return network.sample(count, options); }));
}

nb::tuple belief_propagation(const Network& self, nb::handle max_iterations, double tolerance,
                             double damping, const nb::tuple& known) {
  const Network network = self;
  auto options = options_given<PropagationOptions>(known, network.domain());
  options.max_iterations = whole_number(max_iterations, "max_iterations");
  options.tolerance = tolerance;
  options.damping = damping;
  PropagatedMarginals found = without_gil([&] { return network.belief_propagation(options); });
  return nb::make_tuple(static_cast<Marginals&&>(found), found.converged, found.iterations);
}

nb::tuple likelihood_weighting(const BayesNet& self, nb::handle samples, nb::handle seed,
                               const nb::tuple& known) {
  const BayesNet network = self;
  auto options = options_given<WeightingOptions>(known, network.domain());
  options.samples = whole_number(samples, "samples");
  options.seed = whole_number(seed, "seed");
  WeightedMarginals found = without_gil([&] { return network.likelihood_weighting(options); });
  return nb::make_tuple(static_cast<Marginals&&>(found), std::move(found.standard_errors),
                        found.effective_samples, found.log_probability);
}

void add(BayesNet& network, nb::handle name, nb::handle states, nb::handle parents,
         nb::handle table) {
  const std::string variable = variable_from(name);
  Conditional conditional = {.parents = names_from(parents, "parents")};
  if (!table.is_none()) conditional.table = array_from_python(table);
  network.add(variable, states_from(states, variable), std::move(conditional));
}

nb::object table_of(const BayesNet& self, nb::handle variable) {
  const auto [network, owner] = hand_over(self);
  return view_of(network->table(variable_from(variable)), owner);
}

template <auto method, class Model>
nb::list names_about(const Model& self, nb::handle variable) {
  const Model network = self;
  return to_list((network.*method)(variable_from(variable)));
}

nb::list arcs_of(const BayesNet& network) {
  nb::list arcs;
  for (const auto& [parent, child] : network.arcs()) arcs.append(nb::make_tuple(parent, child));
  return arcs;
}

bool independent(const BayesNet& network, nb::handle first, nb::handle second, nb::handle given) {
  return network.independent(names_from(first, "first"), names_from(second, "second"),
                             names_from(given, "given"));
}

void construct_undirected(MarkovNet* self, nb::handle variables, const nb::list& pairs,
                          std::string name) {
  std::vector<Potential> potentials;
  for (const nb::handle pair : pairs) {
    potentials.push_back(
        {names_from(pair[0], "the variables of a potential"), array_from_python(pair[1])});
  }
  new (self) MarkovNet(domain_from_python(variables), std::move(potentials), std::move(name));
}

nb::list potentials_of(const MarkovNet& network) {
  nb::list pairs;
  for (Potential& potential : network.potentials()) {
    pairs.append(nb::make_tuple(to_list(potential.variables),
                                to_numpy<const double>(std::move(potential.table))));
  }
  return pairs;
}

double log_partition(const MarkovNet& network, const nb::tuple& known) {
  const QueryOptions options = query_options(known, network.domain());
  return without_gil([&] { return network.log_partition(options); });
}

}  // namespace

void bind_network(nb::module_& module) {
  const auto variable = "variable"_a.none();

  nb::class_<Network>(module, "Network")
      .def_prop_ro("name", &Network::name)
      .def("domain", [](const Network& network) { return network.domain(); })
      .def("variables", [](const Network& self) { return to_list(Network(self).variables()); })
      .def("states", &names_about<&Network::states, Network>, variable)
      .def("marginals", &marginals)
      .def("query", &query, "variables"_a.none(), "known"_a)
      .def("log_probability", &log_probability, "assignment"_a.none(), "known"_a)
      .def("most_probable", &most_probable, "variables"_a.none(), "known"_a)
      .def("predict", &predict, "cases"_a, "targets"_a.none(), "memory_limit"_a.none(),
           "threads"_a.none())
      .def("score", &score_network, "cases"_a, "per_row"_a, "memory_limit"_a.none(),
           "threads"_a.none())
      .def("sample", &sample_network, "rows"_a.none(), "seed"_a.none(), "known"_a)
      .def("belief_propagation", &belief_propagation, "max_iterations"_a.none(), "tolerance"_a,
           "damping"_a, "known"_a);

  nb::class_<BayesNet, Network>(module, "BayesNet")
      .def("__init__",
           [](BayesNet* self, std::string name) { new (self) BayesNet({}, std::move(name)); })
      .def("add", &add, "name"_a.none(), "states"_a.none(), "parents"_a.none(), "table"_a.none())
      .def("parents", &names_about<&BayesNet::parents, BayesNet>, variable)
      .def("children", &names_about<&BayesNet::children, BayesNet>, variable)
      .def("markov_blanket", &names_about<&BayesNet::markov_blanket, BayesNet>, variable)
      .def("table", &table_of, variable)
      .def("arcs", &arcs_of)
      .def("free_parameters", &BayesNet::free_parameters)
      .def("independent", &independent, "first"_a.none(), "second"_a.none(), "given"_a.none())
      .def("likelihood_weighting", &likelihood_weighting, "samples"_a.none(), "seed"_a.none(),
           "known"_a);

  nb::class_<MarkovNet, Network>(module, "MarkovNet")
      .def("__init__", &construct_undirected, "variables"_a.none(), "potentials"_a, "name"_a)
      .def("potentials", &potentials_of)
      .def("log_partition", &log_partition);
}

}  // namespace markova::python
// NOLINTEND(performance-unnecessary-copy-initialization)
