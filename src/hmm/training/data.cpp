#include "hmm/training/data.hpp"

#include <algorithm>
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
  part.x = part.x.with_lengths(lengths).with_input(x.input());
  return part;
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

}  // namespace markova::hmm
