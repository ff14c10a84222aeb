// The M-step of transitions with covariates: one damped Newton step for each state.
//
// Statistics must merge by addition, so they hold only the gradient g and the curvature H of the
// expected log-likelihood Q at the present coefficients, and no step can be tried out. None needs
// to be. If a direction d changes no difference of logits by more than R, at any step of the data,
// then the curvature at t d is at most e^(R t) times what it was (the logit is self-concordant, in
// Bach's wider sense). So
//
//     Q(t d) - Q(0) >= t g'd - d'H d (e^(R t) - R t - 1) / R^2,
//
// which is highest, and positive, at t = log(1 + R g'd / d'H d) / R. Near a maximum R is small, and
// that is Newton's own step. R leaves out what a move gains where it stays too unlikely for a
// double to show, or one outlying covariate would keep every step short.
//
// A move that the data hardly informs makes R large, and would hold the others back. So d solves
// (H + ridge) d = g for several ridges, and the one with the greatest sure gain is taken.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/linear_algebra.hpp"
#include "emission/family.hpp"
#include "hmm/logit.hpp"
#include "hmm/logit_sums.hpp"
#include "hmm/training/chain_update.hpp"
#include "hmm/training/logit_start.hpp"
#include "kernels/logit.hpp"

namespace markova::hmm {
namespace {

// A move that is rarer than this at the centre is left as it is, lest it become a zero.
constexpr double least_at_centre = 1e-250;
// For each step in the state, in units in which every covariate has the size 1.
constexpr double least_ridge = 1e-12;

// One of the coefficients that each move has: the intercept, which is feature 0, or a slope.
struct Regressor {
  std::size_t feature;
  // Its root mean square, which is its unit here, and a loose bound on its size.
  double unit = 1;
  double limit = 1;
};

// The expected log-likelihood of one state's moves, to second order. The move that is likeliest at
// the centre stays as it is, and the others' logits move against it.
class Quadratic {
 public:
  struct Sums {
    std::span<const double> gradients;
    std::span<const double> pairs;
    std::span<const double> powers;
    // For each move: its share at the centre, and the prior's count, which is taken to lie there.
    std::vector<double> shares;
    std::vector<double> pseudo_counts;
    double steps;
  };

  Quadratic(const LogitSums& layout, const Sums& sums, std::span<const Regressor> regressors)
      : regressors_(regressors), steps_(sums.steps) {
    const std::vector<double>& shares = sums.shares;
    const auto likeliest =
        static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin());
    for (std::size_t a = 0; a < shares.size(); ++a) {
      if (a != likeliest && shares[a] >= least_at_centre) moves_.push_back(a);
    }
    for (std::size_t a = 0; a < shares.size(); ++a) {
      for (const auto& [feature, unit, limit] : regressors) {
        const double root =
            feature == 0 ? 1
                         : std::pow(sums.powers[a * layout.covariates() + feature - 1], 1.0 / 16);
        // A sum of powers is of no use where it met the limits of a double.
        reaches_.push_back(
            (root > 1e-17 && root < kernels::logit::largest_in_powers ? root : limit) / unit);
      }
    }
    const double prior = std::reduce(sums.pseudo_counts.begin(), sums.pseudo_counts.end());
    const auto pair = [&](std::size_t a, std::size_t b, std::size_t feature) {
      const std::size_t index = LogitSums::pairs_among(std::max(a, b)) + std::min(a, b);
      return sums.pairs[index * layout.features() + feature] +
             (feature == 0 ? prior * shares[a] * shares[b] : 0);
    };
    size_ = moves_.size() * regressors.size();
    gradient_.reserve(size_);
    curvature_.reserve(size_ * size_);
    for (std::size_t row = 0; row < size_; ++row) {
      const std::size_t a = move_of(row);
      const Regressor& one = regressor_of(row);
      const double from_prior = one.feature == 0 ? sums.pseudo_counts[a] - prior * shares[a] : 0;
      gradient_.push_back(
          (sums.gradients[a * (1 + layout.covariates()) + one.feature] + from_prior) / one.unit);
      for (std::size_t column = 0; column < size_; ++column) {
        const std::size_t b = move_of(column);
        const Regressor& other = regressor_of(column);
        const std::size_t feature = layout.feature(one.feature, other.feature);
        // p(a) (1 - p(a)) is summed from its pairs, so that nothing cancels.
        double sum = a == b ? 0 : -pair(a, b, feature);
        for (std::size_t c = 0; a == b && c < shares.size(); ++c)
          sum += c == a ? 0 : pair(a, c, feature);
        curvature_.push_back(sum / one.unit / other.unit);
      }
    }
  }

