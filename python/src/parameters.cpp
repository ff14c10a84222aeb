#include "parameters.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdint>

#include "bindings.hpp"
#include "to_numpy.hpp"

namespace markova::python {
namespace {

template <class T>
using Contiguous = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

Table sparse_from_python(const nb::tuple& parts) {
  const auto rows = nb::cast<Contiguous<std::int64_t>>(parts[1]);
  const auto columns = nb::cast<Contiguous<std::int64_t>>(parts[2]);
  const auto values = nb::cast<Contiguous<double>>(parts[3]);
  std::vector<Table::Entry> entries(values.size());
  for (std::size_t k = 0; k < entries.size(); ++k) {
    entries[k] = {static_cast<std::size_t>(rows.data()[k]),
                  static_cast<std::size_t>(columns.data()[k]), values.data()[k]};
  }
  const nb::object shape = parts[0];
  return Table::sparse(nb::cast<std::size_t>(shape[0]), nb::cast<std::size_t>(shape[1]),
                       std::move(entries));
}

/// `values` is where table.values() lies.
template <class Element>
nb::object table_over(const Table& table, Element* values, nb::handle owner) {
  if (!table.is_sparse()) return numpy_view(values, {table.rows(), table.columns()}, owner);
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  table.for_each([&](std::size_t i, std::size_t j, double /*value*/) {
    rows.push_back(static_cast<std::int64_t>(i));
    columns.push_back(static_cast<std::int64_t>(j));
  });
  return nb::make_tuple(nb::make_tuple(table.rows(), table.columns()), to_numpy(std::move(rows)),
                        to_numpy(std::move(columns)),
                        numpy_view(values, {table.values().size()}, owner));
}

template <class Element>
nb::object give_table(Table table) {
  const auto [held, owner] = hand_over(std::move(table));
  return table_over<Element>(*held, held->values().data(), owner);
}

}  // namespace

Array array_from_python(nb::handle value) {
  const auto source = nb::cast<Contiguous<double>>(value);
  Array array = Array::uninitialized(Shape(source.shape_ptr(), source.shape_ptr() + source.ndim()));
  std::copy_n(source.data(), array.size(), array.data());
  return array;
}

Table table_from_python(nb::handle value) {
  if (nb::isinstance<nb::tuple>(value)) return sparse_from_python(nb::borrow<nb::tuple>(value));
  return {array_from_python(value)};
}

Parameter parameter_from_python(nb::handle value) {
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (nb::isinstance<nb::list>(value)) return nb::cast<std::vector<std::string>>(value);
  if (nb::isinstance<nb::tuple>(value)) return table_from_python(value);
  return array_from_python(value);
}

nb::object view_of(const Array& array, nb::handle owner) {
  return numpy_view(array.data(), array.shape(), owner);
}

nb::object view_of(const Table& table, nb::handle owner) {
  return table_over(table, table.values().data(), owner);
}

nb::object table_to_python(Table table) { return give_table<double>(std::move(table)); }

nb::object parameter_to_python(Parameter parameter) {
  if (auto* array = std::get_if<Array>(&parameter)) {
    return to_numpy<const double>(std::move(*array));
  }
  if (auto* table = std::get_if<Table>(&parameter)) {
    return give_table<const double>(std::move(*table));
  }
  if (const auto* word = std::get_if<std::string>(&parameter)) return nb::cast(*word);
  return nb::cast(std::get<std::vector<std::string>>(parameter));
}

}  // namespace markova::python
