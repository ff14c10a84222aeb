#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "markova/forecast.hpp"
#include "markova/hmm.hpp"

namespace markova {

/// What a stream found out over several steps. Each field goes on from where it last stopped.
struct StreamResults {
  /// Rows of Stream::filtered() and of Stream::smoothed().
  Array filtered;
  Array smoothed;
  /// The states that were settled.
  Path states;
};

/// Inference on one observation at a time, from HMM::stream(). It takes the sequence as still
/// running until finish(). For one thread at a time.
///
/// Its memory does not grow with the steps; but with StreamOptions::decode it holds a record for
/// each change of state on the paths that are still in the running.
class Stream {
 public:
  Stream(const HMM& model, const StreamOptions& options);
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  /// Takes the next observation, and returns filtered(). NaN is a missing value. A bad or
  /// impossible observation is an Error, which leaves the stream as it was.
  ///
  /// A step's `covariates` drive the move out of it. If they are left out or missing, drive() must
  /// give them before the next step or a forecast.
  std::span<const double> update(double value, std::span<const double> covariates = {}) {
    return update(std::span(&value, 1), covariates);
  }
  std::span<const double> update(std::span<const double> row,
                                 std::span<const double> covariates = {});
  std::span<const double> update(std::string_view symbol, std::span<const double> covariates = {});
  /// The same for one row of `x`.
  std::span<const double> update(const Observations& x, std::size_t row);
  /// A step at which nothing was observed.
  std::span<const double> skip(std::span<const double> covariates = {});
  /// Gives or replaces the covariates of the last step.
  void drive(std::span<const double> covariates);
  /// update() for each row of one sequence. After an Error, the rows before the bad one are in.
  StreamResults extend(const Observations& x);

  /// Ends the sequence, and counts its ending if the model has end probabilities. Returns the
  /// smoothed rows and the states that were still owed. The stream then starts anew.
  StreamResults finish();
  /// Starts anew, and drops what was owed.
  void reset();

  std::size_t steps() const;
  /// log P(x so far).
  double log_likelihood() const;

  // The spans below last until the next step.

  /// P(state now | x so far); empty before the first step.
  std::span<const double> filtered() const;
  /// P(state `lag` steps ago | x so far); empty until there is such a step. It costs `lag` steps.
  std::span<const double> smoothed();
  /// The next states of the most probable path, which the last step made certain; often none.
  std::span<const std::int32_t> settled() const;
  /// The states after all that were settled, on the path that is now the most probable.
  Path pending() const;

  Forecast forecast(const ForecastOptions& options = {}) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace markova