  std::size_t size() const { return size_; }
  std::size_t move_of(std::size_t index) const { return moves_[index / regressors_.size()]; }
  const Regressor& regressor_of(std::size_t index) const {
    return regressors_[index % regressors_.size()];
  }

  /// A bound on a regressor's size at the steps where both of these moves count.
  double reach(std::size_t a, std::size_t b, std::size_t regressor) const {
    const std::size_t width = regressors_.size();
    return std::min(reaches_[a * width + regressor], reaches_[b * width + regressor]);
  }

  /// In the regressors' units; all 0 if no gain is sure.
  std::vector<double> best_step() const {
    std::vector<double> best(size_, 0.0);
    double best_gain = 0;
    for (int rung = 0; rung < 7 && size_ > 0; ++rung) {
      std::vector<double> direction = gradient_;
      core::solve(with_ridge(least_ridge * std::pow(100, rung)), direction);
      const double rise = dot(gradient_, direction);
      double bend = 0;
      for (std::size_t row = 0; row < size_; ++row)
        bend += direction[row] * dot(std::span(curvature_).subspan(row * size_, size_), direction);
      const double change = largest_change(direction);
      if (rise <= 0 || change <= 0 || !std::isfinite(rise * change)) continue;
      // The ridge stands in for curvature that is lost in rounding.
      bend = std::max(bend, least_ridge * steps_ * dot(direction, direction));
      const double reached =
          std::min(kernels::logit::longest_change, std::log1p(change * rise / bend));
      const double length = reached / change;
      const double excess =
          reached < 1e-4 ? 0.5 : (std::expm1(reached) - reached) / (reached * reached);
      if (const double gain = length * (rise - length * bend * excess); gain > best_gain) {
        best_gain = gain;
        for (std::size_t k = 0; k < size_; ++k) best[k] = length * direction[k];
      }
      // Nothing held this step back, so a larger ridge can only shorten it.
      if (change < 0.25) break;
    }
    return best;
  }

  /// Whether a coefficient of this size is below its standard error, even with the states known.
  bool is_doubtful(std::size_t move, std::size_t regressor, double size) const {
    const auto place = std::ranges::find(moves_, move);
    if (place == moves_.end()) return true;
    const std::size_t index =
        static_cast<std::size_t>(place - moves_.begin()) * regressors_.size() + regressor;
    std::vector<double> column(size_, 0.0);
    column[index] = 1;
    core::solve(with_ridge(least_ridge), column);
    return std::abs(column[index]) > size * size;
  }

 private:
  static double dot(std::span<const double> a, std::span<const double> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }

  std::vector<double> with_ridge(double ridge) const {
    std::vector<double> matrix = curvature_;
    for (std::size_t k = 0; k < size_; ++k) matrix[k * size_ + k] += ridge * steps_;
    return matrix;
  }

  // R, over each pair of moves.
  double largest_change(std::span<const double> direction) const {
    const std::size_t width = regressors_.size();
    std::vector<double> steps(reaches_.size(), 0.0);
    for (std::size_t index = 0; index < size_; ++index)
      steps[move_of(index) * width + index % width] = direction[index];
    double largest = 0;
    for (std::size_t a = 0; a < steps.size() / width; ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        double change = 0;
        for (std::size_t k = 0; k < width; ++k)
          change += std::abs(steps[a * width + k] - steps[b * width + k]) * reach(a, b, k);
        largest = std::max(largest, change);
      }
    }
    return largest;
  }

