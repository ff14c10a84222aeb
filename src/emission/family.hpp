#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/random.hpp"
#include "emission/rules.hpp"
#include "emission/tails.hpp"
#include "kernels/block.hpp"
#include "kernels/transfer.hpp"
#include "kernels/wishlist.hpp"
#include "markova/emission.hpp"
#include "markova/results.hpp"

// The seam between emissions and everything else. Inference sees only blocks of likelihoods, and
// training only flat statistics that merge by addition; a family sees neither sequences nor lanes.
namespace markova::emission {

using kernels::Block;
class Alphabet;
class Family;
struct Basis;
struct Definition;

/// A block of observations.
struct Cells {
  /// A row for each column of the data. None is infinite; NaN is a missing value.
  Block values;
  /// False promises that there is no NaN.
  bool missing = false;
  /// For the family's own use: an integer for each cell, and Density::scratch_rows() rows.
  std::int32_t* codes = nullptr;
  Block scratch;
  /// If true, `codes` holds each value's place in Density::code_range(), and `values` is not set.
  bool coded = false;
  /// For a family with much arithmetic to fetch meanwhile. It may be null.
  const kernels::Wishlist* wishes = nullptr;
};

/// A state with less weight than this keeps its parameters: its statistics are mostly rounding.
inline constexpr double least_weight = 1e-20;

/// Parameters that are frozen, or given a prior, together.
struct Group {
  std::string_view name;
  std::size_t free_parameters;
  /// Its prior is a Dirichlet's concentrations, rather than a Belief.
  bool is_distribution = false;
  /// Those of the free parameters that are 0, which a fit cannot move.
  std::size_t zeros = 0;
  /// Only a fit with labels moves it.
  bool needs_labels = false;
};

/// One column of what one state emits.
struct Marginal {
  double mean;
  double variance;
  /// Only whole numbers occur.
  bool whole = false;
};

/// A spread that was raised to its floor.
struct Floored {
  std::size_t state;
  std::size_t column;
};

struct Update {
  std::shared_ptr<const Family> family;
  std::vector<Floored> floored = {};
};

/// A family bound to one set of observations. Its const methods run on many threads at once.
class Density {
 public:
  virtual ~Density() = default;

  /// Roughly the processor cycles for one cell; it sizes the pieces of work.
  virtual double cost() const = 0;
  virtual std::size_t scratch_rows() const { return 0; }

  /// What the cells are read from, a row for each row of `x`, to which this is bound. A family with
  /// a memory makes its own, in which each row stands for all that it needs of the earlier ones.
  /// The rows can then be cut and reordered like any others.
  virtual NumberView tape(const Observations& x) const { return x.numbers(); }
  /// True if infinite values are for read() and objection() to judge.
  virtual bool takes_infinities() const { return false; }

  /// A family that only wants to know which of these a value is may be given Cells::coded.
  virtual kernels::CodeRange code_range() const { return {}; }
  /// The table that the likelihoods (`plain` or not) come from, if it is too large for the cache.
  virtual const double* far_table(bool /*plain*/) const { return nullptr; }
  /// Lists the cells' rows of that table, or of the statistics, which are laid out like it.
  virtual void wish(const Cells& /*cells*/, const double* /*table*/,
                    kernels::Wishlist& /*wishes*/) const {}

  /// Called on each block before anything else. False if a value is outside the support.
  virtual bool read(const Cells& /*cells*/) const { return true; }
  /// Why read() refuses this finite value; empty if it does not.
  virtual std::string objection(double /*value*/) const { return {}; }
  virtual std::string objection_in(std::size_t /*column*/, double value) const {
    return objection(value);
  }

  /// A row for each state. Only -inf means impossible, and a missing value gives 0.
  virtual void log_likelihoods(const Cells& cells, const Block& out) const = 0;
  /// A family that has plain likelihoods at hand, none above 1, can write those instead, passed
  /// through kernels::scaled::floored, and return true.
  virtual bool likelihoods(const Cells& /*cells*/, const Block& /*out*/) const { return false; }

  virtual std::size_t statistics_size() const = 0;
  /// Adds the cells to `statistics`, with a weight for each state and cell.
  virtual void accumulate(const Cells& cells, const Block& weights, double* statistics) const = 0;
  /// Moments are taken about a centre. If these were too far from it to be trusted, moves the
  /// centre and returns true, and the caller gathers them again with the same weights.
  virtual bool recentre(std::span<const double> /*statistics*/, const UpdateRules& /*rules*/) {
    return false;
  }
  /// Lists every centre that recentre() moves, for statistics that begin at `first`.
  virtual void describe(Basis& /*basis*/, std::size_t /*first*/) {}
  /// The family that maximises the expected log-likelihood.
  virtual Update update(Buffer<double> statistics, const UpdateRules& rules) const = 0;
  /// The family for statistics that were counted from labels. Unlike update(), it need not raise
  /// the likelihood, and may have another form.
  virtual Update generalise(Buffer<double> statistics, const UpdateRules& rules) const {
    return update(std::move(statistics), rules);
  }
  /// True if the statistics depend on the present parameters, even for fixed weights. Valid
  /// after accumulate().
  virtual bool imputes() const { return false; }
};

/// The parameters of one family, for all states. Immutable.
class Family {
 public:
  virtual ~Family() = default;

