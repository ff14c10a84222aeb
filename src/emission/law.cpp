#include "emission/law.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "core/own.hpp"
#include "core/shape.hpp"
#include "emission/parameter_reader.hpp"
#include "emission/special.hpp"
#include "kernels/sums.hpp"

namespace markova::emission {
namespace {

using Kind = Slot::Kind;

class LawFamily final : public Family {
 public:
  LawFamily(const Law& law, std::vector<Theta> thetas) : law_(law), thetas_(std::move(thetas)) {}

  const Law& law() const { return law_; }
  const std::vector<Theta>& thetas() const { return thetas_; }
  Array values(std::size_t slot) const {
    Array result = Array::uninitialized({states()});
    for (std::size_t j = 0; j < states(); ++j) result(j) = thetas_[j][slot];
    return result;
  }

  std::string_view name() const override { return law_.name(); }
  std::size_t states() const override { return thetas_.size(); }
  std::size_t dimensions() const override { return 1; }
  std::vector<Group> groups() const override {
    std::vector<Group> result;
    for (const Slot& slot : law_.slots())
      result.push_back({slot.name, states(), slot.kind == Kind::probability});
    return result;
  }
  Parameters parameters() const override {
    Parameters result;
    for (const Slot& slot : law_.slots()) result.emplace_back(slot.name, values(result.size()));
    return result;
  }
  std::unique_ptr<Density> bind(const Observations& x) const override;

  Observations sample(const Path& path, std::span<const std::size_t> /*lengths*/,
                      core::Random& random) const override {
    Array draws = Array::uninitialized({path.size()});
    for (std::size_t t = 0; t < path.size(); ++t)
      draws(t) = law_.draw(thetas_[static_cast<std::size_t>(path[t])], random);
    return as_sample(std::move(draws), law_.support().whole);
  }
  Tails tails(std::size_t state, std::size_t /*column*/, double value) const override {
    return law_.tails(thetas_[state], value);
  }
  std::optional<Marginal> marginal(std::size_t state, std::size_t /*column*/) const override {
    return law_.marginal(thetas_[state]);
  }
  bool is_angle(std::size_t /*column*/) const override { return law_.is_angle(); }

  double log_prior(const UpdateRules& rules) const override {
    refuse_priors(*this, rules);
    double sum = 0;
    for (std::size_t k = 0; k < law_.slots().size(); ++k) {
      const Slot& slot = law_.slots()[k];
      if (slot.kind == Kind::probability) sum += chance::log_prior(slot.name, values(k), rules);
    }
    return sum;
  }
  double least_occupancy() const override {
    return law_.support().whole ? 0 : static_cast<double>(law_.slots().size()) + 2;
  }

  double sort_key(std::size_t state) const override { return law_.sort_key(thetas_[state]); }
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override {
    std::vector<Theta> thetas;
    for (const std::size_t state : order) thetas.push_back(thetas_[state]);
    return std::make_shared<LawFamily>(law_, std::move(thetas));
  }

  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override {
    for (const Theta& theta : thetas_) {
      for (std::size_t k = 0; k < law_.slots().size(); ++k)
        out.push_back(law_.slots()[k].coordinate(theta[k], rules.scales[0]));
    }
  }
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override {
    const std::span<const Slot> slots = law_.slots();
    std::vector<Theta> thetas = thetas_;
    for (std::size_t j = 0; j < states(); ++j) {
      Move move(slots, thetas[j], rules);
      for (std::size_t k = 0; k < slots.size(); ++k) {
        const double value = slots[k].value_at(coordinates[j * slots.size() + k], rules.scales[0]);
        if (!std::isfinite(value)) return nullptr;
        move.set(k, value);
      }
      thetas[j] = move.theta();
    }
    return std::make_shared<LawFamily>(law_, std::move(thetas));
  }

 private:
  const Law& law_;
  std::vector<Theta> thetas_;
};

// After the law's own scratch rows come the values with their gaps filled, a 1 for each value that
// is there, and the weights times that.
class LawDensity final : public Density {
 public:
  explicit LawDensity(const LawFamily& family)
      : family_(family),
        law_(family.law()),
        support_(law_.support()),
        constants_(law_.constants(family.thetas())) {}

