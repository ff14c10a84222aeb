#include "markova/starting_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "hmm/training/setup.hpp"

namespace markova {
namespace hmm {
namespace {

// Whether the parameter says which state is which.
bool places_states(std::string_view name) {
  return name == "means" || name == "rates" || name == "probabilities";
}

bool is_of_chain(std::string_view name) { return name == "start" || name == "transitions"; }

std::optional<Table> given_table(const Parameters& given, std::string_view name) {
  const auto found = std::ranges::find(given, name, &Parameters::value_type::first);
  if (found == given.end()) return std::nullopt;
  if (const auto* table = std::get_if<Table>(&found->second)) return *table;
  const auto* array = std::get_if<Array>(&found->second);
  if (array == nullptr || array->rank() != 2) core::fail("{} must be a matrix", name);
  return Table(*array);
}

// The model of `chain` and `emission`, with whatever is given in its place. Making it checks those
// parameters.
HMM with_given(const Dynamics& chain, const Emission& emission, const Parameters& given,
               const InputFormat& input) {
  Array start = chain.start();
  Parameters own = emission.parameters();
  for (const auto& parameter : given) {
    const auto& [name, value] = parameter;
    if (name == "start") {
      if (!std::holds_alternative<Array>(value)) core::fail("start must be a list of numbers");
      start = std::get<Array>(value);
    } else if (!is_of_chain(name)) {
      std::erase_if(own, [&](const auto& entry) { return entry.first == parameter.first; });
      own.push_back(parameter);
    }
  }
  return {std::move(start),
          given_table(given, "transitions").value_or(chain.transitions()),
          Emission(emission.family(), own),
          {.input = input}};
}

// The longest move of a chain that runs through its states from left to right; nothing for any
// other.
std::optional<std::size_t> forward_band(const Table& transitions) {
  for (std::size_t j = 1; j < transitions.rows(); ++j) {
    if (transitions(j - 1, j) == 0) return std::nullopt;
  }
  std::size_t band = 1;
  bool goes_back = false;
  transitions.for_each([&](std::size_t i, std::size_t j, double probability) {
    if (probability == 0) return;
    goes_back |= j < i;
    band = std::max(band, j - std::min(i, j));
  });
  return goes_back ? std::nullopt : std::optional(band);
}

// Which state of a free fit plays each state of a given chain: the order under which that chain
// best explains the fit's expected moves. It is a quadratic assignment, so pairs are swapped while
// that gains, from several random orders. State N stands for the time before a sequence.
class Casting {
 public:
  Casting(const HMM& found, const Observations& x, const HMM& given, std::size_t threads)
      : states_(found.state_count()),
        counts_(Array::filled({states_ + 1, states_ + 1}, 0.0)),
        rewards_(counts_) {
    // A move that the chain forbids costs much, but a few must not outweigh all the rest.
    constexpr double least = 1e-6;
    const Table moves = found.expected_transitions(x, {.threads = threads});
    for (std::size_t j = 0; j < states_; ++j) {
      for (std::size_t i = 0; i < states_; ++i) {
        counts_(i, j) = moves(i, j);
        rewards_(i, j) = std::log(given.transitions()(i, j) + least);
      }
      counts_(states_, j) = found.start()(j) * static_cast<double>(x.sequences());
      rewards_(states_, j) = std::log(given.start()(j) + least);
    }
  }

  std::vector<std::size_t> best(std::uint64_t seed) const {
    std::vector<std::size_t> order(states_ + 1);
    std::iota(order.begin(), order.end(), 0);
    std::vector<std::size_t> winner = order;
    core::Random random(seed);
    const auto tries = std::clamp<std::size_t>(1'000'000 / (states_ * states_ * states_), 1, 100);
    for (std::size_t k = 0; k < tries; ++k) {
      improve(order);
      if (reward(order) > reward(winner) + least_gain) winner = order;
      for (std::size_t i = 1; i < states_; ++i) std::swap(order[i], order[random.index(i + 1)]);
    }
    winner.pop_back();
    return winner;
  }

 private:
  static constexpr double least_gain = 1e-3;

  double reward(std::span<const std::size_t> order, std::size_t i, std::size_t j) const {
    return counts_(order[i], order[j]) * rewards_(i, j);
  }

  double reward(std::span<const std::size_t> order) const {
    double sum = 0;
    for (std::size_t k = 0; k < counts_.size(); ++k)
      sum += reward(order, k / order.size(), k % order.size());
    return sum;
  }

  // Of the moves that have state a or b at either end.
  double reward_around(std::span<const std::size_t> order, std::size_t a, std::size_t b) const {
    double sum = 0;
    for (std::size_t k = 0; k < order.size(); ++k) {
      sum += reward(order, a, k) + reward(order, b, k);
      if (k != a && k != b) sum += reward(order, k, a) + reward(order, k, b);
    }
    return sum;
  }

  void improve(std::span<std::size_t> order) const {
    for (bool gained = true; std::exchange(gained, false);) {
      for (std::size_t a = 0; a < states_; ++a) {
        for (std::size_t b = 0; b < a; ++b) {
          const double before = reward_around(order, a, b);
          std::swap(order[a], order[b]);
          if (reward_around(order, a, b) > before + least_gain) {
            gained = true;
          } else {
            std::swap(order[a], order[b]);
          }
        }
      }
    }
  }

  std::size_t states_;
  Array counts_;
  Array rewards_;
};

// A rate or probability of 0 would stay so, and beside the given zeros might rule the data out.
Emission off_zero(const Emission& found, const Emission& blank) {
  constexpr double share = 1e-3;
  Parameters parameters = found.parameters();
  for (auto& [name, value] : parameters) {
    if (name != "rates" && name != "probabilities") continue;
    Array mixed = found.array(name);
    const Array even = blank.array(name);
    for (std::size_t k = 0; k < mixed.size(); ++k) mixed(k) = std::lerp(mixed(k), even(k), share);
    value = std::move(mixed);
  }
  return {found.family(), parameters};
}

}  // namespace
}  // namespace hmm

HMM starting_model(const Observations& x, const Parameters& given, const FitOptions& options) {
  if (options.init || options.labels || options.states.counts.size() != 1)
    core::fail("a starting model needs one number of states, and neither init nor labels");
  if (options.end || options.order.value_or(1) != 1 || !options.durations.empty() ||
      x.has_covariates())
    core::fail("a starting model has a plain chain: no end, second order, durations or covariates");
  const hmm::Estimate blank = hmm::Setup(x, options).first_estimate(options.states.counts[0]);
  const Emission alike(blank.family);
  HMM outline = hmm::with_given(*blank.dynamics, alike, given, x.input());
  if (std::ranges::any_of(given, hmm::places_states, &Parameters::value_type::first))
    return outline;

  FitOptions search = options;
  if (const auto band = hmm::forward_band(outline.transitions()); band && !options.stationary) {
    search.topology = Topology::left_to_right;
    search.band = *band;
  }
  const HMM found = fit(x, search).model;
  auto family = hmm::off_zero(found.emission(), alike).implementation();
  if (search.topology == Topology::full)
    family = family->reordered(hmm::Casting(found, x, outline, options.threads).best(options.seed));
  return hmm::with_given(*blank.dynamics, Emission(std::move(family)), given, x.input());
}

}  // namespace markova
