#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "core/random.hpp"
#include "emission/family.hpp"
#include "hmm/covariates.hpp"
#include "hmm/model.hpp"
#include "hmm/step_moves.hpp"
#include "markova/hmm.hpp"

namespace markova::hmm {
namespace {

constexpr std::size_t most_values = std::size_t{1} << 31U;

[[noreturn]] void refuse_size() {
  core::fail("a sample may hold at most {} values; draw several with different seeds", most_values);
}

// The state after `state`, or one past the last if the sequence ends.
std::size_t draw_move(const Dynamics& dynamics, std::size_t state,
                      std::span<const double> logarithms, core::Random& random) {
  const auto& end = dynamics.end();
  double left = random.uniform() - (end ? (*end)(state) : 0);
  std::size_t drawn = dynamics.states();
  // What rounding leaves over goes to the last move that is possible.
  for (std::size_t a = 0; a < logarithms.size() && left >= 0; ++a) {
    const double probability = std::exp(logarithms[a]);
    if (probability > 0) drawn = dynamics.transitions().column(state, a);
    left -= probability;
  }
  return drawn;
}

// With a first column for the responses.
Observations after_gaps(const Observations& regressors) {
  Array rows = Array::filled({regressors.steps(), 1 + regressors.columns()}, std::nan(""));
  for (std::size_t t = 0; t < regressors.steps(); ++t) {
    for (std::size_t k = 0; k < regressors.columns(); ++k) rows(t, 1 + k) = regressors.value(t, k);
  }
  return rows;
}

}  // namespace

Path sample_states(const Dynamics& dynamics, std::span<std::size_t> lengths, std::size_t columns,
                   core::Random& random, const RowsAhead* covariates) {
  const core::RowSampler moves(with_outside_state(dynamics));
  StepMoves driven(dynamics);
  require_covariates(dynamics, covariates != nullptr ? covariates->rows().columns() : 0);
  const std::size_t outside = dynamics.states();
  const std::size_t most_steps = most_values / columns;
  Path path;
  path.reserve(dynamics.end() ? lengths.size() : std::reduce(lengths.begin(), lengths.end()));
  for (std::size_t s = 0; s < lengths.size(); ++s) {
    std::size_t& length = lengths[s];
    const std::size_t most = std::exchange(length, 0);
    for (std::size_t state = outside; length < most; ++length) {
      if (covariates != nullptr && length > 0) {
        driven.leave_row(covariates->rows(), covariates->first(s) + length - 1, covariates->rows());
        state = draw_move(dynamics, state, driven.logarithms(state), random);
      } else {
        state = moves.draw(state, random);
      }
      if (state == outside) break;
      if (path.size() == most_steps) refuse_size();
      path.push_back(static_cast<std::int32_t>(dynamics.named(state)));
    }
  }
  return path;
}

Sample sample(const Model& model, std::size_t steps, const SampleOptions& options) {
  std::size_t sequences = options.sequences;
  for (const auto* given : {&options.covariates, &options.regressors}) {
    if (*given && sequences == 1) sequences = (*given)->sequences();
  }
  const auto ahead = [&](const std::optional<Observations>& given, std::string_view what) {
    return given ? std::optional<RowsAhead>(std::in_place, *given, what, sequences, steps,
                                            steps > 0 ? steps : given->steps())
                 : std::nullopt;
  };
  const std::optional<RowsAhead> covariates = ahead(options.covariates, "covariates");
  const std::optional<RowsAhead> regressors = ahead(options.regressors, "regressors");
  if (regressors) check_regressors(model.emission, regressors->rows());
  const std::optional<RowsAhead>& given = covariates ? covariates : regressors;
  const std::size_t longest = steps == 0 && given ? given->longest() : steps;
  if (longest == 0 || sequences == 0)
    core::fail("a sample needs at least one sequence and one step");
  const std::size_t columns = model.emission.dimensions();
  // With end probabilities, `steps` is only a cap.
  if ((model.dynamics->end() ? 1 : longest) > most_values / columns / sequences) refuse_size();

  core::Random random(options.seed);
  std::vector<std::size_t> lengths(sequences, steps);
  for (std::size_t s = 0; given && s < sequences; ++s) {
    lengths[s] = given->length(s);
    if (regressors && regressors->length(s) != lengths[s])
      core::fail("the regressors and the covariates must have as many rows");
  }
  Path path =
      sample_states(*model.dynamics, lengths, columns, random, covariates ? &*covariates : nullptr);
  const emission::Family& family = *model.emission.implementation();
  Observations observations =
      regressors ? family.sample_like(path, after_gaps(regressors->take(lengths)), random)
                 : family.sample(path, lengths, random);
  if (covariates) observations = observations.with_covariates(covariates->take(lengths));
  return {observations.with_lengths(lengths).with_input(model.input), std::move(path)};
}

}  // namespace markova::hmm