  double cost() const override { return 10 + 4 * static_cast<double>(family_.states()); }
  std::size_t scratch_rows() const override { return Law::scratch_rows + 2 + family_.states(); }

  bool read(const Cells& cells) const override {
    const Block& x = cells.values;
    if (support_.whole) {
      const auto count = static_cast<std::int32_t>(std::min(support_.highest + 1, 0x1p30));
      if (kernels::encode(x.data, x.cells, 0, count, cells.codes)) return true;
    }
    return std::none_of(x.data, x.data + x.cells,
                        [this](double v) { return support_.excludes(v); });
  }
  std::string objection(double value) const override { return support_.objection(value); }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    law_.log_likelihoods(filled(cells), out);
    const double* x = cells.values.data;
    for (std::size_t j = 0; cells.missing && j < out.rows; ++j) {
      double* row = out.row(j);
      for (std::size_t cell = 0; cell < out.cells; ++cell)
        row[cell] = std::isnan(x[cell]) ? 0 : row[cell];
    }
  }

  std::size_t statistics_size() const override { return family_.states() * law_.statistics_size(); }
  bool imputes() const override { return law_.imputes(); }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    if (!cells.missing) return law_.accumulate(filled(cells), weights, statistics);
    double* present = cells.scratch.row(Law::scratch_rows + 1);
    for (std::size_t cell = 0; cell < weights.cells; ++cell)
      present[cell] = std::isnan(cells.values.data[cell]) ? 0 : 1;
    const Block kept = cells.scratch.slice(Law::scratch_rows + 2, weights.rows);
    kernels::scale_cells(weights, present, kept);
    law_.accumulate(filled(cells), kept, statistics);
  }

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    const std::span<const Slot> slots = law_.slots();
    const std::size_t size = law_.statistics_size();
    const Array first = family_.values(0);
    std::vector<Theta> thetas = family_.thetas();
    Update result;
    for (std::size_t j = 0; j < thetas.size(); ++j) {
      const auto own = std::span<const double>(statistics).subspan(j * size, size);
      if (!std::ranges::all_of(own, [](double sum) { return std::isfinite(sum); }))
        core::fail("the observations are too large: their sums are past the range of a double");
      Move move(slots, thetas[j], rules);
      if (slots[0].kind == Kind::probability)
        move.set(0, chance::estimate(slots[0].name, j, first, own[1], own[0], rules));
      if (own[0] >= least_weight) law_.update(own, move);
      if (move.collapsed()) result.floored.push_back({j, 0});
      thetas[j] = move.theta();
    }
    result.family = std::make_shared<LawFamily>(law_, std::move(thetas));
    return result;
  }

 private:
  LawCells filled(const Cells& cells) const {
    const Block x = cells.missing ? cells.scratch.slice(Law::scratch_rows, 1) : cells.values;
    const double* given = cells.values.data;
    for (std::size_t cell = 0; cells.missing && cell < x.cells; ++cell)
      x.data[cell] = std::isnan(given[cell]) ? 1 : given[cell];
    return {x, family_.thetas(), constants_, cells.codes,
            cells.scratch.slice(0, Law::scratch_rows)};
  }

  const LawFamily& family_;
  const Law& law_;
  Support support_;
  std::vector<double> constants_;
};

std::unique_ptr<Density> LawFamily::bind(const Observations& /*x*/) const {
  return std::make_unique<LawDensity>(*this);
}

}  // namespace

double Slot::coordinate(double value, const ColumnScale& scale) const {
  if (kind == Kind::location) return (value - scale.centre) / scale.spread;
  if (kind == Kind::not_negative) return std::log1p(value);
  if (kind == Kind::probability) return chance::coordinate(value);
  return kind == Kind::real ? value : std::log(value);
}

double Slot::value_at(double coordinate, const ColumnScale& scale) const {
  if (kind == Kind::location) return scale.centre + coordinate * scale.spread;
  if (kind == Kind::not_negative) return std::abs(std::expm1(coordinate));
  if (kind == Kind::probability) return chance::at(coordinate);
  return kind == Kind::real ? coordinate : std::exp(coordinate);
}

