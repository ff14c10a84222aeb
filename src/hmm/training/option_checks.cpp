#include "hmm/training/option_checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/training/extent.hpp"

namespace markova::hmm {
namespace {

void require_at_least(std::string_view name, double value, double least = 0) {
  if (!(value >= least) || std::isinf(value))
    core::fail("{} is {}, but it must be {} or more, and finite", name, value, least);
}

bool lists(const auto& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

void check_against(const HMM& init, const FitOptions& options) {
  const std::vector<std::size_t>& counts = options.states.counts;
  if (!counts.empty() && counts != std::vector{init.state_count()}) {
    core::fail("states is {}, but init has {}", fmt::join(counts, ", "), init.state_count());
  }
  if (!options.emission.empty() && options.emission != init.emission().family()) {
    core::fail("emission is '{}', but that of init is {}", options.emission,
               init.emission().family());
  }
  if (!options.covariance.empty() &&
      Parameter(options.covariance) != init.emission().parameter("covariance")) {
    core::fail("covariance is '{}', but init has another type", options.covariance);
  }
  if (options.components || options.lags || !options.families.empty())
    core::fail("components, lags and families by column are for a fit without init");
  if (options.order == 1 && init.order() == 2) core::fail("order is 1, but that of init is 2");
  if (!options.symbols.empty()) core::fail("symbols is for a fit without init, which has its own");
  if (options.end && !init.end()) core::fail("end probabilities were asked for, but init has none");
  if (options.topology != Topology::full)
    core::fail("a topology is for a fit without init; the zeros of init are kept anyway");
}

void check_durations(const FitOptions& options) {
  if (!options.durations.empty()) check_duration_family(options.durations);
  const Durations* given =
      options.init && options.init->durations() ? &*options.init->durations() : nullptr;
  if (given != nullptr && !options.durations.empty() && options.durations != given->family)
    core::fail("durations is '{}', but those of init are {}", options.durations, given->family);
  if (options.longest_duration && (options.durations != "free" || given != nullptr))
    core::fail("longest_duration is for free durations that do not come from init");
  if (options.init && given == nullptr && lists(options.freeze, "durations"))
    core::fail("to freeze durations, give their values in init, which has none");
  if (options.longest_duration == 0) core::fail("longest_duration must be at least 1");
}

void check_stationary(const FitOptions& options) {
  if (options.end || (options.init && options.init->end()))
    core::fail("a stationary chain cannot have end probabilities");
  if (options.topology == Topology::left_to_right)
    core::fail("a left-to-right chain cannot be stationary");
  if (lists(options.freeze, "start") || options.prior.contains("start")) {
    core::fail(
        "a stationary start follows from the transitions, so it cannot be frozen or given a prior");
  }
}

void check_second_order(const FitOptions& options) {
  if (options.stationary) core::fail("a chain of order 2 cannot be fitted as stationary");
  for (const char* name : {"start", "transitions", "end", "stay"}) {
    if (options.prior.contains(name)) core::fail("the prior '{}' is for a chain of order 1", name);
  }
}

void check_segmenter(const FitOptions& options) {
  const std::vector<std::size_t>& counts = options.states.counts;
  const bool has_other_states = std::ranges::any_of(counts, [](std::size_t n) { return n != 4; });
  if (has_other_states || options.stationary || options.topology != Topology::full) {
    core::fail(
        "a model that segments words has the states B, E, M and S and their own moves, so it takes "
        "no states, topology or stationary");
  }
}

std::string_view family_name(const Observations& x, const FitOptions& options) {
  if (!options.emission.empty()) return options.emission;
  if (!options.families.empty()) return "mixed";
  if (options.components) return "gaussian_mixture";
  if (options.lags) return "autoregressive";
  if (x.is_text()) return x.input().segment ? "bigram" : "categorical";
  if (!options.covariance.empty() || !x.input().words.empty()) return "gaussian";
  for (std::size_t row = 0; row < x.steps(); ++row) {
    for (std::size_t column = 0; column < x.columns(); ++column) {
      const double value = x.value(row, column);
      // Past 2^53 every double is whole.
      if (std::abs(value) >= 0x1p53 || std::abs(value - std::round(value)) > 0) return "gaussian";
    }
  }
  core::fail(
      "the observations are whole numbers, so say what they are with emission= (in the shell, "
      "--emission): "
      "poisson for counts, categorical for codes, or gaussian for measurements");
}

}  // namespace

void check_options(const FitOptions& options, const Observations& x) {
  const std::vector<std::size_t>& counts = options.states.counts;
  if ((counts.empty() && !options.init && !options.labels) || std::ranges::count(counts, 0) > 0) {
    core::fail("give the number of states (at least 1), a starting model as init, or labels");
  }
  if (options.smoothing && !options.labels)
    core::fail("smoothing applies only to a fit from labels; otherwise give a prior");
  require_at_least("smoothing", options.smoothing.value_or(0));
  require_at_least("min_variance", options.min_variance);
  require_at_least("tolerance", options.tolerance.value_or(0));
  require_at_least("parameter_tolerance", options.parameter_tolerance);
  if (options.band == 0) core::fail("band must be at least 1");
  if (options.band != 1 && options.topology == Topology::full)
    core::fail("band applies to the left_to_right and banded topologies");
  if ((options.criterion || options.held_out) && counts.size() < 2) {
    core::fail(
        "criterion and held_out choose among several numbers of states, so give a range of them");
  }
  core::require_data(x);
  if (!core::has_values(x)) core::fail("every observation is missing");
  if (options.init) check_against(*options.init, options);
  check_durations(options);
  if (options.stationary) check_stationary(options);
  if (options.order == 2 || (options.init && options.init->order() == 2))
    check_second_order(options);
  if (x.input().segment && options.labels && !options.init) check_segmenter(options);
  if (options.weights.empty()) return;
  check_each_weight(options.weights, x);
  check_weighted_steps(observed_steps({x, options.weights}));
}

void check_each_weight(std::span<const double> weights, const Observations& x) {
  if (weights.size() != x.sequences())
    core::fail("there are {} weights for {} sequences", weights.size(), x.sequences());
  for (std::size_t s = 0; s < weights.size(); ++s) {
    if (std::isnan(weights[s]) || weights[s] < 0 || weights[s] > 1e15)
      core::fail("weights[{}] is {}, but a weight lies between 0 and 1e15", s, weights[s]);
  }
}

void check_weighted_steps(double steps) {
  if (steps >= 1) return;
  core::fail(
      "the weights leave {:.2g} observed steps; a weight counts copies of a sequence, so scale "
      "them to be near 1",
      steps);
}

void check_form(const FitOptions& options, std::size_t order) {
  if (order > 1) core::fail("durations and covariates are for a chain of order 1");
  if (options.stationary)
    core::fail("a chain with durations or covariates cannot be fitted as stationary");
  const bool has_durations =
      !options.durations.empty() || (options.init && options.init->durations());
  if (has_durations && options.prior.contains("stay"))
    core::fail("the prior 'stay' is for a model without durations");
}

void check_groups(const FitOptions& options, std::span<const emission::Group> groups,
                  const Dynamics& chain) {
  std::vector<std::string> freezable{"start", "transitions"};
  if (chain.end()) freezable.emplace_back("end");
  std::vector<std::string> dirichlet = freezable;
  std::vector<std::string> others{"stay"};
  freezable.emplace_back("emission");
  if (const ChainForm* form = chain.form()) freezable.emplace_back(form->name());
  for (const emission::Group& group : groups) {
    const std::string name(group.name);
    freezable.push_back(name);
    (group.is_distribution ? dirichlet : others).push_back(name);
    if (group.is_distribution) continue;
    others.push_back(name + "_weight");
    if (options.prior.contains(name) != options.prior.contains(others.back())) {
      core::fail("the priors '{}' and '{}' go together: a value, and how many steps it is worth",
                 name, others.back());
    }
  }
  for (const std::string& name : options.freeze) {
    if (!lists(freezable, name))
      core::fail("cannot freeze '{}'; this model has {}", name, fmt::join(freezable, ", "));
    if (!options.init && name != "start" && name != "transitions")
      core::fail("to freeze {}, give its values in init", name);
  }
  for (const auto& [name, values] : options.prior) {
    if (!lists(dirichlet, name) && !lists(others, name)) {
      core::fail("there is no prior '{}' for this model; it takes {}, {}", name,
                 fmt::join(dirichlet, ", "), fmt::join(others, ", "));
    }
    const bool is_weight = name.ends_with("_weight");
    if (values.empty()) core::fail("the prior '{}' is empty", name);
    const std::string place = fmt::format("the prior '{}'", name);
    for (const double value : values.values()) {
      if (lists(dirichlet, name)) require_at_least(place, value, 1);
      if (is_weight || name == "stay") require_at_least(place, value);
      if (!std::isfinite(value)) core::fail("{} is {}, but it must be finite", place, value);
    }
  }
}

const emission::Registration& family_for(const Observations& x, const FitOptions& options) {
  // One column of words is text, not a table.
  const bool is_lone = x.is_text() && options.families.size() == 1;
  const emission::Registration& family = emission::find_family(
      is_lone ? std::string(options.families[0].second) : std::string(family_name(x, options)));
  if (x.is_text() && !family.emits_symbols)
    core::fail("the observations are text, but {} emissions are numbers", family.name);
  if (!options.covariance.empty() && !family.name.starts_with("gaussian"))
    core::fail("covariance applies to gaussian emissions, not {}", family.name);
  const auto is_mixture = [](const auto& column) { return column.second == "gaussian_mixture"; };
  if (options.components && family.name != "gaussian_mixture" &&
      std::ranges::none_of(options.families, is_mixture)) {
    core::fail("components applies to gaussian_mixture emissions, not {}", family.name);
  }
  if (options.lags && family.name != "autoregressive")
    core::fail("lags applies to autoregressive emissions, not {}", family.name);
  if (!options.families.empty() && !is_lone && family.name != "mixed")
    core::fail("emission is '{}', but each column was given a family too", family.name);
  return family;
}

}  // namespace markova::hmm
