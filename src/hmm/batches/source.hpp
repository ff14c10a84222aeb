#pragma once

#include <functional>
#include <utility>

#include "hmm/batches/exchange.hpp"
#include "markova/error.hpp"

namespace markova::hmm {

/// A failure to read the batches, which says nothing of the model that they were read for.
class SourceError : public Error {
 public:
  using Error::Error;
};

/// Data in batches, which are near or far. It is used on one thread.
class Source {
 public:
  /// One pass over all the batches.
  using Pass = std::function<Reply(const Request&, const core::Watch&)>;

  /// Makes the first pass.
  Source(Pass pass, const FitOptions& options);

  const Survey& survey() const { return survey_; }
  const Fingerprint& fingerprint() const { return fingerprint_; }
  const core::Watch& watch() const { return watch_; }
  Firsts firsts(std::size_t Size::* unit) const;
  void set_labelling(Labelling labelling) { labelling_ = std::move(labelling); }

  /// Throws SourceError if the batches are not those of the first pass.
  template <class Kind>
  typename Kind::Answer ask(Kind question, const core::Watch& watch) const {
    return std::get<typename Kind::Answer>(answer(std::move(question), watch));
  }

 private:
  Answer answer(Question question, const core::Watch& watch) const;
  Reply pass(const Request& request, const core::Watch& watch) const;

  Pass pass_;
  core::Watch watch_;
  Labelling labelling_;
  Fingerprint fingerprint_;
  Survey survey_;
};

/// The answer of all the trainer's data, in memory or not.
template <class Kind>
typename Kind::Answer ask(const Trainer& trainer, Kind question) {
  const TrainingData& data = trainer.data();
  if (data.source != nullptr) return data.source->ask(std::move(question), trainer.watch());
  return question.answer({.data = data, .threads = trainer.threads(), .watch = trainer.watch()});
}

/// A blank bigram family has the pairs of all the data, which an outline does not show. Any other
/// comes back as it is.
Estimate with_all_pairs(Estimate blank, const Source& source);

Fit fit_source(Source::Pass pass, const FitOptions& options);

}  // namespace markova::hmm
