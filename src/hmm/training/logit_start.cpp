#include "hmm/training/logit_start.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/linear_algebra.hpp"
#include "emission/column_scale.hpp"
#include "hmm/covariates.hpp"
#include "hmm/logit.hpp"
#include "hmm/logit_sums.hpp"
#include "hmm/step_moves.hpp"
#include "hmm/training/extent.hpp"

namespace markova::hmm {
namespace {

struct CovariateSurvey {
  std::vector<double> means;
  Logit::Findings findings;
};

CovariateSurvey survey_covariates(const TrainingData& data) {
  const std::size_t count = data.x.covariates().columns();
  const std::size_t size = 1 + count;
  auto [origin, moments, ranges] = driving_moments_of(data);
  origin.resize(count);
  moments.resize(size * size);
  const double rows = std::max(1.0, moments[0]);
  for (double& moment : moments) moment /= rows;

  CovariateSurvey survey{origin, {}};
  std::vector<double> centred(size * size, 0.0);
  centred[0] = 1;
  for (std::size_t k = 1; k < size; ++k) {
    survey.means[k - 1] += moments[k * size];
    for (std::size_t l = 1; l <= k; ++l) {
      centred[k * size + l] = centred[l * size + k] =
          moments[k * size + l] - moments[k * size] * moments[l * size];
    }
    const double variance = centred[k * size + k];
    survey.findings.scales.push_back(variance > 0 ? std::sqrt(variance) : 1);
  }
  const std::vector<emission::ColumnScale> usual = covariate_scales_of(data);
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    constexpr double most_spreads = 300;
    const auto distance = [&](double value) { return std::abs(value - usual[k].centre); };
    const double farthest = std::ranges::max(ranges[k].first, ranges[k].second, {}, distance);
    if (usual[k].varies && distance(farthest) > most_spreads * usual[k].spread)
      survey.findings.outliers.emplace_back(k, farthest);
  }
  survey.findings.redundant = redundant_covariates(std::move(centred), count);
  return survey;
}

std::shared_ptr<const Dynamics> with_transitions(const Dynamics& chain, Table transitions) {
  return std::make_shared<Dynamics>(chain.start(), std::move(transitions), chain.end());
}

void check_fit_size(const Dynamics& chain) {
  // Each job holds this many sums.
  constexpr std::size_t most_sums = std::size_t{1} << 24U;
  const LogitSums sums(chain);
  if (sums.size() <= most_sums) return;
  core::fail("a fit of {} states with {} would keep {} sums, past the limit of {}", chain.states(),
             count_covariates(sums.covariates()), sums.size(), most_sums);
}

}  // namespace

std::vector<std::size_t> redundant_covariates(std::vector<double> moments, std::size_t count) {
  // With less variance than this, a coefficient might have to be larger than any may be.
  const std::vector<double> floors(1 + count, 1e-160);
  std::vector<std::size_t> redundant = core::raise_to_floors(moments, floors);
  std::erase(redundant, 0);
  for (std::size_t& k : redundant) --k;
  return redundant;
}

std::vector<std::shared_ptr<const Dynamics>> logit_openings(const Dynamics& plain,
                                                            const TrainingData& data) {
  const Observations& x = data.x;
  const std::size_t states = plain.states();
  CovariateSurvey survey = survey_covariates(data);
  const auto checked =
      Logit::checked({Array::filled({states, states, survey.means.size()}, 0.0), survey.means},
                     states, x.input().covariates);
  const auto logit =
      std::make_shared<Logit>(checked->effects(), checked->names(), std::move(survey.findings));
  std::vector openings{logit->over(with_transitions(plain, plain.transitions()))};
  check_fit_size(*openings[0]);

  // A move that the plain chain has given up may be needed at some covariates, and would not
  // revive.
  constexpr double least_share = 1e-3;
  Table loose = plain.transitions();
  for (std::size_t i = 0; i < states; ++i) {
    const std::span<double> row = loose.row(i);
    const double total = std::reduce(row.begin(), row.end());
    const auto is_rare = [total](double p) { return p > 0 && p < 0.1 * least_share * total; };
    if (std::ranges::none_of(row, is_rare)) continue;
    std::ranges::replace_if(row, is_rare, least_share * total);
    const double factor = total / std::reduce(row.begin(), row.end());
    for (double& p : row) p *= factor;
  }
  if (loose != plain.transitions())
    openings.push_back(logit->over(with_transitions(plain, std::move(loose))));
  return openings;
}

std::shared_ptr<const Dynamics> centred_on(const Dynamics& chain, const TrainingData& data,
                                           std::span<const std::string> frozen) {
  const Observations& x = data.x;
  require_covariates(chain, x);
  check_fit_size(chain);
  CovariateSurvey survey = survey_covariates(data);
  StepMoves moves(chain);
  moves.leave(survey.means);
  Table transitions = moves.logarithms();
  const Logit& logit = *logit_of(chain);
  bool may_move = std::ranges::none_of(frozen, [&](const std::string& name) {
    return name == "transitions" || name == logit.name();
  });
  for (double& value : transitions.values()) {
    // A move must not become a zero, which is structure.
    may_move &= std::isinf(value) || value > -500;
    value = std::exp(value);
  }
  may_move &= !std::ranges::equal(survey.means, logit.centre());
  Covariates effects = logit.effects();
  if (may_move) effects.centre = survey.means;
  return std::make_shared<Logit>(std::move(effects),
                                 logit.names().empty() ? x.input().covariates : logit.names(),
                                 std::move(survey.findings))
      ->over(with_transitions(chain, may_move ? transitions : chain.transitions()));
}

}  // namespace markova::hmm
