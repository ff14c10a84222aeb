#pragma once

#include <nanobind/nanobind.h>

#include "markova/array.hpp"
#include "markova/emission.hpp"
#include "markova/table.hpp"

// Parameters cross the boundary as plain values, which pickle and need no SciPy: a contiguous
// float64 array; a tuple (shape, rows, columns, values) for a sparse table; a word; a list of
// words.
namespace markova::python {

Array array_from_python(nanobind::handle value);
Table table_from_python(nanobind::handle value);
Parameter parameter_from_python(nanobind::handle value);

/// Read-only, over memory that `owner` keeps alive.
nanobind::object view_of(const Array& array, nanobind::handle owner);
nanobind::object view_of(const Table& table, nanobind::handle owner);

/// Writable, and the owner of its memory.
nanobind::object table_to_python(Table table);
/// Read-only, and the owner of its memory.
nanobind::object parameter_to_python(Parameter parameter);

}  // namespace markova::python
