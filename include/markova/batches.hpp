#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "markova/fit.hpp"
#include "markova/observations.hpp"

namespace markova {

/// Some whole sequences of a larger set of data.
struct Batch {
  Observations x = {};
  /// As in FitOptions.
  std::optional<Observations> labels = {};
  std::vector<double> weights = {};
  /// What the sequences are called, if they have names. A name that comes in two batches is an
  /// Error, since that sequence has been cut.
  std::vector<std::string> groups = {};
};

/// Data that is read a batch at a time, again for each pass over it.
class Batches {
 public:
  /// Keeps nothing of the batch, whose memory may be used for the next.
  using Take = std::function<void(const Batch&)>;

  /// Each call of `read` must hand the same batches to its argument, in the same order. A fit that
  /// meets other data throws Error.
  explicit Batches(std::function<void(const Take&)> read) : read_(std::move(read)) {}

  void read(const Take& take) const { read_(take); }

 private:
  std::function<void(const Take&)> read_;
};

/// The fit of all the batches laid end to end, up to rounding, in memory bounded by the largest.
///
/// Labels come with the batches, and weights with them or in `options`. Criterion::held_out needs
/// FitOptions::held_out, and a left-to-right fit from labels needs `init` or numbers as labels.
Fit fit(const Batches& batches, const FitOptions& options);

}  // namespace markova