  virtual std::string_view name() const = 0;
  virtual std::size_t states() const = 0;
  virtual std::size_t dimensions() const = 0;
  virtual std::vector<Group> groups() const = 0;
  virtual Parameters parameters() const = 0;
  /// How many earlier observations a likelihood depends on.
  virtual std::size_t memory() const { return 0; }
  /// True if its Density reads the data once, to make a tape of its own.
  virtual bool makes_tape() const { return memory() > 0; }
  /// How many of the last columns are only conditioned on.
  virtual std::size_t regressors() const { return 0; }
  /// Null unless it emits symbols.
  virtual const Alphabet* symbols() const { return nullptr; }
  /// Whether words that are not among symbols() are valid too.
  virtual bool takes_unseen() const { return false; }

  /// `x` has dimensions() columns, and is text only if the family emits symbols. This family and
  /// `x` must outlive the result.
  virtual std::unique_ptr<Density> bind(const Observations& x) const = 0;
  /// `states` are sequences of these `lengths`, end to end.
  virtual Observations sample(const Path& states, std::span<const std::size_t> lengths,
                              core::Random& random) const = 0;
  /// A sample of the sequences of `x`, which keeps whatever the likelihood of `x` is conditional
  /// on.
  virtual Observations sample_like(const Path& states, const Observations& x,
                                   core::Random& random) const;

  /// Of one column alone. Throws Error if the values have no order.
  virtual Tails tails(std::size_t state, std::size_t column, double value) const = 0;
  /// True if a value's distribution depends on the data around it, and is given by tails_at().
  virtual bool is_conditional() const { return false; }
  /// NaN for a value that is only conditioned on.
  virtual Tails tails_at(std::size_t state, const Observations& x, std::size_t row,
                         std::size_t column) const {
    return tails(state, column, x.value(row, column));
  }
  /// Nothing if the values have no order.
  virtual std::optional<Marginal> marginal(std::size_t /*state*/, std::size_t /*column*/) const {
    return {};
  }
  /// If so, marginal() gives the mean direction, and 1 less the length of the mean unit vector.
  virtual bool is_angle(std::size_t /*column*/) const { return false; }

  /// The log-density of the prior, up to a constant. Throws Error if the prior does not suit.
  virtual double log_prior(const UpdateRules& rules) const = 0;
  /// A state with fewer steps than this can shrink onto them, and gain likelihood that means
  /// nothing.
  virtual double least_occupancy() const { return 0; }
  /// The share of a state's steps that its smallest component gets, which must be as many.
  virtual double least_share(std::size_t /*state*/) const { return 1; }

  /// Fitted states are put in rising order of this.
  virtual double sort_key(std::size_t state) const = 0;
  /// State j of the result is state order[j] of this.
  virtual std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const = 0;

  /// The parameters as a point in a space without units or boundaries, in which EM's steps can be
  /// extrapolated; and the family at another point, which is null if there is none.
  virtual void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const = 0;
  virtual std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                           const UpdateRules& rules) const = 0;
};

/// What a fit asks of a family before it has any parameters.
struct Request {
  const Observations& x;
  std::size_t states;
  std::string_view covariance;
  const UpdateRules& rules;
  /// Symbols to know besides those of `x`.
  std::span<const std::string> symbols = {};
  /// As in FitOptions.
  std::optional<std::size_t> components = {};
  std::optional<std::size_t> lags = {};
  std::span<const std::pair<std::string, std::string>> families = {};
};

/// A family's line in the registry.
struct Registration {
  std::string_view name;
  bool emits_symbols;
  std::shared_ptr<const Family> (*from_parameters)(const Parameters& parameters);
  std::shared_ptr<const Family> (*from_request)(const Request& request);
  /// In place of those two, for a user's own family.
  const Definition* definition = nullptr;

  std::shared_ptr<const Family> make(const Parameters& parameters) const;
  /// Identical states that suit the data. Fits begin by updating them from weights.
  std::shared_ptr<const Family> blank(const Request& request) const;
};

/// Throws Error, listing the families, if there is none of this name.
const Registration& find_family(std::string_view name);

/// Family::bind, after checking that the data has the family's form.
std::unique_ptr<Density> bind(const Family& family, const Observations& x);

}  // namespace markova::emission
