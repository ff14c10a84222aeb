#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "hmm/durations/oldest_age.hpp"
#include "hmm/dynamics.hpp"
#include "markova/results.hpp"

namespace markova::hmm {

/// Viterbi's recursion, one step at a time. The best paths into the states that are still possible
/// form a tree; whatever follows, the best path of all runs along its trunk, which is therefore
/// settled and cut off. A node is a stay in one state, so the tree grows only with changes of
/// state. Scores are rounded as in kernels/max_plus.hpp, which makes ties fall the same way.
class Survivors {
 public:
  /// `dynamics` must outlive it.
  explicit Survivors(const Dynamics& dynamics);

  void restart();
  /// Whether the next step needs a chain with more ages.
  bool needs_more_ages() const;
  /// Goes on with `longer`, a chain of the same model with no fewer ages, which must outlive it.
  void adopt(const Dynamics& longer);
  /// Takes an observation's log-likelihoods, and appends the named states that it makes certain.
  /// False, with nothing changed, if no path can go on; after hurry(), that need not be the data's
  /// fault. `into` are the max-plus moves into this step.
  bool step(std::span<const double> evidence, const kernels::Moves& into, Path& settled);
  /// Gives up the paths that part from the best one earliest, so that some states are settled.
  void hurry(Path& settled);
  /// Settles the best path so far, and goes on from a step with these probabilities.
  void resume(std::span<const double> filtered, Path& settled);

  std::size_t open_steps() const { return open_steps_; }
  /// Appends the open steps of the best path; with `ending`, of the best that can end, if any can.
  void trace(bool ending, Path& path) const;

 private:
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

  struct Stay {
    std::size_t state = none;
    std::size_t steps = 0;
    std::size_t parent = none;
    std::size_t children = 0;
    /// The exclusive or of the children's places, which is the child if there is only one.
    std::size_t child = 0;
  };

  std::int32_t name_of(const Stay& stay) const {
    return static_cast<std::int32_t>(dynamics_->named(stay.state));
  }
  std::size_t best_state(bool ending) const;
  /// Moves on to `next_delta_`, each of whose possible states follows the node `parents_` names.
  void grow(Path& settled);
  std::size_t add_leaf(std::size_t state, std::size_t parent);
  /// For a node that is no state's leaf: drops it if it leads nowhere, and so on towards the root.
  void prune(std::size_t node);
  void cut_trunk(Path& settled);

  const Dynamics* dynamics_ = nullptr;
  const SemiringForm* form_ = nullptr;
  std::optional<AgeAlarm> alarm_;
  std::size_t states_ = 0;
  /// The score of the best path into each state, less the best of all; and that path's last node.
  std::vector<double> delta_;
  std::vector<std::size_t> leaves_;
  std::vector<double> next_delta_;
  std::vector<std::size_t> parents_;
  std::vector<Stay> nodes_;
  std::vector<std::size_t> unused_;
  /// Its own steps are settled.
  std::size_t root_ = 0;
  std::size_t open_steps_ = 0;
  bool started_ = false;
};

}  // namespace markova::hmm
