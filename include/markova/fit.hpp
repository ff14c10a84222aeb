#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "markova/hmm.hpp"
#include "markova/observations.hpp"

namespace markova {

struct FitProgress {
  std::size_t iteration = 0;
  double log_likelihood = 0;
};

/// Give one of `states` (Baum-Welch from its own starts), `init` (Baum-Welch from that model) and
/// `labels` (counting).
struct FitOptions {
  std::size_t states = 0;
  /// A family's name. If empty, text is categorical, fractions are Gaussian, and whole numbers are
  /// an Error that asks for it.
  std::string emission = {};
  /// For Gaussian emissions: "full" (the default), "diagonal", "spherical" or "tied".
  std::string covariance = {};
  std::optional<HMM> init = {};
  /// A state name or number for each row.
  std::optional<Observations> labels = {};
  /// Added to every count when fitting from labels; 0.1 if unset, and 0 for plain frequencies.
  std::optional<double> smoothing = {};
  /// Learn end probabilities too. A model from `init` keeps its own choice.
  bool end = false;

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
  /// Called on the calling thread after each iteration. Returning false stops the fit, which then
  /// returns the best model so far.
  std::function<bool(const FitProgress&)> progress = {};
};

enum class StopReason : std::uint8_t {
  tolerance,
  parameter_tolerance,
  max_iterations,
  interrupted,
  /// Fitted from labels.
  counted,
};

/// The enumerator's own spelling.
std::string_view to_string(StopReason reason);

struct Fit {
  HMM model;
  /// log P(x) under `model`.
  double log_likelihood = 0;
  /// The log-likelihood of the starting model, then after each iteration.
  std::vector<double> history = {};
  std::size_t iterations = 0;
  bool converged = false;
  StopReason stop_reason = StopReason::max_iterations;
  std::size_t free_parameters = 0;
  /// 2k - 2 log_likelihood and k log(observed steps) - 2 log_likelihood, for k free parameters.
  double aic = 0;
  double bic = 0;
  /// Sentences about anything that was floored or went unused.
  std::vector<std::string> notes = {};
};

/// States that the fit finds itself come in order of their mean (for symbols, of their probability
/// of the first symbol, highest first). States from labels come in the labels' sorted order.
Fit fit(const Observations& x, const FitOptions& options);

}  // namespace markova
