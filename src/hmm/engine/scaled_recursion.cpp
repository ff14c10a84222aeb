#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/probability.hpp"
#include "hmm/engine/recursion.hpp"
#include "kernels/scaled.hpp"
#include "kernels/sums.hpp"

namespace markova::hmm {
namespace {

namespace scaled = kernels::scaled;

class ScaledRecursion final : public Recursion {
 public:
  ScaledRecursion(const Problem& problem, Pass pass, std::size_t lanes)
      : Recursion(problem, Semiring::scaled, pass, lanes) {
    *forward_.lowest = scaled::unit;
  }

  void load(const emission::Cells& cells, const kernels::CellRows& rows,
            Planes& planes) const override {
    if (fill(cells, rows, planes.first, true)) {
      planes.offsets = nullptr;
    } else {
      scaled::prepare(planes);
    }
  }

  void open(std::size_t lane, Opening opening) override {
    // A start is exact however small it is, so it is lifted past the kernel's check.
    constexpr double lift = 2 * scaled::trusted / (scaled::unit * scaled::floor);
    const double factor = opening == Opening::idle ? 0 : scaled::unit * lift;
    const double* weights = opening_weights(opening).values.data();
    for (std::size_t j = 0; j < states_; ++j) forward_.predicted[at(j, lane)] = weights[j] * factor;
    forward_.shift[lane] = -std::log2(lift);
    forward_.offset[lane] = 0;
  }

  void forward(const Planes& planes, const Steps& steps) override {
    scaled::forward(into(), planes, steps, forward_, pass_ != Pass::score);
  }

  double close(std::size_t lane, bool ending) override {
    // Stopping is one more prediction, and is checked like one.
    const double total = ending_total(forward_.current + lane, lanes_, ending);
    if (total > 0) *forward_.lowest = std::min(*forward_.lowest, total);
    return true_logarithm(total, lane);
  }

  double snapshot(std::size_t lane, std::span<double> out) const override {
    const double total = ending_total(forward_.predicted + lane, lanes_, false);
    for (std::size_t j = 0; j < states_; ++j) {
      out[j] = total > 0 ? std::log(forward_.predicted[at(j, lane)] / total) : core::impossible;
    }
    return true_logarithm(total, lane);
  }

  bool lost() const override { return *forward_.lowest < scaled::trusted; }

  void emit(const Planes& planes, const Block& out) const override {
    kernels::normalize_cells(planes.second, out);
  }

  void turn(std::size_t lane, const Planes& planes, std::size_t cell, bool ending,
            double weight) override {
    const double factor =
        weight / ending_total(planes.second.data + cell, planes.second.stride, ending);
    const double* weights = ending_weights(ending).values.data();
    for (std::size_t j = 0; j < states_; ++j) {
      backward_.carried[at(j, lane)] = weights[j] * factor;
      backward_.work[at(j, lane)] = 0;
    }
  }

  void backward(const Planes& planes, const Steps& steps, const Block& out) override {
    scaled::backward(out_of(), planes, steps, backward_, out, pass_ == Pass::count);
  }

  void count_block(const Planes& planes, TransitionSums& sums) override {
    if (varying_) {
      kernels::logit::expected_moves(out_of(), planes, varying_->xi());
      varying_->add_sums(sums.logit);
    } else if (problem_.dynamics.runs_sparse()) {
      sums.scaled.resize(problem_.dynamics.nonzeros());
      kernels::add_sparse_products(planes.second, planes.first, problem_.dynamics.scaled(1).into,
                                   sums.scaled.data());
    } else {
      sums.scaled.resize(states_ * states_);
      kernels::add_products(planes.second, planes.first, false, sums.scaled.data());
    }
  }

 private:
  double ending_total(const double* vector, std::size_t stride, bool ending) const {
    const double* weights = ending_weights(ending).values.data();
    double total = 0;
    for (std::size_t j = 0; j < states_; ++j) total += vector[j * stride] * weights[j];
    return total;
  }

  double true_logarithm(double value, std::size_t lane) const {
    if (value == 0) return core::impossible;
    return std::log(value / scaled::unit) + forward_.shift[lane] * std::numbers::ln2 +
           forward_.offset[lane];
  }
};

}  // namespace

std::unique_ptr<Recursion> scaled_recursion(const Problem& problem, Pass pass, std::size_t lanes) {
  return std::make_unique<ScaledRecursion>(problem, pass, lanes);
}

}  // namespace markova::hmm
