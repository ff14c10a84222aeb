#include "markova/statistics.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "emission/scale_sample.hpp"
#include "hmm/batches/fingerprint.hpp"
#include "hmm/batches/sums.hpp"
#include "hmm/batches/transfers.hpp"
#include "hmm/bound.hpp"
#include "hmm/covariates.hpp"
#include "hmm/training/option_checks.hpp"
#include "hmm/training/setup.hpp"

namespace markova {
namespace core {

// It is found through the archive's namespace, so it cannot be in an unnamed one.
// NOLINTNEXTLINE(misc-use-anonymous-namespace)
static void transfer(Archive& archive, emission::Basis::Centre& centre) {
  archive(centre.variable, centre.one, centre.size, centre.first, centre.stride);
}

}  // namespace core
namespace {

constexpr std::string_view statistics_kind = "set of statistics";

hmm::Estimate estimate_of(const HMM& model) {
  return {model.implementation().dynamics, model.emission().implementation()};
}

std::uint64_t digest_of_model(const HMM& model) {
  const InputFormat& input = model.input();
  return hmm::digest(
      core::pack(estimate_of(model), model.states(), input.columns, input.transform));
}

}  // namespace

struct Statistics::Contents {
  void fields(core::Archive& archive) {
    archive(model, steps, sequences, sums, centres, places, scales);
  }

  std::uint64_t model = 0;
  std::size_t steps = 0;
  std::size_t sequences = 0;
  /// The rest is empty if no step counts.
  std::optional<hmm::Sums> sums = {};
  std::vector<double> centres = {};
  /// Where the moments about each centre are. Their pointers are not used.
  std::vector<emission::Basis::Centre> places = {};
  std::vector<emission::ColumnScale> scales = {};
};

Statistics::Statistics(Contents contents)
    : contents_(std::make_shared<const Contents>(std::move(contents))) {}

Statistics::Statistics(const HMM& model, const Observations& x, const StatisticsOptions& options) {
  Contents contents{digest_of_model(model), x.steps(), x.sequences()};
  hmm::TrainingData data{x, options.weights};
  if (!data.weights.empty()) hmm::check_each_weight(data.weights, x);
  if (!data.stretches(x.steps()).empty()) {
    if (options.known)
      data.known = hmm::read_states(model.implementation(), *options.known, x, true);
    hmm::blank_weightless(data, false);
    const hmm::Estimate estimate = estimate_of(model);
    hmm::require_covariates(*estimate.dynamics, x);
    const auto density = hmm::bind_emission(*estimate.dynamics, *estimate.family, data.x);
    const hmm::Problem problem = hmm::problem_of(estimate, *density, data, options.threads, {});
    contents.scales = emission::column_scales(data.x);
    const auto gather = [&] {
      return gather_with_enough_ages(problem, [&](const hmm::Problem& bound) {
        return statistics_of(hmm::Weighing::smoothed, bound, data);
      });
    };
    contents.sums.emplace(hmm::centred(*density, {.scales = contents.scales}, gather), *density);
    contents.centres = hmm::centres_of(*density);
    contents.places = hmm::basis_of(*density).centres;
  }
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

double Statistics::log_likelihood() const {
  const auto& sums = contents_->sums;
  return sums ? sums->statistics().log_likelihood : 0;
}

std::size_t Statistics::steps() const { return contents_->steps; }
std::size_t Statistics::sequences() const { return contents_->sequences; }

Statistics Statistics::operator+(const Statistics& other) const {
  if (contents_->model != other.contents_->model)
    core::fail("these statistics are of different models, so they cannot be added");
  Contents sum = *contents_;
  Contents more = *other.contents_;
  if (!sum.sums) std::swap(sum, more);
  sum.steps += more.steps;
  sum.sequences += more.sequences;
  if (sum.sums && more.sums) {
    align(*sum.sums, sum.centres, *more.sums, more.centres, sum.places);
    *sum.sums += *more.sums;
    // Symbols that came as text have no scale.
    sum.scales.resize(std::min(sum.scales.size(), more.scales.size()));
    std::ranges::transform(sum.scales, more.scales, sum.scales.begin(), emission::merged);
  }
  return Statistics(std::move(sum));
}

HMM Statistics::update(const HMM& model, const UpdateOptions& options) const {
  if (contents_->model != digest_of_model(model)) {
    core::fail(
        "these statistics are of another model; after each update, compute them again with the "
        "new one");
  }
  std::optional<hmm::Sums> sums = contents_->sums;
  if (!sums) core::fail("these statistics are of no observations");
  const hmm::Estimate estimate = estimate_of(model);
  const FitOptions wanted{.min_variance = options.min_variance,
                          .init = model,
                          .freeze = options.freeze,
                          .prior = options.prior};
  hmm::Rules rules;
  rules.scales = hmm::floored_scales(contents_->scales, wanted);
  hmm::adopt_freeze_and_prior(wanted, *estimate.dynamics, *estimate.family, rules);
  const Observations no_rows = hmm::no_rows_for(*estimate.family);
  const auto density = emission::bind(*estimate.family, no_rows);
  hmm::set_centres(*density, contents_->centres);
  const hmm::Estimate next =
      hmm::updated(*estimate.dynamics, *density, std::move(*sums).for_update(*density), rules);
  return hmm::model_of(*next.dynamics, Emission(next.family), model.states(), model.input());
}

std::string Statistics::to_bytes() const {
  return core::seal(statistics_kind, core::pack(*contents_));
}

Statistics Statistics::from_bytes(std::string_view bytes) {
  return Statistics(core::unpack<Contents>(core::unseal(statistics_kind, bytes)));
}

}  // namespace markova
