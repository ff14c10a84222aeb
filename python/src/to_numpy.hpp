#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <utility>
#include <vector>

#include "markova/array.hpp"

namespace markova::python {

/// A NumPy array over row-major `data` that `owner` keeps alive. Read-only if `T` is const.
template <class T>
nanobind::object numpy_view(T* data, const Shape& shape, nanobind::handle owner) {
  return nanobind::cast(
      nanobind::ndarray<nanobind::numpy, T>(data, shape.size(), shape.data(), owner),
      nanobind::rv_policy::reference);
}

/// Moves `value` to the heap, and returns it with the Python object that now owns it.
template <class T>
std::pair<T*, nanobind::object> hand_over(T value) {
  auto held = std::make_unique<T>(std::move(value));
  nanobind::capsule owner(held.get(), [](void* owned) noexcept { delete static_cast<T*>(owned); });
  return {held.release(), std::move(owner)};
}

/// Gives the memory of a vector or an Array to NumPy. Read-only if `Element` is const.
template <class Element, class Container>
nanobind::object give_to_numpy(Container values, const Shape& shape) {
  const auto [held, owner] = hand_over(std::move(values));
  return numpy_view<Element>(held->data(), shape, owner);
}

template <class T, class Allocator>
nanobind::object to_numpy(std::vector<T, Allocator> values) {
  const Shape shape{values.size()};
  return give_to_numpy<T>(std::move(values), shape);
}

template <class Element = double>
nanobind::object to_numpy(Array array) {
  const Shape shape = array.shape();
  return give_to_numpy<Element>(std::move(array), shape);
}

}  // namespace markova::python
