#include "markova/array.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/fail.hpp"
#include "core/shape.hpp"

namespace markova {
namespace {

std::size_t element_count(const Shape& shape) {
  if (shape.empty()) core::fail("an array needs at least one axis");
  constexpr std::size_t most = std::numeric_limits<std::ptrdiff_t>::max() / sizeof(double);
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (length != 0 && count > most / length) {
      core::fail("an array of shape {} is too large to hold", core::describe(shape));
    }
    count *= length;
  }
  return count;
}

}  // namespace

Array::Literal::Literal(std::initializer_list<Literal> items) : shape{items.size()} {
  if (items.size() == 0) return;
  const Shape& inner = items.begin()->shape;
  shape.insert(shape.end(), inner.begin(), inner.end());
  for (const Literal& item : items) {
    if (item.shape != inner) {
      core::fail("row {} has shape {}, but row 0 has {}", &item - items.begin(),
                 core::describe(item.shape), core::describe(inner));
    }
    values.insert(values.end(), item.values.begin(), item.values.end());
  }
}

Array::Array(std::initializer_list<Literal> items) {
  Literal whole(items);
  shape_ = std::move(whole.shape);
  values_.assign(whole.values.begin(), whole.values.end());
}

Array::Array(const std::vector<double>& values)
    : shape_{values.size()}, values_(values.begin(), values.end()) {}

Array::Array(const std::vector<std::vector<double>>& rows)
    : shape_{rows.size(), rows.empty() ? 0 : rows[0].size()} {
  values_.reserve(element_count(shape_));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].size() != shape_[1]) {
      core::fail("row {} has {} values, but row 0 has {}", i, rows[i].size(), shape_[1]);
    }
    values_.insert(values_.end(), rows[i].begin(), rows[i].end());
  }
}

Array Array::from_values(Shape shape, Buffer<double> values) {
  if (element_count(shape) != values.size()) {
    core::fail("{} values do not fill the shape {}", values.size(), core::describe(shape));
  }
  Array array;
  array.shape_ = std::move(shape);
  array.values_ = std::move(values);
  return array;
}

Array Array::uninitialized(Shape shape) {
  Buffer<double> values(element_count(shape));
  return from_values(std::move(shape), std::move(values));
}

Array Array::filled(Shape shape, double value) {
  Array array = uninitialized(std::move(shape));
  std::ranges::fill(array.values_, value);
  return array;
}

}  // namespace markova
