#include "hmm/engine/move_reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hmm/covariates.hpp"
#include "hmm/logit.hpp"
#include "kernels/sums.hpp"
#include "kernels/target.hpp"

namespace markova::hmm {
namespace {

const Dynamics& forward_chain(const Problem& problem) {
  return problem.reverses != nullptr ? *problem.reverses : problem.dynamics;
}

}  // namespace

bool moves_vary(const Problem& problem) { return logit_of(forward_chain(problem)) != nullptr; }

std::size_t block_rows(const Problem& problem) {
  return std::max(problem.states(), moves_vary(problem) ? problem.dynamics.nonzeros() : 0);
}

MoveReader::MoveReader(const Problem& problem, Semiring semiring, std::size_t stride, bool counts)
    : problem_(problem),
      dynamics_(forward_chain(problem)),
      logit_(*logit_of(dynamics_)),
      semiring_(semiring),
      sums_(dynamics_),
      totals_(dynamics_.states(), 0.0),
      places_(2 * sums_.moves()),
      memory_(stride * (counts ? 2 * sums_.features() + 3 * sums_.moves()
                               : 1 + sums_.covariates() + 2 * sums_.moves())) {
  require_covariates(dynamics_, problem.x);
  const std::size_t moves = sums_.moves();
  double* next = memory_.data();
  const auto take = [&](std::size_t rows) {
    return kernels::Block{std::exchange(next, next + rows * stride), rows, 0, stride};
  };
  features_ = take(counts ? sums_.features() : 1 + sums_.covariates());
  weighted_ = take(counts ? sums_.features() : 0);
  weights_ = take(moves);
  spare_ = take(moves);
  xi_ = take(counts ? moves : 0);
  if (counts) std::fill_n(features_.data, stride, 1.0);

  const Links& leaving = dynamics_.links(Direction::out_of, 1);
  const Links& entering = dynamics_.links(Direction::into, 1);
  // The terms into a state come by rising source, as the rows do.
  std::vector<std::uint32_t> filled = entering.starts;
  coefficients_.reserve(moves * (1 + sums_.covariates()));
  for (std::size_t i = 0; i < totals_.size(); ++i) {
    for (std::size_t k = leaving.starts[i]; k < leaving.starts[i + 1]; ++k) {
      const auto j = static_cast<std::size_t>(leaving.others[k]);
      totals_[i] += dynamics_.transitions().values()[leaving.slots[k]];
      coefficients_.push_back(dynamics_.log_transitions().values()[leaving.slots[k]]);
      const std::span<const double> slopes = logit_.slopes(i, j);
      coefficients_.insert(coefficients_.end(), slopes.begin(), slopes.end());
      places_[k] = places_[moves + filled[j]++] = k * stride;
    }
  }
  terms_ = {totals_.size(), leaving.starts.data(), coefficients_.data(), totals_.data()};
  const auto varying = [&](const Links& links, std::size_t first_place) -> kernels::Moves {
    return {.states = totals_.size(),
            .starts = links.starts.data(),
            .inputs = links.others.data(),
            .weights = weights_.data,
            .exponents = spare_.data,
            .places = places_.data() + first_place};
  };
  out_of_ = varying(leaving, 0);
  into_ = varying(entering, moves);
  if (problem.reverses != nullptr) std::swap(into_, out_of_);
}

void MoveReader::read(const kernels::CellRows& rows, std::size_t cells) {
  features_.cells = weighted_.cells = weights_.cells = spare_.cells = xi_.cells = cells;
  kernels::CellRows driving = rows;
  if (problem_.reverses != nullptr) {
    // The move out of a reversed row is the one into it, which the row before it drives.
    for (std::ptrdiff_t& row : driving.first)
      row = static_cast<std::ptrdiff_t>(problem_.x.steps()) - 2 - row;
    driving.advance = -driving.advance;
  }
  kernels::gather(problem_.x.covariates().numbers(), driving, covariates());
  if (!kernels::logit::centre(covariates(), logit_.centre().data(), largest_covariate))
    check(driving, cells);
  switch (semiring_) {
    case Semiring::scaled:
      return kernels::logit::scaled(terms_, covariates(), weights_);
    case Semiring::max_plus:
      return kernels::logit::max_plus(terms_, covariates(), weights_);
    case Semiring::wide:
      // The kernel leaves out the cells that pad one stretch.
      std::fill_n(xi_.data, xi_.rows * xi_.stride, 0.0);
      return kernels::logit::wide(terms_, covariates(), weights_, spare_);
  }
}

// A bad value has become 0. It does no harm in the last row of a sequence.
void MoveReader::check(const kernels::CellRows& rows, std::size_t cells) const {
  const Observations& x = problem_.x;
  const std::size_t lanes = kernels::lanes();
  const kernels::Block centred = covariates();
  for (std::size_t k = 0; k < centred.rows; ++k) {
    for (std::size_t cell = 0; cell < cells; ++cell) {
      if (centred(k, cell) != 0) continue;
      const auto row = static_cast<std::size_t>(
          rows.first[cell % lanes] + static_cast<std::ptrdiff_t>(cell / lanes) * rows.advance);
      if (row < x.steps() && !is_usable(x.covariates().value(row, k)) && drives_a_move(x, row))
        check_covariates(x);
    }
  }
}

void MoveReader::add_sums(std::vector<double>& sums) {
  sums.resize(sums_.size());
  const std::size_t count = sums_.covariates();
  for (std::size_t k = 1; k <= count; ++k) {
    kernels::scale_cells(features_.slice(1, k), features_.row(k),
                         features_.slice(sums_.feature(k, 1), k));
  }
  if (semiring_ != Semiring::scaled) kernels::logit::scaled(terms_, covariates(), weights_);
  kernels::add_products(xi_, features_.slice(0, 1), false, &sums[sums_.counts()]);

  const kernels::Block moved = weighted_.slice(0, 1);
  kernels::logit::residuals(terms_, weights_, xi_, spare_, moved.data);
  kernels::add_products(xi_, features_.slice(0, 1 + count), false, &sums[sums_.gradients()]);
  kernels::add_products(moved, features_, false, &sums[sums_.moments()]);
  kernels::logit::add_powers(terms_, covariates(), weights_, moved.data, xi_,
                             &sums[sums_.powers()]);

  double* pairs = sums.data() + sums_.pairs();
  for (std::size_t i = 0; i < terms_.states; ++i) {
    const std::size_t first = terms_.starts[i];
    for (std::size_t a = first + 1; a < terms_.starts[i + 1]; ++a) {
      kernels::scale_cells(features_, spare_.row(a), weighted_);
      kernels::add_products(weights_.slice(first, a - first), weighted_, false, pairs);
      pairs += (a - first) * features_.rows;
    }
  }
}

}  // namespace markova::hmm
