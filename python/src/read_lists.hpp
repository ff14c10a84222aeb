#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <optional>

#include "markova/observations.hpp"

namespace markova::python {

/// One sequence from a list of words or numbers, with `columns` of them to a row. None, NaN,
/// pandas.NA and numpy.ma.masked are missing values.
Observations read_values(const nanobind::list& values, std::size_t columns);

/// A sequence for each list or tuple of single values. Nothing if anything else is among them.
std::optional<Observations> join_lists(const nanobind::list& lists);

/// A table that has words among its columns, as an array of objects.
nanobind::object table_to_numpy(const Observations& x);

/// The symbols of text data as a list of strings, with None for a missing one.
nanobind::list words_to_list(const Observations& x);

}  // namespace markova::python
