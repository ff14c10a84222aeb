#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "emission/family.hpp"

// Families of one column, with a few numbers for each state. A Law gives their mathematics, and
// law.cpp does the rest: checks, gaps, freezing, limits and coordinates.
namespace markova::emission {

/// The parameters of one state, in the order of the law's slots.
using Theta = std::array<double, 3>;

struct Slot {
  enum class Kind : std::uint8_t {
    /// These two are in the data's units, and the second is floored like a standard deviation.
    location,
    deviation,
    positive,
    not_negative,
    probability,
    /// Any number, without units.
    real,
  };
  /// The limit at which a state has shrunk onto a point.
  enum class Collapse : std::uint8_t { never, at_least, at_most };

  std::string_view name;
  Kind kind;
  /// A fit stays within these, unless it starts outside.
  double least = -std::numeric_limits<double>::max();
  double most = std::numeric_limits<double>::max();
  Collapse collapse = Collapse::never;
  /// Larger values are refused, since the density would lose its digits.
  double largest = std::numeric_limits<double>::max();

  /// As in Family::append_coordinates(), and back.
  double coordinate(double value, const ColumnScale& scale) const;
  double value_at(double coordinate, const ColumnScale& scale) const;
  /// Throws Error unless the value at `index` suits it.
  void check(const Array& values, std::size_t index) const;
};

struct Support {
  double lowest;
  double highest;
  bool whole;
  /// What follows "is not".
  std::string_view description;

  /// False for NaN.
  bool excludes(double value) const {
    return value < lowest || value > highest || (whole && value > std::floor(value));
  }
  /// As in Density.
  std::string objection(double value) const;
};

inline constexpr Support all_counts{0, 0x1p53, true,
                                    "a count, which is a whole number from 0 to 2^53"};

/// One state's parameters on their way to new values.
class Move {
 public:
  Move(std::span<const Slot> slots, const Theta& theta, const UpdateRules& rules)
      : slots_(slots), theta_(theta), rules_(rules) {}

  const Theta& theta() const { return theta_; }
  double operator[](std::size_t slot) const { return theta_[slot]; }
  bool is_free(std::size_t slot) const { return !rules_.freezes(slots_[slot].name); }
  bool collapsed() const { return collapsed_; }
  double least(std::size_t slot) const;

  /// As near to `value` as the slot's limits allow, unless it is frozen.
  void set(std::size_t slot, double value);
  /// Sets a positive parameter to the root of `slope`, which has the sign of the derivative.
  void solve(std::size_t slot, const std::function<double(double)>& slope);

 private:
  double most(std::size_t slot) const;

  std::span<const Slot> slots_;
  Theta theta_;
  const UpdateRules& rules_;
  bool collapsed_ = false;
};

/// What a law's work on a block is given.
struct LawCells {
  /// One row, without gaps.
  Block x;
  std::span<const Theta> thetas;
  /// From Law::constants().
  std::span<const double> constants;
  std::int32_t* codes;
  /// Law::scratch_rows rows.
  Block scratch;
};

class Law {
 public:
  static constexpr std::size_t scratch_rows = 4;

  virtual ~Law() = default;

  virtual std::string_view name() const = 0;
  virtual std::span<const Slot> slots() const = 0;
  /// It includes 1, which stands in for a gap.
  virtual Support support() const = 0;
  /// A state that covers all of the data.
  virtual Theta blank(const ColumnScale& scale) const = 0;

  /// Whatever is worth computing once for all blocks.
  virtual std::vector<double> constants(std::span<const Theta> thetas) const = 0;
  virtual void log_likelihoods(const LawCells& cells, const Block& out) const = 0;

  /// For each state. The first of them is its weight.
  virtual std::size_t statistics_size() const = 0;
  virtual void accumulate(const LawCells& cells, const Block& weights,
                          double* statistics) const = 0;
  /// Raises one state's expected log-likelihood. A probability is not for this to set: it is the
  /// second statistic's share of the first.
  virtual void update(std::span<const double> /*statistics*/, Move& /*move*/) const {}
  /// As in Density.
  virtual bool imputes() const { return false; }

  virtual double draw(const Theta& theta, core::Random& random) const = 0;
  virtual Tails tails(const Theta& theta, double value) const = 0;
  virtual std::optional<Marginal> marginal(const Theta& theta) const = 0;
  virtual bool is_angle() const { return false; }
  virtual double sort_key(const Theta& theta) const { return theta[0]; }
};

/// `law` must outlive the results.
std::shared_ptr<const Family> make_law(const Law& law, const Parameters& parameters);
std::shared_ptr<const Family> blank_law(const Law& law, const Request& request);

template <class TheLaw>
inline const TheLaw law_instance = TheLaw();

/// For one column; for_each_column makes it a line of the registry.
template <class TheLaw>
inline constexpr Registration law_registration{
    TheLaw::family, false,
    [](const Parameters& parameters) { return make_law(law_instance<TheLaw>, parameters); },
    [](const Request& request) { return blank_law(law_instance<TheLaw>, request); }};

/// Draws of shape (T) or (T, D), as integers if they are `whole`.
Observations as_sample(Array draws, bool whole);
/// For a family that takes none: throws Error if `rules` has a prior on one of its parameters.
void refuse_priors(const Family& family, const UpdateRules& rules);

/// A probability for each state, such as that of a 1: its estimate, prior and coordinate.
namespace chance {
double estimate(std::string_view name, std::size_t state, const Array& present, double successes,
                double weight, const UpdateRules& rules);
double log_prior(std::string_view name, const Array& values, const UpdateRules& rules);
double coordinate(double probability);
double at(double coordinate);
}  // namespace chance

}  // namespace markova::emission
