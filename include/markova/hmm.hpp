#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "markova/array.hpp"
#include "markova/emission.hpp"
#include "markova/observations.hpp"
#include "markova/results.hpp"
#include "markova/table.hpp"

namespace markova {

namespace hmm {
struct Model;
}

class Stream;     // markova/stream.hpp
struct Forecast;  // markova/forecast.hpp

/// How many steps a stay in each state lasts, which makes a model semi-Markov. Its transitions then
/// say where a stay leads, so their diagonal is 0, or 1 for a state that is never left. The first
/// stay begins at the first step, and without end probabilities the last may outlast the sequence.
struct Durations {
  /// "poisson" or "negative_binomial", for 1 more than such a count; or "free".
  std::string family = {};
  /// N mean lengths of at least 1, unless free.
  Array means = {};
  /// N, if negative binomial. The variance is m + m^2 / size for m = mean - 1, and 1 is geometric.
  Array sizes = {};
  /// N x D, if free: the probabilities of 1 to D - 1 steps, and of D or more.
  Array probabilities = {};
  /// N, if free: the probability that a stay of D steps or more goes on. 0 if empty.
  Array stay = {};

  /// The arrays, by their names in the model file.
  static constexpr std::array<std::pair<const char*, Array Durations::*>, 4> parts{
      {{"means", &Durations::means},
       {"sizes", &Durations::sizes},
       {"probabilities", &Durations::probabilities},
       {"stay", &Durations::stay}}};

  friend bool operator==(const Durations&, const Durations&) = default;
};

/// Covariates z at one step drive the move to the next: P(i to j) is proportional to
/// transitions(i, j) * exp(coefficients(i, j) . (z - centre)). Their names are in InputFormat.
struct Covariates {
  /// N x N x K.
  Array coefficients = {};
  /// K; 0 if empty.
  Array centre = {};
};

struct HMMOptions {
  /// Distinct names; "0", "1", ... if empty.
  std::vector<std::string> states = {};
  /// The probability of stopping after each state. Each row of transitions plus its end sums to 1.
  std::optional<Array> end = {};
  InputFormat input = {};
  /// With 2, a move depends on the last two states. The transitions then have N + N * N rows: row j
  /// is for a sequence that began in j, and row N + i * N + j for one that came to j from i. `end`
  /// has a value for each row.
  std::size_t order = 1;
  /// At most one of these, and only at order 1.
  std::optional<Durations> durations = {};
  std::optional<Covariates> covariates = {};
};

struct RunOptions {
  /// 0 means every core the process may use. Results do not depend on it.
  std::size_t threads = 0;
  /// A state name or index for each row of the data, and a missing value where it is not known.
  /// Only the paths that agree with these count.
  std::optional<Observations> known = {};
};

enum class DecodeMethod : std::uint8_t {
  /// The most probable path.
  viterbi,
  /// The most probable state at each step. Together they may form an impossible path.
  posterior,
};

struct DecodeOptions {
  DecodeMethod method = DecodeMethod::viterbi;
  std::size_t threads = 0;
  /// As in RunOptions.
  std::optional<Observations> known = {};
};

struct PathSampleOptions {
  std::uint64_t seed = 0;
  std::size_t threads = 0;
  /// As in RunOptions.
  std::optional<Observations> known = {};
};

struct ForecastOptions {
  std::size_t steps = 1;
  /// The probability that each interval holds.
  double level = 0.95;
  std::size_t threads = 0;
  /// For a model with covariates: those of the steps ahead, as one sequence for all or one for
  /// each. The last step's drive nothing, and may be left out.
  std::optional<Observations> covariates = {};
  /// For a regression: the regressors of the steps ahead, likewise.
  std::optional<Observations> regressors = {};
};

struct StreamOptions {
  /// How many steps Stream::smoothed() looks back.
  std::size_t lag = 0;
  /// Also find the most probable path, and give out its states once they are certain.
  bool decode = false;
  /// Settles a state that is still open this many steps later, at some risk of leaving the most
  /// probable path. It bounds the memory of a model that never makes up its mind.
  std::optional<std::size_t> max_delay = {};
};

enum class ResidualKind : std::uint8_t {
  /// Each step given those before it. Under the model these are independent.
  forecast,
  /// Each step given all the others, which shows outliers best.
  ordinary,
};

struct ResidualOptions {
  ResidualKind kind = ResidualKind::forecast;
  std::size_t threads = 0;
};

struct SampleOptions {
  std::uint64_t seed = 0;
  std::size_t sequences = 1;
  /// For a model with covariates: a row for each step, as one sequence for all or one for each.
  std::optional<Observations> covariates = {};
  /// For a regression: its regressors, likewise.
  std::optional<Observations> regressors = {};
};

/// A hidden Markov model. Immutable, cheap to copy, and safe to use from many threads at once.
///
/// Results for many sequences are stacked, in the order of the rows. An empty sequence scores 0.
/// A sequence that the model cannot produce gives -inf from score, forward, backward and joint, and
/// an Error naming the step from the others.
class HMM {
 public:
  /// Rows that miss 1 by rounding (up to 0.011) are normalised; anything else wrong is an Error.
  HMM(Array start, Table transitions, Emission emission, HMMOptions options = {});

