#include "markova/stream.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "emission/column_words.hpp"
#include "hmm/covariates.hpp"
#include "hmm/logit.hpp"
#include "hmm/online/forecaster.hpp"
#include "hmm/online/step_reader.hpp"
#include "hmm/online/survivors.hpp"
#include "hmm/step_moves.hpp"

namespace markova {
namespace {

StreamOptions checked(const StreamOptions& options, const hmm::Dynamics& dynamics) {
  // That is about a gigabyte.
  const std::size_t moves =
      hmm::logit_of(dynamics) != nullptr ? dynamics.transitions().values().size() / 4 : 0;
  const std::size_t most_lag =
      (std::size_t{1} << 24U) / std::max<std::size_t>(dynamics.states() + moves, 8);
  if (options.lag > most_lag)
    core::fail("lag is {}, past the limit of {} for this model", options.lag, most_lag);
  if (options.max_delay && !options.decode) core::fail("max_delay applies only with decode");
  return options;
}

}  // namespace

class Stream::State {
 public:
  State(HMM hmm, const StreamOptions& given)
      : model(std::move(hmm)),
        dynamics(*model.implementation().dynamics),
        options(checked(given, dynamics)),
        reader(hmm::StepReader::of(model.implementation())),
        filter(dynamics, options.lag),
        moves(dynamics),
        row(model.emission().dimensions()),
        filtered(model.state_count()),
        smoothed(model.state_count()),
        carried(dynamics.states()) {
    if (!options.decode) return;
    survivors.emplace(dynamics);
    best_moves_ = &moves.max_plus();
  }

  /// `source()` names the observation's place in a file, or is empty.
  template <class Observation, class Source>
  std::span<const double> update(const Observation& observation, std::span<const double> given,
                                 Source source) {
    if (!given.empty()) hmm::require_covariates(dynamics, given.size());
    require_driven();
    const hmm::Evidence evidence = [&] {
      try {
        make_room();
        return reader->read(observation);
      } catch (const Error& error) {
        fail(source(), error.what());
      }
    }();
    if (!filter.step(evidence)) {
      fail(source(),
           "the model cannot produce this sequence, since no state that it can be in emits this "
           "observation");
    }
    reader->advance();
    ++steps;
    if (survivors) decode(*survivors);
    if (moves.vary()) drive_if_possible(given, source);
    if (dynamics.is_expanded()) hmm::sum_by_name(filter.filtered(), filtered);
    return now();
  }

  void drive(std::span<const double> given) {
    moves.leave(given);
    filter.drive(moves.logarithms().values());
    if (survivors) best_moves_ = &moves.max_plus();
    undriven.clear();
  }

  void restart() {
    const bool has_grown = &filter.dynamics() != &dynamics;
    filter.restart();
    carried.resize(dynamics.states());
    if (!survivors) return;
    if (!has_grown) return survivors->restart();
    survivors.emplace(dynamics);
    best_moves_ = &moves.max_plus();
  }

  void require_driven() const {
    if (!undriven.empty()) throw Error(undriven);
  }

  std::span<const double> now() const {
    return dynamics.is_expanded() ? filtered : filter.filtered();
  }

  HMM model;
  const hmm::Dynamics& dynamics;
  StreamOptions options;
  std::unique_ptr<hmm::StepReader> reader;
  hmm::Filter filter;
  hmm::StepMoves moves;
  /// Why there is no move out of the last step, if there is none.
  std::string undriven;
  std::optional<hmm::Survivors> survivors;
  std::size_t steps = 0;
  std::vector<double> row;
  std::vector<double> covariates;
  /// Over named states.
  std::vector<double> filtered;
  std::vector<double> smoothed;
  /// Over the chain's own.
  std::vector<double> carried;
  Path settled;

 private:
  static std::string placed(const std::string& source, std::size_t step, std::string_view problem) {
    return source.empty() ? fmt::format("step {}: {}", step, problem)
                          : fmt::format("{} (step {}): {}", source, step, problem);
  }

  [[noreturn]] void fail(const std::string& source, std::string_view problem) const {
    throw Error(placed(source, steps, problem));
  }

  // The last step of a sequence needs no covariates, so their lack is no error yet.
  template <class Source>
  void drive_if_possible(std::span<const double> given, Source source) {
    const auto objection =
        given.empty() ? "no covariates were given, but they drive the move to the next step"
                      : hmm::objection_to(given, model.input().covariates);
    if (!objection) return drive(given);
    undriven = placed(source(), steps - 1, *objection);
  }

  void make_room() {
    if (!dynamics.is_expanded()) return;
    filter.make_room();
    follow_filter();
    if (!survivors || !survivors->needs_more_ages()) return;
    filter.lengthen();
    follow_filter();
  }

  void follow_filter() {
    const hmm::Dynamics& chain = filter.dynamics();
    if (chain.states() == carried.size()) return;
    carried.resize(chain.states());
    if (!survivors) return;
    survivors->adopt(chain);
    best_moves_ = &chain.max_plus(1).into;
  }

  void decode(hmm::Survivors& paths) {
    settled.clear();
    if (!paths.step(filter.evidence(), *best_moves_, settled))
      paths.resume(filter.filtered(), settled);
    while (options.max_delay && paths.open_steps() > *options.max_delay) paths.hurry(settled);
  }

