#include "hmm/checking.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "chain/long_run.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/probability.hpp"
#include "core/shape.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/engine/engine.hpp"
#include "hmm/inference.hpp"

namespace markova::hmm {
namespace {

template <class Term>
double log_sum(std::size_t count, Term term) {
  double top = core::impossible;
  for (std::size_t j = 0; j < count; ++j) top = std::max(top, term(j));
  if (top == core::impossible) return top;
  double sum = 0;
  for (std::size_t j = 0; j < count; ++j) sum += std::exp(term(j) - top);
  return top + std::log(sum);
}

// Every state's tails at a value of one column. Those of whole numbers, which repeat, are kept.
class TailTable {
 public:
  TailTable(const emission::Family& family, const Observations& x, std::size_t column)
      : family_(family), x_(x), column_(column) {}

  std::span<const emission::Tails> at(std::size_t row, double value) {
    const bool repeats = value == std::floor(value) && !family_.is_conditional();
    std::vector<emission::Tails>& tails = repeats ? kept_[value] : fresh_;
    if (&tails == &fresh_) tails.clear();
    while (tails.size() < family_.states())
      tails.push_back(family_.tails_at(tails.size(), x_, row, column_));
    return tails;
  }

 private:
  const emission::Family& family_;
  const Observations& x_;
  std::size_t column_;
  std::vector<emission::Tails> fresh_;
  std::unordered_map<double, std::vector<emission::Tails>> kept_;
};

// `log_weights` are short by a common term, which may be large.
double residual(std::span<const double> log_weights, std::span<const emission::Tails> tails) {
  if (std::isnan(tails[0].below)) return tails[0].below;
  const std::size_t states = log_weights.size();
  const double top = std::ranges::max(log_weights);
  const double below = log_sum(
      states, [&](std::size_t j) { return log_weights[j] - top + tails[j % tails.size()].below; });
  const double above = log_sum(
      states, [&](std::size_t j) { return log_weights[j] - top + tails[j % tails.size()].above; });
  const double whole = std::max(below, above) + std::log1p(std::exp(-std::abs(below - above)));
  return emission::normal_score({below - whole, above - whole});
}

Array internal_long_run(const Dynamics& dynamics) {
  const auto& end = dynamics.end();
  if (!end) return chain::long_run_distribution(dynamics.transitions(), dynamics.start().values());
  // One more state stands between sequences, and its share is then left out.
  const std::size_t states = dynamics.states();
  std::vector<double> outside(states + 1, 0.0);
  outside.back() = 1;
  std::vector<double> shares = chain::long_run_distribution(with_outside_state(dynamics), outside);
  const double inside = 1 - shares.back();
  shares.pop_back();
  for (double& share : shares) share /= inside;
  return shares;
}

}  // namespace

Array stationary_distribution(const Dynamics& dynamics) {
  if (DurationForm::of(dynamics) != nullptr)
    return stationary_distribution(with_geometric_stays(dynamics));
  const Array internal = internal_long_run(dynamics);
  Array shares = Array::filled({dynamics.named_states()}, 0.0);
  for (std::size_t j = 0; j < internal.size(); ++j) shares(dynamics.named(j)) += internal(j);
  return shares;
}

Array expected_durations(const Dynamics& dynamics) {
  if (const auto* form = DurationForm::of(dynamics)) {
    Array means = Array::uninitialized({form->states()});
    for (std::size_t j = 0; j < means.size(); ++j)
      means(j) = DurationForm::is_never_left(dynamics.plain(), j) ? HUGE_VAL : form->mean(j);
    return means;
  }
  // Summing the ways out keeps the digits that 1 - stay would lose.
  Array durations = dynamics.end().value_or(Array::filled({dynamics.states()}, 0.0));
  dynamics.transitions().for_each([&](std::size_t i, std::size_t j, double probability) {
    if (i != j) durations(i) += probability;
  });
  for (double& duration : durations.values()) duration = 1 / duration;
  return durations;
}

Array duration_probabilities(const Dynamics& dynamics, std::size_t longest) {
  const std::size_t most = (std::size_t{1} << 26U) / dynamics.named_states();
  if (longest == 0 || longest > most)
    core::fail("longest is {}, but for this model it must lie between 1 and {}", longest, most);
  const auto* form = DurationForm::of(dynamics);
  const Array means = expected_durations(dynamics);
  Array table = Array::uninitialized({means.size(), longest});
  for (std::size_t j = 0; j < means.size(); ++j) {
    const std::vector<Hazard> hazards =
        form != nullptr && !DurationForm::is_never_left(dynamics.plain(), j)
            ? form->hazards(j, longest)
            : std::vector<Hazard>(longest, {1 / means(j), dynamics.plain().transitions()(j, j)});
    double reaching = 1;
    for (std::size_t k = 0; k < longest; ++k)
      table(j, k) = std::exchange(reaching, reaching * hazards[k].stay) * hazards[k].leave;
  }
  return table;
}

Array residuals(const Problem& problem, const emission::Family& family, ResidualKind kind) {
  const Observations& x = problem.x;
  // Refuses symbols before any work is done.
  if (!family.is_conditional()) family.tails(0, 0, 0);
  Problem conditioned = problem;
  conditioned.ending = kind == ResidualKind::ordinary;
  require_possible(conditioned);
  Array log_weights = internal_table(conditioned, Pass::log_prediction);
  if (kind == ResidualKind::ordinary) {
    const Array beta = log_beta(problem);
    for (std::size_t k = 0; k < beta.size(); ++k) log_weights(k) += beta(k);
  }

  constexpr std::size_t chunk = 4096;
  Array result = Array::uninitialized({x.steps(), x.columns()});
  core::parallel_for(core::divide_up(x.steps(), chunk), problem.threads, [&](std::size_t k) {
    for (std::size_t column = 0; column < x.columns(); ++column) {
      TailTable tails(family, x, column);
      for (std::size_t row = k * chunk; row < std::min(x.steps(), (k + 1) * chunk); ++row) {
        const double value = x.value(row, column);
        result(row, column) =
            std::isnan(value) ? value : residual(log_weights.row(row), tails.at(row, value));
      }
    }
  });
  return result;
}

}  // namespace markova::hmm
