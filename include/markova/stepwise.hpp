#pragma once

#include <memory>
#include <string>
#include <vector>

#include "markova/fit.hpp"

namespace markova {

/// Textbook Baum-Welch, one step a call, for a caller with a stopping rule of its own. The data
/// and the options are checked once. For one thread at a time.
class Stepwise {
 public:
  /// `options` needs `init`. Its stopping rules, acceleration and progress do not apply.
  Stepwise(const Observations& x, FitOptions options);
  Stepwise(Stepwise&& other) noexcept;
  Stepwise& operator=(Stepwise&& other) noexcept;
  ~Stepwise();

  /// Updates the model. Returns log P(x) under the model before the update, without any prior.
  double step();
  HMM model() const;
  /// As Fit::notes.
  std::vector<std::string> notes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace markova
