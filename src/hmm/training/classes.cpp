#include <algorithm>
#include <numeric>
#include <utility>

#include "core/checks.hpp"
#include "hmm/model.hpp"
#include "hmm/training/option_checks.hpp"
#include "markova/classifier_fit.hpp"
#include "markova/series.hpp"

namespace markova {
namespace {

// The sequences of each class. An empty one has none if classes are given by row.
std::vector<std::vector<std::size_t>> sort_into_classes(const Observations& x,
                                                        const Observations& classes,
                                                        const emission::Alphabet& names) {
  const bool by_row = classes.steps() != x.sequences();
  const emission::SymbolReader reader(names, classes);
  std::vector<std::vector<std::size_t>> members(names.size());
  for (std::size_t s = 0; s < x.sequences(); ++s) {
    const std::size_t first = by_row ? x.boundaries()[s] : s;
    const std::size_t stop = by_row ? x.boundaries()[s + 1] : s + 1;
    std::size_t found = names.size();
    for (std::size_t row = first; row < stop; ++row) {
      const auto index = static_cast<std::size_t>(reader.find(classes.value(row)));
      if (index == names.size() || index == found) continue;
      if (found < names.size()) {
        core::fail("{}: the class changes from {} to {}, but a sequence has only one",
                   x.locate(row), core::quote(names.name(found)), core::quote(names.name(index)));
      }
      found = index;
    }
    if (found < names.size()) {
      members[found].push_back(s);
    } else if (first < stop) {
      core::fail("the class of sequence {} is missing", s);
    }
  }
  return members;
}

// What all classes must agree on is settled from all of the data.
FitOptions shared_options(const Observations& x, FitOptions options) {
  if (!options.checkpoint.empty()) core::fail("a classifier's fit takes no checkpoint");
  if (options.held_out) {
    core::fail(
        "held_out data has no classes; the criterion held_out sets part of each class aside");
  }
  const double smoothing = options.smoothing.value_or(0.1);
  const bool emits_symbols = options.init
                                 ? Emission::emits_symbols(options.init->emission().family())
                                 : hmm::family_for(x, options).emits_symbols;
  if (emits_symbols && !options.labels) {
    if (smoothing < 0) core::fail("smoothing is {}, but it must be 0 or more", smoothing);
    options.smoothing.reset();
    if (smoothing > 0) options.prior.try_emplace("probabilities", Array{1 + smoothing});
  }
  hmm::check_options(options, x);
  if (options.init) return options;
  options.emission = hmm::family_for(x, options).name;
  if (!emits_symbols) return options;
  const auto symbols = emission::Alphabet::of(x);
  for (std::size_t k = 0; k < symbols->size(); ++k) options.symbols.push_back(symbols->name(k));
  return options;
}

Fit fit_class(const Observations& x, std::span<const std::size_t> sequences, FitOptions options) {
  RowOrder order;
  const std::vector<double> weights = std::exchange(options.weights, {});
  for (const std::size_t s : sequences) {
    order.lengths.push_back(x.boundaries()[s + 1] - x.boundaries()[s]);
    for (std::size_t row = x.boundaries()[s]; row < x.boundaries()[s + 1]; ++row)
      order.rows.push_back(row);
    if (!weights.empty()) options.weights.push_back(weights[s]);
  }
  if (options.labels) options.labels = take_rows(*options.labels, order);
  return fit(take_rows(x, order), options);
}

}  // namespace

ClassifierFit fit_classifier(const Observations& x, const Observations& classes,
                             const FitOptions& options) {
  core::require_data(x);
  if (classes.columns() != 1)
    core::fail("the classes must be one column, not {}", classes.columns());
  if (x.sequences() == 1) {
    core::fail("the data is one sequence (of {} rows), but each class needs sequences of its own",
               x.steps());
  }
  if (classes.steps() != x.sequences() && classes.steps() != x.steps())
    core::fail("there are {} classes for {} sequences", classes.steps(), x.sequences());
  if (options.labels && options.labels->steps() != x.steps())
    core::fail("there are {} labels for {} observations", options.labels->steps(), x.steps());
  const auto names = emission::Alphabet::of(classes);
  if (names->size() < 2)
    core::fail("a classifier needs at least two classes, but there are {}", names->size());
  const auto members = sort_into_classes(x, classes, *names);
  const FitOptions shared = shared_options(x, options);

  std::vector<Fit> fits;
  std::vector<HMM> models;
  std::vector<std::size_t> counts;
  std::vector<std::string> notes;
  std::vector<double> shares;
  ClassifierOptions parts{.numbered = !classes.is_text()};
  for (const std::vector<std::size_t>& sequences : members) {
    const std::string name = core::quote(parts.classes.emplace_back(names->name(fits.size())));
    try {
      fits.push_back(fit_class(x, sequences, shared));
    } catch (const Error& error) {
      core::fail("class {}: {}", name, error.what());
    }
    models.push_back(fits.back().model);
    counts.push_back(sequences.size());
    for (const std::string& note : fits.back().notes)
      notes.push_back(fmt::format("class {}: {}", name, note));
    double& share = shares.emplace_back(0);
    for (const std::size_t s : sequences) share += options.weights.empty() ? 1 : options.weights[s];
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  parts.priors = shares;
  return {Classifier(std::move(models), std::move(parts)), std::move(fits), std::move(counts),
          std::move(notes)};
}

}  // namespace markova
