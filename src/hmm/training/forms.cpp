#include "hmm/training/forms.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/fail.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/model.hpp"
#include "hmm/training/excerpt.hpp"
#include "hmm/training/explorer.hpp"
#include "hmm/training/logit_start.hpp"

namespace markova::hmm {

bool asks_for_form(const FitOptions& options, const Observations& x) {
  const bool has_durations =
      !options.durations.empty() || (options.init && options.init->durations());
  if (has_durations && (x.has_covariates() || (options.init && options.init->covariates())))
    core::fail("a model takes only one of durations and covariates");
  return !options.durations.empty() || x.has_covariates();
}

std::size_t zeros_of_form(const FitOptions& options) {
  if (!options.init || !options.init->durations()) return 0;
  const Dynamics& chain = *options.init->implementation().dynamics;
  return DurationForm::of(chain)->zeros(chain.plain());
}

std::vector<Estimate> openings(const Estimate& plain, const FitOptions& options,
                               const TrainingData& data) {
  const std::vector<std::shared_ptr<const Dynamics>> chains =
      data.x.has_covariates() ? logit_openings(*plain.dynamics, data)
                              : duration_openings(*plain.dynamics, plain.occupancy, options);
  std::vector<Estimate> all(chains.size(), plain);
  for (std::size_t k = 0; k < all.size(); ++k) all[k].dynamics = chains[k];
  return all;
}

Ascent search_form(const Trainer& trainer, const Estimate& blank, std::span<const Estimate> plain,
                   const FitOptions& options, const Stopping& stopping, Monitor& monitor) {
  // An excerpt would cut stays short. Large data leaves little doubt about the states, so there
  // only the best plain model is opened, and a few steps choose among its openings.
  const Excerpts excerpts(trainer, blank, false);
  const bool is_large = !excerpts.are_all();
  std::vector<Estimate> starts;
  for (const Estimate& estimate : plain.first(is_large ? 1 : plain.size()))
    std::ranges::move(openings(estimate, options, trainer.data()), std::back_inserter(starts));

  std::vector<Climb> climbs;
  climbs.reserve(starts.size());
  for (const Estimate& start : starts) climbs.emplace_back(start, options.accelerate);
  try {
    if (!is_large) {
      const TrainingData all = excerpts.spread();
      climbs = Explorer(all, trainer, blank, options, stopping, monitor).from(starts);
    } else if (climbs.size() > 1) {
      for (Climb& climb : climbs)
        climb.run(trainer, {std::min<std::size_t>(stopping.max_iterations, 3), stopping.tolerance});
      rank(climbs);
    }
  } catch (const core::Interrupted&) {
    return {climbs[0], StopReason::interrupted};
  }
  return conclude(std::move(climbs), trainer, stopping, monitor);
}

}  // namespace markova::hmm
