#include "markova/batches.hpp"

#include "core/fail.hpp"
#include "hmm/batches/source.hpp"

namespace markova {

Fit fit(const Batches& batches, const FitOptions& options) {
  const std::span<const double> weights = options.weights;
  const auto pass = [&](const hmm::Request& request, const core::Watch& watch) {
    hmm::Reply reply;
    std::size_t sequences = 0;
    batches.read([&](const Batch& given) {
      watch.check();
      const std::size_t first = std::exchange(sequences, sequences + given.x.sequences());
      std::optional<Batch> weighted;
      if (!weights.empty() && sequences <= weights.size()) {
        if (!given.weights.empty()) core::fail("both the options and the batches have weights");
        const auto own = weights.subspan(first, sequences - first);
        weighted.emplace(given).weights.assign(own.begin(), own.end());
      }
      const Batch& batch = weighted ? *weighted : given;
      const hmm::Fingerprint fingerprint(batch);
      // After a failure, it remains to see whether the data has changed.
      reply += reply.failure ? hmm::Reply{fingerprint}
                             : reply_to(request, batch, fingerprint, reply.fingerprint.batches(),
                                        options.threads, watch);
      if (reply.failure && std::holds_alternative<hmm::Surveying>(request.question))
        throw Error(*reply.failure);
    });
    if (!weights.empty() && sequences > 0 && sequences != weights.size())
      core::fail("there are {} weights for {} sequences", weights.size(), sequences);
    return reply;
  };
  FitOptions unweighted = options;
  unweighted.weights.clear();
  return hmm::fit_source(pass, unweighted);
}

}  // namespace markova
