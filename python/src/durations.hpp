#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "markova/hmm.hpp"

// Durations cross the boundary as None, or as their family and a dict of arrays.
namespace markova::python {

std::optional<Durations> durations_from_python(nanobind::handle value);
/// The arrays are read-only, over memory that `owner` keeps alive.
nanobind::object view_of(const std::optional<Durations>& durations, nanobind::handle owner);

}  // namespace markova::python
