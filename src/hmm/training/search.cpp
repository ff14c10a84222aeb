#include "hmm/training/search.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "hmm/training/starts.hpp"

namespace markova::hmm {

BaumWelch search(const Trainer& trainer, const Estimate& blank, const FitOptions& options,
                 const Stopping& stopping) {
  const Trainer alone(trainer.x(), trainer.rules(), 1);
  const Starts starts(alone, blank, Emission::emits_symbols(blank.family->name()), options.seed);
  std::vector<BaumWelch> climbs(blank.dynamics->states() == 1 ? 1 : 24,
                                BaumWelch(blank, options.accelerate));
  core::parallel_for(climbs.size(), trainer.threads(), [&](std::size_t k) {
    climbs[k] = BaumWelch(starts.make(k), options.accelerate);
  });

  for (std::size_t iterations = 12; climbs.size() > 1; iterations *= 3) {
    const Stopping short_climb{std::min(iterations, stopping.max_iterations), stopping.tolerance};
    core::parallel_for(climbs.size(), trainer.threads(),
                       [&](std::size_t k) { climbs[k].climb(alone, short_climb); });
    // A variance at its floor buys any likelihood, so it never wins on likelihood.
    std::ranges::stable_sort(climbs, {}, [](const BaumWelch& climb) {
      return std::pair(climb.estimate().floored.size(), -climb.log_likelihood());
    });
    climbs.erase(climbs.begin() + static_cast<std::ptrdiff_t>((climbs.size() + 2) / 3),
                 climbs.end());
  }
  return climbs[0];
}

}  // namespace markova::hmm
