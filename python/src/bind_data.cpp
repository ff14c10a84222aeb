#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <numeric>
#include <tuple>

#include "bindings.hpp"
#include "markova/annotation.hpp"
#include "markova/series.hpp"
#include "to_numpy.hpp"

namespace markova::python {
namespace {

using namespace nb::literals;

template <class T>
using Flat = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const Flat<T>& array) {
  return {array.data(), array.size()};
}

void construct_input(InputFormat* self, std::vector<std::string> columns, std::string time,
                     std::string group, std::string_view transform, bool characters) {
  new (self) InputFormat{.columns = std::move(columns),
                         .characters = characters,
                         .time = std::move(time),
                         .group = std::move(group),
                         .transform = transform_named(transform)};
}

Observations with_roles(const Observations& x, std::string time, std::string group,
                        std::string labels) {
  InputFormat input = x.input();
  input.time = std::move(time);
  input.group = std::move(group);
  input.labels = std::move(labels);
  return x.with_input(std::move(input));
}

void bind_input_format(nb::module_& module) {
  nb::class_<InputFormat>(module, "InputFormat")
      .def("__init__", &construct_input)
      .def_ro("columns", &InputFormat::columns)
      .def_ro("covariates", &InputFormat::covariates)
      .def_ro("words", &InputFormat::words)
      .def_ro("characters", &InputFormat::characters)
      .def_ro("time", &InputFormat::time)
      .def_ro("group", &InputFormat::group)
      .def_ro("segment", &InputFormat::segment)
      .def_prop_ro("transform", [](const InputFormat& input) { return name_of(input.transform); })
      .def_prop_ro("format", [](const InputFormat& input) { return name_of(input.format); });
  module.def("input_of", [](nb::handle holder) {
    return nb::isinstance<HMM>(holder) ? nb::cast<const HMM&>(holder).input()
                                       : nb::cast<const Observations&>(holder).input();
  });
  module.def("with_roles", &with_roles);
}

void bind_read_options(nb::module_& module) {
  nb::enum_<Layout>(module, "Layout")
      .value("automatic", Layout::automatic)
      .value("rows", Layout::rows)
      .value("lines", Layout::lines)
      .value("single", Layout::single);
  nb::enum_<Values>(module, "Values")
      .value("automatic", Values::automatic)
      .value("numbers", Values::numbers)
      .value("symbols", Values::symbols);
  nb::enum_<BlankLines>(module, "BlankLines")
      .value("automatic", BlankLines::automatic)
      .value("skip", BlankLines::skip)
      .value("missing", BlankLines::missing)
      .value("split", BlankLines::split);
}

Dataset read_data_file(const std::filesystem::path& path, const nb::dict& given) {
  ReadOptions options;
  const auto take = [&given]<class Target>(const char* name, Target& target) {
    if (given.contains(name)) target = nb::cast<Target>(given[name]);
  };
  const auto take_named = [&given](const char* name, auto& target, auto named) {
    if (given.contains(name)) target = named(nb::cast<std::string>(given[name]));
  };
  const auto only_character = [](const std::string& text) { return text.at(0); };
  take("model", options.model);
  take_named("format", options.format, format_named);
  take("columns", options.columns);
  take("covariates", options.covariates);
  take("time", options.time);
  take("keep_order", options.keep_order);
  take("group", options.group);
  take_named("transform", options.transform, transform_named);
  take("labels", options.labels);
  take("labelled", options.labelled);
  take("label_file", options.label_file);
  take("segment", options.segment);
  take("characters", options.characters);
  take("layout", options.layout);
  take("values", options.values);
  take("blank_lines", options.blank_lines);
  take("header", options.header);
  take("skip", options.skip);
  take_named("delimiter", options.delimiter, only_character);
  take_named("decimal", options.decimal, only_character);
  take("missing", options.missing);
  take("encoding", options.encoding);
  return without_gil([&] { return read_data(path, options); });
}

std::vector<std::string_view> times_of(const Dataset& data) {
  std::vector<std::string_view> times(data.times.size());
  for (std::size_t row = 0; row < times.size(); ++row) times[row] = data.times[row];
  return times;
}

std::string annotate_dataset(const Dataset& data, const HMM& model,
                             const Flat<std::int32_t>& states,
                             const std::optional<std::string>& form) {
  const Path path(states.data(), states.data() + states.size());
  return without_gil([&] {
    return annotate(model, data, path,
                    form ? std::optional(annotation_named(*form)) : std::nullopt);
  });
}

/// The fields of a SpareColumn.
using NamedCells = std::tuple<std::string, std::vector<std::string>, bool>;

/// `times` are numbers, strings or None.
RowOrder order_of(const std::vector<std::size_t>& lengths,
                  const std::optional<Flat<std::int32_t>>& groups, std::size_t group_count,
                  nb::handle times, std::string time_place, std::string remedy,
                  const std::vector<NamedCells>& spare, std::string absent_group) {
  RowKeys keys{.sequence_count = group_count,
               .time_place = std::move(time_place),
               .remedy = std::move(remedy),
               .absent_group = std::move(absent_group)};
  if (groups) keys.sequences = span_of(*groups);
  std::vector<TextColumn> columns(spare.size());
  for (std::size_t c = 0; c < spare.size(); ++c) {
    const auto& [name, cells, leads] = spare[c];
    for (const std::string& cell : cells) columns[c].push_back(cell);
    keys.spare.push_back({name, &columns[c], leads});
  }
  TextColumn texts;
  Flat<double> numbers;
  if (nb::isinstance<nb::list>(times)) {
    for (const nb::handle time : times) texts.push_back(nb::cast<std::string_view>(time));
    keys.times = &texts;
  } else if (!times.is_none()) {
    numbers = nb::cast<Flat<double>>(times);
    keys.times = span_of(numbers);
  }
  // Only the cuts of the observations matter to their order.
  static constexpr double any_value = 0;
  const std::size_t rows = std::reduce(lengths.begin(), lengths.end());
  const Observations cuts =
      Observations::view({.data = &any_value, .rows = rows}).with_lengths(lengths);
  return without_gil([&] { return order_rows(cuts, keys); });
}

void bind_series(nb::module_& module) {
  nb::class_<RowOrder>(module, "RowOrder")
      .def("__init__",
           [](RowOrder* self, const Flat<std::int64_t>& rows, std::vector<std::size_t> lengths) {
             new (self) RowOrder{{rows.data(), rows.data() + rows.size()}, std::move(lengths)};
           })
      .def("rows",
           [](const RowOrder& order) {
             return to_numpy(std::vector<std::int64_t>(order.rows.begin(), order.rows.end()));
           })
      .def_ro("lengths", &RowOrder::lengths)
      .def_ro("ties", &RowOrder::ties)
      .def("without_consumed", [](const RowOrder& order, std::string_view transform) {
        return without_consumed(order, transform_named(transform));
      });
  module.def("order_rows", &order_of, "lengths"_a, "groups"_a.none(), "group_count"_a,
             "times"_a.none(), "time_place"_a, "remedy"_a, "spare"_a = nb::tuple(),
             "absent_group"_a = "");
  module.def("take_rows", &take_rows, nb::call_guard<nb::gil_scoped_release>());
  module.def("looks_like_time", &looks_like_time);
  module.def("transformed", [](const Observations& x, std::string_view transform) {
    return without_gil([&] { return transformed(x, transform_named(transform)); });
  });
  module.def("untransformed", [](const Observations& x, std::string_view transform) {
    return without_gil([&] { return untransformed(x, transform_named(transform)); });
  });
  module.def("column_names",
             [](const Observations& x) { return column_names(x.input(), x.columns()); });
}

}  // namespace

void bind_data(nb::module_& module) {
  bind_input_format(module);
  bind_read_options(module);
  bind_series(module);
  nb::class_<Dataset>(module, "Dataset")
      .def_ro("observations", &Dataset::observations)
      .def_ro("labels", &Dataset::labels)
      .def_ro("time_name", &Dataset::time_name)
      .def_ro("group_name", &Dataset::group_name)
      .def_ro("groups", &Dataset::groups)
      .def_ro("notes", &Dataset::notes)
      .def("times", &times_of)
      .def("annotate", &annotate_dataset, "model"_a, "states"_a, "form"_a.none());
  module.def("read_data", &read_data_file);
}

}  // namespace markova::python
