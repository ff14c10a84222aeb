#include "hmm/training/logit_search.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "emission/column_scale.hpp"
#include "hmm/training/explorer.hpp"
#include "hmm/training/forms.hpp"
#include "hmm/training/logit_start.hpp"

namespace markova::hmm {
namespace {

// From coefficients of 0, one outlying covariate can hold them near 0 for good. So the search sees
// the median in its place.
Observations with_tame_covariates(const Observations& x) {
  // About 13 standard deviations of a normal covariate.
  constexpr double most_spreads = 10;
  const Observations& given = x.covariates();
  const std::vector<emission::ColumnScale> usual = emission::column_scales(given);
  Array tame = Array::uninitialized({given.steps(), given.columns()});
  for (std::size_t row = 0; row < given.steps(); ++row) {
    for (std::size_t k = 0; k < given.columns(); ++k) {
      const double value = given.value(row, k);
      const bool is_wild = std::abs(value - usual[k].centre) > most_spreads * usual[k].spread;
      tame(row, k) = is_wild ? usual[k].centre : value;
    }
  }
  return x.with_covariates(std::move(tame)).with_input(x.input());
}

}  // namespace

Estimate search_with_covariates(const Trainer& trainer, TrainingData part, const Estimate& blank,
                                const Estimate& plain, const FitOptions& options,
                                const Stopping& stopping, Monitor& monitor) {
  part.x = with_tame_covariates(part.x);
  // Under separation no climb would end, and the caller takes the best of them further anyway.
  Stopping brief = stopping;
  brief.max_iterations = std::min(stopping.max_iterations, longest_exploration / 3);
  Explorer explorer(part, trainer, blank, options, brief, monitor);
  std::vector<Climb> climbs = explorer.from(openings(plain, options, part));
  // Where the covariates are most of what tells the states apart, a plain model finds others.
  const auto open = [&](const Estimate& start) { return openings(start, options, part).back(); };
  std::ranges::move(explorer.from_starts(open), std::back_inserter(climbs));
  rank(climbs);
  Estimate best = climbs[0].estimate();
  // A climb that was interrupted before it began is still the blank one.
  if (best.dynamics->form() == nullptr) return openings(plain, options, trainer.data())[0];
  best.dynamics = centred_on(*best.dynamics, trainer.data(), options.freeze);
  return best;
}

}  // namespace markova::hmm
