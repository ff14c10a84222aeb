#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "emission/family.hpp"
#include "hmm/dynamics.hpp"
#include "hmm/training/statistics.hpp"

namespace markova::hmm {

/// A model during a fit, with what the update that made it had to say.
struct Estimate {
  std::shared_ptr<const Dynamics> dynamics;
  std::shared_ptr<const emission::Family> family;
  std::vector<emission::Floored> floored = {};
  /// The expected number of steps in each state; empty if no update made it.
  std::vector<double> occupancy = {};
};

/// An estimate with its log-likelihood, and where one EM step leads from it.
struct Evaluated {
  Estimate estimate;
  double log_likelihood = 0;
  Estimate next = {};
};

/// Training is model, statistics, update; its kinds differ only in where the weights come from.
class Trainer {
 public:
  using Gather = std::function<Statistics(const Problem&)>;

  /// `x` and `rules` must outlive it.
  Trainer(const Observations& x, const emission::UpdateRules& rules, std::size_t threads)
      : x_(x), rules_(rules), threads_(threads) {}

  const Observations& x() const { return x_; }
  const emission::UpdateRules& rules() const { return rules_; }
  std::size_t threads() const { return threads_; }

  /// One update from the statistics that `gather` finds. Probabilities with no count stay as they
  /// are.
  Evaluated update(Estimate estimate, const Gather& gather) const;
  /// One step of Baum-Welch.
  Evaluated step(Estimate estimate) const;
  double score(const Estimate& estimate) const;

 private:
  const Observations& x_;
  const emission::UpdateRules& rules_;
  std::size_t threads_;
};

/// The largest difference between any two corresponding parameters.
double largest_change(const Estimate& before, const Estimate& after);

/// The rows of `counts` and `end_counts`, plus `smoothing`, as probabilities in the form of `old`.
std::shared_ptr<const Dynamics> normalize_counts(const Dynamics& old,
                                                 std::span<const double> start_counts,
                                                 Buffer<double> counts,
                                                 std::span<const double> end_counts,
                                                 double smoothing);

}  // namespace markova::hmm
