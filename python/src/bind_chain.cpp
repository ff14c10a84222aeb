#include <nanobind/stl/string.h>

#include "arguments.hpp"
#include "bindings.hpp"
#include "markova/chain.hpp"
#include "names.hpp"
#include "parameters.hpp"
#include "to_numpy.hpp"

namespace markova::python {
namespace {

using namespace nb::literals;
using ChainSelf = nb::pointer_and_handle<MarkovChain>;

std::vector<std::string> chain_states_from(nb::handle states) {
  if (states.is_none()) return {};
  // A string is a list of characters, as in data.
  return states_from(nb::isinstance<nb::str>(states) ? nb::list(states) : nb::borrow(states),
                     "the chain");
}

void construct_chain(MarkovChain* self, nb::handle start, nb::handle transitions,
                     nb::handle states) {
  new (self) MarkovChain(array_from_python(start), table_from_python(transitions),
                         {.states = chain_states_from(states)});
}

nb::list contexts_of(const MarkovChain& chain) {
  nb::list contexts;
  for (std::size_t row = 0; row < chain.transitions().rows(); ++row) {
    contexts.append(nb::tuple(to_list(chain.context(row))));
  }
  return contexts;
}

nb::object score_chain(const MarkovChain& chain, const Observations& x, bool per_sequence,
                       nb::handle threads) {
  const RunOptions options{.threads = thread_count(threads)};
  if (!per_sequence) return nb::float_(without_gil([&] { return chain.score(x, options); }));
  return to_numpy(without_gil([&] { return chain.score_per_sequence(x, options); }));
}

Observations sample_chain(const MarkovChain& chain, nb::handle steps, nb::handle seed,
                          nb::handle sequences) {
  const std::size_t length = whole_number(steps, "steps");
  const SampleOptions options{.seed = whole_number(seed, "seed"),
                              .sequences = whole_number(sequences, "sequences")};
  return without_gil([&] { return chain.sample(length, options); });
}

template <auto method>
nb::object after_steps(const MarkovChain& chain, nb::handle steps) {
  const std::size_t count = whole_number(steps, "steps");
  return to_numpy(without_gil([&] { return (chain.*method)(count); }));
}

nb::object forecast(const MarkovChain& chain, const Observations& x, nb::handle steps) {
  const std::size_t count = whole_number(steps, "steps");
  return to_numpy(without_gil([&] { return chain.forecast(x, count); }));
}

nb::object chain_stationary_distribution(const MarkovChain& chain) {
  return to_numpy(without_gil([&] { return chain.stationary_distribution(); }));
}

nb::object hitting_times(const MarkovChain& chain, nb::handle targets) {
  const auto names = names_from(targets, "targets");
  return to_numpy(without_gil([&] { return chain.hitting_times(names); }));
}

nb::object hitting_probabilities(const MarkovChain& chain, nb::handle targets, nb::handle avoid) {
  const auto wanted = names_from(targets, "targets");
  const auto avoided = names_from(avoid, "avoid");
  return to_numpy(without_gil([&] { return chain.hitting_probabilities(wanted, avoided); }));
}

nb::list classes_of(const MarkovChain& chain) {
  nb::list classes;
  for (const CommunicatingClass& found : without_gil([&] { return chain.classes(); })) {
    classes.append(nb::make_tuple(to_list(found.states), found.closed, found.period));
  }
  return classes;
}

nb::tuple absorption(const MarkovChain& chain) {
  Absorption found = without_gil([&] { return chain.absorption(); });
  nb::list classes;
  for (const auto& states : found.classes) classes.append(to_list(states));
  return nb::make_tuple(classes, to_numpy(std::move(found.probabilities)),
                        to_numpy(std::move(found.steps)));
}

template <class Result>
nb::dict scores_of_orders(const Result& result) {
  nb::dict fields;
  fields["log_likelihood"] = result.log_likelihood;
  fields["free_parameters"] = result.free_parameters;
  fields["aic"] = result.aic;
  fields["bic"] = result.bic;
  return fields;
}

nb::tuple run_chain_fit(const Observations& x, const nb::list& orders, nb::handle states,
                        double smoothing, nb::handle absorbing, nb::handle threads) {
  ChainFitOptions options = {.order = std::vector<std::size_t>(),
                             .states = chain_states_from(states),
                             .smoothing = smoothing,
                             .absorbing = names_from(absorbing, "absorbing"),
                             .threads = thread_count(threads)};
  for (const nb::handle order : orders)
    options.order.orders.push_back(whole_number(order, "order"));
  ChainFit result = without_gil([&] { return fit_chain(x, options); });

  nb::dict fields = scores_of_orders(result);
  fields["model"] = std::move(result.model);
  fields["notes"] = to_list(result.notes);
  nb::list comparison;
  for (const OrderCandidate& candidate : result.comparison) {
    nb::dict row = scores_of_orders(candidate);
    row["order"] = candidate.order;
    comparison.append(row);
  }
  return nb::make_tuple(fields, comparison);
}

}  // namespace

void bind_chain(nb::module_& module) {
  nb::class_<MarkovChain>(module, "MarkovChain")
      .def("__init__", &construct_chain, "start"_a, "transitions"_a, "states"_a.none())
      .def_prop_ro("states", [](const MarkovChain& chain) { return to_list(chain.states()); })
      .def_prop_ro("order", &MarkovChain::order)
      .def_prop_ro("start", [](ChainSelf self) { return view_of(self.p->start(), self.h); })
      .def_prop_ro("transitions",
                   [](ChainSelf self) { return view_of(self.p->transitions(), self.h); })
      .def_prop_ro("backoff",
                   [](const MarkovChain& chain) { return to_numpy(chain.options().backoff); })
      .def_prop_ro("columns",
                   [](const MarkovChain& chain) { return to_list(chain.input().columns); })
      .def("contexts", &contexts_of)
      .def("score", &score_chain, "x"_a, "per_sequence"_a, "threads"_a.none())
      .def("sample", &sample_chain, "steps"_a.none(), "seed"_a.none(), "sequences"_a)
      .def("n_step", &after_steps<&MarkovChain::n_step>, "steps"_a.none())
      .def("distribution", &after_steps<&MarkovChain::distribution>, "steps"_a.none())
      .def("forecast", &forecast, "x"_a, "steps"_a.none())
      .def("stationary_distribution", &chain_stationary_distribution)
      .def("hitting_times", &hitting_times, "targets"_a.none())
      .def("hitting_probabilities", &hitting_probabilities, "targets"_a.none(), "avoid"_a.none())
      .def("classes", &classes_of)
      .def("period", &MarkovChain::period, nb::call_guard<nb::gil_scoped_release>())
      .def("absorbing_states",
           [](const MarkovChain& chain) { return to_list(chain.absorbing_states()); })
      .def("absorption", &absorption);

  module.def("fit_chain", &run_chain_fit, "x"_a, "orders"_a, "states"_a.none(), "smoothing"_a,
             "absorbing"_a.none(), "threads"_a.none());
}

}  // namespace markova::python
