#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <exception>

#include "arguments.hpp"
#include "bindings.hpp"
#include "markova/fit.hpp"
#include "to_numpy.hpp"

namespace markova::python {
namespace {

using namespace nb::literals;

/// Lets Python's signal handlers and the user's callback run between iterations. An exception from
/// either stops the fit, and is raised once the engine has returned.
class ProgressRelay {
 public:
  explicit ProgressRelay(nb::handle callback) : callback_(callback) {}

  bool report(const FitProgress& progress) {
    if (failure_) return false;
    if (callback_.is_none()) {
      // Taking the GIL from a busy thread costs milliseconds; an iteration may take microseconds.
      if (Clock::now() < next_check_) return true;
      next_check_ = Clock::now() + check_interval;
    }
    const nb::gil_scoped_acquire gil;
    if (!gil) return false;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (callback_.is_none()) return true;
      const nb::object answer = callback_(progress.iteration, progress.log_likelihood);
      return answer.is_none() || static_cast<bool>(nb::bool_(answer));
    } catch (const nb::python_error&) {
      failure_ = std::current_exception();
      return false;
    }
  }

  void raise_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds check_interval{50};

  nb::handle callback_;
  Clock::time_point next_check_ = Clock::now() + check_interval;
  std::exception_ptr failure_;
};

nb::dict fields_of(Fit result) {
  nb::dict fields;
  fields["model"] = std::move(result.model);
  fields["log_likelihood"] = result.log_likelihood;
  fields["history"] = to_numpy(std::move(result.history));
  fields["iterations"] = result.iterations;
  fields["converged"] = result.converged;
  fields["stop_reason"] = to_string(result.stop_reason);
  fields["free_parameters"] = result.free_parameters;
  fields["aic"] = result.aic;
  fields["bic"] = result.bic;
  fields["notes"] = result.notes;
  return fields;
}

nb::dict run_fit(const Observations& x, nb::handle states, std::string emission,
                 std::string covariance, std::optional<HMM> init,
                 std::optional<Observations> labels, std::optional<double> smoothing, bool end,
                 nb::handle max_iterations, std::optional<double> tolerance,
                 double parameter_tolerance, bool accelerate, nb::handle seed, nb::handle threads,
                 nb::handle callback) {
  ProgressRelay relay(callback);
  const FitOptions options{
      .states = states.is_none() ? 0 : whole_number(states, "states"),
      .emission = std::move(emission),
      .covariance = std::move(covariance),
      .init = std::move(init),
      .labels = std::move(labels),
      .smoothing = smoothing,
      .end = end,
      .max_iterations = whole_number(max_iterations, "max_iterations"),
      .tolerance = tolerance,
      .parameter_tolerance = parameter_tolerance,
      .accelerate = accelerate,
      .seed = whole_number(seed, "seed"),
      .threads = thread_count(threads),
      .progress = [&relay](const FitProgress& progress) { return relay.report(progress); }};
  Fit result = without_gil([&] { return fit(x, options); });
  relay.raise_failure();
  return fields_of(std::move(result));
}

}  // namespace

void bind_fit(nb::module_& module) {
  module.def("fit", &run_fit, "x"_a, nb::kw_only(), "states"_a.none(), "emission"_a, "covariance"_a,
             "init"_a.none(), "labels"_a.none(), "smoothing"_a.none(), "end"_a,
             "max_iterations"_a.none(), "tolerance"_a.none(), "parameter_tolerance"_a,
             "accelerate"_a, "seed"_a.none(), "threads"_a.none(), "progress"_a.none());
}

}  // namespace markova::python
