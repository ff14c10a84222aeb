#pragma once

#include <cstddef>

namespace markova::hmm {

class Dynamics;

/// Where the statistics of a Logit lie in their array: the gradient and the curvature of the
/// expected log-likelihood at the present coefficients. All are sums over steps.
///
/// With z = (1, centred covariates), the *features* are the products z(k) z(l) for l <= k, of which
/// z itself comes first. A *move* is a term of the links out of the states. At a step, a move a has
/// the posterior probability xi(a) and the share p(a) of its state's moves, whose xi add up to n.
class LogitSums {
 public:
  /// The chain has covariates.
  explicit LogitSums(const Dynamics& dynamics);

  static std::size_t pairs_among(std::size_t count) { return count * (count - 1) / 2; }

  std::size_t covariates() const { return covariates_; }
  std::size_t moves() const { return moves_; }
  std::size_t features() const { return pairs_among(covariates_ + 2); }
  std::size_t feature(std::size_t k, std::size_t l) const {
    if (l > k) return feature(l, k);
    return l == 0 ? k : covariates_ + pairs_among(k) + l;
  }

  /// xi(a), for each move.
  static std::size_t counts() { return 0; }
  /// (xi(a) - n p(a)) z, for each move.
  std::size_t gradients() const { return moves_; }
  /// n p(a) p(b) times the features, for each state, each a of its moves, and each b before a.
  std::size_t pairs() const { return gradients() + moves_ * (1 + covariates_); }
  /// The features, times the n of all states.
  std::size_t moments() const { return pairs() + pair_count_ * features(); }
  /// For each move, the 16th power of each covariate, as in kernels::logit::add_powers. Their sum
  /// bounds the largest and still merges by addition. These alone take no weights.
  std::size_t powers() const { return moments() + features(); }
  std::size_t size() const { return powers() + moves_ * covariates_; }

 private:
  std::size_t covariates_;
  std::size_t moves_;
  std::size_t pair_count_ = 0;
};

}  // namespace markova::hmm
