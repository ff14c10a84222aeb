#include "hmm/batches/source.hpp"

#include "core/fail.hpp"
#include "emission/case_density.hpp"
#include "hmm/training/fitter.hpp"
#include "hmm/training/option_checks.hpp"

namespace markova::hmm {
namespace {

[[noreturn]] void refuse_change(const Fingerprint& first, const Fingerprint& now) {
  if (now.batches() == 0) {
    throw SourceError(
        "the batches came only once, but a fit reads them many times; give a source that starts "
        "afresh each time, and not an iterator");
  }
  const bool same_size = now.batches() == first.batches() && now.steps() == first.steps();
  throw SourceError(fmt::format(
      "the batches changed during the fit: {}; each pass must give the same data in the same order",
      same_size ? "they have other values, or another order"
                : fmt::format("there were {} with {} steps, and now there are {} with {}",
                              first.batches(), first.steps(), now.batches(), now.steps())));
}

void check_for_batches(const FitOptions& options, const markova::Batch& outline) {
  if (options.criterion == Criterion::held_out && !options.held_out) {
    core::fail("a fit of batches cannot hold out a fifth of them; give held_out data, or use BIC");
  }
  if (options.topology == Topology::left_to_right && !options.init && outline.labels &&
      emission::Alphabet::of(*outline.labels)->takes_codes()) {
    core::fail(
        "a left-to-right fit of batches needs the place of each labelled state; label with state "
        "numbers from 0, or give init");
  }
}

}  // namespace

Source::Source(Pass pass, const FitOptions& options)
    : pass_(std::move(pass)), watch_{options.interrupt} {
  // A label that is no state must be named by its place in the data, and not in the outline.
  Request request{Surveying{Detail(options)}};
  if (options.init) request.labelling.states = options.init->states();
  Reply reply = this->pass(request, watch_);
  if (reply.failure) throw Error(*reply.failure);
  if (reply.fingerprint.steps() == 0) core::fail("there are no observations");
  fingerprint_ = reply.fingerprint;
  survey_ = std::get<Survey>(std::move(reply.answer));
  survey_.groups.clear();
}

Firsts Source::firsts(std::size_t Size::* unit) const {
  Firsts firsts{0};
  for (const Size& size : survey_.sizes) firsts.push_back(firsts.back() + size.*unit);
  return firsts;
}

Answer Source::answer(Question question, const core::Watch& watch) const {
  Request request{std::move(question), labelling_};
  if (!std::holds_alternative<Gathering>(request.question) &&
      !std::holds_alternative<Scores>(request.question)) {
    request.expected = survey_.sizes;
  }
  Reply reply = pass(request, watch);
  if (reply.fingerprint != fingerprint_) refuse_change(fingerprint_, reply.fingerprint);
  if (reply.failure) throw Error(*reply.failure);
  return std::move(reply.answer);
}

// An interrupt may reach the reader first, and come out of it as any exception.
Reply Source::pass(const Request& request, const core::Watch& watch) const {
  watch.check();
  try {
    return pass_(request, watch);
  } catch (const Error& error) {
    watch.check();
    throw SourceError(error.what());
  } catch (...) {
    watch.check();
    throw;
  }
}

Estimate with_all_pairs(Estimate blank, const Source& source) {
  const auto outlined = blank.family;
  if (outlined->symbols() == nullptr || outlined->memory() == 0) return blank;
  const Observations no_rows = no_rows_for(*outlined);
  const auto density = emission::bind(*outlined, no_rows);
  Statistics pooled = source.ask(Gathering{blank, Weighing::pooled, {}}, {}).for_update(*density);
  const emission::UpdateRules rules = emission::pooling_rules(outlined->symbols()->size());
  blank.family = density->generalise(std::move(pooled.emission), rules).family;
  return blank;
}

Fit fit_source(Source::Pass pass, const FitOptions& options) {
  if (options.labels) core::fail("labels come with each batch, and not among the options");
  try {
    Source source(std::move(pass), options);
    const Survey& survey = source.survey();
    check_for_batches(options, survey.outline);
    if (survey.observed_steps > 0 || survey.heaviest_weight == 0)
      check_weighted_steps(survey.observed_steps);
    FitOptions outlined = options;
    outlined.labels = survey.outline.labels;
    const Setup setup(survey.outline.x, outlined, &source);
    source.set_labelling({setup.label_names(), setup.fully_labelled()});
    return fit_all(setup);
  } catch (const core::Interrupted&) {
    core::fail("the fit was interrupted before it had a model");
  }
}

}  // namespace markova::hmm
