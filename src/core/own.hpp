#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "markova/observations.hpp"

namespace markova::core {

/// Observations that keep `values`, a contiguous row-major container of `type`, alive.
template <class Container>
Observations own(Container values, NumberType type, std::size_t rows, std::size_t columns) {
  const auto held = std::make_shared<const Container>(std::move(values));
  constexpr auto size = static_cast<std::ptrdiff_t>(sizeof(*held->data()));
  return Observations::view({.data = held->data(),
                             .type = type,
                             .rows = rows,
                             .columns = columns,
                             .row_stride = size * static_cast<std::ptrdiff_t>(columns),
                             .column_stride = size},
                            held);
}

}  // namespace markova::core
