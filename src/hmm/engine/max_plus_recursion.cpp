#include <algorithm>

#include "core/probability.hpp"
#include "hmm/engine/recursion.hpp"
#include "kernels/max_plus.hpp"

namespace markova::hmm {
namespace {

namespace max_plus = kernels::max_plus;

class MaxPlusRecursion final : public Recursion {
 public:
  MaxPlusRecursion(const Problem& problem, Pass pass, std::size_t lanes)
      : Recursion(problem, Semiring::max_plus, pass, lanes) {
    std::fill_n(backward_.ending, lanes, -1.0);
    std::fill_n(forward_.predicted, padded_size(), core::impossible);
  }

  std::size_t planes() const override { return 1; }

  void load(const emission::Cells& cells, const kernels::CellRows& rows,
            Planes& planes) const override {
    fill(cells, rows, planes.first, false);
  }

  void open(std::size_t lane, Opening opening) override {
    const double* weights = opening_weights(opening).values.data();
    for (std::size_t j = 0; j < states_; ++j) {
      forward_.predicted[at(j, lane)] = opening == Opening::idle ? core::impossible : weights[j];
    }
    forward_.offset[lane] = 0;
  }

  void forward(const Planes& planes, const Steps& steps) override {
    max_plus::forward(into(), planes, steps, forward_);
  }

  double close(std::size_t lane, bool ending) override {
    return best_ending(forward_.current + lane, lanes_, ending).score + forward_.offset[lane];
  }

  double snapshot(std::size_t lane, std::span<double> out) const override {
    const double top = best_ending(forward_.predicted + lane, lanes_, false).score;
    for (std::size_t j = 0; j < states_; ++j) {
      out[j] = top > core::impossible ? forward_.predicted[at(j, lane)] - top : top;
    }
    return top + forward_.offset[lane];
  }

  void turn(std::size_t lane, const Planes& planes, std::size_t cell, bool ending,
            double /*weight*/) override {
    backward_.ending[lane] = static_cast<double>(
        best_ending(planes.first.data + cell, planes.first.stride, ending).state);
  }

  void backward(const Planes& planes, const Steps& steps, const Block& out) override {
    max_plus::backward(varies_ ? into() : problem_.dynamics.max_plus(1).into, planes, steps,
                       backward_, out);
  }

 private:
  struct Best {
    std::size_t state = 0;
    double score = core::impossible;
  };

  Best best_ending(const double* vector, std::size_t stride, bool ending) const {
    const double* weights = ending_weights(ending).values.data();
    Best best;
    for (std::size_t j = 0; j < states_; ++j) {
      const double score = vector[j * stride] + weights[j];
      best.state = score > best.score ? j : best.state;
      best.score = std::max(best.score, score);
    }
    return best;
  }
};

}  // namespace

std::unique_ptr<Recursion> max_plus_recursion(const Problem& problem, Pass pass,
                                              std::size_t lanes) {
  return std::make_unique<MaxPlusRecursion>(problem, pass, lanes);
}

}  // namespace markova::hmm
