#pragma once

#include <cstddef>
#include <vector>

namespace markova::hmm {

/// A normal distribution of the first few of `means`; the others are constants.
struct Normal {
  std::vector<double> means;
  std::vector<double> covariance = {};
};

template <class Held>
struct Weighted {
  double weight;
  Held normal;
};

/// At most `most` normals that stand for these `parts`, of positive weights and `size` x `size`
/// covariances. Each has the weight, the means and the covariance of the parts that it replaces.
std::vector<Weighted<Normal>> reduce_mixture(std::vector<Weighted<const Normal*>> parts,
                                             std::size_t size, std::size_t most);

}  // namespace markova::hmm
