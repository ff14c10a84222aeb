#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/scratch.hpp"
#include "core/wide_number.hpp"
#include "hmm/durations/oldest_age.hpp"
#include "hmm/dynamics.hpp"
#include "hmm/online/evidence.hpp"
#include "kernels/one_step.hpp"

namespace markova::hmm {

/// Adds up the probabilities of a chain's states by the state that each is named for.
inline void sum_by_name(std::span<const double> probabilities, std::span<double> named) {
  for (std::size_t j = 0; j < named.size(); ++j) named[j] = probabilities[j];
  for (std::size_t first = named.size(); first < probabilities.size(); first += named.size()) {
    for (std::size_t j = 0; j < named.size(); ++j) named[j] += probabilities[first + j];
  }
}

/// The forward recursion, one step at a time, which can also run back over its last few steps. It
/// allocates only when it is made, or lengthened.
///
/// A step runs in plain doubles, with the floors of kernels/scaled.hpp so that a zero is a true
/// zero. If a prediction then comes out too small to be trusted, the step runs again in wide
/// numbers, and so do those after it until every prediction is in range again. With covariates
/// every step is wide, and predicts nothing until it is driven.
class Filter {
 public:
  /// It can run back `lag` steps. `dynamics` must outlive it.
  Filter(const Dynamics& dynamics, std::size_t lag);

  /// The chain that it was given, or a longer one, which lasts until the next lengthen() or
  /// restart().
  const Dynamics& dynamics() const { return *dynamics_; }
  /// Due before each step, since Poisson and negative binomial durations may need more ages. An
  /// Error at the model's limit.
  void make_room() {
    if (alarm_ && alarm_->rings([this](std::size_t state) { return predicted(state); })) lengthen();
  }
  /// Takes more ages, and keeps all that it knows.
  void lengthen();

  void restart();
  /// Starts after a step that had these probabilities.
  void restart(std::span<const double> filtered);
  /// Starts after the last step of `other`, which has no more ages, with a likelihood of 1.
  void restart(const Filter& other);

  /// Takes an observation's log-likelihood in each named state. False, with nothing changed, if no
  /// state can emit it.
  bool step(const Evidence& given);
  /// With covariates: the logarithms of the moves out of the last step, laid out like the table.
  void drive(std::span<const double> moves);

  /// Those of the last step, for each of the chain's states.
  std::span<const double> evidence() const { return {frames_[now_].evidence, states_}; }
  /// P(state at the last step | all steps).
  std::span<const double> filtered() const { return {frames_[now_].filtered, states_}; }
  /// P(state at the next step | all steps). With end probabilities they sum to less than 1.
  core::WideNumber predicted(std::size_t state) const { return frames_[now_].prediction(state); }
  double log_likelihood() const { return likelihood_.log() + log_factor_; }

  /// P(state at the last step | all steps, and that the sequence ends there). False if it cannot.
  bool end(std::span<double> smoothed);
  /// Turns the smoothed probabilities of the step `back` steps ago into those of the one before.
  void step_back(std::size_t back, std::span<double> smoothed);

 private:
  using Wide = core::WideNumber;

  /// One step: its observation, its states, and those that it predicts for the next.
  struct Frame : kernels::one_step::Outputs {
    /// These two count instead if `is_wide`.
    Wide* wide_filtered;
    Wide* wide_predicted;
    /// Null unless they vary.
    Wide* moves;
    bool is_wide = false;

    Wide prediction(std::size_t j) const { return is_wide ? wide_predicted[j] : predicted[j]; }
    /// Takes the first `count` states from `other`.
    void copy(const Frame& other, std::size_t count);
  };

  std::size_t next() const { return now_ + 1 == frames_.size() ? 0 : now_ + 1; }
  Frame& frame(std::size_t back) {
    return frames_[back <= now_ ? now_ - back : now_ + frames_.size() - back];
  }

  Wide transition(const Frame& from, std::size_t slot) const {
    return from.moves != nullptr ? from.moves[slot] : dynamics_->transitions().values()[slot];
  }

  bool step_wide(const Frame& from, Frame& to);
  /// The step had the likelihood total * e^top.
  void advance(Wide total, double top);
  /// The highest evidence for any state that can be reached.
  double top_evidence(const Frame& from, const Frame& to) const;
  /// Takes `top` out of the evidence, and returns the sum by which `to` was then normalised.
  Wide weigh_wide(const Frame& from, const Frame& to, double top) const;
  void predict_wide(Frame& frame) const;
  /// Makes the plain predictions from the wide ones.
  void narrow(Frame& frame) const;
  /// False if a prediction cannot be trusted.
  bool predict_sparse(const Frame& frame) const;
  void multiply(const kernels::Moves& moves, const double* in, double* out) const;

  const Dynamics* dynamics_;
  const Dynamics* given_;
  /// Null unless it has been lengthened.
  std::shared_ptr<const Dynamics> longer_;
  std::optional<AgeAlarm> alarm_;
  const SemiringForm* form_;
  const Links* links_;
  std::size_t states_;
  std::size_t padded_;
  std::unique_ptr<core::Scratch> plain_;
  std::vector<Wide> wide_;
  std::vector<Wide> moves_;
  /// A ring, with a spare frame for the step that is being tried.
  std::vector<Frame> frames_;
  std::size_t now_ = 0;
  /// P(x) = likelihood_ * e^log_factor_.
  Wide likelihood_ = 1.0;
  double log_factor_ = 0;
};

}  // namespace markova::hmm
