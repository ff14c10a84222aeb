#include "hmm/batches/questions.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "hmm/batches/gaps.hpp"
#include "hmm/engine/engine.hpp"
#include "markova/join.hpp"

namespace markova::hmm {
namespace {

// Those of the rising `numbers` that fall in this batch, counted from its first.
std::vector<std::size_t> own_share(std::span<const std::size_t> numbers, const Firsts& firsts,
                                   std::size_t batch) {
  std::vector<std::size_t> own(std::ranges::lower_bound(numbers, firsts[batch]),
                               std::ranges::lower_bound(numbers, firsts[batch + 1]));
  for (std::size_t& number : own) number -= firsts[batch];
  return own;
}

emission::SampleInMemory sample_of(const Part& part, bool of_covariates) {
  return emission::SampleInMemory(of_covariates ? part.data.x.covariates() : part.data.x);
}

}  // namespace

void Shortlists::operator+=(Shortlists later) {
  for (std::size_t k = 0; k < lists.size(); ++k) {
    std::vector<Entry>& list = lists[k];
    const auto middle = list.insert(list.end(), later.lists[k].begin(), later.lists[k].end());
    std::ranges::inplace_merge(list, middle);
    list.resize(std::min(list.size(), limit));
  }
}

void Picked::operator+=(Picked later) {
  if (!data || !later.data) {
    if (!data) data = std::move(later.data);
    return;
  }
  TrainingData& more = *later.data;
  match_gaps(data->x, more.x);
  if (!data->weights.empty() || !more.weights.empty()) {
    data->weights.resize(data->x.sequences(), 1.0);
    for (std::size_t s = 0; s < more.x.sequences(); ++s) data->weights.push_back(more.weight(s));
  }
  data->known.insert(data->known.end(), more.known.begin(), more.known.end());
  data->x = join(std::array{data->x, more.x}).with_locator(nullptr);
}

RowsAt::Answer RowsAt::answer(const Part& part) const {
  return sample_of(part, of_covariates).rows(own_share(rows, firsts, part.index));
}

OtherValues::Answer OtherValues::answer(const Part& part) const {
  Shortlists found{count};
  for (const std::vector<double>& values : sample_of(part, of_covariates).others(columns, count)) {
    auto& list = found.lists.emplace_back();
    for (const double value : values)
      list.emplace_back(static_cast<double>(part.index * count + list.size()), value);
  }
  return found;
}

Copying::Answer Copying::answer(const Part& part) {
  TrainingData copy = part.data;
  copy.x = join(std::array{copy.x}).with_locator(nullptr);
  return {std::move(copy)};
}

Picking::Answer Picking::answer(const Part& part) const {
  const std::vector<std::size_t> own = own_share(chosen, cutting.firsts, part.index);
  if (own.empty()) return {};
  const std::vector<Stretch> all = cutting.of(part.data);
  std::vector<Stretch> kept(own.size());
  std::ranges::transform(own, kept.begin(), [&](std::size_t k) { return all[k]; });
  TrainingData excerpt = part.data.excerpt(kept);
  if (part.batch != nullptr) excerpt.x = without_unused_words(excerpt.x);
  return {std::move(excerpt)};
}

FirstLabelled::Answer FirstLabelled::answer(const Part& part) const {
  Shortlists found{count, decltype(Shortlists::lists)(states)};
  std::size_t next = cutting.firsts[part.index];
  for (const auto [begin, end] : cutting.of(part.data)) {
    const auto number = static_cast<double>(next++);
    for (const std::int32_t state : std::span(part.data.known).subspan(begin, end - begin)) {
      if (state < 0) continue;
      auto& list = found.lists[static_cast<std::size_t>(state)];
      if (list.size() < count && (list.empty() || list.back().first != number))
        list.emplace_back(number, number);
    }
  }
  return found;
}

Misfits::Answer Misfits::answer(const Part& part) const {
  const std::vector<Stretch> stretches = cutting.of(part.data);
  // Stretches of weight 0 lie between the others, as sequences whose scores are not read.
  std::vector<std::size_t> boundaries;
  for (const Stretch& stretch : stretches)
    boundaries.insert(boundaries.end(), {stretch.begin, stretch.end});
  const Dynamics& chain = *fitted.dynamics;
  const Dynamics from_anywhere(Array::filled({chain.states()}, 1.0), chain.transitions(),
                               std::nullopt);
  const auto density = bind_emission(chain, *fitted.family, part.data.x);
  const std::vector<double> scores = score_sequences({.dynamics = from_anywhere,
                                                      .density = *density,
                                                      .x = part.data.x,
                                                      .threads = part.threads,
                                                      .boundaries = boundaries,
                                                      .watch = part.watch});
  std::vector<Shortlists::Entry> all(stretches.size());
  for (std::size_t k = 0; k < all.size(); ++k) {
    all[k] = {scores[2 * k] / static_cast<double>(stretches[k].end - stretches[k].begin),
              static_cast<double>(cutting.firsts[part.index] + k)};
  }
  std::vector<Shortlists::Entry> worst(std::min(count, all.size()));
  std::ranges::partial_sort_copy(all, worst);
  return {count, {std::move(worst)}};
}

Gathering::Answer Gathering::answer(const Part& part) const {
  const bool counts = weighing == Weighing::labels || weighing == Weighing::scored_labels;
  const std::optional<TrainingData> labelled =
      counts ? std::optional(part.data.labelled()) : std::nullopt;
  const TrainingData& data = labelled ? *labelled : part.data;
  const auto density = bind_emission(*estimate.dynamics, *estimate.family, data.x);
  set_centres(*density, centres);
  const Problem problem = problem_of(estimate, *density, data, part.threads, part.watch);
  const auto gather = [&](const Problem& bound) { return statistics_of(weighing, bound, data); };
  return {gather_with_enough_ages(problem, gather), *density};
}

LabelledMoves::Answer LabelledMoves::answer(const Part& part) const {
  const TrainingData& data = part.data;
  Statistics counts(*estimate.dynamics, 0);
  count_moves(*estimate.dynamics, data.x.boundaries(), data.known, data.weights, counts);
  return Sums(std::move(counts));
}

Scores::Answer Scores::answer(const Part& part) const {
  const auto density = bind_emission(*estimate.dynamics, *estimate.family, part.data.x);
  return score_of(scoring, problem_of(estimate, *density, part.data, part.threads, part.watch),
                  part.data);
}

}  // namespace markova::hmm
