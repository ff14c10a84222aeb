#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace markova::emission {

class CaseDensity;

/// What a density's statistics depend on besides its family: the centres that moments are taken
/// about, and the cases that are counted. Statistics of different data merge on a common basis.
/// It points into the density.
struct Basis {
  /// One variable of a vector z, of whose weighted sum of z z' the statistics hold the lower
  /// triangle. Variable `one` of z is always 1.
  struct Centre {
    double* value;
    std::size_t variable;
    std::size_t one;
    std::size_t size;
    std::size_t first;
    std::size_t stride;

    /// Where the sum of the products of variables i and k is.
    std::size_t place(std::size_t i, std::size_t k) const {
      return first + std::max(i, k) * stride + std::min(i, k);
    }
  };

  /// From `first` on, the statistics are a weight, a sum and a sum of squares about `centre`.
  void add_moments(double& centre, std::size_t first) {
    centres.push_back({&centre, 1, 0, 2, first, 1});
  }

  /// From `first` on, they are a `size` x `size` matrix of products. Variable `one` is always 1,
  /// and those from `variable` on are taken about `values`.
  void add_products(std::span<double> values, std::size_t first, std::size_t size, std::size_t one,
                    std::size_t variable) {
    for (double& value : values) centres.push_back({&value, variable++, one, size, first, size});
  }

  std::vector<Centre> centres;
  /// Null unless the statistics are counts by case.
  CaseDensity* cases = nullptr;
};

}  // namespace markova::emission
