#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arguments.hpp"
#include "bindings.hpp"
#include "fit_conversion.hpp"
#include "markova/bootstrap.hpp"
#include "markova/error.hpp"
#include "parameters.hpp"
#include "to_numpy.hpp"
#include "watcher.hpp"

namespace markova::python {
namespace {

using namespace nb::literals;

/// What Fit and Candidate have in common.
template <class Result>
nb::dict scores_of(Result& result) {
  nb::dict fields;
  fields["model"] = std::move(result.model);
  fields["log_likelihood"] = result.log_likelihood;
  fields["converged"] = result.converged;
  fields["free_parameters"] = result.free_parameters;
  fields["aic"] = result.aic;
  fields["bic"] = result.bic;
  return fields;
}

nb::tuple run_fit(const Observations& x, const nb::dict& settings, nb::handle callback,
                  nb::handle draw, bool on_main_thread) {
  FitOptions options = options_from(settings);
  Watcher watcher(callback, draw, on_main_thread);
  watcher.attach(options);
  Fit result = without_gil([&] { return fit(x, options); });
  const bool by_keyboard = watcher.finish(result.stop_reason == StopReason::interrupted);

  const nb::tuple parts = fit_to_python(std::move(result));
  return nb::make_tuple(parts[0], parts[1], by_keyboard);
}

nb::tuple run_bootstrap(const HMM& model, const Observations& x, nb::handle replicates,
                        double level, const nb::dict& settings, nb::handle callback,
                        nb::handle draw, bool on_main_thread) {
  BootstrapOptions options{whole_number(replicates, "replicates"), level, options_from(settings)};
  Watcher watcher(callback, draw, on_main_thread);
  watcher.attach(options.fit);
  Bootstrap result;
  try {
    result = without_gil([&] { return bootstrap(model, x, options); });
  } catch (const Error&) {
    // An interrupt that left too few replicates is the better explanation.
    watcher.finish(false);
    throw;
  }
  const bool by_keyboard = watcher.finish(result.replicates < options.replicates);

  nb::dict intervals;
  for (Interval& interval : result.intervals) {
    intervals[interval.name.c_str()] = nb::make_tuple(
        to_numpy(std::move(interval.estimate)), to_numpy(std::move(interval.lower)),
        to_numpy(std::move(interval.upper)), to_numpy(std::move(interval.standard_error)));
  }
  return nb::make_tuple(intervals, result.replicates, result.notes, by_keyboard);
}

}  // namespace

FitOptions options_from(const nb::dict& settings) {
  FitOptions options;
  for (const auto [key, value] : settings) {
    if (value.is_none()) continue;
    const auto name = nb::cast<std::string_view>(key);
    const nb::handle given = value;
    const auto take = [&]<class T>(std::string_view field, T& target) {
      if (name == field) target = nb::cast<T>(given);
    };
    take("emission", options.emission);
    take("covariance", options.covariance);
    take("min_variance", options.min_variance);
    take("symbols", options.symbols);
    take("families", options.families);
    take("init", options.init);
    take("labels", options.labels);
    take("smoothing", options.smoothing);
    take("unseen", options.unseen);
    take("durations", options.durations);
    take("end", options.end);
    take("topology", options.topology);
    take("stationary", options.stationary);
    take("freeze", options.freeze);
    take("method", options.method);
    take("criterion", options.criterion);
    take("held_out", options.held_out);
    take("tolerance", options.tolerance);
    take("parameter_tolerance", options.parameter_tolerance);
    take("checkpoint", options.checkpoint);
    take("accelerate", options.accelerate);
    if (name == "order") options.order = whole_number(value, name);
    if (name == "components") options.components = whole_number(value, name);
    if (name == "lags") options.lags = whole_number(value, name);
    if (name == "longest_duration") options.longest_duration = whole_number(value, name);
    if (name == "band") options.band = whole_number(value, name);
    if (name == "max_iterations") options.max_iterations = whole_number(value, name);
    if (name == "seed") options.seed = whole_number(value, name);
    if (name == "threads") options.threads = thread_count(value);
    if (name == "states") {
      for (const nb::handle count : value)
        options.states.counts.push_back(whole_number(count, name));
    } else if (name == "weights") {
      const Array weights = array_from_python(value);
      options.weights.assign(weights.values().begin(), weights.values().end());
    } else if (name == "prior") {
      for (const auto [part, values] : nb::cast<nb::dict>(value))
        options.prior[nb::cast<std::string>(part)] = array_from_python(values);
    }
  }
  return options;
}

nb::tuple fit_to_python(Fit result) {
  nb::dict fields = scores_of(result);
  fields["history"] = to_numpy(std::move(result.history));
  fields["iterations"] = result.iterations;
  fields["stop_reason"] = to_string(result.stop_reason);
  fields["notes"] = result.notes;
  nb::list comparison;
  for (Candidate& candidate : result.comparison) {
    nb::dict row = scores_of(candidate);
    row["held_out"] = candidate.held_out;
    row["collapsed"] = candidate.collapsed;
    comparison.append(row);
  }
  return nb::make_tuple(fields, comparison);
}

void bind_fit(nb::module_& module) {
  nb::enum_<Topology>(module, "Topology")
      .value("full", Topology::full)
      .value("left_to_right", Topology::left_to_right)
      .value("banded", Topology::banded);
  nb::enum_<FitMethod>(module, "FitMethod")
      .value("baum_welch", FitMethod::baum_welch)
      .value("viterbi", FitMethod::viterbi);
  nb::enum_<Criterion>(module, "Criterion")
      .value("bic", Criterion::bic)
      .value("aic", Criterion::aic)
      .value("held_out", Criterion::held_out);

  module.def("fit", &run_fit, "x"_a, "settings"_a, "callback"_a.none(), "draw"_a.none(),
             "on_main_thread"_a);
  module.def("bootstrap", &run_bootstrap, "model"_a, "x"_a, "replicates"_a.none(), "level"_a,
             "settings"_a, "callback"_a.none(), "draw"_a.none(), "on_main_thread"_a);
}

}  // namespace markova::python
