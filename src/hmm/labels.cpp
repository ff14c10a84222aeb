#include <algorithm>

#include "core/fail.hpp"
#include "hmm/model.hpp"

namespace markova::hmm {

Path read_labels(const emission::Alphabet& states, const Observations& labels,
                 const Observations& x, bool allow_gaps) {
  if (labels.columns() != 1) core::fail("the labels must be one column, not {}", labels.columns());
  if (labels.steps() != x.steps()) {
    core::fail("there are {} labels for {} observations, but each step needs its state",
               labels.steps(), x.steps());
  }
  if (labels.sequences() > 1 && !std::ranges::equal(labels.boundaries(), x.boundaries())) {
    const auto differs = std::ranges::mismatch(labels.boundaries(), x.boundaries()).in1;
    core::fail("the labels and the observations differ in the length of sequence {}",
               differs - labels.boundaries().begin() - 1);
  }
  const emission::SymbolReader reader(states, labels);
  Path path(x.steps());
  for (std::size_t row = 0; row < path.size(); ++row) {
    const double label = labels.value(row);
    path[row] = reader.find(label);
    if (path[row] == emission::Alphabet::unknown)
      core::fail("{}: {}", x.locate(row), reader.objection(label, "state"));
    if (static_cast<std::size_t>(path[row]) < states.size()) continue;
    if (!allow_gaps) core::fail("{}: the state is missing", x.locate(row));
    path[row] = -1;
  }
  return path;
}

}  // namespace markova::hmm
