#include "hmm/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/fail.hpp"
#include "hmm/step_moves.hpp"

namespace markova::hmm {
namespace {

// Each row is normalised and the rest kept apart, because log space itself loses digits once its
// values are large, as they are after an outlier.
using Real = long double;
using Row = std::vector<Real>;
constexpr Real never = -std::numeric_limits<Real>::infinity();

Real log_sum(const Row& terms) {
  const Real top = std::ranges::max(terms);
  if (top == never) return never;
  Real sum = 0;
  for (const Real term : terms) sum += term == never ? 0 : std::exp(term - top);
  return top + std::log(sum);
}

// Returns what was taken out.
Real normalize(Row& row) {
  const Real top = std::ranges::max(row);
  for (Real& value : row) value -= top == never ? 0 : top;
  return top;
}

void write_shares(const Row& terms, std::span<double> out) {
  const Real sum = log_sum(terms);
  for (std::size_t k = 0; k < terms.size(); ++k)
    out[k] = static_cast<double>(std::exp(terms[k] - sum));
}

class Textbook {
 public:
  Textbook(const Dynamics& dynamics, const Array& b, const Observations& x)
      : steps_(b.shape()[0]), n_(dynamics.states()), start_(n_), end_(n_, 0) {
    for (std::size_t t = 0; t < steps_; ++t) {
      b_.emplace_back(b.row(t).begin(), b.row(t).end());
      b_tops_.push_back(normalize(b_.back()));
    }
    StepMoves moves(dynamics);
    a_.assign(moves.vary() ? steps_ - 1 : 1, Row(n_ * n_, never));
    for (std::size_t t = 0; t < a_.size(); ++t) {
      moves.leave(x, t);
      (moves.vary() ? moves.logarithms() : dynamics.transitions())
          .for_each([&](std::size_t i, std::size_t j, double value) {
            a_[t][i * n_ + j] = moves.vary() ? value : std::log(Real{value});
          });
    }
    for (std::size_t i = 0; i < n_; ++i) {
      start_[i] = std::log(Real{dynamics.start()(i)});
      if (const auto& end = dynamics.end()) end_[i] = std::log(Real{(*end)(i)});
    }
  }

  Explanation tables() const {
    Explanation out;
    for (Array* table : {&out.alpha, &out.beta, &out.gamma, &out.delta})
      *table = Array::uninitialized({steps_, n_});
    out.xi = Array::uninitialized({steps_ - 1, n_, n_});
    smooth(forward(out), backward(out), out);
    viterbi(out);
    return out;
  }

 private:
  // Of the move out of step t.
  Real a(std::size_t t, std::size_t i, std::size_t j) const {
    return a_[a_.size() == 1 ? 0 : t][i * n_ + j];
  }

  template <class Term>
  Row over_states(Term term) const {
    Row row(n_);
    for (std::size_t i = 0; i < n_; ++i) row[i] = term(i);
    return row;
  }

  static void record(Row& row, Real& taken_out, std::span<double> out) {
    for (std::size_t i = 0; i < row.size(); ++i) out[i] = static_cast<double>(row[i] + taken_out);
    taken_out += normalize(row);
  }

  // alpha_t(j) = b_t(j) * sum over i of alpha_t-1(i) a(i, j)
  std::vector<Row> forward(Explanation& out) const {
    std::vector<Row> alpha(steps_);
    Real taken_out = 0;
    for (std::size_t t = 0; t < steps_; ++t) {
      alpha[t] = over_states([&](std::size_t j) {
        if (t == 0) return start_[j] + b_[t][j];
        return log_sum(
                   over_states([&](std::size_t i) { return alpha[t - 1][i] + a(t - 1, i, j); })) +
               b_[t][j];
      });
      taken_out += b_tops_[t];
      record(alpha[t], taken_out, out.alpha.row(t));
    }
    const Row last = over_states([&](std::size_t i) { return alpha.back()[i] + end_[i]; });
    out.probability = static_cast<double>(log_sum(last) + taken_out);
    return alpha;
  }

