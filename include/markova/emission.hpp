#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "markova/array.hpp"
#include "markova/table.hpp"

namespace markova {

namespace emission {
class Family;
}

/// Dense numbers, a sparse table, a word, or a list of words. A family accepts a dense Table in
/// place of an Array, and hands out a Table only when it is sparse.
using Parameter = std::variant<Array, Table, std::string, std::vector<std::string>>;

/// Every family is described by named parameters, so that files, front ends and printers need to
/// know none of them. The names are those of the model file.
using Parameters = std::vector<std::pair<std::string, Parameter>>;

/// What each state emits. Immutable, and cheap to copy.
class Emission {
 public:
  /// Any family by name. An unknown, missing or invalid parameter is an Error.
  Emission(std::string_view family, const Parameters& parameters);
  explicit Emission(std::shared_ptr<const emission::Family> family);

  /// Such as "categorical", "gaussian" and "poisson".
  static std::vector<std::string> families();
  /// Whether the named family emits symbols, so that a reader should keep its data as text.
  static bool emits_symbols(std::string_view family);

  std::string_view family() const;
  std::size_t states() const;
  /// Columns in one observation.
  std::size_t dimensions() const;
  std::size_t free_parameters() const;
  /// As InputFormat::words: what the numbers stand for in mixed columns of words.
  std::vector<std::vector<std::string>> words() const;

  /// `Emission(family(), parameters())` is this emission again, bit for bit.
  Parameters parameters() const;
  Parameter parameter(std::string_view name) const;
  /// A numeric parameter as a dense array: `model.emission().array("means")`.
  Array array(std::string_view name) const;

  const std::shared_ptr<const emission::Family>& implementation() const { return family_; }

 private:
  std::shared_ptr<const emission::Family> family_;
};

/// Parameters: "symbols" (words, or an Array of whole numbers; absent if the symbols are the codes
/// 0 to M - 1) and "probabilities" (N x M, dense or sparse). Two more may stand beside words, each
/// with a share for each state: "unseen" goes to other words, by how they begin and end and by
/// their shape, and "spread" of the rest goes evenly to all M.
struct Categorical : Emission {
  explicit Categorical(Table probabilities, std::vector<std::string> symbols = {});
};

/// Each symbol depends on the state and on the symbol before it:
///
///     P(k | state j, previous i) = (1 - backoff(j, i)) * given_previous(j * M + i, k)
///                                  + backoff(j, i) * probabilities(j, k)
///
/// The first symbol, one after a gap, and one whose row of "given_previous" is all 0 come from
/// "probabilities" alone. Parameters: those of Categorical, "given_previous" (N * M x M, or
/// N x M x M) and "backoff" (N x M; absent if all are 0). Each may be sparse.
struct Bigram : Emission {
  Bigram(Table probabilities, Table given_previous, std::vector<std::string> symbols = {});
};

struct GaussianOptions {
  /// "full", "diagonal", "spherical" or "tied". If empty, it follows from the shapes.
  std::string covariance = {};
};

/// Parameters: "covariance" (the type), "means" and "covariances", in the shapes they were given.
/// Means are (N) or (N, D). Covariances are (N, D, D) if full, (N, D) if diagonal, (N) if spherical
/// and (D, D) if tied. With one column, (N) serves for all but tied, which takes one number.
struct Gaussian : Emission {
  Gaussian(Array means, Array covariances, const GaussianOptions& options = {});
};

/// Parameters: "rates", (N) or (N, D) for D independent counts.
struct Poisson : Emission {
  explicit Poisson(Array rates);
};

/// Likelihoods from a model of your own, such as a neural network. An observation is a row of N
/// natural logarithms, log P(x_t | state); -inf rules a state out, and a row of NaN is a gap.
/// Parameters: "states".
struct Precomputed : Emission {
  explicit Precomputed(std::size_t states);
};

}  // namespace markova
