#include "hmm/training/excerpt.hpp"

#include <algorithm>
#include <numeric>

#include "core/random.hpp"
#include "hmm/engine/engine.hpp"

namespace markova::hmm {
namespace {

constexpr std::size_t stretch_rows = 256;

}  // namespace

Excerpts::Excerpts(const Trainer& trainer, const Estimate& blank, bool whole_sequences,
                   std::size_t growth)
    : trainer_(trainer) {
  const std::size_t states = blank.dynamics->states();
  const std::size_t parameters =
      blank.dynamics->nonzeros() + Emission(blank.family).free_parameters();
  const std::size_t rows = trainer.x().steps();
  // The search takes some hundreds of passes over this, and one run some tens over all the data.
  const std::size_t wanted = std::max({std::size_t{8192}, 1024 * states, 20 * parameters,
                                       std::min<std::size_t>(rows / 64, 100'000)});
  if (rows < 2 * wanted) return;
  stretches_ = trainer.data().stretches(whole_sequences ? rows : stretch_rows);
  const std::size_t count =
      std::max<std::size_t>(1, stretches_.size() * std::min(growth * wanted, rows / 2) / rows);
  if (count == stretches_.size()) return;

  // One at random from each equal part, so that a season in the data is not met at the same phase.
  core::Random random(0);
  chosen_.resize(stretches_.size());
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t first = k * stretches_.size() / count;
    chosen_[first + random.index((k + 1) * stretches_.size() / count - first)] = true;
  }
  // Labels may be few, and without them the states would be found under the wrong names.
  const Path& known = trainer.data().known;
  std::vector<std::size_t> stretches_with(states, 0);
  for (std::size_t k = 0; k < stretches_.size() && !known.empty(); ++k) {
    for (std::size_t row = stretches_[k].begin; row < stretches_[k].end && !chosen_[k]; ++row) {
      chosen_[k] = known[row] >= 0 && stretches_with[static_cast<std::size_t>(known[row])]++ < 4;
    }
  }
}

std::optional<TrainingData> Excerpts::spread() const {
  return chosen_.empty() ? std::nullopt : std::optional(make(chosen_));
}

TrainingData Excerpts::with_misfits(const Estimate& fitted) const {
  // Stretches of weight 0 lie between the others, as sequences whose scores are not read.
  std::vector<std::size_t> boundaries;
  for (const Stretch& stretch : stretches_)
    boundaries.insert(boundaries.end(), {stretch.begin, stretch.end});
  const std::vector<double> scores = trainer_.with_problem(fitted, [&](Problem problem) {
    const Dynamics from_anywhere(Array::filled({problem.states()}, 1.0),
                                 problem.dynamics.transitions(), std::nullopt);
    return score_sequences({.dynamics = from_anywhere,
                            .density = problem.density,
                            .x = problem.x,
                            .threads = problem.threads,
                            .boundaries = boundaries,
                            .watch = problem.watch});
  });
  std::vector<std::size_t> order(stretches_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto worst =
      order.begin() + std::max<std::ptrdiff_t>(1, std::ranges::count(chosen_, true) / 4);
  std::ranges::partial_sort(order, worst, {}, [&](std::size_t k) {
    return std::pair(scores[2 * k] / static_cast<double>(stretches_[k].end - stretches_[k].begin),
                     k);
  });
  std::vector<bool> chosen = chosen_;
  std::for_each(order.begin(), worst, [&](std::size_t k) { chosen[k] = true; });
  return make(chosen);
}

TrainingData Excerpts::make(const std::vector<bool>& chosen) const {
  std::vector<Stretch> kept;
  for (std::size_t k = 0; k < stretches_.size(); ++k) {
    if (chosen[k]) kept.push_back(stretches_[k]);
  }
  return trainer_.data().excerpt(kept);
}

}  // namespace markova::hmm
