#pragma once

#include <cstddef>

#include "hmm/engine/ledger.hpp"
#include "hmm/engine/plan.hpp"
#include "hmm/engine/sink.hpp"

namespace markova::hmm {

/// What the batches of one run share.
struct Run {
  const Problem& problem;
  Pass pass;
  const Plan& plan;
  Ledger& ledger;
  Sink& sink;
};

/// Runs one batch forward and, if the pass asks, backward.
void sweep(const Run& run, std::size_t job, const Batch& batch);

}  // namespace markova::hmm
