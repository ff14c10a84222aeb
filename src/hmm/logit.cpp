#include "hmm/logit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "core/probability.hpp"
#include "core/shape.hpp"
#include "hmm/covariates.hpp"
#include "hmm/logit_sums.hpp"

namespace markova::hmm {
namespace {

// A block holds every move of each of its cells.
constexpr std::size_t most_logit_states = 512;

void require_usable(const Array& values, std::string_view name) {
  const auto bad = std::ranges::find_if_not(values.values(), is_usable);
  if (bad == values.values().end()) return;
  core::fail("{} holds {}, but each must be a finite number of at most {} in size", name, *bad,
             largest_covariate);
}

}  // namespace

LogitSums::LogitSums(const Dynamics& dynamics)
    : covariates_(logit_of(dynamics)->size()), moves_(dynamics.nonzeros()) {
  const Links& links = dynamics.links(Direction::out_of, 1);
  for (std::size_t i = 0; i < dynamics.states(); ++i)
    pair_count_ += pairs_among(links.starts[i + 1] - links.starts[i]);
}

Logit::Logit(Covariates effects, std::vector<std::string> names, Findings findings)
    : effects_(std::move(effects)), names_(std::move(names)), findings_(std::move(findings)) {}

std::shared_ptr<const Logit> Logit::checked(Covariates effects, std::size_t states,
                                            std::vector<std::string> names) {
  if (states > most_logit_states) {
    core::fail("{} states are past the limit of {} for a model with covariates", states,
               most_logit_states);
  }
  Array& coefficients = effects.coefficients;
  if (coefficients.shape() == Shape{states, states}) {
    coefficients = Array::from_values({states, states, 1},
                                      {coefficients.values().begin(), coefficients.values().end()});
  }
  const Shape& shape = coefficients.shape();
  if (shape.size() != 3 || shape[0] != states || shape[1] != states || shape[2] == 0) {
    core::fail("coefficients has shape {0}, but {1} states need ({1}, {1}, covariates)",
               core::describe(shape), states);
  }
  const std::size_t count = shape[2];
  if (effects.centre.empty()) effects.centre = Array::filled({count}, 0.0);
  if (effects.centre.shape() != Shape{count}) {
    core::fail("centre has shape {}, but the coefficients are for {}",
               core::describe(effects.centre.shape()), count_covariates(count));
  }
  if (!names.empty() && names.size() != count) {
    core::fail("covariates has {} names, but the coefficients are for {}", names.size(),
               count_covariates(count));
  }
  core::check_names(names, "covariates");
  require_usable(coefficients, "coefficients");
  require_usable(effects.centre, "centre");
  return std::make_shared<Logit>(std::move(effects), std::move(names), Findings());
}

std::vector<std::pair<std::string, Array>> Logit::parameters() const {
  return {{"coefficients", effects_.coefficients}};
}

std::size_t Logit::free_parameters(const Dynamics& plain) const {
  std::size_t moves = 0;
  for (std::size_t i = 0; i < plain.states(); ++i) {
    const auto ways =
        std::ranges::count_if(plain.transitions().row(i), [](double p) { return p > 0; });
    moves += ways > 0 ? static_cast<std::size_t>(ways) - 1 : 0;
  }
  return moves * (size() - findings_.redundant.size());
}

std::shared_ptr<const Dynamics> Logit::over(std::shared_ptr<const Dynamics> plain) const {
  return std::make_shared<Dynamics>(plain->start(), plain->transitions(), plain->end(),
                                    shared_from_this(), plain);
}

std::vector<std::string> Logit::notes(const Dynamics& /*plain*/,
                                      std::span<const std::string> states) const {
  std::vector<std::string> notes;
  notes.reserve(findings_.redundant.size() + findings_.outliers.size() +
                findings_.unbounded.size());
  for (const std::size_t k : findings_.redundant) {
    notes.push_back(fmt::format("{} is constant{}, so its coefficients were not fitted",
                                covariate_name(names_, k),
                                k > 0 ? ", or follows from the covariates before it" : ""));
  }
  for (const auto& [k, value] : findings_.outliers) {
    notes.push_back(fmt::format(
        "{} reaches {:.6g}, so far from its usual values that a few steps govern its coefficients; "
        "correct them, or take a logarithm",
        covariate_name(names_, k), value));
  }
  for (const auto& [from, to, k] : findings_.unbounded) {
    notes.push_back(fmt::format(
        "{} all but decides whether state {} moves to {} (separation), so the data puts no bound "
        "on that coefficient",
        covariate_name(names_, k), core::quote(states[from]), core::quote(states[to])));
  }
  return notes;
}

std::shared_ptr<const ChainForm> Logit::reordered(std::span<const std::size_t> order) const {
  Covariates effects = effects_;
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (std::size_t j = 0; j < order.size(); ++j)
      std::ranges::copy(slopes(order[i], order[j]), &effects.coefficients(i, j, 0));
  }
  Findings findings = findings_;
  for (Findings::Unbounded& move : findings.unbounded) {
    for (std::size_t* state : {&move.from, &move.to})
      *state = static_cast<std::size_t>(std::ranges::find(order, *state) - order.begin());
  }
  return std::make_shared<Logit>(std::move(effects), names_, std::move(findings));
}

void Logit::append_coordinates(std::vector<double>& out) const {
  for (std::size_t k = 0; k < effects_.coefficients.size(); ++k)
    out.push_back(effects_.coefficients(k) * scale(k % size()));
}

std::shared_ptr<const ChainForm> Logit::at(std::span<const double>& coordinates,
                                           const Dynamics& /*plain*/) const {
  Covariates effects = effects_;
  const std::span<double> values = effects.coefficients.values();
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = coordinates[k] / scale(k % size());
  coordinates = coordinates.subspan(values.size());
  if (!std::ranges::all_of(values, is_usable)) return nullptr;
  return std::make_shared<Logit>(std::move(effects), names_, findings_);
}

}  // namespace markova::hmm
