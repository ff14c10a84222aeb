#include "hmm/training/excerpt.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "hmm/batches/source.hpp"
#include "hmm/training/extent.hpp"

namespace markova::hmm {
namespace {

Cutting cutting_of(const TrainingData& data, bool whole_sequences) {
  const auto unit = whole_sequences ? &Size::sequences : &Size::stretches;
  return {whole_sequences,
          data.source != nullptr ? data.source->firsts(unit) : Firsts{0, size_of(data).*unit}};
}

void include(const Shortlists& found, std::vector<std::size_t>& chosen) {
  for (const auto& list : found.lists) {
    for (const auto& entry : list) chosen.push_back(static_cast<std::size_t>(entry.second));
  }
  std::ranges::sort(chosen);
  chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
}

TrainingData pick(const Trainer& trainer, Cutting cutting, std::vector<std::size_t> chosen) {
  return ask(trainer, Picking{std::move(cutting), std::move(chosen)}).data.value_or(TrainingData());
}

}  // namespace

Excerpts::Excerpts(const Trainer& trainer, const Estimate& blank, bool whole_sequences,
                   std::size_t growth)
    : trainer_(trainer), whole_sequences_(whole_sequences), states_(blank.dynamics->states()) {
  const std::size_t parameters =
      blank.dynamics->nonzeros() + Emission(blank.family).free_parameters();
  const std::size_t rows = steps_of(trainer.data());
  // The search takes some hundreds of passes over this, and one run some tens over all the data.
  const std::size_t wanted = std::max({std::size_t{8192}, 1024 * states_, 20 * parameters,
                                       std::min<std::size_t>(rows / 64, 100'000)});
  if (rows < 2 * wanted) return;
  const std::size_t stretches = cutting_of(trainer.data(), whole_sequences).firsts.back();
  const std::size_t count =
      std::max<std::size_t>(1, stretches * std::min(growth * wanted, rows / 2) / rows);
  if (count == stretches) return;

  // One at random from each equal part, so that a season in the data is not met at the same phase.
  core::Random random(0);
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t first = k * stretches / count;
    chosen_.push_back(first + random.index((k + 1) * stretches / count - first));
  }
}

TrainingData Excerpts::spread() const {
  const TrainingData& data = trainer_.data();
  if (!are_all()) return pick(trainer_, cutting_of(data, whole_sequences_), with_labelled());
  return data.source == nullptr ? data : ask(trainer_, Copying{}).data.value_or(TrainingData());
}

TrainingData Excerpts::with_misfits(const Estimate& fitted) const {
  if (are_all()) return spread();
  const Cutting cutting = cutting_of(trainer_.data(), whole_sequences_);
  std::vector<std::size_t> chosen = with_labelled();
  const std::size_t count = std::max<std::size_t>(1, chosen.size() / 4);
  include(ask(trainer_, Misfits{cutting, fitted, count}), chosen);
  return pick(trainer_, cutting, std::move(chosen));
}

// Labels may be few, and without them the states would be found under the wrong names.
std::vector<std::size_t> Excerpts::with_labelled() const {
  std::vector<std::size_t> chosen = chosen_;
  if (trainer_.data().known.empty()) return chosen;
  const Cutting cutting = cutting_of(trainer_.data(), whole_sequences_);
  include(ask(trainer_, FirstLabelled{cutting, states_, 4}), chosen);
  return chosen;
}

}  // namespace markova::hmm
