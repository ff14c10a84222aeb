#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/lazy.hpp"
#include "emission/categorical.hpp"

namespace markova::emission {

/// For symbols whose likelihoods take some work. It lists the distinct *cases* of the data, works
/// out each once, and gives the engine a tape of their numbers. Statistics are counts by case.
class CaseDensity : public Density {
 public:
  double cost() const override { return 2 + 0.5 * static_cast<double>(states()); }
  NumberView tape(const Observations& x) const override;
  kernels::CodeRange code_range() const override;
  bool read(const Cells& cells) const override;
  void log_likelihoods(const Cells& cells, const Block& out) const override;
  bool likelihoods(const Cells& cells, const Block& out) const override;
  std::size_t statistics_size() const override { return table_.size(); }
  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override;
  void describe(Basis& basis, std::size_t first) override;

  /// Leaves in `statistics` the rows of the known symbols, and returns keys for their cases that
  /// mean the same in any data. The keys rise.
  std::vector<std::uint64_t> keep_known(Buffer<double>& statistics) const;
  /// Takes those cases for its own. It is then good only for an update from such statistics.
  void adopt(std::span<const std::uint64_t> keys);

 protected:
  /// Indices of the alphabet. Past its end, `symbol` is a gap or an unseen word, and `previous`
  /// says that there is no known symbol before it.
  struct Case {
    std::size_t previous;
    std::size_t symbol;
  };

  /// Fills the table from `base`. Throws Error for a symbol that it does not take.
  CaseDensity(const CategoricalFamily& base, const Observations& x, bool with_previous);

  /// Turns the probabilities that the base gives the cases into the family's own.
  virtual void refine_table() {}

  std::size_t states() const { return table_.shape()[1]; }
  /// The statistics of the known symbols, a row for each.
  Array by_symbol(std::span<const double> statistics) const;

  std::size_t symbols_;
  std::vector<Case> cases_;
  /// A row for each case, with its probability in each state.
  Array table_;

 private:
  void number_cases(std::span<const std::size_t> boundaries, std::size_t kinds, bool with_previous);
  void fill_table(std::span<const std::string> vocabulary);

  const CategoricalFamily& base_;
  Buffer<std::int32_t> tape_;
  core::Lazy<Array> logarithms_;
  core::Lazy<Array> floored_;
};

/// Those by which a blank bigram family is generalised from statistics in which every state has
/// emitted all the data.
UpdateRules pooling_rules(std::size_t symbols);

}  // namespace markova::emission
