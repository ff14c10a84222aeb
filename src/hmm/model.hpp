#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "emission/alphabet.hpp"
#include "emission/family.hpp"
#include "hmm/dynamics.hpp"
#include "markova/emission.hpp"
#include "markova/hmm.hpp"
#include "markova/results.hpp"

namespace markova {
struct SampleOptions;
}

namespace markova::hmm {

class RowsAhead;

/// What an HMM holds, checked.
struct Model {
  std::shared_ptr<const Dynamics> dynamics;
  Emission emission;
  std::vector<std::string> states;
  InputFormat input;
  /// For order 2, the chain over the named states, as it was given.
  Array start = {};
  Table transitions = {};
  std::optional<Durations> durations = {};
  std::optional<Covariates> covariates = {};
};

/// The public model of a chain of any order and form.
HMM model_of(const Dynamics& chain, Emission emission, std::vector<std::string> states = {},
             InputFormat input = {});

/// Every parameter that a fit can move, by name. Of a sparse table, the stored values.
std::vector<std::pair<std::string, Array>> numeric_parameters(const Dynamics& chain,
                                                              const emission::Family& family);

/// The index in `states` of each label, which are as many as the rows of `x`. With `allow_gaps`, a
/// missing one is -1.
Path read_labels(const emission::Alphabet& states, const Observations& labels,
                 const Observations& x, bool allow_gaps = false);

/// A sequence for each of `lengths`, which become shorter where the model ends first.
Path sample_states(const Dynamics& dynamics, std::span<std::size_t> lengths, std::size_t columns,
                   core::Random& random, const RowsAhead* covariates = nullptr);

Sample sample(const Model& model, std::size_t steps, const SampleOptions& options);

}  // namespace markova::hmm