  std::span<const Regressor> regressors_;
  double steps_;
  std::vector<std::size_t> moves_;
  // For each of the state's moves, and each regressor.
  std::vector<double> reaches_;
  std::size_t size_;
  std::vector<double> gradient_;
  std::vector<double> curvature_;
};

class LogitUpdate {
 public:
  /// `counts` include the prior's. `closed` is the plain chain's own update.
  LogitUpdate(const Dynamics& old, const ChainCounts& counts, const Dynamics& closed,
              const Rules& rules)
      : old_(old),
        logit_(*logit_of(old)),
        links_(old.links(Direction::out_of, 1)),
        layout_(old),
        counts_(counts),
        closed_(closed),
        transitions_(closed.transitions()),
        effects_(logit_.effects()),
        findings_{.scales = logit_.findings().scales, .outliers = logit_.findings().outliers} {
    if (!rules.freezes("transitions")) regressors_.push_back({0});
    if (!rules.freezes(logit_.name())) choose_slopes();
  }

  std::shared_ptr<const Dynamics> run() && {
    const std::span<const double> sums = counts_.form;
    std::size_t pairs = layout_.pairs();
    for (std::size_t i = 0; i < old_.states(); ++i) {
      const std::size_t first = links_.starts[i];
      update_state(i, {sums.subspan(layout_.gradients() + first * (1 + logit_.size())),
                       sums.subspan(pairs),
                       sums.subspan(layout_.powers() + first * logit_.size()),
                       {},
                       {},
                       0});
      pairs += LogitSums::pairs_among(links_.starts[i + 1] - first) * layout_.features();
    }
    return std::make_shared<Logit>(std::move(effects_), logit_.names(), std::move(findings_))
        ->over(std::make_shared<Dynamics>(closed_.start(), std::move(transitions_), closed_.end()));
  }

 private:
  void choose_slopes() {
    const std::size_t size = 1 + logit_.size();
    const double* sums = &counts_.form[layout_.moments()];
    if (sums[0] <= 0) return;
    std::vector<double> moments(size * size);
    for (std::size_t k = 0; k < moments.size(); ++k)
      moments[k] = sums[layout_.feature(k / size, k % size)] / sums[0];
    findings_.redundant = redundant_covariates(moments, logit_.size());
    for (std::size_t k = 1; k < size; ++k) {
      if (std::ranges::count(findings_.redundant, k - 1) > 0) continue;
      regressors_.push_back(
          {k, std::sqrt(moments[k * size + k]), std::sqrt(sums[layout_.feature(k, k)])});
    }
  }

