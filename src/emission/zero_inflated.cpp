// Any family of counts or positive numbers, with a further chance of an exact zero.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/fail.hpp"
#include "core/probability.hpp"
#include "emission/columns.hpp"
#include "emission/law.hpp"
#include "emission/parameter_reader.hpp"
#include "emission/special.hpp"
#include "kernels/sums.hpp"

namespace markova::emission {
namespace {

constexpr std::string_view prefix = "zero_inflated_";

class InflatedFamily final : public Family {
 public:
  InflatedFamily(std::string_view name, std::shared_ptr<const Family> base, Array zeros)
      : name_(name), base_(std::move(base)), zeros_(std::move(zeros)) {}

  const Family& base() const { return *base_; }
  const Array& zeros() const { return zeros_; }
  bool has_counts() const { return base_->marginal(0, 0).value_or(Marginal{}).whole; }
  /// log P(X = 0). The lower tail at 0 is half of the base's own mass there, if it has any.
  double log_zero(std::size_t state) const {
    const double own = base_->tails(state, 0, 0).below + std::numbers::ln2;
    return log_add(std::log(zeros_(state)), std::log1p(-zeros_(state)) + own);
  }

  std::string_view name() const override { return name_; }
  std::size_t states() const override { return zeros_.size(); }
  std::size_t dimensions() const override { return 1; }
  std::vector<Group> groups() const override {
    std::vector<Group> all = base_->groups();
    all.push_back({"zeros", states(), true});
    return all;
  }
  Parameters parameters() const override {
    Parameters all = base_->parameters();
    all.emplace_back("zeros", zeros_);
    return all;
  }
  std::unique_ptr<Density> bind(const Observations& x) const override;

  Observations sample(const Path& path, std::span<const std::size_t> lengths,
                      core::Random& random) const override {
    const Observations own = base_->sample(path, lengths, random);
    Array draws = Array::uninitialized({path.size()});
    for (std::size_t t = 0; t < path.size(); ++t)
      draws(t) = random.uniform() < zeros_(static_cast<std::size_t>(path[t])) ? 0 : own.value(t);
    return as_sample(std::move(draws), has_counts());
  }

  Tails tails(std::size_t state, std::size_t /*column*/, double value) const override {
    if (value < 0) return {core::impossible, 0};
    if (value == 0) {
      const double half = log_zero(state) - std::numbers::ln2;
      return {half, std::log1p(-std::exp(half))};
    }
    const auto [below, above] = base_->tails(state, 0, value);
    const double rest = std::log1p(-zeros_(state));
    return {log_add(std::log(zeros_(state)), rest + below), rest + above};
  }
  std::optional<Marginal> marginal(std::size_t state, std::size_t /*column*/) const override {
    const auto [mean, variance, whole] = base_->marginal(state, 0).value_or(Marginal{});
    const double rest = 1 - zeros_(state);
    return Marginal{rest * mean, rest * (variance + zeros_(state) * mean * mean), whole};
  }

  double log_prior(const UpdateRules& rules) const override {
    return base_->log_prior(rules) + chance::log_prior("zeros", zeros_, rules);
  }
  double least_occupancy() const override { return base_->least_occupancy(); }

  double sort_key(std::size_t state) const override {
    return marginal(state, 0).value_or(Marginal{}).mean;
  }
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override {
    return std::make_shared<InflatedFamily>(name_, base_->reordered(order),
                                            reorder_rows(zeros_, order));
  }

  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override {
    for (const double zero : zeros_.values()) out.push_back(chance::coordinate(zero));
    base_->append_coordinates(rules, out);
  }
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override {
    Array zeros = zeros_;
    for (std::size_t j = 0; j < states() && !rules.freezes("zeros"); ++j)
      zeros(j) = chance::at(coordinates[j]);
    auto moved = base_->at(coordinates.subspan(states()), rules);
    if (!moved) return nullptr;
    return std::make_shared<InflatedFamily>(name_, std::move(moved), std::move(zeros));
  }

 private:
  std::string_view name_;
  std::shared_ptr<const Family> base_;
  Array zeros_;
};

// The statistics are each state's weight of zeros and of other values, and then the base's. After
// the base's scratch rows come its values, a 1 for each zero, a 1 for each other value, and its
// weights.
class InflatedDensity final : public Density {
 public:
  InflatedDensity(const InflatedFamily& family, const Observations& x)
      : family_(family),
        base_(family.base().bind(x)),
        base_rows_(base_->scratch_rows()),
        stand_in_(family.has_counts() ? 0 : 1) {
    for (std::size_t j = 0; j < family.states(); ++j) {
      const double zero = family.zeros()(j);
      const double log_zero = family.log_zero(j);
      const double added = zero > 0 ? std::min(1.0, std::exp(std::log(zero) - log_zero)) : 0;
      states_.push_back({log_zero, std::log1p(-zero), family.has_counts() ? added : 1});
    }
  }

  double cost() const override { return base_->cost() + 2 * static_cast<double>(states_.size()); }
  std::size_t scratch_rows() const override { return base_rows_ + 3 + states_.size(); }

