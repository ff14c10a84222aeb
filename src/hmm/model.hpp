#pragma once

#include <string>
#include <vector>

#include "emission/alphabet.hpp"
#include "hmm/dynamics.hpp"
#include "markova/emission.hpp"
#include "markova/results.hpp"

namespace markova::hmm {

/// What an HMM holds, checked.
struct Model {
  std::shared_ptr<const Dynamics> dynamics;
  Emission emission;
  std::vector<std::string> states;
  InputFormat input;
};

/// The index in `states` of each label, which are as many as the rows of `x`. None may be missing.
Path read_labels(const emission::Alphabet& states, const Observations& labels,
                 const Observations& x);

Sample sample(const Model& model, std::size_t steps, std::size_t sequences, std::uint64_t seed);

}  // namespace markova::hmm
