#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "markova/emission.hpp"
#include "markova/observations.hpp"

// The rules that covariates obey, wherever they come from.
namespace markova::hmm {

class Dynamics;

/// Neither a covariate nor a coefficient is larger, so no sum of their products overflows.
inline constexpr double largest_covariate = 1e100;

inline bool is_usable(double covariate) { return std::abs(covariate) <= largest_covariate; }
/// The last row of a sequence does not.
bool drives_a_move(const Observations& x, std::size_t row);

/// "covariate 'rain'", or "covariate 2" if there are no names.
std::string covariate_name(std::span<const std::string> names, std::size_t k);
/// "1 covariate".
std::string count_covariates(std::size_t count);
/// What is wrong with the first of one step's covariates that is not usable, if any is not.
std::optional<std::string> objection_to(std::span<const double> covariates,
                                        std::span<const std::string> names);

/// Throws Error unless the chain takes this many covariates, which may be none.
void require_covariates(const Dynamics& dynamics, std::size_t count);
void require_covariates(const Dynamics& dynamics, const Observations& x);
/// Throws Error for the first covariate that drives a move and is not usable.
void check_covariates(const Observations& x);

/// Rows that were given for steps yet to come: one sequence of them for all, or one for each.
class RowsAhead {
 public:
  /// `what` names them in messages. Each sequence needs from `fewest` to `most` rows.
  RowsAhead(const Observations& rows, std::string_view what, std::size_t sequences,
            std::size_t fewest, std::size_t most);

  const Observations& rows() const { return rows_; }
  std::size_t first(std::size_t sequence) const {
    return rows_.boundaries()[rows_.sequences() == 1 ? 0 : sequence];
  }
  std::size_t length(std::size_t sequence) const {
    return rows_.boundaries()[rows_.sequences() == 1 ? 1 : sequence + 1] - first(sequence);
  }
  std::size_t longest() const;
  /// A copy of the first lengths[s] rows of each sequence s.
  Observations take(std::span<const std::size_t> lengths) const;

 private:
  Observations rows_;
};

/// Throws Error unless the emissions take these regressors, all of them finite or missing.
void check_regressors(const Emission& emission, const Observations& regressors);

}  // namespace markova::hmm
