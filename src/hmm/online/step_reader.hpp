#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "hmm/model.hpp"
#include "hmm/online/evidence.hpp"

namespace markova::hmm {

/// The log-likelihoods of one observation at a time, a value for each named state. They last until
/// the next call. A bad observation is an Error that does not say where it is.
class StepReader {
 public:
  /// `model` must outlive it.
  static std::unique_ptr<StepReader> of(const Model& model);
  virtual ~StepReader() = default;

  virtual Evidence read(std::span<const double> row) = 0;
  virtual Evidence read(std::string_view symbol) = 0;

  /// What was last read becomes what the next observation follows; or nothing does.
  virtual void advance() {}
  virtual void forget() {}
  /// That as a context of a SymbolTable.
  virtual std::size_t context() const { return 0; }
  /// Or as the rows of numbers that the family remembers, the oldest first.
  virtual std::span<const double> history() const { return {}; }
};

}  // namespace markova::hmm
