#include "hmm/training/extent.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "hmm/batches/source.hpp"

namespace markova::hmm {
namespace {

class SampleOfBatches final : public emission::ScaleSample {
 public:
  SampleOfBatches(const Source& source, bool of_covariates)
      : source_(source), of_covariates_(of_covariates) {}

  std::vector<double> rows(std::span<const std::size_t> rows) const override {
    return ask(RowsAt{of_covariates_, {rows.begin(), rows.end()}, source_.firsts(&Size::steps)});
  }

  std::vector<std::vector<double>> others(std::span<const emission::Unwanted> columns,
                                          std::size_t count) const override {
    std::vector<std::vector<double>> values(columns.size());
    const Shortlists found =
        ask(OtherValues{of_covariates_, {columns.begin(), columns.end()}, count});
    for (std::size_t k = 0; k < found.lists.size(); ++k) {
      for (const auto& entry : found.lists[k]) values[k].push_back(entry.second);
    }
    return values;
  }

 private:
  template <class Kind>
  typename Kind::Answer ask(Kind question) const {
    return source_.ask(std::move(question), source_.watch());
  }

  const Source& source_;
  bool of_covariates_;
};

std::vector<emission::ColumnScale> scales_of_part(const TrainingData& data, bool of_covariates) {
  const Observations& x = of_covariates ? data.x.covariates() : data.x;
  if (data.source == nullptr || x.is_text()) return emission::column_scales(x);
  return emission::column_scales(SampleOfBatches(*data.source, of_covariates), steps_of(data),
                                 x.columns());
}

}  // namespace

std::size_t steps_of(const TrainingData& data) {
  return data.source != nullptr ? data.source->survey().steps : data.x.steps();
}

std::size_t sequences_of(const TrainingData& data) {
  return data.source != nullptr ? data.source->survey().sequences : data.x.sequences();
}

double observed_steps(const TrainingData& data) {
  if (data.source != nullptr) return data.source->survey().observed_steps;
  const auto boundaries = data.x.boundaries();
  if (data.weights.empty())
    return static_cast<double>(core::observed_rows(data.x, 0, data.x.steps()));
  double steps = 0;
  for (std::size_t s = 0; s < data.weights.size(); ++s) {
    steps += data.weights[s] *
             static_cast<double>(core::observed_rows(data.x, boundaries[s], boundaries[s + 1]));
  }
  return steps;
}

double heaviest_weight(const TrainingData& data) {
  if (data.source != nullptr) return data.source->survey().heaviest_weight;
  return data.weights.empty() ? 1 : std::ranges::max(data.weights);
}

std::vector<emission::ColumnScale> scales_of(const TrainingData& data) {
  return scales_of_part(data, false);
}

std::vector<emission::ColumnScale> covariate_scales_of(const TrainingData& data) {
  return scales_of_part(data, true);
}

DrivingMoments driving_moments_of(const TrainingData& data) {
  return data.source != nullptr ? data.source->survey().covariates : DrivingMoments(data.x);
}

}  // namespace markova::hmm
