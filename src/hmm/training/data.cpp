#include "hmm/training/data.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hmm/engine/engine.hpp"

namespace markova::hmm {

double TrainingData::total(std::vector<double> scores) const {
  for (std::size_t s = 0; s < weights.size(); ++s)
    scores[s] = weights[s] == 0 ? 0 : weights[s] * scores[s];
  return hmm::total(scores);
}

TrainingData TrainingData::excerpt(std::span<const Stretch> stretches) const {
  TrainingData part;
  std::vector<std::size_t> lengths;
  Buffer<double> values;
  Buffer<std::int32_t> codes;
  for (const auto [begin, end] : stretches) {
    lengths.push_back(end - begin);
    if (!weights.empty()) part.weights.push_back(weights[x.sequence_of(begin)]);
    if (!known.empty())
      part.known.insert(part.known.end(), known.data() + begin, known.data() + end);
    if (x.is_text()) {
      const auto* all = static_cast<const std::int32_t*>(x.numbers().data);
      codes.insert(codes.end(), all + begin, all + end);
      continue;
    }
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t column = 0; column < x.columns(); ++column)
        values.push_back(x.value(row, column));
    }
  }
  const Shape shape{values.size() / x.columns(), x.columns()};
  part.x = x.is_text() ? Observations::coded(std::move(codes),
                                             {x.vocabulary().begin(), x.vocabulary().end()})
                       : Array::from_values(shape, std::move(values));
  if (x.has_covariates())
    part.x = part.x.with_covariates(TrainingData{x.covariates()}.excerpt(stretches).x);
  part.x = part.x.with_lengths(lengths).with_input(x.input());
  return part;
}

TrainingData TrainingData::labelled() const {
  if (std::ranges::find(known, -1) == known.end()) return *this;
  const auto has_none = [this](std::size_t row, std::size_t /*column*/) { return known[row] < 0; };
  return {with_gaps(x, has_none).with_locator(x.locator()), weights, known, source};
}

std::vector<Stretch> TrainingData::stretches(std::size_t longest) const {
  std::vector<Stretch> all;
  const auto boundaries = x.boundaries();
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    for (std::size_t row = boundaries[s]; row < boundaries[s + 1] && weight(s) > 0;
         row = all.back().end) {
      all.push_back({row, row + std::min(longest, boundaries[s + 1] - row)});
    }
  }
  return all;
}

Observations with_gaps(const Observations& x,
                       const std::function<bool(std::size_t, std::size_t)>& is_gap) {
  const std::size_t columns = x.columns();
  Array values = Array::uninitialized({x.steps(), columns});
  for (std::size_t k = 0; k < values.size(); ++k)
    values(k) = is_gap(k / columns, k % columns) ? std::nan("") : x.value(k / columns, k % columns);
  Buffer<std::int32_t> codes;
  for (std::size_t k = 0; x.is_text() && k < values.size(); ++k) {
    codes.push_back(std::isnan(values(k)) ? Observations::missing_code
                                          : static_cast<std::int32_t>(values(k)));
  }
  std::vector<std::size_t> lengths(x.sequences());
  for (std::size_t s = 0; s < lengths.size(); ++s)
    lengths[s] = x.boundaries()[s + 1] - x.boundaries()[s];
  Observations copy =
      x.is_text()
          ? Observations::coded(std::move(codes), {x.vocabulary().begin(), x.vocabulary().end()})
          : std::move(values);
  if (x.has_covariates()) copy = copy.with_covariates(x.covariates());
  return copy.with_lengths(lengths).with_input(x.input());
}

}  // namespace markova::hmm
