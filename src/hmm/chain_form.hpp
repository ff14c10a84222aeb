#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "markova/array.hpp"

namespace markova::hmm {

class Dynamics;
struct ChainCounts;
struct Rules;

/// Parameters that turn a plain chain over the named states into the chain that runs: durations, or
/// the effects of covariates. Training knows them only through this. Immutable, and always shared.
class ChainForm : public std::enable_shared_from_this<ChainForm> {
 public:
  virtual ~ChainForm() = default;

  /// "durations" or "covariates", by which a fit can freeze it.
  virtual std::string_view name() const = 0;
  /// Those that a fit can move, by the names that the bootstrap reports.
  virtual std::vector<std::pair<std::string, Array>> parameters() const = 0;
  virtual std::size_t free_parameters(const Dynamics& plain) const = 0;

  /// The chain that runs, whose form() is this and whose plain() is `plain`.
  virtual std::shared_ptr<const Dynamics> over(std::shared_ptr<const Dynamics> plain) const = 0;
  /// The M-step of `old`, a chain of this form, with that of its plain chain.
  virtual std::shared_ptr<const Dynamics> update(const Dynamics& old, ChainCounts counts,
                                                 const Rules& rules) const = 0;
  /// Up to a constant; update() maximises the expected log-likelihood plus this.
  virtual double log_prior(const Rules& /*rules*/) const { return 0; }
  /// Sentences about parameters that a fit left at a limit.
  virtual std::vector<std::string> notes(const Dynamics& /*plain*/,
                                         std::span<const std::string> /*states*/) const {
    return {};
  }

  /// State j of the result is state order[j] of this.
  virtual std::shared_ptr<const ChainForm> reordered(std::span<const std::size_t> order) const = 0;

  /// As for an emission::Family. at() takes its share from the front of `coordinates`, and gives
  /// null if there is no form at that point.
  virtual void append_coordinates(std::vector<double>& out) const = 0;
  virtual std::shared_ptr<const ChainForm> at(std::span<const double>& coordinates,
                                              const Dynamics& plain) const = 0;
};

}  // namespace markova::hmm