  void update_state(std::size_t state, Quadratic::Sums sums) {
    const std::size_t first = links_.starts[state];
    const std::size_t count = links_.starts[state + 1] - first;
    if (count == 0) return;
    const std::span<const std::size_t> slots = std::span(links_.slots).subspan(first, count);
    const double* seen = &counts_.form[LogitSums::counts() + first];
    const std::span<const double> before = old_.transitions().row(state);
    const double total = std::reduce(before.begin(), before.end());
    for (std::size_t a = 0; a < count; ++a) {
      sums.shares.push_back(old_.transitions().values()[slots[a]] / total);
      sums.pseudo_counts.push_back(std::max(0.0, counts_.transitions[slots[a]] - seen[a]));
      sums.steps += counts_.transitions[slots[a]];
    }
    const auto slopes = [&](std::size_t a) {
      return &effects_.coefficients(state, static_cast<std::size_t>(links_.others[first + a]), 0);
    };

    std::vector<double> shares = sums.shares;
    if (sums.steps >= emission::least_weight && !regressors_.empty()) {
      const Quadratic quadratic(layout_, sums, regressors_);
      const std::vector<double> step = quadratic.best_step();
      for (std::size_t index = 0; index < step.size(); ++index) {
        const std::size_t a = quadratic.move_of(index);
        const Regressor& regressor = quadratic.regressor_of(index);
        if (regressor.feature == 0) {
          shares[a] *= std::exp(step[index]);
        } else {
          slopes(a)[regressor.feature - 1] += step[index] / regressor.unit;
        }
      }
      note_unbounded(state, quadratic, sums.shares);
    }
    if (!regressors_.empty() && regressors_[0].feature == 0) {
      // The end probability is the plain chain's, and the moves share the rest.
      const std::span<const double> closed = closed_.transitions().row(state);
      const double factor =
          std::reduce(closed.begin(), closed.end()) / std::reduce(shares.begin(), shares.end());
      for (std::size_t a = 0; a < count; ++a)
        transitions_.values()[slots[a]] = std::max(shares[a] * factor, 1e-305);
    }
    if (regressors_.empty() || regressors_.back().feature == 0) return;

    // Coefficients are given against staying, or where there is none against the first move.
    const std::size_t stay = reference_of(state);
    const std::vector<double> base(slopes(stay), slopes(stay) + logit_.size());
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t k = 0; k < base.size(); ++k) slopes(a)[k] -= base[k];
    }
  }

  std::size_t reference_of(std::size_t state) const {
    const auto targets =
        std::span(links_.others)
            .subspan(links_.starts[state], links_.starts[state + 1] - links_.starts[state]);
    const auto stay = std::ranges::find(targets, static_cast<std::int32_t>(state));
    return stay == targets.end() ? 0 : static_cast<std::size_t>(stay - targets.begin());
  }

  // Under separation a slope grows, and its standard error grows faster.
  void note_unbounded(std::size_t state, const Quadratic& quadratic,
                      std::span<const double> shares) {
    constexpr double large_swing = 10;
    const std::size_t first = links_.starts[state];
    const auto target = [&](std::size_t a) {
      return static_cast<std::size_t>(links_.others[first + a]);
    };
    const auto likeliest =
        static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin());
    for (std::size_t a = 0; a < shares.size(); ++a) {
      if (a == likeliest || counts_.form[LogitSums::counts() + first + a] < 0.5) continue;
      std::pair<double, std::size_t> worst{0, 0};
      for (std::size_t r = 0; r < regressors_.size(); ++r) {
        const auto [feature, unit, limit] = regressors_[r];
        if (feature == 0) continue;
        const double slope = unit * std::abs(logit_.slopes(state, target(a))[feature - 1] -
                                             logit_.slopes(state, target(likeliest))[feature - 1]);
        if (slope * quadratic.reach(a, likeliest, r) > large_swing && slope > worst.first &&
            quadratic.is_doubtful(a, r, slope))
          worst = {slope, feature - 1};
      }
      if (worst.first > 0)
        findings_.unbounded.push_back(
            {state, target(target(a) == state ? likeliest : a), worst.second});
    }
  }

  const Dynamics& old_;
  const Logit& logit_;
  const Links& links_;
  LogitSums layout_;
  const ChainCounts& counts_;
  const Dynamics& closed_;
  std::vector<Regressor> regressors_;
  Table transitions_;
  Covariates effects_;
  Logit::Findings findings_;
};

}  // namespace

std::shared_ptr<const Dynamics> Logit::update(const Dynamics& old, ChainCounts counts,
                                              const Rules& rules) const {
  const auto closed =
      update_chain(old.plain(), {counts.start, counts.transitions, counts.end}, rules);
  if (counts.form.empty()) return over(closed);
  add_pseudo_counts(old.plain(), rules, counts);
  return LogitUpdate(old, counts, *closed, rules).run();
}

}  // namespace markova::hmm
