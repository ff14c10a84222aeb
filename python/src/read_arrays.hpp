#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "markova/observations.hpp"

namespace markova::python {

/// A NumPy array, read in place. Nothing unless it has one or two axes of aligned, native numbers.
std::optional<Observations> view_array(nanobind::handle array);

/// A sequence for each array, copied end to end. Nothing unless every item is of exactly the type
/// `array_type` and view_array can read it: a subclass may hold a mask.
std::optional<Observations> join_arrays(const nanobind::list& arrays, nanobind::handle array_type);

/// The numbers of `x` as a NumPy array over the same memory; one column gives one axis.
nanobind::object numbers_to_numpy(const Observations& x);

}  // namespace markova::python
