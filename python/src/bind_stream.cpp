#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>

#include "arguments.hpp"
#include "bindings.hpp"
#include "markova/data_file.hpp"
#include "markova/error.hpp"
#include "markova/series.hpp"
#include "markova/stream.hpp"
#include "to_numpy.hpp"

// A stream keeps the GIL, which is what makes it safe to share between Python's threads.
namespace markova::python {
namespace {

using namespace nb::literals;
template <class Number>
using Row = nb::ndarray<Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// A stream that takes the model's data as it comes, before any transform.
class PythonStream {
 public:
  /// Making an array takes several times as long as a step, so results go to `out`, for Python to
  /// copy.
  PythonStream(const HMM& model, const StreamOptions& options, Row<double> out)
      : stream(model.stream(options)), model_(model), out_(std::move(out)) {}

  /// False for any but the most usual types.
  bool update(nb::handle x, std::span<const double> covariates) {
    std::string_view word;
    Row<const double> row;
    const bool is_number = PyFloat_Check(x.ptr()) || PyLong_Check(x.ptr());
    if (double value = 0; nb::try_cast(x, value, is_number)) {
      update_numbers({&value, 1}, covariates);
    } else if (x.is_none()) {
      update_numbers(std::vector(model_.emission().dimensions(), std::nan("")), covariates);
    } else if (nb::try_cast(x, word)) {
      show(stream.update(word, covariates));
    } else if (std::string_view(Py_TYPE(x.ptr())->tp_name) == "numpy.ndarray" &&
               nb::try_cast(x, row, false)) {
      update_numbers({row.data(), row.size()}, covariates);
    } else {
      return false;
    }
    return true;
  }

  void update_row(const Observations& x, const std::vector<double>& covariates) {
    if (!x.input().words.empty()) {
      if (covariates.empty()) return show(stream.update(x, 0));
      const Array row = std::vector<std::vector<double>>{covariates};
      return show(stream.update(x.with_covariates(row), 0));
    }
    if (!x.is_text()) return update_numbers(numbers_of(x, 0), covariates);
    const double code = x.value(0);
    show(std::isnan(code)
             ? stream.skip(covariates)
             : stream.update(x.vocabulary()[static_cast<std::size_t>(code)], covariates));
  }

  StreamResults extend(const Observations& x) {
    // A file is transformed as it is read.
    const bool is_raw = transforms() && x.input().transform == Transform::none;
    const bool has_words = x.is_text() || !x.input().words.empty();
    if (!is_raw || has_words || x.steps() == 0 || x.sequences() > 1) return stream.extend(x);
    std::vector<double> rows;
    for (std::size_t row = 0; row < x.steps(); ++row) {
      for (std::size_t column = 0; column < x.columns(); ++column)
        rows.push_back(x.value(row, column));
    }
    const std::size_t before = stream.steps();
    Observations steps = steps_from(rows, x.columns());
    if (x.has_covariates()) {
      RowOrder last{std::vector<std::size_t>(steps.steps()), {steps.steps()}};
      std::iota(last.rows.begin(), last.rows.end(), x.steps() - steps.steps());
      steps = steps.with_covariates(take_rows(x.covariates(), last));
    }
    try {
      StreamResults results = stream.extend(steps);
      remember(std::span(rows).last(x.columns()));
      return results;
    } catch (const Error&) {
      // The rows before the bad one are in.
      const std::size_t taken = x.steps() - steps.steps() + stream.steps() - before;
      if (taken > 0) remember(numbers_of(x, taken - 1));
      throw;
    }
  }

  void forget_last_row() { last_row_.clear(); }

  void show(std::span<const double> values) const {
    std::ranges::copy(values.first(std::min(values.size(), out_.size())), out_.data());
  }

  Stream stream;

 private:
  static std::vector<double> numbers_of(const Observations& x, std::size_t row) {
    std::vector<double> values(x.columns());
    for (std::size_t column = 0; column < values.size(); ++column)
      values[column] = x.value(row, column);
    return values;
  }

  bool transforms() const { return model_.input().transform != Transform::none; }

  void update_numbers(std::span<const double> row, std::span<const double> covariates) {
    if (!transforms() || row.size() != model_.emission().dimensions())
      return show(stream.update(row, covariates));
    const Observations step = steps_from(row, row.size());
    show(step.steps() == 0 ? model_.start().values()
                           : stream.update(numbers_of(step, 0), covariates));
    remember(row);
  }

  /// The steps that these rows add. The very first row may give none.
  Observations steps_from(std::span<const double> rows, std::size_t columns) const {
    if (columns != model_.emission().dimensions()) {
      throw Error(fmt::format("the observations have {} columns, but the model's emissions have {}",
                              columns, model_.emission().dimensions()));
    }
    Array all = Array::uninitialized({(last_row_.size() + rows.size()) / columns, columns});
    std::ranges::copy(rows, std::ranges::copy(last_row_, all.data()).out);
    const Observations x = std::move(all);
    try {
      return transformed(x, model_.input().transform);
    } catch (const Error& error) {
      // The place that it names counts from the remembered row, which would mislead.
      const std::string_view message = error.what();
      throw Error(fmt::format("after {} steps{}", stream.steps(),
                              message.substr(std::min(message.find(':'), message.size()))));
    }
  }

