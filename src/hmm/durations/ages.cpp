#include "hmm/durations/ages.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/durations/oldest_age.hpp"
#include "hmm/durations/watch.hpp"

namespace markova::hmm {

Lengthener::Lengthener(const Problem& given) : given_(given) {
  const DurationForm* form = DurationForm::unbounded(given.dynamics);
  if (form == nullptr) return;
  ample_ = 2;
  for (std::size_t s = 0; s + 1 < given.boundaries.size(); ++s)
    ample_ = std::max(ample_, given.boundaries[s + 1] - given.boundaries[s] + 1);
  // Before a law's bulk, the bound is too loose to be worth a pass.
  resize(std::max(ages_of(given.dynamics), form->reach(0.01, given.dynamics.plain())));
}

Problem Lengthener::problem() const { return resized_ ? with_chain(given_, *resized_) : given_; }

bool Lengthener::is_ample() const { return ages_of(chain()) >= ample_; }

void Lengthener::lengthen() { resize(more_ages(chain())); }

void Lengthener::resize(std::size_t ages) {
  resized_ = with_states(given_.dynamics, std::min(ages, ample_) * chain().named_states());
}

std::shared_ptr<const Dynamics> with_enough_ages(const Problem& problem, Pass pass) {
  Lengthener lengthener(problem);
  for (; !lengthener.is_ample(); lengthener.lengthen()) {
    const Problem longer = lengthener.problem();
    AgeWatch watch(longer, pass);
    watch.run();
    if (watch.is_clear()) break;
  }
  return lengthener.resized();
}

Statistics gather_with_enough_ages(const Problem& problem,
                                   const std::function<Statistics(const Problem&)>& gather) {
  return Lengthener(problem).until(gather, [](const Problem& longer, const Statistics& counts) {
    const auto steps = static_cast<double>(longer.x.steps());
    const double weight = std::reduce(counts.transitions.begin(), counts.transitions.end()) / steps;
    const double heaviest = negligible_age * weight * std::max(1.0, 1e-3 * steps);
    const Dynamics& chain = longer.dynamics;
    // Each row ends with the way on, so this is how many stays got to that age.
    return std::ranges::none_of(oldest_states(chain), [&](std::size_t state) {
      const std::size_t younger = state - chain.named_states();
      return counts.transitions[chain.transitions().row_start(younger + 1) - 1] > heaviest;
    });
  });
}

Problem with_chain(const Problem& problem, const Dynamics& dynamics) {
  return {.dynamics = dynamics,
          .density = problem.density,
          .x = problem.x,
          .threads = problem.threads,
          .tape = problem.tape,
          .boundaries = problem.boundaries,
          .ending = problem.ending,
          .known = problem.known,
          .weights = problem.weights,
          .watch = problem.watch};
}

std::shared_ptr<const Dynamics> with_states(const Dynamics& dynamics, std::size_t states) {
  if (states == dynamics.states()) return nullptr;
  return dynamics.with_form(*std::make_shared<DurationForm>(DurationForm::of(dynamics)->durations(),
                                                            states / dynamics.named_states()));
}

std::size_t more_ages(const Dynamics& chain) {
  const std::size_t ages = ages_of(chain);
  const std::size_t most = DurationForm::most_ages(chain.plain());
  if (ages >= most) {
    core::fail(
        "the data suggests a stay of more than {} steps, which is this model's limit; free "
        "durations with a geometric tail have none",
        most);
  }
  return std::min(most, ages + ages / 2 + 8);
}

}  // namespace markova::hmm
