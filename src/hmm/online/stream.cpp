#include "markova/stream.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "hmm/online/forecaster.hpp"
#include "hmm/online/step_reader.hpp"
#include "hmm/online/survivors.hpp"

namespace markova {
namespace {

StreamOptions checked(const StreamOptions& options, const hmm::Dynamics& dynamics) {
  // That is about a gigabyte.
  const std::size_t most_lag =
      (std::size_t{1} << 24U) / std::max<std::size_t>(dynamics.states(), 8);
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
        row(model.emission().dimensions()),
        filtered(model.state_count()),
        smoothed(model.state_count()),
        carried(dynamics.states()) {
    if (options.decode) survivors.emplace(dynamics);
  }

  /// `source()` names the observation's place in a file, or is empty.
  template <class Observation, class Source>
  std::span<const double> update(const Observation& observation, Source source) {
    const hmm::Evidence evidence = [&] {
      try {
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
    if (dynamics.is_expanded()) hmm::sum_by_name(filter.filtered(), filtered);
    return now();
  }

  std::span<const double> now() const {
    return dynamics.is_expanded() ? filtered : filter.filtered();
  }

  HMM model;
  const hmm::Dynamics& dynamics;
  StreamOptions options;
  std::unique_ptr<hmm::StepReader> reader;
  hmm::Filter filter;
  std::optional<hmm::Survivors> survivors;
  std::size_t steps = 0;
  std::vector<double> row;
  /// Over named states.
  std::vector<double> filtered;
  std::vector<double> smoothed;
  /// Over the chain's own.
  std::vector<double> carried;
  Path settled;

 private:
  [[noreturn]] void fail(const std::string& source, std::string_view problem) const {
    if (source.empty()) core::fail("step {}: {}", steps, problem);
    core::fail("{} (step {}): {}", source, steps, problem);
  }

  void decode(hmm::Survivors& paths) {
    settled.clear();
    if (!paths.step(filter.evidence(), settled)) paths.resume(filter.filtered(), settled);
    while (options.max_delay && paths.open_steps() > *options.max_delay) paths.hurry(settled);
  }
};

Stream HMM::stream(const StreamOptions& options) const { return {*this, options}; }

Stream::Stream(const HMM& model, const StreamOptions& options)
    : state_(std::make_unique<State>(model, options)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

std::span<const double> Stream::update(std::span<const double> row) {
  return state_->update(row, [] { return std::string(); });
}

std::span<const double> Stream::update(std::string_view symbol) {
  return state_->update(symbol, [] { return std::string(); });
}

std::span<const double> Stream::update(const Observations& x, std::size_t row) {
  if (row >= x.steps()) core::fail("there is no row {} among {} observations", row, x.steps());
  const auto source = [&] { return x.locator() ? x.locator()(row) : std::string(); };
  if (x.is_text()) {
    const double code = x.value(row);
    if (std::isnan(code)) return skip();
    return state_->update(std::string_view(x.vocabulary()[static_cast<std::size_t>(code)]), source);
  }
  std::vector<double>& values = state_->row;
  values.resize(x.columns());
  for (std::size_t column = 0; column < values.size(); ++column)
    values[column] = x.value(row, column);
  return state_->update(std::span<const double>(values), source);
}

std::span<const double> Stream::skip() {
  state_->row.assign(state_->model.emission().dimensions(), std::nan(""));
  return update(state_->row);
}

StreamResults Stream::extend(const Observations& x) {
  if (x.sequences() > 1)
    core::fail("a stream takes one sequence at a time, but there are {}", x.sequences());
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
  state_->filter.restart();
  if (state_->survivors) state_->survivors->restart();
  state_->settled.clear();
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
  hmm::Filter ahead(state_->dynamics, 0);
  ahead.restart(state_->filter);
  forecaster.follow(0, ahead, state_->reader->context());
  return std::move(forecaster).finish();
}

}  // namespace markova
