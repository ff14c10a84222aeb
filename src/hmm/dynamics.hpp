#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/lazy.hpp"
#include "kernels/recursion.hpp"
#include "markova/array.hpp"
#include "markova/table.hpp"

namespace markova::hmm {

/// The non-zero transitions, grouped by the state that they enter, or by the one they leave.
struct Links {
  std::vector<std::uint32_t> starts;
  /// The state at the other end.
  std::vector<std::uint32_t> others;
  /// The index in the table's values.
  std::vector<std::size_t> slots;
};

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
};

/// The hidden chain of a model, with the forms that the kernels take made on first use.
class Dynamics {
 public:
  /// Nothing is checked.
  Dynamics(Array start, Table transitions, std::optional<Array> end);

  std::size_t states() const { return start_.size(); }
  const Array& start() const { return start_; }
  const Table& transitions() const { return transitions_; }
  const std::optional<Array>& end() const { return end_; }

  /// Whether the fast kernels visit only the non-zero transitions, however the table is stored.
  bool runs_sparse() const { return runs_sparse_; }
  std::size_t nonzeros() const { return nonzeros_; }

  const Links& links_into() const;
  const SemiringForm& scaled() const;
  const SemiringForm& wide() const;
  const SemiringForm& max_plus() const;
  const Table& log_transitions() const;

 private:
  template <class Convert>
  SemiringForm make_form(Convert convert, bool sparse, bool both_ways) const;

  Array start_;
  Table transitions_;
  std::optional<Array> end_;
  std::size_t nonzeros_;
  bool runs_sparse_;
  core::Lazy<Links> links_into_;
  core::Lazy<Links> links_out_of_;
  core::Lazy<SemiringForm> scaled_;
  core::Lazy<SemiringForm> wide_;
  core::Lazy<SemiringForm> max_plus_;
  core::Lazy<Table> log_transitions_;
};

}  // namespace markova::hmm
