#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/fail.hpp"
#include "core/own.hpp"
#include "core/probability.hpp"
#include "core/shape.hpp"
#include "emission/counts.hpp"
#include "emission/parameter_reader.hpp"
#include "emission/special.hpp"
#include "kernels/densities.hpp"
#include "kernels/sums.hpp"
#include "kernels/transfer.hpp"

namespace markova {
namespace emission {
namespace {

// For large counts, Stirling's series lets the large terms cancel on paper:
// log p = (k - rate) - k log(k / rate) - log(2 pi k) / 2 - 1 / 12k + 1 / 360k^3.
double log_probability(double count, double rate) {
  if (count == 0) return -rate;
  if (count < small_counts) {
    return count * std::log(rate) - rate - log_factorials()[static_cast<std::size_t>(count)];
  }
  const double excess = count - rate;
  const double log_ratio =
      std::abs(excess) < rate / 2 ? std::log1p(excess / rate) : std::log(count) - std::log(rate);
  return excess - count * log_ratio - std::log(2 * std::numbers::pi * count) / 2 -
         (1 - 1 / (30 * count * count)) / (12 * count);
}

class PoissonFamily final : public Family {
 public:
  explicit PoissonFamily(Array rates) : rates_(std::move(rates)) {}

  std::string_view name() const override { return "poisson"; }
  std::size_t states() const override { return rates_.shape()[0]; }
  std::size_t dimensions() const override { return rates_.size() / states(); }
  std::vector<Group> groups() const override { return {{"rates", rates_.size()}}; }
  Parameters parameters() const override { return {{"rates", rates_}}; }
  std::unique_ptr<Density> bind(const Observations& x) const override;

  Observations sample(const Path& path, std::span<const std::size_t> /*lengths*/,
                      core::Random& random) const override {
    Buffer<std::int64_t> counts;
    counts.reserve(path.size() * dimensions());
    for (const std::int32_t state : path) {
      for (const double rate : rates_.row(static_cast<std::size_t>(state))) {
        counts.push_back(random.poisson(rate));
      }
    }
    return core::own(std::move(counts), NumberType::int64, path.size(), dimensions());
  }

  Tails tails(std::size_t state, std::size_t column, double count) const override {
    const double rate = rates_.row(state)[column];
    // Between two counts there is no mass.
    const double log_mass =
        count == std::floor(count) ? log_probability(count, rate) : core::impossible;
    return poisson_tails(count, rate, log_mass);
  }

  std::optional<Marginal> marginal(std::size_t state, std::size_t column) const override {
    const double rate = rates_.row(state)[column];
    return Marginal{.mean = rate, .variance = rate, .whole = true};
  }

  double log_prior(const UpdateRules& rules) const override {
    const Belief belief = rules.belief("rates", rates_.shape());
    double sum = 0;
    for (std::size_t k = 0; k < rates_.size(); ++k) {
      if (belief.values(k) < 0) core::fail("the prior 'rates' must not be negative");
      const double events = belief.weights(k) * belief.values(k);
      sum += (events > 0 ? events * std::log(rates_(k)) : 0) - belief.weights(k) * rates_(k);
    }
    return sum;
  }

  double sort_key(std::size_t state) const override { return rates_.row(state)[0]; }
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override {
    return std::make_shared<PoissonFamily>(reorder_rows(rates_, order));
  }

  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override {
    for (std::size_t k = 0; k < rates_.size(); ++k)
      out.push_back(std::sqrt(rates_(k) / unit(rules, k)));
  }
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override {
    Array rates = rates_;
    for (std::size_t k = 0; k < rates.size() && !rules.freezes("rates"); ++k) {
      rates(k) = coordinates[k] * coordinates[k] * unit(rules, k);
      if (!(rates(k) <= largest_count)) return nullptr;
    }
    return std::make_shared<PoissonFamily>(std::move(rates));
  }

 private:
  double unit(const UpdateRules& rules, std::size_t k) const {
    return rules.scales[k % dimensions()].spread;
  }

