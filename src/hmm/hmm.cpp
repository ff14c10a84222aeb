#include "markova/hmm.hpp"

#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "core/probability.hpp"
#include "core/shape.hpp"
#include "hmm/bound.hpp"
#include "hmm/checking.hpp"
#include "hmm/durations/ages.hpp"
#include "hmm/durations/exact.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/engine/engine.hpp"
#include "hmm/inference.hpp"
#include "hmm/logit.hpp"
#include "hmm/model.hpp"
#include "hmm/reference.hpp"
#include "hmm/second_order.hpp"
#include "hmm/training/statistics.hpp"

namespace markova {
namespace {

using hmm::Bound;

void check_chain(Array& start, Table& transitions, HMMOptions& options) {
  if (start.rank() != 1 || start.empty()) {
    core::fail("start has shape {}, but it must be a list with a probability for each state",
               core::describe(start.shape()));
  }
  const std::size_t states = start.size();
  hmm::check_order(options.order, states);
  const std::size_t rows = options.order == 1 ? states : states + states * states;
  const std::string rule =
      options.order == 1 ? "" : fmt::format(", which at order 2 take {} rows", rows);
  if (transitions.rows() != rows || transitions.columns() != states) {
    core::fail("transitions is {} x {}, but start has {} states{}", transitions.rows(),
               transitions.columns(), states, rule);
  }
  std::optional<Array>& end = options.end;
  if (end && end->shape() != Shape{rows}) {
    core::fail("end has shape {}, but start has {} states{}", core::describe(end->shape()), states,
               rule);
  }
  core::normalize_distribution(start.values(), "start");
  core::normalize_rows(transitions, "transitions", end ? end->values() : std::span<double>());
}

void require_first_order(const HMM& model, std::string_view method, std::string_view reason) {
  if (model.order() > 1) core::fail("{} is for models of order 1; at order 2 {}", method, reason);
}

void require_no_durations(const HMM& model, std::string_view method, std::string_view reason) {
  if (model.durations())
    core::fail("{} is for models without durations; with them {}", method, reason);
}

void require_no_covariates(const HMM& model, std::string_view what) {
  if (!model.covariates()) return;
  core::fail(
      "{} depends on the covariates; hold them at some values first, with at() in Python, "
      "held_at() in C++ or --at in the shell",
      what);
}

// Puts the options' durations or covariates, if any, over the model's plain chain.
void add_form(hmm::Model& model, HMMOptions& options) {
  if (!options.covariates && !model.input.covariates.empty())
    core::fail("the input names covariates, but the model has no coefficients for them");
  if (!options.durations && !options.covariates) return;
  if (options.order > 1 || (options.durations && options.covariates))
    core::fail("a model takes only one of order 2, durations and covariates");
  if (options.durations) model.dynamics = hmm::with_durations(*options.durations, model.dynamics);
  model.durations = std::move(options.durations);
  if (!options.covariates) return;
  const auto logit = hmm::Logit::checked(std::move(*options.covariates), model.states.size(),
                                         model.input.covariates);
  model.covariates = logit->effects();
  model.dynamics = logit->over(model.dynamics);
}

void require_one_sequence(const Observations& x, std::string_view method) {
  if (x.sequences() > 1)
    core::fail("{} takes one sequence, but there are {}", method, x.sequences());
}

}  // namespace

HMM::HMM(Array start, Table transitions, Emission emission, HMMOptions options) {
  check_chain(start, transitions, options);
  const std::size_t count = start.size();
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
  options.input.words = emission.words();
  hmm::Model model{nullptr, std::move(emission), std::move(options.states),
                   std::move(options.input)};
  if (options.order == 1) {
    model.dynamics = std::make_shared<hmm::Dynamics>(std::move(start), std::move(transitions),
                                                     std::move(options.end));
  } else {
    model.dynamics = hmm::second_order(start, transitions, std::move(options.end));
    model.start = std::move(start);
    model.transitions = std::move(transitions);
  }
  add_form(model, options);
  model_ = std::make_shared<hmm::Model>(std::move(model));
}

std::size_t HMM::state_count() const { return model_->states.size(); }
const std::vector<std::string>& HMM::states() const { return model_->states; }
std::size_t HMM::order() const { return model_->dynamics->order(); }
const Array& HMM::start() const {
  return order() == 1 ? model_->dynamics->plain().start() : model_->start;
}
const Table& HMM::transitions() const {
  return order() == 1 ? model_->dynamics->plain().transitions() : model_->transitions;
}
const std::optional<Array>& HMM::end() const { return model_->dynamics->plain().end(); }
const std::optional<Durations>& HMM::durations() const { return model_->durations; }
const std::optional<Covariates>& HMM::covariates() const { return model_->covariates; }
const Emission& HMM::emission() const { return model_->emission; }
const InputFormat& HMM::input() const { return model_->input; }

std::size_t HMM::free_parameters() const {
  const hmm::Dynamics& chain = *model_->dynamics;
  std::size_t count = state_count() - 1 + emission().free_parameters() +
                      (chain.form() != nullptr ? chain.form()->free_parameters(chain.plain()) : 0);
  const Table& moves = transitions();
  for (std::size_t i = 0; i < moves.rows(); ++i) {
    std::size_t ways = moves.row(i).size() + (end() ? 1 : 0);
    if (durations() && moves.find(i, i) < moves.values().size())
      ways = moves(i, i) > 0 ? 1 : ways - 1;
    count += ways - 1;
  }
  return count;
}

double HMM::score(const Observations& x, const RunOptions& options) const {
  return hmm::total(score_per_sequence(x, options));
}

std::vector<double> HMM::score_per_sequence(const Observations& x,
                                            const RunOptions& options) const {
  return hmm::exact_scores(*Bound(*model_, x, options.threads, options.known));
}

Decoding HMM::decode(const Observations& x, const DecodeOptions& options) const {
  const bool is_viterbi = options.method == DecodeMethod::viterbi;
  const Bound bound(*model_, x, options.threads, options.known);
  return is_viterbi ? hmm::exact_viterbi(*bound) : hmm::exact_most_likely_states(*bound);
}

Array HMM::posterior(const Observations& x, const RunOptions& options) const {
  return hmm::exact_table(*Bound(*model_, x, options.threads, options.known), hmm::Pass::smooth);
}

Array HMM::filter(const Observations& x, const RunOptions& options) const {
  return hmm::exact_table(*Bound(*model_, x, options.threads, options.known, hmm::Pass::filter),
                          hmm::Pass::filter);
}

Array HMM::forward(const Observations& x, const RunOptions& options) const {
  return hmm::exact_table(*Bound(*model_, x, options.threads, options.known), hmm::Pass::log_alpha);
}

Array HMM::backward(const Observations& x, const RunOptions& options) const {
  require_first_order(*this, "backward", "beta depends on two states");
  require_no_durations(*this, "backward", "beta depends on how long the stay has lasted");
  return hmm::log_beta(*Bound(*model_, x, options.threads, options.known));
}

Table HMM::expected_transitions(const Observations& x, const RunOptions& options) const {
  const Bound bound(*model_, x, options.threads, options.known);
  hmm::Statistics statistics = hmm::gather_with_enough_ages(
      *bound, [](const hmm::Problem& any) { return hmm::expected_statistics(any, {}, false); });
  const auto resized = hmm::with_states(*model_->dynamics, statistics.start.size());
  const hmm::Dynamics& chain = resized ? *resized : *model_->dynamics;
  Table counts = chain.transitions().with_values(std::move(statistics.transitions));
  if (order() == 1 && !durations()) return counts;
  Array named = Array::filled({state_count(), state_count()}, 0.0);
  counts.for_each([&](std::size_t i, std::size_t j, double count) {
    named(chain.named(i), chain.named(j)) += count;
  });
  return named;
}

double HMM::joint(const Observations& x, const Observations& states) const {
  const Bound bound(*model_, x, 1);
  return hmm::total(hmm::joint_scores(*bound, hmm::read_states(*model_, states, x, false)));
}

Array HMM::stationary_distribution() const {
  require_no_covariates(*this, "the long run");
  return hmm::stationary_distribution(*model_->dynamics);
}

Array HMM::expected_durations() const {
  require_first_order(*this, "expected_durations", "a stay depends on the state before it");
  require_no_covariates(*this, "the length of a stay");
  return hmm::expected_durations(*model_->dynamics);
}

Array HMM::duration_probabilities(std::size_t longest) const {
  require_first_order(*this, "duration_probabilities", "a stay depends on the state before it");
  require_no_covariates(*this, "the length of a stay");
  return hmm::duration_probabilities(*model_->dynamics, longest);
}

Array HMM::residuals(const Observations& x, const ResidualOptions& options) const {
  return hmm::bracketed(*Bound(*model_, x, options.threads), [&](const hmm::Problem& problem) {
    return hmm::residuals(problem, *emission().implementation(), options.kind);
  });
}

Explanation HMM::explain(const Observations& x) const {
  constexpr std::size_t most_steps = 1000;
  constexpr std::size_t most_xi = 1'000'000;
  require_first_order(*this, "explain", "its tables would be over pairs of states");
  require_no_durations(*this, "explain", "its tables would be over each step of a stay");
  require_one_sequence(x, "explain");
  if (x.steps() > most_steps || x.steps() * state_count() * state_count() > most_xi) {
    core::fail(
        "explain is for small examples, of at most {} steps and {} values of xi; this has {} steps "
        "of {} states",
        most_steps, most_xi, x.steps(), state_count());
  }
  const Bound bound(*model_, x, 1);
  hmm::require_possible(*bound);
  return hmm::explain(*model_->dynamics, hmm::log_likelihood_table(*bound), x);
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
  return hmm::enumerate_paths(*model_->dynamics, hmm::log_likelihood_table(*Bound(*model_, x, 1)),
                              x);
}

Sample HMM::sample(std::size_t steps, const SampleOptions& options) const {
  return hmm::sample(*model_, steps, options);
}

}  // namespace markova