  void remember(std::span<const double> row) {
    if (rows_consumed(model_.input().transform) > 0) last_row_.assign(row.begin(), row.end());
  }

  HMM model_;
  Row<double> out_;
  std::vector<double> last_row_;
};

void construct_stream(PythonStream* self, const HMM& model, nb::handle lag, bool decode,
                      nb::handle max_delay, Row<double> out) {
  StreamOptions options{.lag = whole_number(lag, "lag"), .decode = decode};
  if (!max_delay.is_none()) options.max_delay = whole_number(max_delay, "max_delay");
  new (self) PythonStream(model, options, std::move(out));
}

nb::tuple stream_results(StreamResults results) {
  return nb::make_tuple(to_numpy(std::move(results.filtered)),
                        to_numpy(std::move(results.smoothed)), to_numpy(std::move(results.states)));
}

ForecastOptions forecast_options(nb::handle steps, double level, nb::handle threads,
                                 std::optional<Observations> ahead,
                                 std::optional<Observations> regressors) {
  return {.steps = whole_number(steps, "steps"),
          .level = level,
          .threads = thread_count(threads),
          .covariates = std::move(ahead),
          .regressors = std::move(regressors)};
}

/// Only the arrays that the family has.
nb::dict forecast_fields(Forecast forecast) {
  nb::dict fields;
  for (const auto& [name, array] :
       {std::pair("running", &forecast.running), std::pair("states", &forecast.states),
        std::pair("mean", &forecast.mean), std::pair("median", &forecast.median),
        std::pair("lower", &forecast.lower), std::pair("upper", &forecast.upper),
        std::pair("probabilities", &forecast.probabilities)}) {
    if (!array->empty()) fields[name] = to_numpy(std::move(*array));
  }
  return fields;
}

nb::dict forecast_after(const HMM& model, const Observations& x, nb::handle steps, double level,
                        nb::handle threads, std::optional<Observations> ahead,
                        std::optional<Observations> regressors) {
  const ForecastOptions options =
      forecast_options(steps, level, threads, std::move(ahead), std::move(regressors));
  return forecast_fields(without_gil([&] { return model.forecast(x, options); }));
}

}  // namespace

void bind_stream(nb::module_& module) {
  nb::class_<PythonStream>(module, "Stream")
      .def("__init__", &construct_stream, "model"_a, "lag"_a.none(), "decode"_a,
           "max_delay"_a.none(), "out"_a.noconvert())
      .def(
          "update", [](PythonStream& self, nb::handle x) { return self.update(x, {}); },
          "x"_a.none())
      .def(
          "update_driven",
          [](PythonStream& self, nb::handle x, const std::vector<double>& covariates) {
            return self.update(x, covariates);
          },
          "x"_a.none(), "covariates"_a)
      .def("drive", [](PythonStream& self,
                       const std::vector<double>& covariates) { self.stream.drive(covariates); })
      .def("update_row", &PythonStream::update_row)
      .def("extend",
           [](PythonStream& self, const Observations& x) { return stream_results(self.extend(x)); })
      .def("finish",
           [](PythonStream& self) {
             StreamResults owed = self.stream.finish();
             self.forget_last_row();
             return stream_results(std::move(owed));
           })
      .def("reset",
           [](PythonStream& self) {
             self.stream.reset();
             self.forget_last_row();
           })
      .def("steps", [](const PythonStream& self) { return self.stream.steps(); })
      .def("log_likelihood", [](const PythonStream& self) { return self.stream.log_likelihood(); })
      .def("show",
           [](PythonStream& self, bool smoothed) {
             const auto values = smoothed ? self.stream.smoothed() : self.stream.filtered();
             self.show(values);
             return !values.empty();
           })
      .def("settled",
           [](const PythonStream& self) {
             return std::vector(self.stream.settled().begin(), self.stream.settled().end());
           })
      .def("pending", [](const PythonStream& self) { return to_numpy(self.stream.pending()); })
      .def(
          "forecast",
          [](const PythonStream& self, nb::handle steps, double level,
             std::optional<Observations> ahead, std::optional<Observations> regressors) {
            // Other threads would wait for ever for the GIL, if the family is in Python.
            return forecast_fields(self.stream.forecast(forecast_options(
                steps, level, nb::int_(1), std::move(ahead), std::move(regressors))));
          },
          "steps"_a.none(), "level"_a, "ahead"_a.none(), "regressors"_a.none());

  module.def("forecast", &forecast_after, "model"_a, "x"_a, "steps"_a.none(), "level"_a,
             "threads"_a.none(), "ahead"_a.none(), "regressors"_a.none());
  module.def("modelled_columns", [](const HMM& model) {
    return column_names(model.input(), model.emission().dimensions());
  });
}

}  // namespace markova::python
