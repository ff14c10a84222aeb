#include "hmm/online/line_forecast.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/probability.hpp"
#include "emission/quantiles.hpp"

namespace markova::hmm {

LineForecast::LineForecast(const emission::RegressionFamily& family, const Filter& filter,
                           std::span<const double> history)
    : lines_(family.lines()), dynamics_(filter.dynamics()), remembers_(family.memory() > 0) {
  const std::size_t size = lines_.responses();
  std::vector<double> terms(history.size());
  for (std::size_t k = 0; k < terms.size(); ++k)
    terms[k] = history[terms.size() - (k / size + 1) * size + k % size];
  core::WideNumber total;
  for (std::size_t j = 0; j < dynamics_.states(); ++j) total += filter.predicted(j);
  for (std::size_t j = 0; j < dynamics_.states(); ++j) {
    if (filter.predicted(j).positive())
      branches_.push_back({j, static_cast<double>(filter.predicted(j) / total), {terms}});
  }
}

// The new row goes in front of the terms, and the oldest drops out.
void LineForecast::draw(Branch& branch) const {
  const std::size_t state = dynamics_.named(branch.state);
  const std::size_t size = lines_.responses();
  std::vector<double> means(lines_.terms());
  for (std::size_t k = 0; k < means.size(); ++k) {
    means[k] = k < size ? lines_.mean(
                              state, k, [&](std::size_t i) { return branch.terms.means[i]; })
                        : branch.terms.means[k - size];
  }
  branch.terms.means = std::move(means);

  const std::size_t width = std::min(drawn_ + size, lines_.terms());
  const std::vector<double> old =
      std::exchange(branch.terms.covariance, std::vector(width * width, 0.0));
  std::vector<double>& next = branch.terms.covariance;
  const auto slope = [&](std::size_t d, std::size_t k) {
    return lines_.coefficients(lines_.slope(state, d, k));
  };
  for (std::size_t d = 0; d < size; ++d) {
    std::copy_n(&lines_.variances.row(state)[d * size], size, &next[d * width]);
    for (std::size_t k = 0; k < drawn_; ++k) {
      double cross = 0;
      for (std::size_t i = 0; i < drawn_; ++i) cross += slope(d, i) * old[i * drawn_ + k];
      for (std::size_t e = 0; e < size; ++e) next[d * width + e] += cross * slope(e, k);
      if (size + k < width) next[d * width + size + k] = next[(size + k) * width + d] = cross;
    }
  }
  for (std::size_t i = size; i < width; ++i)
    std::copy_n(&old[(i - size) * drawn_], width - size, &next[i * width + size]);
}

void LineForecast::emit(std::span<const double> regressors, Forecast& forecast, std::size_t row) {
  if (branches_.empty()) return;
  if (!remembers_) drawn_ = 0;
  for (Branch& branch : branches_) {
    if (!remembers_) branch.terms.means.assign(regressors.begin(), regressors.end());
    draw(branch);
  }
  drawn_ = std::min(drawn_ + lines_.responses(), lines_.terms());
  for (std::size_t column = 0; column < lines_.responses(); ++column)
    describe(column, forecast, row);
}

void LineForecast::describe(std::size_t column, Forecast& forecast, std::size_t row) const {
  std::vector<double> weights;
  std::vector<double> means;
  std::vector<double> variances;
  double mean = 0;
  bool is_known = true;
  for (const Branch& branch : branches_) {
    weights.push_back(branch.weight);
    mean += branch.weight * means.emplace_back(branch.terms.means[column]);
    is_known &=
        std::isnormal(variances.emplace_back(branch.terms.covariance[column * (drawn_ + 1)]));
  }
  forecast.mean(row, column) = mean;
  if (!is_known || !std::isfinite(mean)) return;
  const Gaussian normals(means, variances);
  const emission::Mixture mixture(*normals.implementation(), 0, weights);
  forecast.median(row, column) = mixture.quantile(0.5);
  forecast.lower(row, column) = mixture.quantile((1 - forecast.level) / 2);
  forecast.upper(row, column) = mixture.quantile((1 + forecast.level) / 2);
}

void LineForecast::move(const Table& log_transitions) {
  constexpr std::size_t most_paths = 1024;
  constexpr std::size_t most_values = std::size_t{1} << 24U;
  const std::size_t states = dynamics_.states();
  std::vector<std::vector<Weighted<const Normal*>>> arrivals(states);
  std::size_t paths = 0;
  double total = 0;
  for (const Branch& branch : branches_) {
    const std::size_t first = log_transitions.row_start(branch.state);
    for (std::size_t k = first; k < log_transitions.row_start(branch.state + 1); ++k) {
      const double weight = branch.weight * std::exp(log_transitions.values()[k]);
      if (weight == 0) continue;
      arrivals[log_transitions.column(branch.state, k - first)].push_back({weight, &branch.terms});
      ++paths;
      total += weight;
    }
  }

  // A regression forgets its terms, so that all paths into a state are alike.
  const std::size_t size = remembers_ ? drawn_ : 0;
  const std::size_t room = most_values / std::max<std::size_t>(1, size * size);
  // However many the states, each keeps a few normals if memory allows.
  const std::size_t share = std::min(std::max<std::size_t>(4, most_paths / states), room / states);
  const std::size_t most = !remembers_                           ? 1
                           : paths <= std::min(most_paths, room) ? paths
                                                                 : std::max<std::size_t>(1, share);
  std::vector<Branch> next;
  for (std::size_t j = 0; j < states; ++j) {
    for (auto& [weight, terms] : reduce_mixture(std::move(arrivals[j]), size, most))
      next.push_back({j, weight / total, std::move(terms)});
  }
  branches_ = std::move(next);
}

}  // namespace markova::hmm
