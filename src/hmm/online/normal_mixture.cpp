// All parts begin as one group. The group that a single normal would describe worst is halved,
// across the mean or the variance in which its parts differ most, until there are enough.

#include "hmm/online/normal_mixture.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace markova::hmm {
namespace {

using MixturePart = Weighted<const Normal*>;

class PartGroup {
 public:
  PartGroup(std::span<MixturePart> parts, std::size_t size) : parts_(parts), size_(size) {
    for (const MixturePart& part : parts) weight_ += part.weight;
    double widest = 0;
    for (std::size_t k = 0; k < 2 * size && parts.size() > 1; ++k) {
      const double centre = average([&](const Normal& one) { return feature(one, k); });
      // Twice the Kullback-Leibler divergence that merging costs, to second order.
      const double unit =
          k < size ? average([&](const Normal& one) { return variance(one, k); }) : 2;
      const double spread =
          average([&](const Normal& one) { return std::pow(feature(one, k) - centre, 2); }) / unit;
      if (!std::isfinite(spread)) continue;
      // By the root of the weight, since quantiles in the tails rest on light parts.
      loss_ += std::sqrt(weight_) * spread;
      if (spread <= widest) continue;
      widest = spread;
      cut_ = {k, centre};
    }
  }

  double loss() const { return loss_; }

  /// Keeps one half, and returns the other. If rounding leaves that empty, the loss becomes 0.
  PartGroup halve() {
    const std::span<MixturePart> upper = std::ranges::partition(
        parts_,
        [&](const MixturePart& part) { return feature(*part.normal, cut_.first) < cut_.second; });
    if (upper.empty() || upper.size() == parts_.size()) {
      loss_ = 0;
      return {{}, size_};
    }
    *this = PartGroup(parts_.first(parts_.size() - upper.size()), size_);
    return {upper, size_};
  }

  bool empty() const { return parts_.empty(); }

  Weighted<Normal> merged() const {
    Normal all{parts_[0].normal->means, std::vector(size_ * size_, 0.0)};
    // About the first part, so that a mean which all of them share stays as it is.
    for (std::size_t k = 0; k < all.means.size(); ++k)
      all.means[k] += average([&](const Normal& one) { return one.means[k] - all.means[k]; });
    for (const auto& [weight, one] : parts_) {
      const double share = weight / weight_;
      for (std::size_t i = 0; i < size_; ++i) {
        const double offset = one->means[i] - all.means[i];
        for (std::size_t k = 0; k < size_; ++k) {
          all.covariance[i * size_ + k] +=
              share * (one->covariance[i * size_ + k] + offset * (one->means[k] - all.means[k]));
        }
      }
    }
    return {weight_, std::move(all)};
  }

 private:
  double variance(const Normal& one, std::size_t k) const {
    return one.covariance[k * (size_ + 1)];
  }
  /// The means, and then the logarithms of the variances.
  double feature(const Normal& one, std::size_t k) const {
    return k < size_ ? one.means[k] : std::log(variance(one, k - size_));
  }

  template <class Value>
  double average(Value value) const {
    double sum = 0;
    for (const auto& [weight, one] : parts_) sum += weight / weight_ * value(*one);
    return sum;
  }

  std::span<MixturePart> parts_;
  std::size_t size_;
  double weight_ = 0;
  double loss_ = 0;
  /// A feature, and its mean.
  std::pair<std::size_t, double> cut_;
};

}  // namespace

std::vector<Weighted<Normal>> reduce_mixture(std::vector<Weighted<const Normal*>> parts,
                                             std::size_t size, std::size_t most) {
  std::vector<Weighted<Normal>> result;
  if (parts.size() <= most) {
    for (const auto& [weight, normal] : parts) result.push_back({weight, *normal});
    return result;
  }
  std::vector groups{PartGroup(parts, size)};
  while (groups.size() < most) {
    PartGroup& worst = *std::ranges::max_element(groups, {}, &PartGroup::loss);
    if (worst.loss() == 0) break;
    if (const PartGroup other = worst.halve(); !other.empty()) groups.push_back(other);
  }
  for (const PartGroup& group : groups) result.push_back(group.merged());
  return result;
}

}  // namespace markova::hmm
