#include "hmm/training/setup.hpp"

#include <algorithm>
#include <numeric>

#include "core/checks.hpp"
#include "emission/lines.hpp"
#include "emission/open_vocabulary.hpp"
#include "hmm/batches/source.hpp"
#include "hmm/model.hpp"
#include "hmm/places.hpp"
#include "hmm/training/extent.hpp"
#include "hmm/training/forms.hpp"
#include "hmm/training/logit_start.hpp"
#include "hmm/training/option_checks.hpp"

namespace markova::hmm {
namespace {

constexpr double default_smoothing = 0.1;
// A fit without a starting model has a dense table of transitions.
constexpr std::size_t most_states = 10'000;

std::shared_ptr<const Dynamics> uniform_dynamics(std::size_t states, const FitOptions& options) {
  const bool forward_only = options.topology == Topology::left_to_right;
  const std::size_t band =
      options.topology == Topology::full ? states : std::min(options.band, states);
  Array start = Array::filled({states}, forward_only ? 0 : 1 / static_cast<double>(states));
  if (forward_only) start(0) = 1;
  Array transitions = Array::filled({states, states}, 0.0);
  Array end = Array::filled({states}, 0.0);
  for (std::size_t i = 0; i < states; ++i) {
    const std::size_t first = forward_only ? i : i - std::min(i, band);
    const std::size_t count = std::min(states, i + band + 1) - first;
    end(i) = 1 / static_cast<double>(count + (options.end ? 1 : 0));
    std::fill_n(&transitions(i, first), count, end(i));
  }
  if (options.stationary) return made_stationary(std::move(transitions));
  return std::make_shared<Dynamics>(std::move(start), std::move(transitions),
                                    options.end ? std::optional(std::move(end)) : std::nullopt);
}

std::size_t positive(std::span<const double> probabilities) {
  return static_cast<std::size_t>(
      std::ranges::count_if(probabilities, [](double p) { return p > 0; }));
}

}  // namespace

std::vector<emission::ColumnScale> floored_scales(std::vector<emission::ColumnScale> scales,
                                                  const FitOptions& options) {
  for (emission::ColumnScale& scale : scales)
    scale.variance_floor = std::max(scale.variance_floor, options.min_variance);
  return scales;
}

void adopt_freeze_and_prior(const FitOptions& options, const Dynamics& chain,
                            const emission::Family& family, Rules& rules) {
  const std::vector<emission::Group> groups = family.groups();
  check_groups(options, groups, chain);
  rules.prior = options.prior;
  rules.frozen = options.freeze;
  const bool freezes_all = rules.freezes("emission");
  for (const emission::Group& group : groups) {
    if (freezes_all || (group.needs_labels && !options.labels))
      rules.frozen.emplace_back(group.name);
  }
}

Setup::Setup(const Observations& x, const FitOptions& options, const Source* source)
    : options_(options),
      given_data_(x),
      data_{x, options.weights, {}, source},
      segments_(x.input().segment && options.labels && !options.init),
      order_(options.order.value_or(options.init ? options.init->order() : 1)),
      has_form_(asks_for_form(options, x) ||
                (options.init && options.init->implementation().dynamics->form() != nullptr)) {
  check_options(options, x);
  if (options.labels) read_labels(*options.labels);
  blank_weightless(data_, fully_labelled_);
  choose_state_counts();
  check_order(order_, state_counts_.back());
  if (has_form_) check_form(options, order_);
  rules_.scales = floored_scales(scales_of(data_), options);
  rules_.smoothing = options.labels ? options.smoothing.value_or(default_smoothing) : 0;
  rules_.backs_off = options.labels && !options.smoothing;
  rules_.unseen = takes_unseen();
  rules_.stationary = options.stationary;
  rules_.method = options.method;
  if (options.accelerate && options.method == FitMethod::baum_welch && !fully_labelled_)
    rules_.least_transition = 1e-40;
  const Estimate first = first_estimate(state_counts_[0]);
  first_family_ = first.family;
  adopt_freeze_and_prior(options, has_form_ ? *at_full_order(first).dynamics : *first.dynamics,
                         *first.family, rules_);
}

std::vector<std::string> Setup::label_names() const {
  return options_.labels && options_.init ? options_.init->states() : label_names_;
}

void Setup::read_labels(const Observations& labels) {
  std::shared_ptr<const emission::Alphabet> names;
  if (!options_.init) {
    names = name_states(labels);
    for (std::size_t j = 0; j < names->size(); ++j) label_names_.push_back(names->name(j));
  } else {
    names = std::make_shared<emission::Alphabet>(options_.init->states());
  }
  data_.known = hmm::read_labels(*names, labels, data_.x, true);
  fully_labelled_ = std::ranges::find(data_.known, -1) == data_.known.end();
}

// In sorted order, unless the order means something.
std::shared_ptr<const emission::Alphabet> Setup::name_states(const Observations& labels) const {
  if (segments_) return std::make_shared<emission::Alphabet>(place_names());
  auto names = emission::Alphabet::of(labels);
  if (names->size() == 0) core::fail("every label is missing");
  const std::vector<std::size_t>& counts = options_.states.counts;
  const bool numbers = !names->takes_codes();
  const bool adds_states =
      std::ranges::any_of(counts, [&](std::size_t count) { return count > names->size(); });
  if (adds_states && counts.size() == 1 && numbers && names->lowest() >= 0 &&
      names->highest() < static_cast<double>(counts[0])) {
    return std::make_shared<emission::Alphabet>(std::min(counts[0], most_states + 1));
  }
  if (options_.topology == Topology::full) return names;
  if (adds_states || (!numbers && options_.topology == Topology::banded)) {
    core::fail(
        "this topology needs the place of each labelled state; label with state numbers from 0, or "
        "give init");
  }
  if (numbers) return names;

  // Left to right, by how far through their sequences they come on average.
  const Path path = hmm::read_labels(*names, labels, data_.x, true);
  std::vector<std::pair<double, std::string>> places(names->size());
  std::vector<double> seen(names->size(), 0.0);
  for (const auto [begin, end] : TrainingData{data_.x}.stretches(path.size())) {
    for (std::size_t row = begin; row < end; ++row) {
      if (path[row] < 0) continue;
      const auto j = static_cast<std::size_t>(path[row]);
      places[j].first +=
          (static_cast<double>(row - begin) / static_cast<double>(end - begin) - places[j].first) /
          ++seen[j];
    }
  }
  for (std::size_t j = 0; j < places.size(); ++j) places[j].second = names->name(j);
  std::ranges::sort(places);
  std::vector<std::string> words(places.size());
  for (std::size_t j = 0; j < places.size(); ++j) words[j] = std::move(places[j].second);
  return std::make_shared<emission::Alphabet>(std::move(words));
}

void Setup::choose_state_counts() {
  state_counts_ = options_.states.counts;
  std::ranges::sort(state_counts_);
  const auto repeats = std::ranges::unique(state_counts_);
  state_counts_.erase(repeats.begin(), repeats.end());
  if (options_.init) {
    state_counts_ = {options_.init->state_count()};
    return;
  }
  if (state_counts_.empty()) state_counts_ = {label_names_.size()};
  if (state_counts_[0] < label_names_.size() ||
      (fully_labelled_ && state_counts_.back() > label_names_.size())) {
    core::fail("states is {}, but the labels name {}",
               fully_labelled_ ? state_counts_.back() : state_counts_[0], label_names_.size());
  }
  if (state_counts_.back() > most_states) {
    core::fail("{} states are past the limit of {} for a fit without init", state_counts_.back(),
               most_states);
  }
}

bool Setup::takes_unseen() const {
  const bool counts = options_.labels && !options_.init && data_.x.is_text() &&
                      state_counts_.back() == label_names_.size();
  if (options_.unseen.value_or(false) && !counts) {
    core::fail(
        "unseen is for a fit to text from labels, without init or states that have no label");
  }
  if (options_.unseen || !counts) return options_.unseen.value_or(false);
  return rules_.smoothing > 0 && options_.symbols.empty() &&
         (segments_ || emission::OpenVocabulary::suits(data_.labelled().x));
}

Stopping Setup::stopping() const {
  const double usual = std::max(1e-6, 1e-10 * static_cast<double>(steps_of(data_)));
  // The tolerance keeps pace with the weights, as the likelihood does.
  const double weight = heaviest_weight(data_);
  return {options_.max_iterations,
          options_.tolerance.value_or(options_.parameter_tolerance > 0 ? 0 : usual * weight),
          options_.parameter_tolerance};
}

Estimate Setup::at_full_order(Estimate estimate) const {
  if (estimate.dynamics->order() < order_) estimate.dynamics = second_order(*estimate.dynamics);
  if (has_form_ && estimate.dynamics->form() == nullptr)
    return openings(estimate, options_, data_)[0];
  return estimate;
}

Estimate Setup::first_estimate(std::size_t states) const {
  if (!options_.init) return blank_estimate(states);
  const Model& init = options_.init->implementation();
  if (init.covariates)
    return {centred_on(*init.dynamics, data_, options_.freeze), init.emission.implementation()};
  return at_full_order(
      {options_.stationary ? made_stationary(init.dynamics->transitions()) : init.dynamics,
       init.emission.implementation()});
}

Estimate Setup::blank_estimate(std::size_t states) const {
  const auto chain = segments_ ? chain_of_places() : uniform_dynamics(states, options_);
  if (first_family_ && first_family_->states() == states) return {chain, first_family_};
  const emission::Registration& family = family_for(data_.x, options_);
  for (std::size_t column = 0; column < rules_.scales.size(); ++column) {
    if (!rules_.scales[column].observed)
      core::fail("{} has no finite value", core::column_name(data_.x, column));
  }
  const Observations x = rules_.unseen ? data_.labelled().x : data_.x;
  Estimate blank{chain, family.blank({x, states, options_.covariance, rules_, options_.symbols,
                                      options_.components, options_.lags, options_.families})};
  if (data_.source == nullptr || rules_.unseen) return blank;
  return with_all_pairs(std::move(blank), *data_.source);
}

std::vector<std::string> Setup::state_names(std::size_t states) const {
  if (options_.init) return options_.init->states();
  std::vector<std::string> names = label_names_;
  for (std::size_t extra = 1; !names.empty() && names.size() < states; ++extra) {
    std::string name = fmt::format("unlabelled {}", extra);
    if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
  }
  return names;
}

bool Setup::has_prior_by_state(std::size_t states) const {
  return std::ranges::any_of(options_.prior, [states](const auto& entry) {
    return entry.second.size() > 1 && entry.second.shape()[0] == states;
  });
}

bool Setup::may_reorder(std::size_t states) const {
  return !options_.init && !options_.labels && options_.topology == Topology::full &&
         !has_prior_by_state(states);
}

std::size_t Setup::free_parameters(const Estimate& first, const ChainForm* form) const {
  const Dynamics& chain = first.dynamics->plain();
  std::size_t count =
      rules_.stationary || rules_.freezes("start") ? 0 : positive(chain.start().values()) - 1;
  for (std::size_t i = 0; i < chain.states() && !rules_.freezes("transitions"); ++i) {
    const auto& end = chain.end();
    const bool may_end = end && !rules_.freezes("end") && (*end)(i) > 0;
    count += std::max<std::size_t>(1, positive(chain.transitions().row(i)) + (may_end ? 1 : 0)) - 1;
  }
  if (form != nullptr && !rules_.freezes(form->name()))
    count += form->free_parameters(chain) - zeros_of_form(options_);
  for (const emission::Group& group : first.family->groups())
    count += rules_.freezes(group.name) ? 0 : group.free_parameters - group.zeros;
  if (!rules_.freezes("intercepts") && !rules_.freezes("coefficients"))
    count -=
        first.family->states() * emission::constant_regressors(*first.family, rules_.scales).size();
  return count;
}

}  // namespace markova::hmm
