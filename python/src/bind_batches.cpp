#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <string_view>

#include "arguments.hpp"
#include "bindings.hpp"
#include "fit_conversion.hpp"
#include "markova/error.hpp"
#include "markova/partitions.hpp"
#include "markova/statistics.hpp"
#include "watcher.hpp"

namespace markova::python {
namespace {

using namespace nb::literals;

std::string_view view_of_bytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes as_bytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

/// A fit that calls back into Python for its data, where Ctrl-C may then be raised.
class SourcedFit {
 public:
  SourcedFit(const nb::dict& settings, nb::handle callback, nb::handle draw, bool on_main_thread)
      : options_(options_from(settings)), watcher_(callback, draw, on_main_thread) {
    watcher_.attach(options_);
  }

  template <class Call>
  auto in_python(Call call) {
    const nb::gil_scoped_acquire gil;
    try {
      return call();
    } catch (const nb::python_error& error) {
      by_keyboard_ |= error.matches(PyExc_KeyboardInterrupt);
      throw;
    }
  }

  template <class Run>
  nb::tuple run(Run run) {
    try {
      Fit result = without_gil([&] { return run(options_); });
      by_keyboard_ |= watcher_.finish(result.stop_reason == StopReason::interrupted);
      const nb::tuple parts = fit_to_python(std::move(result));
      return nb::make_tuple(parts[0], parts[1], by_keyboard_);
    } catch (const Error&) {
      // An interrupt that came before there was a model is the better explanation.
      watcher_.finish(false);
      if (!by_keyboard_) throw;
      PyErr_SetNone(PyExc_KeyboardInterrupt);
      throw nb::python_error();
    }
  }

 private:
  FitOptions options_;
  Watcher watcher_;
  bool by_keyboard_ = false;
};

nb::tuple run_fit_batches(nb::handle source, const nb::dict& settings, nb::handle callback,
                          nb::handle draw, bool on_main_thread) {
  SourcedFit fitting(settings, callback, draw, on_main_thread);
  const Batches batches([&](const Batches::Take& take) {
    fitting.in_python([&] {
      const nb::object items = nb::iter(source());
      // Each batch is let go before the next is read.
      while (const nb::object item = nb::steal(PyIter_Next(items.ptr()))) {
        const auto& batch = nb::cast<const Batch&>(item);
        without_gil([&] { take(batch); });
      }
      if (PyErr_Occurred() != nullptr) throw nb::python_error();
    });
  });
  return fitting.run([&](const FitOptions& options) { return fit(batches, options); });
}

nb::tuple run_fit_partitions(nb::handle ask, const nb::dict& settings, nb::handle callback,
                             nb::handle draw, bool on_main_thread) {
  SourcedFit fitting(settings, callback, draw, on_main_thread);
  const auto answer = [&](const std::string& question) {
    return fitting.in_python(
        [&] { return std::string(view_of_bytes(nb::cast<nb::bytes>(ask(as_bytes(question))))); });
  };
  return fitting.run([&](const FitOptions& options) { return fit_partitions(answer, options); });
}

template <class Class>
void bind_pickling(nb::class_<Class>& bound) {
  bound.def("__getstate__", [](const Class& self) {
    return as_bytes(without_gil([&] { return self.to_bytes(); }));
  });
  bound.def("__setstate__", [](Class& self, const nb::bytes& bytes) {
    new (&self) Class(Class::from_bytes(view_of_bytes(bytes)));
  });
}

void bind_statistics(nb::module_& module) {
  nb::class_<Statistics> statistics(module, "Statistics");
  statistics
      .def("__init__",
           [](Statistics* self, const HMM& model, const Observations& x, const nb::dict& settings) {
             FitOptions given = options_from(settings);
             const StatisticsOptions options{std::move(given.weights), given.labels, given.threads};
             without_gil([&] { new (self) Statistics(model, x, options); });
           })
      .def_prop_ro("log_likelihood", &Statistics::log_likelihood)
      .def_prop_ro("steps", &Statistics::steps)
      .def_prop_ro("sequences", &Statistics::sequences)
      .def("plus", &Statistics::operator+)
      .def("update", [](const Statistics& self, const HMM& model, const nb::dict& settings) {
        const FitOptions given = options_from(settings);
        return without_gil(
            [&] { return self.update(model, {given.freeze, given.prior, given.min_variance}); });
      });
  bind_pickling(statistics);
}

void bind_partitions(nb::module_& module) {
  nb::class_<Partition> partition(module, "Partition");
  partition.def(nb::init<Batch, std::size_t>())
      .def(
          "answer",
          [](const Partition& self, const nb::bytes& question, nb::handle threads) {
            const std::size_t count = thread_count(threads);
            const std::string_view asked = view_of_bytes(question);
            return as_bytes(without_gil([&] { return self.answer(asked, count); }));
          },
          "question"_a, "threads"_a.none())
      .def("__sizeof__", [](const Partition& self) {
        const Observations& x = self.batch().x;
        return x.steps() * (x.columns() + (x.has_covariates() ? x.covariates().columns() : 0)) *
               sizeof(double);
      });
  bind_pickling(partition);
  module.def("merge_answers", [](const std::vector<nb::bytes>& answers) {
    std::vector<std::string_view> views(answers.size());
    std::ranges::transform(answers, views.begin(), view_of_bytes);
    return as_bytes(without_gil([&] { return merge_answers(views); }));
  });
}

}  // namespace

void bind_batches(nb::module_& module) {
  nb::class_<Batch>(module, "Batch")
      .def("__init__",
           [](Batch* self, const Observations& x, const nb::dict& settings,
              std::vector<std::string> groups) {
             FitOptions given = options_from(settings);
             new (self)
                 Batch{x, std::move(given.labels), std::move(given.weights), std::move(groups)};
           })
      .def_prop_ro("has_labels", [](const Batch& self) { return self.labels.has_value(); })
      .def_prop_ro("has_groups", [](const Batch& self) { return !self.groups.empty(); });
  bind_statistics(module);
  bind_partitions(module);
  module.def("fit_batches", &run_fit_batches, "source"_a, "settings"_a, "callback"_a.none(),
             "draw"_a.none(), "on_main_thread"_a);
  module.def("fit_partitions", &run_fit_partitions, "ask"_a, "settings"_a, "callback"_a.none(),
             "draw"_a.none(), "on_main_thread"_a);
}

}  // namespace markova::python