  const kernels::Moves* best_moves_ = nullptr;
};

Stream HMM::stream(const StreamOptions& options) const { return {*this, options}; }

Stream::Stream(const HMM& model, const StreamOptions& options)
    : state_(std::make_unique<State>(model, options)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

std::span<const double> Stream::update(std::span<const double> row,
                                       std::span<const double> covariates) {
  return state_->update(row, covariates, [] { return std::string(); });
}

std::span<const double> Stream::update(std::string_view symbol,
                                       std::span<const double> covariates) {
  return state_->update(symbol, covariates, [] { return std::string(); });
}

std::span<const double> Stream::update(const Observations& x, std::size_t row) {
  if (row >= x.steps()) core::fail("there is no row {} among {} observations", row, x.steps());
  const auto source = [&] { return x.locator() ? x.locator()(row) : std::string(); };
  std::vector<double>& covariates = state_->covariates;
  covariates.resize(x.has_covariates() ? x.covariates().columns() : 0);
  for (std::size_t k = 0; k < covariates.size(); ++k) covariates[k] = x.covariates().value(row, k);
  if (x.is_text()) {
    const double code = x.value(row);
    if (std::isnan(code)) return skip(covariates);
    return state_->update(std::string_view(x.vocabulary()[static_cast<std::size_t>(code)]),
                          covariates, source);
  }
  std::vector<double>& values = state_->row;
  values.resize(x.columns());
  for (std::size_t column = 0; column < values.size(); ++column)
    values[column] = x.value(row, column);
  if (!x.input().words.empty())
    emission::recode_words(*state_->model.emission().implementation(), x, row, values);
  return state_->update(std::span<const double>(values), covariates, source);
}

std::span<const double> Stream::skip(std::span<const double> covariates) {
  state_->row.assign(state_->model.emission().dimensions(), std::nan(""));
  return update(state_->row, covariates);
}

void Stream::drive(std::span<const double> covariates) {
  if (steps() == 0) core::fail("covariates drive the move out of a step, and there is none yet");
  hmm::require_covariates(state_->dynamics, covariates.size());
  if (state_->moves.vary()) state_->drive(covariates);
}

StreamResults Stream::extend(const Observations& x) {
  if (x.sequences() > 1)
    core::fail("a stream takes one sequence at a time, but there are {}", x.sequences());
  if (x.steps() > 0) hmm::require_covariates(state_->dynamics, x);
  const std::size_t states = state_->filtered.size();
  const std::size_t lag = state_->options.lag;
  const std::size_t too_early = std::min(x.steps(), lag - std::min(lag, steps()));
  StreamResults results{Array::uninitialized({x.steps(), states}),
                        Array::uninitialized({x.steps() - too_early, states}),
                        {}};
  for (std::size_t row = 0; row < x.steps(); ++row) {
    std::ranges::copy(update(x, row), &results.filtered(row, 0));
    if (row >= too_early) std::ranges::copy(smoothed(), &results.smoothed(row - too_early, 0));
    results.states.insert(results.states.end(), state_->settled.begin(), state_->settled.end());
  }
  return results;
}

StreamResults Stream::finish() {
  State& state = *state_;
  const std::size_t states = state.filtered.size();
  const std::size_t owed = std::min(state.options.lag, state.steps);
  StreamResults results{
      Array::uninitialized({0, states}), Array::uninitialized({owed, states}), {}};
  const bool owes = owed > 0 || (state.survivors && state.steps > 0);
  if (owes && !state.filter.end(state.carried)) {
    core::fail(
        "step {}: the model cannot produce this sequence, since no state possible at this last "
        "step "
        "can end it",
        state.steps - 1);
  }
  for (std::size_t back = 0; back < owed; ++back) {
    if (back > 0) state.filter.step_back(back - 1, state.carried);
    hmm::sum_by_name(state.carried, results.smoothed.row(owed - 1 - back));
  }
  if (state.survivors) state.survivors->trace(true, results.states);
  reset();
  return results;
}

void Stream::reset() {
  state_->reader->forget();
  state_->restart();
  state_->settled.clear();
  state_->undriven.clear();
  state_->steps = 0;
}

std::size_t Stream::steps() const { return state_->steps; }
double Stream::log_likelihood() const { return state_->filter.log_likelihood(); }
std::span<const std::int32_t> Stream::settled() const { return state_->settled; }

std::span<const double> Stream::filtered() const {
  return steps() == 0 ? std::span<const double>() : state_->now();
}

std::span<const double> Stream::smoothed() {
  State& state = *state_;
  if (state.steps <= state.options.lag) return {};
  if (state.options.lag == 0) return state.now();
  std::ranges::copy(state.filter.filtered(), state.carried.begin());
  for (std::size_t back = 0; back < state.options.lag; ++back)
    state.filter.step_back(back, state.carried);
  hmm::sum_by_name(state.carried, state.smoothed);
  return state.smoothed;
}

Path Stream::pending() const {
  const std::optional<hmm::Survivors>& survivors = state_->survivors;
  if (!survivors) core::fail("this stream follows no paths; make it with decode");
  Path path;
  survivors->trace(false, path);
  return path;
}

Forecast Stream::forecast(const ForecastOptions& options) const {
  hmm::Forecaster forecaster(state_->model.implementation(), options, 1);
  state_->require_driven();
  hmm::Filter ahead(state_->filter.dynamics(), 0);
  ahead.restart(state_->filter);
  forecaster.follow(0, ahead, state_->reader->context(), state_->reader->history());
  return std::move(forecaster).finish();
}

}  // namespace markova