  std::size_t state_count() const;
  const std::vector<std::string>& states() const;
  std::size_t order() const;
  const Array& start() const;
  const Table& transitions() const;
  const std::optional<Array>& end() const;
  const std::optional<Durations>& durations() const;
  const std::optional<Covariates>& covariates() const;
  /// The transitions out of a step that has these covariates.
  Table transitions_at(std::span<const double> covariates) const;
  const Emission& emission() const;
  const InputFormat& input() const;
  /// Parameters that can vary. Zero transitions of a sparse table do not count.
  std::size_t free_parameters() const;

  /// log P(x), summed over the sequences.
  double score(const Observations& x, const RunOptions& options = {}) const;
  std::vector<double> score_per_sequence(const Observations& x,
                                         const RunOptions& options = {}) const;
  /// Ties go to the lowest state.
  Decoding decode(const Observations& x, const DecodeOptions& options = {}) const;
  /// T x N: P(state at t | the whole sequence).
  Array posterior(const Observations& x, const RunOptions& options = {}) const;
  /// T x N: P(state at t | x_0..x_t), taking the sequence as still running.
  Array filter(const Observations& x, const RunOptions& options = {}) const;
  /// T x N: log alpha.
  Array forward(const Observations& x, const RunOptions& options = {}) const;
  /// T x N: log beta. Only for order 1, without durations.
  Array backward(const Observations& x, const RunOptions& options = {}) const;
  /// N x N: the expected number of moves from i to j, over all sequences. Sparse if the model is.
  Table expected_transitions(const Observations& x, const RunOptions& options = {}) const;
  /// log P(x, states). `states` holds one state name or index for each row of `x`.
  double joint(const Observations& x, const Observations& states) const;

  /// The `count` most probable paths of each sequence, best first; fewer if there are no more.
  std::vector<Paths> best_paths(const Observations& x, std::size_t count,
                                const RunOptions& options = {}) const;
  /// `count` independent draws from P(path | x) for each sequence.
  std::vector<Paths> sample_paths(const Observations& x, std::size_t count,
                                  const PathSampleOptions& options = {}) const;
  /// The states and observations that follow each sequence, taking it as still running.
  Forecast forecast(const Observations& x, const ForecastOptions& options = {}) const;
  /// Inference on one observation at a time.
  Stream stream(const StreamOptions& options = {}) const;

  /// The share of time spent in each state in the long run. Where that depends on the start, it is
  /// from this model's; with end probabilities, a new sequence begins whenever one ends.
  Array stationary_distribution() const;
  /// The mean number of steps that a stay in each state lasts; infinite if it is never left.
  /// Only for order 1.
  Array expected_durations() const;
  /// N x `longest`: the probability that a stay in each state lasts 1, 2, ... steps. Only for
  /// order 1.
  Array duration_probabilities(std::size_t longest) const;
  /// T x D normal pseudo-residuals, which are standard normal if the model is right, and NaN at a
  /// gap. Each column is taken alone, and a count at the middle of its step. Not for symbols.
  Array residuals(const Observations& x, const ResidualOptions& options = {}) const;

  /// For one sequence, short enough that its tables can be read and do not underflow.
  /// Only for order 1, without durations.
  Explanation explain(const Observations& x) const;
  /// For one sequence with at most a million paths.
  Enumeration enumerate_paths(const Observations& x) const;

  /// Sequences of `steps` steps; with end probabilities, of at most that many.
  Sample sample(std::size_t steps, const SampleOptions& options = {}) const;

  /// Writes the JSON model file atomically.
  void save(const std::filesystem::path& path) const;

  const hmm::Model& implementation() const { return *model_; }

 private:
  std::shared_ptr<const hmm::Model> model_;
};

}  // namespace markova
