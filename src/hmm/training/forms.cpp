#include "hmm/training/forms.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/durations/variations.hpp"
#include "hmm/model.hpp"
#include "hmm/training/coordinates.hpp"
#include "hmm/training/excerpt.hpp"
#include "hmm/training/explorer.hpp"
#include "hmm/training/logit_search.hpp"
#include "hmm/training/logit_start.hpp"

namespace markova::hmm {
namespace {

// Where a few steps lead the best few. A pass with durations is too dear to race them all.
std::vector<Estimate> most_promising(std::span<const Estimate> starts, const TrainingData& data,
                                     const Trainer& whole, const FitOptions& options,
                                     const Stopping& stopping) {
  const Trainer trainer(data, whole.rules(), 1, whole.watch());
  std::vector<Climb> climbs;
  climbs.reserve(starts.size());
  for (const Estimate& start : starts) climbs.emplace_back(start, options.accelerate);
  core::parallel_for(climbs.size(), whole.threads(), [&](std::size_t k) {
    climbs[k].run(trainer, {std::min<std::size_t>(stopping.max_iterations, 5), stopping.tolerance});
  });
  rank(climbs);
  std::vector<Estimate> best(std::min<std::size_t>(climbs.size(), 4));
  for (std::size_t k = 0; k < best.size(); ++k) best[k] = climbs[k].estimate();
  return best;
}

// Races variations of the durations of `best` on `data`, for as long as that leads higher. Nothing
// if it never does.
std::optional<Climb> with_other_durations(Estimate best, const TrainingData& data,
                                          const Trainer& whole, const Estimate& blank,
                                          const FitOptions& options, const Stopping& stopping,
                                          Monitor& monitor) {
  const Trainer trainer(data, whole.rules(), whole.threads(), whole.watch());
  std::optional<Climb> better;
  for (std::size_t round = 0; round < blank.dynamics->states() && !monitor.stopped(); ++round) {
    std::vector<Estimate> starts = duration_variations(trainer, blank, best, options);
    if (starts.empty()) break;
    starts = most_promising(starts, data, whole, options, stopping);
    Explorer explorer(data, whole, blank, options, stopping, monitor);
    const Climb rival = explorer.from(std::span(&best, 1))[0];
    // Beside it, those that cannot catch up drop out early.
    starts.push_back(rival.estimate());
    const Climb winner = explorer.from(starts)[0];
    const bool is_new = std::abs(winner.objective() - rival.objective()) > same_maximum;
    if (!is_new || !winner.is_better_than(rival)) break;
    best = better.emplace(winner).estimate();
    // So small a gain is another way to fit the same noise.
    if (std::abs(winner.objective() - rival.objective()) < 2) break;
  }
  return better;
}

// Puts any better maximum first among the ranked `climbs`.
void improve_durations(std::vector<Climb>& climbs, const Excerpts& excerpts, const Trainer& trainer,
                       const Estimate& blank, const FitOptions& options, const Stopping& stopping,
                       Monitor& monitor) {
  const TrainingData part = excerpts.spread();
  const auto vary = [&](Estimate best) {
    return with_other_durations(std::move(best), part, trainer, blank, options, stopping, monitor);
  };
  if (excerpts.are_all()) {
    if (auto better = vary(climbs[0].estimate())) climbs.insert(climbs.begin(), std::move(*better));
    return;
  }
  // An excerpt only proposes, since its stretches begin anywhere; all the data decides.
  if (options.topology == Topology::left_to_right || !part.known.empty()) return;
  const auto carried_over = [&](const Estimate& estimate) {
    const Dynamics& plain = estimate.dynamics->plain();
    return Estimate{estimate.dynamics->with_plain(std::make_shared<Dynamics>(
                        blank.dynamics->start(), plain.transitions(), plain.end())),
                    loosened({blank.dynamics, estimate.family}, blank, trainer).family};
  };
  const Estimate leader = carried_over(climbs[0].estimate());
  if (Trainer(part, trainer.rules(), trainer.threads()).log_likelihood(leader) == core::impossible)
    return;
  const std::optional<Climb> better = vary(leader);
  if (!better) return;
  Climb proposal(carried_over(better->estimate()), options.accelerate);
  if (trainer.log_likelihood(proposal.estimate()) == core::impossible) return;
  for (Climb* climb : {&proposal, climbs.data()})
    climb->run(trainer, {std::min<std::size_t>(stopping.max_iterations, 20), stopping.tolerance});
  climbs.push_back(std::move(proposal));
  rank(climbs);
}

}  // namespace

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
    if (trainer.x().has_covariates()) {
      starts.push_back(search_with_covariates(trainer, excerpts.spread(), blank, plain[0], options,
                                              stopping, monitor));
      climbs.emplace_back(starts.back(), options.accelerate);
    }
    if (!is_large) {
      const TrainingData all = excerpts.spread();
      climbs = Explorer(all, trainer, blank, options, stopping, monitor).from(starts);
    } else if (climbs.size() > 1) {
      for (Climb& climb : climbs)
        climb.run(trainer, {std::min<std::size_t>(stopping.max_iterations, 3), stopping.tolerance});
      rank(climbs);
    }
    if (!trainer.x().has_covariates() && blank.dynamics->states() > 1)
      improve_durations(climbs, excerpts, trainer, blank, options, stopping, monitor);
  } catch (const core::Interrupted&) {
    return {climbs[0], StopReason::interrupted};
  }
  return conclude(std::move(climbs), trainer, stopping, monitor);
}

}  // namespace markova::hmm
