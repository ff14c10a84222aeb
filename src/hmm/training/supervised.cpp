#include "hmm/training/supervised.hpp"

#include <utility>

#include "hmm/engine/engine.hpp"
#include "hmm/inference.hpp"

namespace markova::hmm {

std::shared_ptr<const Dynamics> uniform_dynamics(std::size_t states, bool with_end) {
  const double share = 1 / static_cast<double>(states + (with_end ? 1 : 0));
  return std::make_shared<Dynamics>(
      Array::filled({states}, 1 / static_cast<double>(states)),
      Array::filled({states, states}, share),
      with_end ? std::optional(Array::filled({states}, share)) : std::nullopt);
}

Estimate count_along(const Trainer& trainer, Estimate blank, const Path& path) {
  bool imputes = false;
  const auto gather = [&](const Problem& problem) {
    Statistics statistics = counted_statistics(problem, path);
    imputes = problem.density.imputes();
    if (imputes) statistics.log_likelihood = total(joint_scores(problem, path));
    return statistics;
  };
  Evaluated fit = trainer.update(std::move(blank), gather);
  // Gaps in correlated columns are filled from the model, so counting must be repeated: it is EM.
  const double tolerance = 1e-13 * static_cast<double>(path.size());
  for (int round = 0; imputes && round < 1000; ++round) {
    const double before = fit.log_likelihood;
    fit = trainer.update(std::move(fit.next), gather);
    if (fit.log_likelihood - before < tolerance) break;
  }
  return std::move(fit.next);
}

}  // namespace markova::hmm