  // beta_t(i) = sum over j of a(i, j) b_t+1(j) beta_t+1(j)
  std::vector<Row> backward(Explanation& out) const {
    std::vector<Row> beta(steps_);
    Real taken_out = 0;
    for (std::size_t t = steps_; t-- > 0;) {
      beta[t] = over_states([&](std::size_t i) {
        if (t + 1 == steps_) return end_[i];
        return log_sum(
            over_states([&](std::size_t j) { return a(t, i, j) + b_[t + 1][j] + beta[t + 1][j]; }));
      });
      if (t + 1 < steps_) taken_out += b_tops_[t + 1];
      record(beta[t], taken_out, out.beta.row(t));
    }
    return beta;
  }

  // gamma_t(i) ~ alpha_t(i) beta_t(i);  xi_t(i, j) ~ alpha_t(i) a(i, j) b_t+1(j) beta_t+1(j)
  void smooth(const std::vector<Row>& alpha, const std::vector<Row>& beta, Explanation& out) const {
    Row pairs(n_ * n_);
    for (std::size_t t = 0; t < steps_; ++t) {
      write_shares(over_states([&](std::size_t i) { return alpha[t][i] + beta[t][i]; }),
                   out.gamma.row(t));
      if (t + 1 == steps_) break;
      for (std::size_t i = 0; i < n_; ++i) {
        for (std::size_t j = 0; j < n_; ++j)
          pairs[i * n_ + j] = alpha[t][i] + a(t, i, j) + b_[t + 1][j] + beta[t + 1][j];
      }
      write_shares(pairs, out.xi.row(t));
    }
  }

  // Ties go to the lowest state, and so do differences that are only rounding.
  static std::int32_t first_best(const Row& scores) {
    const Real top = std::ranges::max(scores);
    return static_cast<std::int32_t>(
        std::ranges::find_if(scores, [top](Real score) { return score >= top - 1e-14L; }) -
        scores.begin());
  }

  // delta_t(j) = b_t(j) * max over i of delta_t-1(i) a(i, j);  psi_t(j) is that i
  void viterbi(Explanation& out) const {
    out.psi.assign(steps_ * n_, -1);
    Row delta;
    Real taken_out = 0;
    for (std::size_t t = 0; t < steps_; ++t) {
      delta = over_states([&](std::size_t j) {
        if (t == 0) return start_[j] + b_[t][j];
        const Row ways = over_states([&](std::size_t i) { return delta[i] + a(t - 1, i, j); });
        out.psi[t * n_ + j] = first_best(ways);
        return std::ranges::max(ways) + b_[t][j];
      });
      taken_out += b_tops_[t];
      record(delta, taken_out, out.delta.row(t));
    }
    const Row last = over_states([&](std::size_t i) { return delta[i] + end_[i]; });
    out.path_probability = static_cast<double>(std::ranges::max(last) + taken_out);
    out.path.assign(steps_, first_best(last));
    for (std::size_t t = steps_ - 1; t > 0; --t)
      out.path[t - 1] = out.psi[t * n_ + static_cast<std::size_t>(out.path[t])];
  }

  std::size_t steps_;
  std::size_t n_;
  std::vector<Row> a_;
  Row start_;
  Row end_;
  std::vector<Row> b_;
  Row b_tops_;
};

}  // namespace

Explanation reference_tables(const Dynamics& dynamics, const Array& b, const Observations& x) {
  return Textbook(dynamics, b, x).tables();
}

Explanation explain(const Dynamics& dynamics, const Array& b, const Observations& x) {
  Explanation tables = reference_tables(dynamics, b, x);
  tables.emissions = b;
  for (double* probability : {&tables.probability, &tables.path_probability}) {
    const double logarithm = std::exchange(*probability, std::exp(*probability));
    if (!std::isnormal(*probability)) {
      core::fail(
          "explain shows plain probabilities, and e^{:.6g} is out of a double's range; use a "
          "shorter "
          "sequence, or forward and backward for logarithms",
          logarithm);
    }
  }
  for (Array* table : {&tables.emissions, &tables.alpha, &tables.beta, &tables.delta}) {
    for (double& value : table->values()) value = std::exp(value);
  }
  return tables;
}

}  // namespace markova::hmm
