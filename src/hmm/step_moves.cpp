#include "hmm/step_moves.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/probability.hpp"
#include "hmm/covariates.hpp"
#include "hmm/logit.hpp"
#include "hmm/model.hpp"
#include "kernels/max_plus.hpp"
#include "markova/covariates.hpp"
#include "markova/error.hpp"

namespace markova {
namespace hmm {

StepMoves::StepMoves(const Dynamics& dynamics) : dynamics_(dynamics), logit_(logit_of(dynamics)) {
  if (!vary()) return;
  covariates_.assign(logit_->centre().begin(), logit_->centre().end());
  table_ = dynamics.transitions();
  is_made_.resize(dynamics.states());
}

void StepMoves::leave(std::span<const double> covariates) {
  require_covariates(dynamics_, covariates.size());
  if (!vary()) return;
  if (const auto objection = objection_to(covariates, logit_->names())) throw Error(*objection);
  std::ranges::copy(covariates, covariates_.begin());
  std::ranges::fill(is_made_, 0);
}

void StepMoves::leave_row(const Observations& covariates, std::size_t row,
                          const Observations& places) {
  for (std::size_t k = 0; k < covariates_.size(); ++k) covariates_[k] = covariates.value(row, k);
  if (const auto objection = objection_to(covariates_, logit_->names()))
    core::fail("{}: {}", places.locate(row), *objection);
  std::ranges::fill(is_made_, 0);
}

void StepMoves::make_row(std::size_t from) {
  is_made_[from] = 1;
  const std::span<double> row = table_.row(from);
  std::ranges::copy(dynamics_.log_transitions().row(from), row.begin());
  const std::span<const double> centre = logit_->centre();
  for (std::size_t a = 0; a < row.size(); ++a) {
    const std::span<const double> slopes = logit_->slopes(from, table_.column(from, a));
    for (std::size_t k = 0; k < slopes.size(); ++k)
      row[a] += slopes[k] * (covariates_[k] - centre[k]);
  }
  const auto leader = std::ranges::max_element(row);
  if (leader == row.end() || *leader == core::impossible) return;
  const double top = *leader;
  double others = 0;
  for (auto logit = row.begin(); logit != row.end(); ++logit) {
    *logit -= top;
    if (logit != leader) others += std::exp(*logit);
  }
  const std::span<const double> at_centre = dynamics_.transitions().row(from);
  const double going_on =
      dynamics_.end() ? std::log(std::reduce(at_centre.begin(), at_centre.end())) : 0;
  const double shift = going_on - std::log1p(others);
  for (double& logit : row) logit += shift;
}

std::span<const double> StepMoves::logarithms(std::size_t from) {
  if (!vary()) return dynamics_.log_transitions().row(from);
  if (is_made_[from] == 0) make_row(from);
  return table_.row(from);
}

const Table& StepMoves::logarithms() {
  if (!vary()) return dynamics_.log_transitions();
  for (std::size_t from = 0; from < is_made_.size(); ++from) logarithms(from);
  return table_;
}

double StepMoves::logarithm(std::size_t from, std::size_t to) {
  const Table& layout = dynamics_.transitions();
  const std::size_t slot = layout.find(from, to);
  if (slot == layout.values().size()) return core::impossible;
  return logarithms(from)[slot - layout.row_start(from)];
}

const kernels::Moves& StepMoves::max_plus() {
  if (!vary()) return dynamics_.max_plus(1).into;
  const Links& links = dynamics_.links(Direction::into, 1);
  const std::span<const double> values = logarithms().values();
  scores_.resize(links.slots.size());
  for (std::size_t k = 0; k < scores_.size(); ++k)
    scores_[k] = kernels::max_plus::on_grid(values[links.slots[k]]);
  into_ = {.states = dynamics_.states(),
           .starts = links.starts.data(),
           .inputs = links.others.data(),
           .weights = scores_.data()};
  return into_;
}

}  // namespace hmm

Table HMM::transitions_at(std::span<const double> covariates) const {
  hmm::StepMoves moves(*model_->dynamics);
  moves.leave(covariates);
  if (!moves.vary()) return transitions();
  Table table = moves.logarithms();
  for (double& value : table.values()) value = std::exp(value);
  return table;
}

HMM held_at(const HMM& model, std::span<const double> covariates) {
  Table transitions = model.transitions_at(covariates);
  if (!model.covariates()) return model;
  InputFormat input = model.input();
  input.covariates.clear();
  return {model.start(),
          std::move(transitions),
          model.emission(),
          {.states = model.states(), .end = model.end(), .input = std::move(input)}};
}

}  // namespace markova
