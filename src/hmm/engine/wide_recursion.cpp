#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/probability.hpp"
#include "hmm/engine/recursion.hpp"
#include "kernels/sums.hpp"
#include "kernels/wide.hpp"

namespace markova::hmm {
namespace {

namespace wide = kernels::wide;

// One lane's vector over states, times some weights, as mantissa * 2^exponent.
class WideSum {
 public:
  WideSum(const double* mantissas, const double* exponents, std::size_t stride,
          const Weights& weights)
      : mantissas_(mantissas), exponents_(exponents), stride_(stride), weights_(weights) {
    for (std::size_t j = 0; j < weights.values.size(); ++j) top_ = std::max(top_, exponent(j));
    for (std::size_t j = 0; j < weights.values.size() && !is_zero(); ++j) sum_ += term(j);
  }

  bool is_zero() const { return top_ == core::impossible; }
  double logarithm(double shift) const {
    return std::log(sum_) + (top_ + shift) * std::numbers::ln2;
  }
  double share(std::size_t j) const { return term(j) / sum_; }
  double log_share(std::size_t j) const {
    if (is_zero()) return core::impossible;
    return std::log(mantissa(j) / sum_) + (exponent(j) - top_) * std::numbers::ln2;
  }

 private:
  double mantissa(std::size_t j) const { return mantissas_[j * stride_] * weights_.values[j]; }
  double exponent(std::size_t j) const { return exponents_[j * stride_] + weights_.exponents[j]; }
  double term(std::size_t j) const {
    const double below = exponent(j) - top_;
    return below < -1000 ? 0 : mantissa(j) * std::exp2(below);
  }

  const double* mantissas_;
  const double* exponents_;
  std::size_t stride_;
  const Weights& weights_;
  double top_ = core::impossible;
  double sum_ = 0;
};

class WideRecursion final : public Recursion {
 public:
  WideRecursion(const Problem& problem, Pass pass, std::size_t lanes)
      : Recursion(problem, Semiring::wide, pass, lanes),
        links_(problem.dynamics.links(Direction::out_of, group_width_)),
        counts_size_(pass == Pass::count && !varies_ ? links_.others.size() * kernels::lanes() / 2
                                                     : 0),
        counts_(counts_size_) {
    std::fill_n(counts_.data(), counts_size_, 0.0);
    std::fill_n(forward_.predicted_exponents, padded_size(), core::impossible);
  }

  void load(const emission::Cells& cells, const kernels::CellRows& rows,
            Planes& planes) const override {
    fill(cells, rows, planes.first, false);
    wide::prepare(planes);
  }

  void open(std::size_t lane, Opening opening) override {
    const Weights& weights = opening_weights(opening);
    for (std::size_t j = 0; j < states_; ++j) {
      forward_.predicted[at(j, lane)] = weights.values[j];
      forward_.predicted_exponents[at(j, lane)] =
          opening == Opening::idle ? core::impossible : weights.exponents[j];
    }
    forward_.shift[lane] = forward_.offset[lane] = 0;
  }

  void forward(const Planes& planes, const Steps& steps) override {
    using enum wide::Keep;
    wide::forward(into(), planes, steps, forward_,
                  pass_ == Pass::score            ? nothing
                  : pass_ == Pass::log_prediction ? prediction
                                                  : alpha);
  }

  double close(std::size_t lane, bool ending) override {
    const WideSum total(forward_.current + lane, forward_.current_exponents + lane, lanes_,
                        ending_weights(ending));
    return total.logarithm(forward_.shift[lane]) + forward_.offset[lane];
  }

  double snapshot(std::size_t lane, std::span<double> out) const override {
    const WideSum total(forward_.predicted + lane, forward_.predicted_exponents + lane, lanes_,
                        form_.ones);
    for (std::size_t j = 0; j < states_; ++j) out[j] = total.log_share(j);
    return total.logarithm(forward_.shift[lane]) + forward_.offset[lane];
  }

  void emit(const Planes& planes, const Block& out) const override {
    if (wants_logarithms(pass_)) return wide::to_logarithms(planes, out);
    wide::to_plain(planes, out);
    kernels::normalize_cells(out, out);
  }

  void turn(std::size_t lane, const Planes& planes, std::size_t cell, bool ending,
            double weight) override {
    const WideSum total(planes.first.data + cell, planes.second.data + cell, planes.first.stride,
                        ending_weights(ending));
    for (std::size_t j = 0; j < states_; ++j) {
      backward_.ending[at(j, lane)] = weight * total.share(j);
      backward_.carried[at(j, lane)] = 0;
    }
  }

  void backward(const Planes& planes, const Steps& steps, const Block& out) override {
    double* counts = counts_size_ > 0 ? counts_.data() : nullptr;
    if (varying_ && pass_ == Pass::count) counts = varying_->xi().data;
    wide::backward(into(), out_of(), planes, steps, backward_, out, counts);
  }

  void count_block(const Planes& /*planes*/, TransitionSums& sums) override {
    if (varying_) varying_->add_sums(sums.logit);
  }

  void count_rest(TransitionSums& sums) override {
    sums.wide.resize(problem_.dynamics.transitions().values().size());
    // A term's vector holds either the lanes of one transition, or one lane of several.
    const std::size_t per_slot = lanes_ == 1 ? 1 : lanes_ / 2;
    for (std::size_t k = 0; k < counts_size_; ++k) {
      const std::size_t slot = links_.slots[k / per_slot];
      if (slot != Links::absent) sums.wide[slot] += counts_.data()[k];
    }
  }

 private:
  const Links& links_;
  std::size_t counts_size_;
  core::Scratch counts_;
};

}  // namespace

std::unique_ptr<Recursion> wide_recursion(const Problem& problem, Pass pass, std::size_t lanes) {
  return std::make_unique<WideRecursion>(problem, pass, lanes);
}

}  // namespace markova::hmm
