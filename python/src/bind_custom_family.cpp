#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <tuple>

#include "arguments.hpp"
#include "bindings.hpp"
#include "markova/custom_family.hpp"
#include "markova/error.hpp"
#include "parameters.hpp"
#include "to_numpy.hpp"

namespace markova::python {
namespace {

/// Calls Python from whichever thread the engine is on. Python gets copies, which it may keep.
class PythonFamily final : public CustomFamily {
 public:
  /// A registered family lasts as long as the process, so the reference is never given back.
  PythonFamily(Form form, nb::handle calls)
      : CustomFamily(std::move(form)), calls_(calls.inc_ref()) {}

  Array log_density(const Array& x, Theta theta) const override {
    return call("log_density", x, theta).value_or(Array());
  }
  std::optional<Array> statistics(const Array& x, Theta theta) const override {
    return call("statistics", x, theta);
  }
  std::vector<double> update(std::span<const double> means, Theta theta) const override {
    return values_of(call("update", means, theta));
  }
  std::vector<double> start(const Array& x) const override { return values_of(call("start", x)); }
  std::optional<Array> sample(std::size_t rows, std::uint64_t seed, Theta theta) const override {
    return call("sample", rows, seed, theta);
  }
  std::optional<double> cdf(double value, Theta theta) const override {
    const std::optional<Array> share = call("cdf", value, theta);
    return share ? std::optional((*share)(0)) : std::nullopt;
  }
  std::optional<Moments> moments(Theta theta) const override {
    const std::optional<Array> both = call("moments", theta);
    return both ? std::optional(Moments{(*both)(0), (*both)(1)}) : std::nullopt;
  }

 private:
  static nb::object to_python(const Array& x) { return to_numpy<const double>(x); }
  static nb::object to_python(std::span<const double> values) {
    return nb::cast(std::vector(values.begin(), values.end()));
  }
  static nb::object to_python(auto number) { return nb::cast(number); }

  static std::vector<double> values_of(const std::optional<Array>& array) {
    if (!array) return {};
    return {array->values().begin(), array->values().end()};
  }

  std::optional<Array> call(const char* method, const auto&... arguments) const {
    const nb::gil_scoped_acquire gil;
    if (!gil) throw Error("Python is shutting down");
    const nb::object result = calls_(method, to_python(arguments)...);
    if (result.is_none()) return {};
    return array_from_python(result);
  }

  nb::handle calls_;
};

using Declared = std::tuple<std::string, CustomFamily::Range, nb::object>;

void register_python_family(std::string name, const std::vector<Declared>& parameters,
                            CustomFamily::Support support, nb::handle columns, nb::handle calls) {
  CustomFamily::Form form{.name = std::move(name),
                          .parameters = {},
                          .support = support,
                          .columns = whole_number(columns, "columns"),
                          .large_blocks = true};
  for (const auto& [key, range, size] : parameters)
    form.parameters.push_back({key, range, whole_number(size, "the size of a parameter")});
  register_family(std::make_shared<PythonFamily>(std::move(form), calls));
}

}  // namespace

void bind_custom_family(nb::module_& module) {
  using Range = CustomFamily::Range;
  using Support = CustomFamily::Support;
  nb::enum_<Range>(module, "Range")
      .value("real", Range::real)
      .value("location", Range::location)
      .value("deviation", Range::deviation)
      .value("variance", Range::variance)
      .value("positive", Range::positive)
      .value("probability", Range::probability)
      .value("distribution", Range::distribution);
  nb::enum_<Support>(module, "Support")
      .value("real", Support::real)
      .value("positive", Support::positive)
      .value("not_negative", Support::not_negative)
      .value("unit_interval", Support::unit_interval)
      .value("counts", Support::counts);
  module.def("register_family", &register_python_family);
}

}  // namespace markova::python
