#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/scratch.hpp"
#include "hmm/engine/move_reader.hpp"
#include "hmm/engine/problem.hpp"
#include "kernels/recursion.hpp"
#include "kernels/target.hpp"
#include "kernels/transfer.hpp"

namespace markova::hmm {

using kernels::Block;
using kernels::Planes;
using kernels::Steps;

/// Expected transitions in the forms that the recursions find them. Each is sized on first use.
struct TransitionSums {
  /// Still to be multiplied by the transitions: N x N, or by the links into each state if the model
  /// runs sparse.
  std::vector<double> scaled;
  /// Laid out like the values of the table.
  std::vector<double> wide;
  /// In place of both where the moves vary: LogitSums.
  std::vector<double> logit;
};

/// The state of some lanes in one semiring, and everything that is done to one lane at a time.
/// A new recursion's lanes are all idle.
class Recursion {
 public:
  enum class Opening : std::uint8_t {
    start,
    /// Every state is possible.
    guess,
    /// No state is, so the lane adds nothing to any result.
    idle,
  };

  virtual ~Recursion() = default;

  /// How many of a block's two planes it uses.
  virtual std::size_t planes() const { return 2; }

  /// Fills the planes with the cells' likelihoods, and may clear planes.offsets.
  virtual void load(const emission::Cells& cells, const kernels::CellRows& rows,
                    Planes& planes) const = 0;
  /// If the moves vary, those of a block must be loaded before it runs forward or backward.
  bool varies() const { return varies_; }
  void load_moves(const kernels::CellRows& rows, const Block& block);
  virtual void open(std::size_t lane, Opening opening) = 0;
  virtual void forward(const Planes& planes, const Steps& steps) = 0;
  /// The log-probability of a lane's steps so far, and if `ending` of stopping there.
  virtual double close(std::size_t lane, bool ending) = 0;
  /// Writes the logarithms of a lane's prediction, less their total, and returns that total.
  virtual double snapshot(std::size_t lane, std::span<double> out) const = 0;
  /// True once a state may have been lost, after which no result can be used.
  virtual bool lost() const { return false; }
  /// What the pass wants of each cell, when it does not run backward.
  virtual void emit(const Planes& /*planes*/, const Block& /*out*/) const {}

  /// The next step backward is the last of this lane's stretch, and is at `cell`. All that
  /// the stretch then yields is multiplied by `weight`.
  virtual void turn(std::size_t lane, const Planes& planes, std::size_t cell, bool ending,
                    double weight) = 0;
  /// Whether this lane's transitions count from the next step backward on.
  void set_counting(std::size_t lane, bool counting) const {
    backward_.counting[lane] = counting ? 1 : 0;
  }
  /// Writes gamma, or the path as one row.
  virtual void backward(const Planes& planes, const Steps& steps, const Block& out) = 0;
  /// For Pass::count: called after each block has run backward, and after the last.
  virtual void count_block(const Planes& /*planes*/, TransitionSums& /*sums*/) {}
  virtual void count_rest(TransitionSums& /*sums*/) {}

  /// All that forward() carries from step to step; a copy of it is a checkpoint.
  std::span<double> forward_state() { return {memory_.data(), forward_size_}; }

 protected:
  using Semiring = MoveReader::Semiring;

  Recursion(const Problem& problem, Semiring semiring, Pass pass, std::size_t lanes);

  const kernels::Moves& into() const { return varying_ ? varying_->into() : form_.into; }
  const kernels::Moves& out_of() const { return varying_ ? varying_->out_of() : form_.out_of; }

  const Weights& opening_weights(Opening opening) const {
    return opening == Opening::start ? form_.start : form_.ones;
  }
  const Weights& ending_weights(bool ending) const { return ending ? form_.end : form_.ones; }
  std::size_t at(std::size_t state, std::size_t lane) const { return state * lanes_ + lane; }
  /// The density's log-likelihoods, or with `prefer_plain` its plain ones if it has them, in which
  /// case it returns true. A known state rules out the others.
  bool fill(const emission::Cells& cells, const kernels::CellRows& rows, const Block& out,
            bool prefer_plain) const;
  /// The doubles in a vector over states, with its padding.
  std::size_t padded_size() const;

  const Problem& problem_;
  bool varies_;
  /// The states in a group of sparse moves.
  std::size_t group_width_;
  const SemiringForm& form_;
  Pass pass_;
  std::size_t states_;
  std::size_t lanes_;
  kernels::ForwardState forward_;
  kernels::BackwardState backward_;
  /// Made for the first block, which has the stride of all.
  std::unique_ptr<MoveReader> varying_;

 private:
  Semiring semiring_;
  std::size_t vector_size_;
  std::size_t forward_size_;
  core::Scratch memory_;
};

std::unique_ptr<Recursion> scaled_recursion(const Problem& problem, Pass pass, std::size_t lanes);
std::unique_ptr<Recursion> wide_recursion(const Problem& problem, Pass pass, std::size_t lanes);
std::unique_ptr<Recursion> max_plus_recursion(const Problem& problem, Pass pass, std::size_t lanes);

/// Calls `attempt(recursion)` with the fastest recursion for the pass, and again with one that
/// cannot lose a state if the first did.
template <class Attempt>
void with_exact_recursion(const Problem& problem, Pass pass, std::size_t lanes, Attempt attempt) {
  if (!wants_logarithms(pass)) {
    const auto fast =
        (pass == Pass::viterbi ? max_plus_recursion : scaled_recursion)(problem, pass, lanes);
    attempt(*fast);
    if (!fast->lost()) return;
  }
  attempt(*wide_recursion(problem, pass, lanes));
}

/// Whether two snapshots are the same in every state, up to rounding.
bool snapshots_agree(std::span<const double> a, std::span<const double> b);

}  // namespace markova::hmm
