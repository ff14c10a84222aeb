#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>

#include "arguments.hpp"
#include "bindings.hpp"
#include "durations.hpp"
#include "markova/covariates.hpp"
#include "markova/hmm.hpp"
#include "parameters.hpp"
#include "to_numpy.hpp"

namespace markova::python {
namespace {

using namespace nb::literals;
using Self = nb::pointer_and_handle<HMM>;
using KnownStates = std::optional<Observations>;

void construct(HMM* self, nb::handle start, nb::handle transitions, const Emission& emission,
               std::vector<std::string> states, nb::handle end, const InputFormat& input,
               nb::handle order, nb::handle durations, nb::handle covariates) {
  HMMOptions options{.states = std::move(states),
                     .input = input,
                     .order = whole_number(order, "order"),
                     .durations = durations_from_python(durations)};
  if (!covariates.is_none()) {
    options.covariates = {array_from_python(covariates[0]), array_from_python(covariates[1])};
    options.input.covariates = nb::cast<std::vector<std::string>>(covariates[2]);
  }
  if (!end.is_none()) options.end = array_from_python(end);
  new (self)
      HMM(array_from_python(start), table_from_python(transitions), emission, std::move(options));
}

nb::object end_of(Self self) {
  const std::optional<Array>& end = self.p->end();
  return end ? view_of(*end, self.h) : nb::object(nb::none());
}

nb::object covariates_of(Self self) {
  const std::optional<Covariates>& effects = self.p->covariates();
  if (!effects) return nb::none();
  return nb::make_tuple(view_of(effects->coefficients, self.h), view_of(effects->centre, self.h),
                        self.p->input().covariates);
}

nb::object result_to_python(double value) { return nb::float_(value); }
nb::object result_to_python(std::vector<double> values) { return to_numpy(std::move(values)); }
nb::object result_to_python(Array array) { return to_numpy(std::move(array)); }
nb::object result_to_python(Table table) { return table_to_python(std::move(table)); }

/// Binds a method whose arguments are the data and RunOptions.
template <auto method>
void def_run(nb::class_<HMM>& hmm, const char* name) {
  const auto run = [](const HMM& model, const Observations& x, nb::handle threads,
                      KnownStates known) {
    const RunOptions options{.threads = thread_count(threads), .known = std::move(known)};
    return result_to_python(without_gil([&] { return (model.*method)(x, options); }));
  };
  hmm.def(name, run, "x"_a, "threads"_a.none(), "known"_a.none());
}

nb::tuple decode(const HMM& model, const Observations& x, DecodeMethod method, nb::handle threads,
                 KnownStates known) {
  const DecodeOptions options{
      .method = method, .threads = thread_count(threads), .known = std::move(known)};
  Decoding decoding = without_gil([&] { return model.decode(x, options); });
  return nb::make_tuple(to_numpy(std::move(decoding.states)), decoding.log_probability,
                        to_numpy(std::move(decoding.per_sequence)));
}

nb::list paths_to_python(std::vector<Paths> all) {
  nb::list list;
  for (Paths& paths : all) {
    const Shape shape{paths.log_probabilities.size(), paths.steps};
    list.append(nb::make_tuple(give_to_numpy<std::int32_t>(std::move(paths.states), shape),
                               to_numpy(std::move(paths.log_probabilities)), paths.log_likelihood));
  }
  return list;
}

nb::list best_paths(const HMM& model, const Observations& x, nb::handle count, nb::handle threads,
                    KnownStates known) {
  const std::size_t wanted = whole_number(count, "count");
  const RunOptions options{.threads = thread_count(threads), .known = std::move(known)};
  return paths_to_python(without_gil([&] { return model.best_paths(x, wanted, options); }));
}

nb::list sample_paths(const HMM& model, const Observations& x, nb::handle count, nb::handle seed,
                      nb::handle threads, KnownStates known) {
  const std::size_t wanted = whole_number(count, "count");
  const PathSampleOptions options{.seed = whole_number(seed, "seed"),
                                  .threads = thread_count(threads),
                                  .known = std::move(known)};
  return paths_to_python(without_gil([&] { return model.sample_paths(x, wanted, options); }));
}

nb::object residuals(const HMM& model, const Observations& x, ResidualKind kind,
                     nb::handle threads) {
  const ResidualOptions options{.kind = kind, .threads = thread_count(threads)};
  return to_numpy(without_gil([&] { return model.residuals(x, options); }));
}

nb::object stationary_distribution(const HMM& model) {
  return to_numpy(without_gil([&] { return model.stationary_distribution(); }));
}

nb::dict explain(const HMM& model, const Observations& x) {
  Explanation tables = without_gil([&] { return model.explain(x); });
  nb::dict fields;
  fields["psi"] = give_to_numpy<std::int32_t>(std::move(tables.psi), tables.delta.shape());
  fields["emissions"] = to_numpy(std::move(tables.emissions));
  fields["alpha"] = to_numpy(std::move(tables.alpha));
  fields["beta"] = to_numpy(std::move(tables.beta));
  fields["gamma"] = to_numpy(std::move(tables.gamma));
  fields["xi"] = to_numpy(std::move(tables.xi));
  fields["delta"] = to_numpy(std::move(tables.delta));
  fields["probability"] = tables.probability;
  fields["path"] = to_numpy(std::move(tables.path));
  fields["path_probability"] = tables.path_probability;
  return fields;
}

nb::dict enumerate_paths(const HMM& model, const Observations& x) {
  Enumeration all = without_gil([&] { return model.enumerate_paths(x); });
  nb::dict fields;
  fields["paths"] =
      give_to_numpy<std::int32_t>(std::move(all.paths), {all.probabilities.size(), all.steps});
  fields["probabilities"] = to_numpy(std::move(all.probabilities));
  fields["log_probabilities"] = to_numpy(std::move(all.log_probabilities));
  fields["log_likelihood"] = all.log_likelihood;
  return fields;
}

nb::tuple sample(const HMM& model, nb::handle steps, nb::handle seed, nb::handle sequences,
                 std::optional<Observations> covariates, std::optional<Observations> regressors) {
  const std::size_t length = whole_number(steps, "steps");
  const SampleOptions options{.seed = whole_number(seed, "seed"),
                              .sequences = whole_number(sequences, "sequences"),
                              .covariates = std::move(covariates),
                              .regressors = std::move(regressors)};
  Sample drawn = without_gil([&] { return model.sample(length, options); });
  return nb::make_tuple(std::move(drawn.observations), to_numpy(std::move(drawn.states)));
}

}  // namespace

void bind_hmm(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> releases_gil;

  nb::enum_<DecodeMethod>(module, "DecodeMethod")
      .value("viterbi", DecodeMethod::viterbi)
      .value("posterior", DecodeMethod::posterior);

  nb::enum_<ResidualKind>(module, "ResidualKind")
      .value("forecast", ResidualKind::forecast)
      .value("ordinary", ResidualKind::ordinary);

  nb::class_<HMM> hmm(module, "HMM");
  hmm.def("__init__", &construct, "start"_a, "transitions"_a, "emission"_a, "states"_a,
          "end"_a.none(), "input"_a, "order"_a.none(), "durations"_a.none(),
          "covariates"_a.none() = nb::none())
      .def_prop_ro("state_count", &HMM::state_count)
      .def_prop_ro("states", &HMM::states)
      .def_prop_ro("order", &HMM::order)
      .def_prop_ro("start", [](Self self) { return view_of(self.p->start(), self.h); })
      .def_prop_ro("transitions", [](Self self) { return view_of(self.p->transitions(), self.h); })
      .def_prop_ro("end", &end_of)
      .def_prop_ro("durations", [](Self self) { return view_of(self.p->durations(), self.h); })
      .def_prop_ro("covariates", &covariates_of)
      .def("transitions_at",
           [](const HMM& model, const std::vector<double>& covariates) {
             return table_to_python(model.transitions_at(covariates));
           })
      .def("held_at",
           [](const HMM& model, const std::vector<double>& covariates) {
             return held_at(model, covariates);
           })
      .def_prop_ro("emission", [](const HMM& model) { return model.emission(); })
      .def_prop_ro("columns", [](const HMM& model) { return model.input().columns; })
      .def_prop_ro("characters", [](const HMM& model) { return model.input().characters; })
      .def_prop_ro("free_parameters", &HMM::free_parameters)
      .def("decode", &decode, "x"_a, "method"_a, "threads"_a.none(), "known"_a.none())
      .def("best_paths", &best_paths, "x"_a, "count"_a.none(), "threads"_a.none(), "known"_a.none())
      .def("sample_paths", &sample_paths, "x"_a, "count"_a.none(), "seed"_a.none(),
           "threads"_a.none(), "known"_a.none())
      .def("joint", &HMM::joint, releases_gil)
      .def("residuals", &residuals, "x"_a, "kind"_a, "threads"_a.none())
      .def("stationary_distribution", &stationary_distribution)
      .def("expected_durations",
           [](const HMM& model) { return to_numpy(model.expected_durations()); })
      .def(
          "duration_probabilities",
          [](const HMM& model, nb::handle longest) {
            return to_numpy(model.duration_probabilities(whole_number(longest, "longest")));
          },
          "longest"_a.none())
      .def("explain", &explain)
      .def("enumerate_paths", &enumerate_paths)
      .def("sample", &sample, "steps"_a.none(), "seed"_a.none(), "sequences"_a,
           "covariates"_a.none() = nb::none(), "regressors"_a.none() = nb::none())
      .def("save", &HMM::save, releases_gil);
  def_run<&HMM::score>(hmm, "score");
  def_run<&HMM::score_per_sequence>(hmm, "score_per_sequence");
  def_run<&HMM::posterior>(hmm, "posterior");
  def_run<&HMM::filter>(hmm, "filter");
  def_run<&HMM::forward>(hmm, "forward");
  def_run<&HMM::backward>(hmm, "backward");
  def_run<&HMM::expected_transitions>(hmm, "expected_transitions");
}

}  // namespace markova::python
