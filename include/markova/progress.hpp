#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace markova {

struct FitProgress {
  /// "search", "fit" or "bootstrap".
  std::string_view stage = {};
  std::size_t states = 0;
  /// Of the best model so far; in a bootstrap, the replicates done.
  std::size_t iteration = 0;
  /// What the fit maximises. In the search it may be that of a part of the data.
  double log_likelihood = 0;
  /// An estimate of how much of the work is done, from 0 to 1. It never falls.
  double fraction = 0;
};

/// Called on the calling thread. Returning false stops the work.
using ProgressCallback = std::function<bool(const FitProgress&)>;

/// One line on a terminal, which appears only if the work takes longer than `delay`.
class ProgressBar {
 public:
  using Clock = std::chrono::steady_clock;

  explicit ProgressBar(Clock::duration delay = std::chrono::seconds(1))
      : next_(Clock::now() + delay) {}

  /// The text to write now; mostly none.
  std::string update(const FitProgress& progress);
  /// The text that removes the bar.
  std::string clear();

 private:
  Clock::time_point next_;
  std::size_t shown_ = 0;
};

}  // namespace markova
