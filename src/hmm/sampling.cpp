#include <utility>

#include "core/fail.hpp"
#include "core/random.hpp"
#include "emission/family.hpp"
#include "hmm/model.hpp"

namespace markova::hmm {
namespace {

// A row for each state and a last one for the start; a last column for the end.
Table all_moves(const Dynamics& dynamics) {
  const std::size_t states = dynamics.states();
  std::vector<Table::Entry> entries;
  dynamics.transitions().for_each([&](std::size_t i, std::size_t j, double probability) {
    if (probability > 0) entries.push_back({i, j, probability});
  });
  for (std::size_t j = 0; j < states; ++j) {
    entries.push_back({states, j, dynamics.start()(j)});
    if (const auto& end = dynamics.end()) entries.push_back({j, states, (*end)(j)});
  }
  return Table::sparse(states + 1, states + 1, std::move(entries));
}

}  // namespace

Sample sample(const Model& model, std::size_t steps, std::size_t sequences, std::uint64_t seed) {
  constexpr std::size_t most_values = std::size_t{1} << 31;
  const Dynamics& dynamics = *model.dynamics;
  if (steps == 0 || sequences == 0) core::fail("a sample needs at least one sequence and one step");
  const std::size_t most_steps = most_values / model.emission.dimensions();
  const auto refuse = [&] {
    core::fail("a sample may hold at most {} values; draw several with different seeds",
               most_values);
  };
  // With end probabilities, `steps` is only a cap.
  if ((dynamics.end() ? 1 : steps) > most_steps / sequences) refuse();

  const core::RowSampler moves(all_moves(dynamics));
  const std::size_t outside = dynamics.states();
  core::Random random(seed);
  Path path;
  std::vector<std::size_t> lengths(sequences, 0);
  path.reserve(dynamics.end() ? sequences : steps * sequences);
  for (std::size_t& length : lengths) {
    for (std::size_t state = outside;
         length < steps && (state = moves.draw(state, random)) != outside; ++length) {
      if (path.size() == most_steps) refuse();
      path.push_back(static_cast<std::int32_t>(state));
    }
  }
  const Observations observations = model.emission.implementation()->sample(path, random);
  return {observations.with_lengths(lengths).with_input(model.input), std::move(path)};
}

}  // namespace markova::hmm