void Slot::check(const Array& values, std::size_t index) const {
  const double value = values(index);
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds)
      core::fail("{} is {}, but it must be {}", element_name(name, values, index), value, rule);
  };
  if (kind == Kind::probability) require(value >= 0 && value <= 1, "between 0 and 1");
  if (kind == Kind::not_negative) require(value >= 0, "0 or more");
  if (kind == Kind::positive || kind == Kind::deviation)
    require(value >= std::numeric_limits<double>::min(), "positive");
  if (std::abs(value) > largest)
    require(false, fmt::format("{} {:g}", kind == Kind::real ? "no further from 0 than" : "at most",
                               largest));
}

std::string Support::objection(double value) const {
  return excludes(value) ? fmt::format("{} is not {}", value, description) : "";
}

double Move::least(std::size_t slot) const {
  const Slot& own = slots_[slot];
  return std::min(theta_[slot], own.kind == Kind::deviation
                                    ? std::sqrt(rules_.scales[0].variance_floor)
                                    : own.least);
}

double Move::most(std::size_t slot) const { return std::max(theta_[slot], slots_[slot].most); }

void Move::set(std::size_t slot, double value) {
  if (!is_free(slot)) return;
  const Slot::Collapse collapse = slots_[slot].collapse;
  collapsed_ |= (collapse == Slot::Collapse::at_least && value <= least(slot)) ||
                (collapse == Slot::Collapse::at_most && value >= most(slot));
  theta_[slot] = std::clamp(value, least(slot), most(slot));
}

void Move::solve(std::size_t slot, const std::function<double(double)>& slope) {
  if (is_free(slot)) set(slot, falling_root(slope, std::max(least(slot), 1e-12), most(slot)));
}

std::shared_ptr<const Family> make_law(const Law& law, const Parameters& parameters) {
  std::vector<std::string_view> names;
  for (const Slot& slot : law.slots()) names.push_back(slot.name);
  const ParameterReader reader(law.name(), parameters, names);
  const Array first = reader.per_state(names[0]);
  std::vector<Theta> thetas(first.shape()[0]);
  for (std::size_t k = 0; k < names.size(); ++k) {
    const Array values = reader.like(names[k], names[0]);
    for (std::size_t j = 0; j < thetas.size(); ++j) {
      law.slots()[k].check(values, j);
      thetas[j][k] = values(j);
    }
  }
  return std::make_shared<LawFamily>(law, std::move(thetas));
}

std::shared_ptr<const Family> blank_law(const Law& law, const Request& request) {
  return std::make_shared<LawFamily>(
      law, std::vector<Theta>(request.states, law.blank(request.rules.scales[0])));
}

Observations as_sample(Array draws, bool whole) {
  if (!whole) return draws;
  return core::own(Buffer<std::int64_t>(draws.data(), draws.data() + draws.size()),
                   NumberType::int64, draws.shape()[0], draws.rank() == 1 ? 1 : draws.shape()[1]);
}

void refuse_priors(const Family& family, const UpdateRules& rules) {
  for (const Group& group : family.groups()) {
    if (!group.is_distribution && rules.prior.contains(group.name))
      core::fail("{} emissions take no prior on '{}'", family.name(), group.name);
  }
}

// A prior's two concentrations are those of failure and of success.
double chance::estimate(std::string_view name, std::size_t state, const Array& present,
                        double successes, double weight, const UpdateRules& rules) {
  const PseudoCounts extra = rules.pseudo_counts(name, present.size(), 2);
  const double total = weight + extra(state, 0) + extra(state, 1);
  if (total < least_weight || rules.freezes(name)) return present(state);
  return std::min(1.0, (successes + extra(state, 1)) / total);
}

double chance::log_prior(std::string_view name, const Array& values, const UpdateRules& rules) {
  const PseudoCounts extra = rules.pseudo_counts(name, values.size(), 2);
  double sum = 0;
  for (std::size_t j = 0; j < values.size() && !rules.freezes(name); ++j) {
    if (extra(j, 0) > 0) sum += extra(j, 0) * std::log1p(-values(j));
    if (extra(j, 1) > 0) sum += extra(j, 1) * std::log(values(j));
  }
  return sum;
}

double chance::coordinate(double probability) { return std::asin(std::sqrt(probability)); }

double chance::at(double coordinate) { return std::sin(coordinate) * std::sin(coordinate); }

}  // namespace markova::emission
