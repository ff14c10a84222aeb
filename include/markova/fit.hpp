#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "markova/hmm.hpp"
#include "markova/observations.hpp"
#include "markova/progress.hpp"

namespace markova {

/// One number of states, or several to choose among.
struct StateCounts {
  StateCounts() = default;
  StateCounts(std::size_t count) : counts{count} {}
  StateCounts(std::initializer_list<std::size_t> list) : counts(list) {}
  /// From `first` to `last`, both included.
  static StateCounts range(std::size_t first, std::size_t last);

  std::vector<std::size_t> counts;
};

enum class Criterion : std::uint8_t { bic, aic, held_out };

enum class Topology : std::uint8_t {
  full,
  /// Starts in state 0, and moves forward by at most `band` states.
  left_to_right,
  /// Moves either way by at most `band` states.
  banded,
};

enum class FitMethod : std::uint8_t {
  baum_welch,
  /// Counts along the best path, and so maximises that path's probability.
  viterbi,
};

/// Priors by name; a fit then maximises the likelihood times their density. Each value is one
/// number, one row for all states, or has the shape of its parameter.
///
/// - "start", "transitions", "end", "probabilities": Dirichlet concentrations, at least 1.
///   "stay" is added to the concentration of staying in each state.
/// - "means", "covariances", "rates", each with a weight such as "means_weight", for all states or
///   for each: as if that many more steps with this value had been seen. These are the
///   normal-inverse-Wishart and gamma priors.
using Prior = std::map<std::string, Array, std::less<>>;

/// Give `states` (the fit searches for its own start), `init` (it starts there) or `labels`.
/// If the observations have covariates, these drive the transitions.
struct FitOptions {
  StateCounts states = {};
  /// A family's name. If empty, text is categorical, fractions are Gaussian, and whole numbers are
  /// an Error that asks for it.
  std::string emission = {};
  /// For Gaussian emissions: "full" (the default), "diagonal", "spherical" or "tied". A mixture
  /// also takes "tied_by_state", with which the components of each state share a matrix.
  std::string covariance = {};
  /// No fitted variance is smaller. The floor that follows from the data's own scale applies too.
  double min_variance = 0;
  /// For "gaussian_mixture": how many each state has; 2 if not given.
  std::optional<std::size_t> components = {};
  /// For "autoregressive": how many earlier values each one depends on; 1 if not given.
  std::optional<std::size_t> lags = {};
  /// In place of `emission`: each column's name and family. Unnamed ones are taken in order.
  std::vector<std::pair<std::string, std::string>> families = {};
  std::optional<HMM> init = {};
  /// A state name or number for each row; some may be missing. With `init` they name its states.
  /// Otherwise a larger `states` adds states that no label names.
  std::optional<Observations> labels = {};
  /// Added to every count when fitting from labels; 0 gives plain frequencies. If unset it is 0.1,
  /// except that words, pairs of symbols and moves of order 2 back off to coarser counts instead.
  std::optional<double> smoothing = {};
  /// Whether a model of text, fitted from labels, takes symbols that the data lacks, by their
  /// ending and shape. If unset, it does unless `smoothing` is 0 or the symbols look like a closed
  /// alphabet, as those of DNA do.
  std::optional<bool> unseen = {};
  /// Symbols that the model is to know besides those in the data.
  std::vector<std::string> symbols = {};
  /// 2 makes each move depend on the last two states. If unset, 1, or that of `init`.
  std::optional<std::size_t> order = {};
  /// A family of Durations, for a semi-Markov model. A model from `init` keeps its own.
  std::string durations = {};
  /// For "free" durations: the length D from which they fall off geometrically. If unset, it
  /// follows from the stays that a plain model finds.
  std::optional<std::size_t> longest_duration = {};
  /// Learn end probabilities too. A model from `init` keeps its own choice.
  bool end = false;

  Topology topology = Topology::full;
  std::size_t band = 1;
  /// The start is the stationary distribution of the transitions, and has no parameters of its own.
  bool stationary = false;
  /// Parameters that keep their first values: "start", "transitions", "end", "durations",
  /// "covariates", "emission", or one of the emission's, such as "means". Without `init`, only the
  /// first two, which are then uniform.
  std::vector<std::string> freeze = {};
  Prior prior = {};
  /// One for each sequence: 2 counts it twice.
  std::vector<double> weights = {};
  FitMethod method = FitMethod::baum_welch;

  /// How to choose among several `states`; BIC if unset, or the held-out likelihood if there is
  /// `held_out` data. Without any, Criterion::held_out holds out a fifth of the data, and then fits
  /// the chosen number of states to all of it.
  std::optional<Criterion> criterion = {};
  std::optional<Observations> held_out = {};

  std::size_t max_iterations = 1000;
  /// Stop when an iteration gains less log-likelihood than this; 0 never does. If unset, 1e-6 or
  /// 1e-10 a step, whichever is larger; or 0 when `parameter_tolerance` is given.
  std::optional<double> tolerance = {};
  /// Stop when no parameter changes by more than this in an iteration; 0 never does.
  double parameter_tolerance = 0;
  /// Extrapolate along the EM steps where that raises the likelihood. False gives textbook steps.
  bool accelerate = true;

  std::uint64_t seed = 0;
  std::size_t threads = 0;
  /// If it returns false, or if `interrupt` becomes true, the fit returns the best model so far.
  ProgressCallback progress = {};
  /// May be set from any thread or a signal handler, and takes effect within an iteration.
  const std::atomic<bool>* interrupt = nullptr;
  /// A file in which the fit keeps its progress, and from which it resumes.
  std::filesystem::path checkpoint = {};
};

enum class StopReason : std::uint8_t {
  tolerance,
  parameter_tolerance,
  max_iterations,
  interrupted,
  /// Every step had a label.
  counted,
};

/// The enumerator's own spelling.
std::string_view to_string(StopReason reason);

/// The fit with one number of states, among several.
struct Candidate {
  HMM model;
  std::size_t free_parameters = 0;
  double log_likelihood = 0;
  double aic = 0;
  double bic = 0;
  /// The log-likelihood of the held-out data.
  std::optional<double> held_out = {};
  bool converged = false;
  /// A state collapsed. Such a fit is never chosen over one in which none did.
  bool collapsed = false;
};

struct Fit {
  HMM model;
  /// log P(x) under `model`, with the weights if there are any. It is NaN only if an interrupt left
  /// no time to compute it.
  double log_likelihood = 0;
  /// What the fit maximises, at its start and after each iteration. That is the log-likelihood, but
  /// with the prior's log-density, jointly with any labels, and for Viterbi training of the best
  /// path.
  std::vector<double> history = {};
  std::size_t iterations = 0;
  bool converged = false;
  StopReason stop_reason = StopReason::max_iterations;
  /// Frozen parameters and structural zeros do not count.
  std::size_t free_parameters = 0;
  /// 2k - 2 log_likelihood and k log(observed steps) - 2 log_likelihood, for k free parameters.
  double aic = 0;
  double bic = 0;
  /// Sentences about anything that was floored, unused or degenerate.
  std::vector<std::string> notes = {};
  /// A row for each of several `states`.
  std::vector<Candidate> comparison = {};
};

/// States that the fit finds itself come in order of their mean in the first column (for symbols,
/// of their probability of the first symbol, highest first). States from labels come in the labels'
/// sorted order. A topology, `init`, or a prior given state by state keeps its own order.
Fit fit(const Observations& x, const FitOptions& options);

}  // namespace markova
