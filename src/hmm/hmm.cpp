#include "markova/hmm.hpp"

#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "core/probability.hpp"
#include "core/shape.hpp"
#include "hmm/checking.hpp"
#include "hmm/engine/engine.hpp"
#include "hmm/inference.hpp"
#include "hmm/model.hpp"
#include "hmm/reference.hpp"
#include "hmm/training/statistics.hpp"

namespace markova {
namespace {

std::shared_ptr<const hmm::Dynamics> check_dynamics(Array start, Table transitions,
                                                    std::optional<Array> end) {
  if (start.rank() != 1 || start.empty()) {
    core::fail("start has shape {}, but it must be a list with a probability for each state",
               core::describe(start.shape()));
  }
  const std::size_t states = start.size();
  if (transitions.rows() != states || transitions.columns() != states) {
    core::fail("transitions is {} x {}, but start has {} states", transitions.rows(),
               transitions.columns(), states);
  }
  if (end && end->shape() != start.shape()) {
    core::fail("end has shape {}, but start has {} states", core::describe(end->shape()), states);
  }
  core::normalize_distribution(start.values(), "start");
  core::normalize_rows(transitions, "transitions", end ? end->values() : std::span<double>());
  return std::make_shared<hmm::Dynamics>(std::move(start), std::move(transitions), std::move(end));
}

// A model bound to observations for the length of one call.
class Bound {
 public:
  Bound(const hmm::Model& model, const Observations& x, std::size_t threads)
      : density_(bind(model, x)), problem_{*model.dynamics, *density_, x, threads} {}

  const hmm::Problem& operator*() const { return problem_; }

  Bound&& still_running() && {
    problem_.ending = false;
    return std::move(*this);
  }

 private:
  static std::unique_ptr<emission::Density> bind(const hmm::Model& model, const Observations& x) {
    core::require_data(x);
    return emission::bind(*model.emission.implementation(), x);
  }

  std::unique_ptr<emission::Density> density_;
  hmm::Problem problem_;
};

void require_one_sequence(const Observations& x, std::string_view method) {
  if (x.sequences() > 1)
    core::fail("{} takes one sequence, but there are {}", method, x.sequences());
}

}  // namespace

HMM::HMM(Array start, Table transitions, Emission emission, HMMOptions options) {
  auto dynamics = check_dynamics(std::move(start), std::move(transitions), std::move(options.end));
  const std::size_t count = dynamics->states();
  if (emission.states() != count)
    core::fail("the emission has {} states, but start has {}", emission.states(), count);
  if (options.states.empty()) {
    for (std::size_t state = 0; state < count; ++state)
      options.states.push_back(std::to_string(state));
  } else if (options.states.size() == count) {
    core::check_names(options.states, "states");
  } else {
    core::fail("states has {} names, but start has {} states", options.states.size(), count);
  }
  const std::vector<std::string>& columns = options.input.columns;
  if (!columns.empty() && columns.size() != emission.dimensions()) {
    core::fail("columns has {} names, but the emission has {} columns", columns.size(),
               emission.dimensions());
  }
  core::check_names(columns, "columns");
  model_ =
      std::make_shared<hmm::Model>(hmm::Model{std::move(dynamics), std::move(emission),
                                              std::move(options.states), std::move(options.input)});
}

std::size_t HMM::state_count() const { return model_->dynamics->states(); }
const std::vector<std::string>& HMM::states() const { return model_->states; }
const Array& HMM::start() const { return model_->dynamics->start(); }
const Table& HMM::transitions() const { return model_->dynamics->transitions(); }
const std::optional<Array>& HMM::end() const { return model_->dynamics->end(); }
const Emission& HMM::emission() const { return model_->emission; }
const InputFormat& HMM::input() const { return model_->input; }

std::size_t HMM::free_parameters() const {
  return state_count() - 1 + transitions().values().size() - (end() ? 0 : state_count()) +
         emission().free_parameters();
}

double HMM::score(const Observations& x, const RunOptions& options) const {
  return hmm::total(score_per_sequence(x, options));
}

std::vector<double> HMM::score_per_sequence(const Observations& x,
                                            const RunOptions& options) const {
  return hmm::score_sequences(*Bound(*model_, x, options.threads));
}

Decoding HMM::decode(const Observations& x, const DecodeOptions& options) const {
  const Bound bound(*model_, x, options.threads);
  return options.method == DecodeMethod::viterbi ? hmm::viterbi(*bound)
                                                 : hmm::most_likely_states(*bound);
}

Array HMM::posterior(const Observations& x, const RunOptions& options) const {
  return hmm::state_table(*Bound(*model_, x, options.threads), hmm::Pass::smooth);
}

Array HMM::filter(const Observations& x, const RunOptions& options) const {
  return hmm::state_table(*Bound(*model_, x, options.threads).still_running(), hmm::Pass::filter);
}

Array HMM::forward(const Observations& x, const RunOptions& options) const {
  return hmm::state_table(*Bound(*model_, x, options.threads), hmm::Pass::log_alpha);
}

Array HMM::backward(const Observations& x, const RunOptions& options) const {
  return hmm::log_beta(*Bound(*model_, x, options.threads));
}

Table HMM::expected_transitions(const Observations& x, const RunOptions& options) const {
  return transitions().with_values(
      hmm::expected_statistics(*Bound(*model_, x, options.threads), {}, false).transitions);
}

double HMM::joint(const Observations& x, const Observations& states) const {
  const Bound bound(*model_, x, 1);
  // Numbers are indices, as decode gives them, even if the states' names are numbers too.
  const Path path = states.is_text()
                        ? hmm::read_labels(emission::Alphabet(model_->states), states, x)
                        : hmm::read_labels(emission::Alphabet(state_count()), states, x);
  return hmm::total(hmm::joint_scores(*bound, path));
}

Array HMM::stationary_distribution() const {
  return hmm::stationary_distribution(*model_->dynamics);
}

Array HMM::expected_durations() const { return hmm::expected_durations(*model_->dynamics); }

Array HMM::residuals(const Observations& x, const ResidualOptions& options) const {
  return hmm::residuals(*Bound(*model_, x, options.threads), *emission().implementation(),
                        options.kind);
}

Explanation HMM::explain(const Observations& x) const {
  constexpr std::size_t most_steps = 1000;
  constexpr std::size_t most_xi = 1'000'000;
  require_one_sequence(x, "explain");
  if (x.steps() > most_steps || x.steps() * state_count() * state_count() > most_xi) {
    core::fail(
        "explain is for small examples, of at most {} steps and {} values of xi; this has {} steps "
        "of {} states",
        most_steps, most_xi, x.steps(), state_count());
  }
  const Bound bound(*model_, x, 1);
  hmm::require_possible(*bound);
  return hmm::explain(*model_->dynamics, hmm::log_likelihood_table(*bound));
}

Enumeration HMM::enumerate_paths(const Observations& x) const {
  constexpr double most_paths = 1e6;
  require_one_sequence(x, "enumerate_paths");
  if (std::pow(static_cast<double>(state_count()), static_cast<double>(x.steps())) > most_paths) {
    core::fail(
        "there are {}^{} paths, past the limit of a million; score gives their sum without listing "
        "them",
        state_count(), x.steps());
  }
  return hmm::enumerate_paths(*model_->dynamics, hmm::log_likelihood_table(*Bound(*model_, x, 1)));
}

Sample HMM::sample(std::size_t steps, const SampleOptions& options) const {
  return hmm::sample(*model_, steps, options.sequences, options.seed);
}

}  // namespace markova
