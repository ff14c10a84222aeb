#include "hmm/batches/survey.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "hmm/batches/gaps.hpp"
#include "hmm/batches/transfers.hpp"
#include "hmm/training/extent.hpp"

namespace markova::hmm {
namespace {

std::string columns_in_words(const Observations& x, std::string_view noun) {
  const auto& names = x.input().columns;
  const char* plural = x.columns() == 1 ? "" : "s";
  return names.empty() ? fmt::format("{} {}{}", x.columns(), noun, plural)
                       : fmt::format("the {}{} {}", noun, plural, fmt::join(names, ", "));
}

std::string form_in_words(const Observations& x) {
  const InputFormat& input = x.input();
  std::string form = !x.is_text() ? fmt::format("numbers in {}", columns_in_words(x, "column"))
                     : input.characters ? "characters"
                                        : "words";
  if (x.has_covariates())
    form += fmt::format(" with {}", columns_in_words(x.covariates(), "covariate"));
  return form;
}

}  // namespace

Size size_of(const TrainingData& data) {
  Size size{.steps = data.x.steps()};
  const auto cuts = data.x.boundaries();
  for (std::size_t s = 0; s + 1 < cuts.size(); ++s) {
    if (cuts[s] == cuts[s + 1] || data.weight(s) == 0) continue;
    size.stretches += (cuts[s + 1] - cuts[s] + stretch_rows - 1) / stretch_rows;
    ++size.sequences;
  }
  return size;
}

Survey::Survey(const markova::Batch& batch, const TrainingData& data, std::size_t index,
               Detail wanted)
    : sizes{size_of(data)},
      steps(data.x.steps()),
      sequences(data.x.sequences()),
      detail(std::move(wanted)),
      first_batch(index) {
  if (steps == 0) return;
  observed_steps = hmm::observed_steps(data);
  heaviest_weight = hmm::heaviest_weight(data);
  if (data.x.has_covariates()) covariates = DrivingMoments(data.x);
  outline = outline_of({data.x, batch.labels}, detail);
  for (const std::string& name : batch.groups) groups.emplace(name, index);
}

void Survey::operator+=(Survey later) {
  if (steps == 0) {
    outline = std::move(later.outline);
    detail = std::move(later.detail);
    first_batch = later.first_batch;
  } else if (later.steps > 0) {
    match_gaps(outline.x, later.outline.x);
    const std::string ours = form_in_words(outline.x);
    const std::string theirs = form_in_words(later.outline.x);
    if (ours != theirs) {
      core::fail("batch {} has {}, but batch {} has {}", later.first_batch, theirs, first_batch,
                 ours);
    }
    if (outline.x.input().transform != later.outline.x.input().transform)
      core::fail("batches {} and {} differ in their transform", first_batch, later.first_batch);
    outline = outline_of(end_to_end(outline, later.outline), detail);
  }
  groups.merge(later.groups);
  if (!later.groups.empty()) {
    const auto& [name, batch] = *later.groups.begin();
    core::fail(
        "the group {} has rows in batch {} and in batch {}, but a batch must hold whole sequences; "
        "cut the data between groups",
        core::quote(name), groups[name], batch);
  }
  sizes.insert(sizes.end(), later.sizes.begin(), later.sizes.end());
  covariates += std::move(later.covariates);
  steps += later.steps;
  sequences += later.sequences;
  observed_steps += later.observed_steps;
  heaviest_weight = std::max(heaviest_weight, later.heaviest_weight);
}

void Survey::fields(core::Archive& archive) {
  std::vector<std::pair<std::string, std::size_t>> listed(groups.begin(), groups.end());
  archive(sizes, steps, sequences, observed_steps, heaviest_weight, covariates.origin,
          covariates.sums, covariates.ranges, outline, detail, first_batch, listed);
  if (archive.reads()) groups.insert(listed.begin(), listed.end());
}

}  // namespace markova::hmm