  Array rates_;
};

// Statistics are kernels::add_moments about 0, where counts cannot cancel.
class PoissonDensity final : public Density {
 public:
  explicit PoissonDensity(const Array& rates) : rates_(rates), zeros_(rates.size(), 0.0) {
    for (const double rate : rates.values()) {
      slopes_.push_back(std::log(rate));
      intercepts_.push_back(-rate);
    }
  }

  double cost() const override { return 3 + 3 * static_cast<double>(rates_.size()); }
  std::size_t scratch_rows() const override { return 1; }

  bool read(const Cells& cells) const override { return are_counts(cells.values, cells.codes); }
  std::string objection(double value) const override { return count_objection(value); }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    const Block& x = cells.values;
    const double* factorials = log_factorials().data();
    double* base = cells.scratch.data;
    std::fill_n(base, x.cells, 0.0);
    bool all_small = true;
    for (std::size_t column = 0; column < x.rows; ++column) {
      all_small &= kernels::encode(x.row(column), x.cells, 0, small_counts, cells.codes);
      for (std::size_t cell = 0; cell < x.cells; ++cell)
        base[cell] -= factorials[cells.codes[cell]];
    }
    kernels::linear_form(x, slopes_.data(), intercepts_.data(), base, out);
    for (std::size_t cell = 0; !all_small && cell < x.cells; ++cell) mend_large(x, cell, out);
  }

  std::size_t statistics_size() const override { return 3 * rates_.size(); }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    kernels::add_moments(cells.values, cells.missing, weights, zeros_.data(), statistics);
  }

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    const Belief belief = rules.belief("rates", rates_.shape());
    Array rates = rates_;
    for (std::size_t k = 0; k < rates.size() && !rules.freezes("rates"); ++k) {
      const double weight = statistics[3 * k] + belief.weights(k);
      if (weight >= least_weight)
        rates(k) = (statistics[3 * k + 1] + belief.weights(k) * belief.values(k)) / weight;
    }
    return {std::make_shared<PoissonFamily>(std::move(rates))};
  }

 private:
  void mend_large(const Block& x, std::size_t cell, const Block& out) const {
    bool large = false;
    for (std::size_t column = 0; column < x.rows; ++column)
      large |= x(column, cell) >= small_counts;
    for (std::size_t j = 0; large && j < out.rows; ++j) {
      out(j, cell) = 0;
      for (std::size_t column = 0; column < x.rows; ++column) {
        const double count = x(column, cell);
        if (!std::isnan(count)) out(j, cell) += log_probability(count, rates_(j * x.rows + column));
      }
    }
  }

  const Array& rates_;
  std::vector<double> zeros_;
  std::vector<double> slopes_;
  std::vector<double> intercepts_;
};

std::unique_ptr<Density> PoissonFamily::bind(const Observations& /*x*/) const {
  return std::make_unique<PoissonDensity>(rates_);
}

std::shared_ptr<const Family> make_poisson(const Parameters& parameters) {
  Array rates = ParameterReader("poisson", parameters, {"rates"}).per_state("rates");
  for (std::size_t k = 0; k < rates.size(); ++k) {
    if (rates(k) < 0 || rates(k) > largest_count) {
      core::fail("{} is {}, but a rate lies between 0 and 2^53", element_name("rates", rates, k),
                 rates(k));
    }
  }
  return std::make_shared<PoissonFamily>(std::move(rates));
}

std::shared_ptr<const Family> blank_poisson(const Request& request) {
  const std::size_t columns = request.x.columns();
  Array rates = Array::uninitialized(per_state_shape(request.states, columns));
  for (std::size_t k = 0; k < rates.size(); ++k) {
    rates(k) = std::clamp(request.rules.scales[k % columns].centre, 1.0, largest_count);
  }
  return std::make_shared<PoissonFamily>(std::move(rates));
}

}  // namespace

extern constexpr Registration poisson{"poisson", false, make_poisson, blank_poisson};

}  // namespace emission

Poisson::Poisson(Array rates) : Emission("poisson", {{"rates", std::move(rates)}}) {}

}  // namespace markova
