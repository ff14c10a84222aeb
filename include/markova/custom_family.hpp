#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "markova/array.hpp"

namespace markova {

/// An emission family of your own. It describes one state; the library sees to the others, to gaps,
/// checks, the search and files. Its methods run on many threads at once, and may throw.
///
/// `theta` holds the state's parameters end to end, in their declared order. `x` is a block of at
/// least one observation, (rows) or (rows, columns), all in the support and without gaps.
class CustomFamily {
 public:
  /// What a parameter may be. A fit floors a deviation, a variance and a positive number, and its
  /// search avoids a state that needs it.
  enum class Range : std::uint8_t {
    real,
    /// These three are in the data's units: those of column k for a parameter's number k.
    location,
    deviation,
    variance,
    positive,
    probability,
    /// Probabilities that sum to 1.
    distribution,
  };

  enum class Support : std::uint8_t {
    real,
    positive,
    not_negative,
    /// Without 0 and 1.
    unit_interval,
    counts,
  };

  struct Declared {
    std::string name;
    Range range = Range::real;
    /// Numbers for each state. The parameter has shape (N) if it is 1, else (N, size).
    std::size_t size = 1;
  };

  struct Form {
    /// Names are made of ASCII letters, digits and underscores.
    std::string name;
    std::vector<Declared> parameters;
    Support support = Support::real;
    std::size_t columns = 1;
    /// For calls that are costly whatever their size: blocks then have tens of thousands of rows in
    /// place of hundreds, and their results for all the data are kept during a pass.
    bool large_blocks = false;
  };

  struct Moments {
    double mean;
    double variance;
  };

  using Theta = std::span<const double>;

  explicit CustomFamily(Form form) : form_(std::move(form)) {}
  virtual ~CustomFamily() = default;

  const Form& form() const { return form_; }

  /// A natural logarithm for each row; -inf where it is impossible.
  virtual Array log_density(const Array& x, Theta theta) const = 0;

  /// For fits: K numbers about each observation, as (K, rows). K never changes.
  virtual std::optional<Array> statistics(const Array& /*x*/, Theta /*theta*/) const { return {}; }
  /// The next theta, given the K means of those numbers, weighted by the state's probability. It
  /// must not lower the mean log-density under the same weights.
  virtual std::vector<double> update(std::span<const double> /*means*/, Theta /*theta*/) const {
    return {};
  }
  /// A theta that covers rows from all over the data. If empty, a location and a deviation or
  /// variance are the data's own, a real number is 0, a positive one 1, and probabilities are even.
  virtual std::vector<double> start(const Array& /*x*/) const { return {}; }

  /// For samples and the bootstrap: `rows` draws, shaped like `x`, that depend only on `seed`.
  virtual std::optional<Array> sample(std::size_t /*rows*/, std::uint64_t /*seed*/,
                                      Theta /*theta*/) const {
    return {};
  }
  /// For residuals and forecasts of one column: P(X <= value).
  virtual std::optional<double> cdf(double /*value*/, Theta /*theta*/) const { return {}; }
  /// For forecasts, and to put fitted states in order; without it, that goes by theta[0].
  virtual std::optional<Moments> moments(Theta /*theta*/) const { return {}; }

 private:
  Form form_;
};

/// From now on, the family's name serves like any other: in an Emission, in FitOptions and in a
/// model file. It replaces an earlier one of yours with that name, except in existing models.
void register_family(std::shared_ptr<const CustomFamily> family);

}  // namespace markova