  bool read(const Cells& cells) const override { return base_->read(for_base(cells)); }
  std::string objection(double value) const override {
    if (value < 0 && stand_in_ > 0) return fmt::format("{} is not 0 or more", value);
    return value == 0 ? "" : base_->objection(value);
  }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    base_->log_likelihoods(for_base(cells), out);
    const double* x = cells.values.data;
    for (std::size_t j = 0; j < out.rows; ++j) {
      const State state = states_[j];
      double* row = out.row(j);
      for (std::size_t cell = 0; cell < out.cells; ++cell) {
        const double other = row[cell] + (std::isnan(x[cell]) ? 0 : state.log_rest);
        row[cell] = x[cell] == 0 ? state.log_zero : other;
      }
    }
  }

  std::size_t statistics_size() const override {
    return 2 * states_.size() + base_->statistics_size();
  }
  bool imputes() const override { return family_.has_counts(); }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    const Block kinds = cells.scratch.slice(base_rows_ + 1, 2);
    for (std::size_t cell = 0; cell < weights.cells; ++cell) {
      kinds(0, cell) = cells.values.data[cell] == 0 ? 1 : 0;
      kinds(1, cell) = cells.values.data[cell] > 0 ? 1 : 0;
    }
    kernels::add_products(weights, kinds, false, statistics);
    const Block own = cells.scratch.slice(base_rows_ + 3, weights.rows);
    for (std::size_t j = 0; j < weights.rows; ++j) {
      const double added = states_[j].added;
      for (std::size_t cell = 0; cell < weights.cells; ++cell)
        own(j, cell) = weights(j, cell) * (1 - added * kinds(0, cell));
    }
    base_->accumulate(for_base(cells), own, statistics + 2 * weights.rows);
  }

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    Array zeros = family_.zeros();
    for (std::size_t j = 0; j < zeros.size(); ++j) {
      zeros(j) = chance::estimate("zeros", j, zeros, states_[j].added * statistics[2 * j],
                                  statistics[2 * j] + statistics[2 * j + 1], rules);
    }
    const auto rest = std::span(statistics).subspan(2 * zeros.size());
    Update result = base_->update(Buffer<double>(rest.begin(), rest.end()), rules);
    result.family =
        std::make_shared<InflatedFamily>(family_.name(), result.family, std::move(zeros));
    return result;
  }

 private:
  struct State {
    double log_zero;
    double log_rest;
    /// The share of its zeros that do not come from the base.
    double added;
  };

  Cells for_base(const Cells& cells) const {
    Cells own{cells.values, cells.missing, cells.codes, cells.scratch.slice(0, base_rows_)};
    if (stand_in_ == 0) return own;
    own.values = cells.scratch.slice(base_rows_, 1);
    std::replace_copy(cells.values.data, cells.values.data + cells.values.cells, own.values.data,
                      0.0, stand_in_);
    return own;
  }

  const InflatedFamily& family_;
  std::unique_ptr<Density> base_;
  std::size_t base_rows_;
  /// What the base is shown in place of a zero. Where that is not 0, it has no weight.
  double stand_in_;
  std::vector<State> states_;
};

std::unique_ptr<Density> InflatedFamily::bind(const Observations& x) const {
  return std::make_unique<InflatedDensity>(*this, x);
}

std::shared_ptr<const Family> make_inflated(std::string_view name, Parameters parameters) {
  const auto found = std::ranges::find(parameters, "zeros", &Parameters::value_type::first);
  if (found == parameters.end()) core::fail("{} emissions need the parameter 'zeros'", name);
  Array zeros = std::get<Array>(found->second);
  parameters.erase(found);
  for (std::size_t j = 0; j < zeros.size(); ++j)
    Slot{"zeros", Slot::Kind::probability}.check(zeros, j);
  return std::make_shared<InflatedFamily>(
      name, find_family(name.substr(prefix.size())).make(parameters), std::move(zeros));
}

std::shared_ptr<const Family> blank_inflated(std::string_view name, const Request& request) {
  return std::make_shared<InflatedFamily>(name,
                                          find_family(name.substr(prefix.size())).blank(request),
                                          Array::filled({request.states}, 0.1));
}

constexpr std::array<std::string_view, 4> names{"zero_inflated_poisson",
                                                "zero_inflated_negative_binomial",
                                                "zero_inflated_gamma", "zero_inflated_log_normal"};

template <std::size_t kName>
constexpr Registration inflated{
    names[kName], false,
    [](const Parameters& parameters) { return make_inflated(names[kName], parameters); },
    [](const Request& request) { return blank_inflated(names[kName], request); }};

}  // namespace

extern constexpr Registration zero_inflated_poisson = for_each_column<inflated<0>>;
extern constexpr Registration zero_inflated_negative_binomial = for_each_column<inflated<1>>;
extern constexpr Registration zero_inflated_gamma = for_each_column<inflated<2>>;
extern constexpr Registration zero_inflated_log_normal = for_each_column<inflated<3>>;

}  // namespace markova::emission
