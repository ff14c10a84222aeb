#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/lazy.hpp"
#include "hmm/chain_form.hpp"
#include "hmm/links.hpp"
#include "kernels/recursion.hpp"
#include "markova/array.hpp"
#include "markova/table.hpp"

namespace markova::hmm {

/// A vector or list of probabilities in one semiring's form.
struct Weights {
  Buffer<double> values;
  /// Wide only.
  Buffer<double> exponents = {};
};

/// A chain in one semiring's form.
struct SemiringForm {
  Weights start;
  Weights end;
  /// All ones: a guess at the state, and the ending of a sequence that is still running.
  Weights ones;
  kernels::Moves into = {};
  kernels::Moves out_of = {};
  /// What the moves point into.
  Weights into_weights = {};
  Weights out_of_weights = {};
  Buffer<double> bounds = {};
};

/// The hidden chain of a model, with the forms that the kernels take made on first use.
///
/// A chain of order 2 over N *named* states runs as one of order 1 over N + N * N states: j is the
/// first step of a sequence, in j, and N + i * N + j is a later step, in j after i. With durations,
/// a * N + j is step a + 1 of a stay in j. Either way a path of named states is one path that runs.
class Dynamics {
 public:
  /// Nothing is checked. `named` is N for order 2.
  Dynamics(Array start, Table transitions, std::optional<Array> end, std::size_t named = 0);
  /// The chain that `form` makes of `plain`.
  Dynamics(Array start, Table transitions, std::optional<Array> end,
           std::shared_ptr<const ChainForm> form, std::shared_ptr<const Dynamics> plain);

  std::size_t states() const { return start_.size(); }
  const Array& start() const { return start_; }
  const Table& transitions() const { return transitions_; }
  const std::optional<Array>& end() const { return end_; }

  std::size_t named_states() const { return named_; }
  /// Whether several states that run share each name.
  bool is_expanded() const { return named_ != states(); }
  std::size_t order() const { return is_expanded() && !form_ ? 2 : 1; }
  /// Null unless there are durations or covariates.
  const ChainForm* form() const { return form_.get(); }
  /// What the form was put over; without one, this chain.
  const Dynamics& plain() const { return plain_ ? *plain_ : *this; }
  /// This chain's form, if it has one, over another plain chain.
  std::shared_ptr<const Dynamics> with_plain(std::shared_ptr<const Dynamics> plain) const {
    return form_ ? form_->over(std::move(plain)) : plain;
  }
  /// Another form over the same plain chain. This chain must have a form.
  std::shared_ptr<const Dynamics> with_form(const ChainForm& form) const {
    return form.over(plain_);
  }
  /// What the user and the emission call a state.
  std::size_t named(std::size_t state) const { return state < named_ ? state : state % named_; }
  /// The state that a move to the named state `next` reaches.
  std::size_t after(std::size_t state, std::size_t next) const {
    if (!is_expanded()) return next;
    if (!form_) return named_ + named(state) * named_ + next;
    return next != named(state) ? next : state + named_ < states() ? state + named_ : state;
  }

  /// Whether the fast kernels visit only the non-zero transitions, however the table is stored.
  bool runs_sparse() const { return runs_sparse_; }
  std::size_t nonzeros() const { return nonzeros_; }

  /// `width` is the kernels::group_width() of the run.
  const Links& links(Direction direction, std::size_t width) const;
  const SemiringForm& scaled(std::size_t width) const;
  const SemiringForm& wide(std::size_t width) const;
  const SemiringForm& max_plus(std::size_t width) const;
  const Table& log_transitions() const;

 private:
  /// For groups of 1, 2, 4 and 8 states. Few are ever made, and a fit makes a chain at each step.
  template <class T>
  using ByWidth = std::array<core::Lazy<std::unique_ptr<T>>, 4>;

  /// A width of 0 asks for dense moves.
  template <class Convert>
  SemiringForm make_form(Convert convert, std::size_t width, bool both_ways) const;

  Array start_;
  Table transitions_;
  std::optional<Array> end_;
  std::size_t named_;
  std::size_t nonzeros_;
  bool runs_sparse_;
  std::shared_ptr<const ChainForm> form_;
  std::shared_ptr<const Dynamics> plain_;
  struct Forms {
    std::array<ByWidth<Links>, 2> links;
    ByWidth<SemiringForm> scaled;
    ByWidth<SemiringForm> wide;
    ByWidth<SemiringForm> max_plus;
  } forms_;
  core::Lazy<Table> log_transitions_;
};

/// The transitions with one more state, which every sequence comes from and ends in.
Table with_outside_state(const Dynamics& dynamics);

}  // namespace markova::hmm
