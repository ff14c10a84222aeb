#include <fmt/format.h>

#include "markova/error.hpp"
#include "markova/network_fit.hpp"
#include "parameters.hpp"
#include "table_fit.hpp"

namespace markova::python {
namespace {

using namespace nb::literals;

std::vector<Arc> arcs_from(nb::handle pairs, std::string_view argument) {
  std::vector<Arc> arcs;
  for (const nb::handle pair : pairs) {
    const auto names = names_from(pair, argument);
    if (names.size() != 2) {
      throw Error(fmt::format("{} holds {}, but an arc is a pair, such as ('rain', 'wet')",
                              argument, shown(pair)));
    }
    arcs.emplace_back(names[0], names[1]);
  }
  return arcs;
}

Structure structure_from(nb::handle structure) {
  if (nb::isinstance<BayesNet>(structure)) return nb::cast<BayesNet>(structure);
  return arcs_from(structure, "structure");
}

StateLists state_lists_from(nb::handle mapping, std::string_view argument) {
  StateLists lists;
  if (mapping.is_none()) return lists;
  for (const auto [key, states] : as_dict(mapping, argument, "{'rain': ['yes', 'no']}")) {
    const std::string name = name_from(key, "a variable");
    lists.emplace_back(name, states_from(states, name));
  }
  return lists;
}

/// What a fit and the score of a structure both take.
template <class Options>
void read_data_options(const nb::dict& settings, Options& options) {
  options.states = state_lists_from(settings["states"], "states");
  options.equivalent_sample_size = nb::cast<double>(settings["equivalent_sample_size"]);
  if (settings["weights"].is_none()) return;
  const Array weights = array_from_python(settings["weights"]);
  options.weights.assign(weights.values().begin(), weights.values().end());
}

nb::tuple run_network_fit(const Cases& cases, const nb::dict& settings, nb::handle callback,
                          nb::handle draw, bool on_main_thread) {
  auto options = shared_fit_options<NetworkFitOptions>(settings);
  read_data_options(settings, options);
  if (!settings["structure"].is_none()) options.structure = structure_from(settings["structure"]);
  options.hidden = state_lists_from(settings["hidden"], "hidden");
  options.method = nb::cast<StructureMethod>(settings["method"]);
  if (!settings["root"].is_none()) options.root = name_from(settings["root"], "root");
  options.score = nb::cast<StructureScore>(settings["score"]);
  options.required_arcs = arcs_from(settings["required_arcs"], "required_arcs");
  options.forbidden_arcs = arcs_from(settings["forbidden_arcs"], "forbidden_arcs");
  if (!settings["max_parents"].is_none()) {
    options.max_parents = whole_number(settings["max_parents"], "max_parents");
  }
  return run_watched(&fit_network, cases, std::move(options),
                     Watcher(callback, draw, on_main_thread));
}

nb::tuple run_score(const Cases& cases, nb::handle structure, const nb::dict& settings) {
  StructureScoreOptions options;
  read_data_options(settings, options);
  const Structure graph = structure_from(structure);
  const auto scores = without_gil([&] { return score_structure(cases, graph, options); });
  return nb::make_tuple(scores.log_likelihood, scores.free_parameters, scores.bic, scores.bdeu);
}

}  // namespace

void bind_network_fit(nb::module_& module) {
  nb::enum_<StructureMethod>(module, "StructureMethod")
      .value("hill_climbing", StructureMethod::hill_climbing)
      .value("chow_liu", StructureMethod::chow_liu)
      .value("naive_bayes", StructureMethod::naive_bayes);
  nb::enum_<StructureScore>(module, "StructureScore")
      .value("bic", StructureScore::bic)
      .value("bdeu", StructureScore::bdeu);

  module.def("fit_network", &run_network_fit, "cases"_a, "settings"_a, "callback"_a.none(),
             "draw"_a.none(), "on_main_thread"_a);
  module.def("score_structure", &run_score);
}

}  // namespace markova::python
