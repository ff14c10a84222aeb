#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "markova/fit.hpp"
#include "markova/hmm.hpp"

namespace markova {

struct StatisticsOptions {
  /// One for each sequence: 2 counts it twice.
  std::vector<double> weights = {};
  /// As in RunOptions.
  std::optional<Observations> known = {};
  std::size_t threads = 0;
};

/// As in FitOptions.
struct UpdateOptions {
  std::vector<std::string> freeze = {};
  Prior prior = {};
  double min_variance = 0;
};

/// All that one step of Baum-Welch needs to know of some sequences, under one model. Their size is
/// about that of the model. Immutable, and cheap to copy.
///
///     model = (Statistics(model, monday) + Statistics(model, tuesday)).update(model);
class Statistics {
 public:
  Statistics(const HMM& model, const Observations& x, const StatisticsOptions& options = {});

  /// log P(x) under the model, by the weights.
  double log_likelihood() const;
  std::size_t steps() const;
  std::size_t sequences() const;

  /// Those of both sets of sequences. It is an Error if they are of different models.
  Statistics operator+(const Statistics& other) const;
  Statistics& operator+=(const Statistics& other) { return *this = *this + other; }

  /// The model after one step. It is an Error if `model` is not the one that these are of.
  HMM update(const HMM& model, const UpdateOptions& options = {}) const;

  std::string to_bytes() const;
  static Statistics from_bytes(std::string_view bytes);

 private:
  struct Contents;
  explicit Statistics(Contents contents);

  std::shared_ptr<const Contents> contents_;
};

}  // namespace markova
