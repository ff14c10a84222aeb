#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

#include "markova/buffer.hpp"

namespace markova {

using Shape = std::vector<std::size_t>;

/// A dense, row-major array of doubles with any number of axes.
class Array {
 public:
  /// A number or a braced list of them, so that `{{0.9, 0.1}, {0.2, 0.8}}` is an Array.
  struct Literal {
    Literal(double number) : values{number} {}
    Literal(std::initializer_list<Literal> items);

    Shape shape;
    std::vector<double> values;
  };

  /// One axis of length 0.
  Array() = default;
  Array(std::initializer_list<Literal> items);
  Array(const std::vector<double>& values);
  Array(const std::vector<std::vector<double>>& rows);

  /// `values` must have as many elements as `shape` implies.
  static Array from_values(Shape shape, Buffer<double> values);
  static Array filled(Shape shape, double value);
  static Array uninitialized(Shape shape);

  const Shape& shape() const { return shape_; }
  std::size_t rank() const { return shape_.size(); }
  std::size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }

  double* data() { return values_.data(); }
  const double* data() const { return values_.data(); }
  std::span<double> values() { return values_; }
  std::span<const double> values() const { return values_; }

  /// Everything under index `i` of the first axis.
  std::span<double> row(std::size_t i) { return values().subspan(i * row_size(), row_size()); }
  std::span<const double> row(std::size_t i) const {
    return values().subspan(i * row_size(), row_size());
  }

  double& operator()(std::size_t i) { return values_[i]; }
  double operator()(std::size_t i) const { return values_[i]; }
  double& operator()(std::size_t i, std::size_t j) { return values_[i * shape_[1] + j]; }
  double operator()(std::size_t i, std::size_t j) const { return values_[i * shape_[1] + j]; }
  double& operator()(std::size_t i, std::size_t j, std::size_t k) {
    return values_[(i * shape_[1] + j) * shape_[2] + k];
  }
  double operator()(std::size_t i, std::size_t j, std::size_t k) const {
    return values_[(i * shape_[1] + j) * shape_[2] + k];
  }

  friend bool operator==(const Array&, const Array&) = default;

 private:
  friend class Table;

  std::size_t row_size() const { return values_.size() / shape_[0]; }

  Shape shape_ = Shape(1, 0);
  Buffer<double> values_;
};

}  // namespace markova
