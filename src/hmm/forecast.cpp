#include "markova/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hmm/bound.hpp"
#include "hmm/durations/ages.hpp"
#include "hmm/engine/engine.hpp"
#include "hmm/inference.hpp"
#include "hmm/online/forecaster.hpp"

namespace markova {
namespace hmm {
namespace {

// Keeps the last row of each sequence.
class LastRows final : public Sink {
 public:
  explicit LastRows(const Problem& problem)
      : ends_(problem.boundaries.subspan(1)),
        table_(Array::uninitialized({ends_.size(), problem.states()})) {}

  void take(std::size_t /*job*/, const Yield& yield) override {
    const std::size_t lanes = kernels::lanes();
    const auto advance = static_cast<std::size_t>(yield.rows.advance);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if (yield.live.begin[lane] >= yield.live.end[lane]) continue;
      const auto origin = static_cast<std::size_t>(yield.rows.first[lane]);
      const std::size_t stop = origin + yield.live.end[lane] * advance;
      for (auto end = std::ranges::upper_bound(ends_, origin + yield.live.begin[lane] * advance);
           end != ends_.end() && *end <= stop; ++end) {
        const std::size_t distance = *end - 1 - origin;
        if (distance % advance != 0) continue;
        const std::span<double> out = table_.row(static_cast<std::size_t>(end - ends_.begin()));
        for (std::size_t j = 0; j < out.size(); ++j)
          out[j] = yield.values(j, distance / advance * lanes + lane);
      }
    }
  }

  std::span<const double> row(std::size_t sequence) const { return table_.row(sequence); }

 private:
  std::span<const std::size_t> ends_;
  Array table_;
};

// As in a SymbolTable.
std::size_t context_after(const emission::Family& family, const Observations& x, std::size_t row) {
  if (family.memory() == 0 || family.symbols() == nullptr) return 0;
  const double value = x.value(row);
  const std::int32_t index =
      x.is_text() && value >= 0
          ? family.symbols()->find(x.vocabulary()[static_cast<std::size_t>(value)])
          : family.symbols()->find(value);
  return index < 0 ? 0 : static_cast<std::size_t>(index) + 1;
}

// Those of the sequence [first, stop) that a family of numbers remembers, with gaps before it.
std::vector<double> last_rows(const emission::Family& family, const Observations& x,
                              std::size_t first, std::size_t stop) {
  std::vector<double> values;
  for (std::size_t back = family.symbols() == nullptr ? family.memory() : 0; back > 0; --back) {
    for (std::size_t column = 0; column < x.columns(); ++column)
      values.push_back(back <= stop - first ? x.value(stop - back, column) : std::nan(""));
  }
  return values;
}

}  // namespace
}  // namespace hmm

Forecast HMM::forecast(const Observations& x, const ForecastOptions& options) const {
  hmm::Forecaster forecaster(*model_, options, x.sequences());
  const hmm::Bound bound(*model_, x, options.threads, {}, hmm::Pass::filter);
  const auto resized = hmm::with_enough_ages(*bound, hmm::Pass::smooth);
  const hmm::Problem problem = resized ? hmm::with_chain(*bound, *resized) : *bound;
  hmm::LastRows last(problem);
  hmm::run(problem, hmm::Pass::filter, last);
  // Going on for long can leave only a state that is out of a double's range now. The engine's rows
  // would have lost it, so with end probabilities the filter reads the whole sequence itself.
  const Array evidence = end() ? hmm::log_likelihood_table(problem) : Array();

  hmm::Filter filter(problem.dynamics, 0);
  hmm::StepMoves moves(problem.dynamics);
  const auto drive = [&](std::size_t row) {
    moves.leave(x, row);
    if (moves.vary()) filter.drive(moves.logarithms().values());
  };
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    const std::size_t first = problem.boundaries[s];
    const std::size_t stop = problem.boundaries[s + 1];
    filter.restart();
    if (evidence.empty() && stop > first) {
      filter.restart(last.row(s));
      drive(stop - 1);
    }
    for (std::size_t row = first; !evidence.empty() && row < stop; ++row) {
      filter.make_room();
      filter.step(evidence.row(row));
      drive(row);
    }
    forecaster.follow(
        s, filter, stop > first ? hmm::context_after(*emission().implementation(), x, stop - 1) : 0,
        hmm::last_rows(*emission().implementation(), x, first, stop));
  }
  return std::move(forecaster).finish();
}

}  // namespace markova
