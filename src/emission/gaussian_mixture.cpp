// Each state is a mixture of K Gaussians. The components of all states are the states of one
// Gaussian family, which brings its densities, gaps, floors and priors.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/probability.hpp"
#include "core/shape.hpp"
#include "emission/counts.hpp"
#include "emission/gaussian.hpp"
#include "emission/gaussian_mixture.hpp"
#include "emission/parameter_reader.hpp"
#include "emission/special.hpp"
#include "kernels/elementary.hpp"
#include "kernels/sums.hpp"

namespace markova::emission {
namespace {

using Components = std::shared_ptr<const GaussianFamily>;

constexpr std::size_t most_components = 1000;

Components as_gaussian(const std::shared_ptr<const Family>& family) {
  return std::static_pointer_cast<const GaussianFamily>(family);
}

Array reshaped(const Array& array, Shape shape) {
  return Array::from_values(std::move(shape), {array.data(), array.data() + array.size()});
}

// From (N, K, ...) to (N * K, ...), and back.
Array flattened(const Array& array) {
  Shape shape(array.shape().begin() + 1, array.shape().end());
  shape[0] *= array.shape()[0];
  return reshaped(array, std::move(shape));
}

Array by_state(const Array& array, std::size_t states) {
  Shape shape = array.shape();
  shape[0] /= states;
  shape.insert(shape.begin(), states);
  return reshaped(array, std::move(shape));
}

bool begins_like(const Array& array, const Array& weights) {
  return array.rank() >= 2 &&
         std::ranges::equal(weights.shape(), std::span(array.shape()).first(2));
}

Array repeated_rows(const Array& array, std::size_t times) {
  Shape shape = array.shape();
  shape[0] *= times;
  Array repeated = Array::uninitialized(shape);
  for (std::size_t k = 0; k < shape[0]; ++k)
    std::ranges::copy(array.row(k / times), repeated.row(k).begin());
  return repeated;
}

// Whether a state's components have all fallen onto one far tighter cluster. They do when a start
// gave the state a few distant rows too, and its next update is rid of those.
bool have_merged(const GaussianFamily& before, const GaussianFamily& after, std::size_t first,
                 std::size_t each) {
  bool shrank = false;
  for (std::size_t column = 0; column < after.dimensions(); ++column) {
    for (std::size_t k = first; k < first + each; ++k) {
      const Marginal own = after.marginal(k, column).value_or(Marginal{});
      const double gap = own.mean - after.means().row(first)[column];
      if (gap * gap > 0.1 * own.variance) return false;
      shrank |= 16 * own.variance < before.marginal(k, column).value_or(own).variance;
    }
  }
  return shrank;
}

// Equal components would stay equal for ever. This moves those of the `chosen` states apart: evenly
// along the first column and whatever varies with it, and at random in the other directions.
Components spread_out(const GaussianFamily& family, const std::vector<bool>& chosen) {
  const std::size_t each = family.states() / chosen.size();
  const std::size_t columns = family.dimensions();
  Array means = family.means();
  core::Random random(0);
  std::vector<double> z(columns);
  for (std::size_t k = 0; k < family.states(); ++k) {
    if (!chosen[k / each]) continue;
    for (double& value : z) value = random.normal() / 2;
    z[0] = 1.6 * (static_cast<double>(2 * (k % each) + 1) / static_cast<double>(each) - 1);
    for (std::size_t i = 0; i < columns; ++i) {
      const double* root = family.roots().data() + family.covariance_index(k, i);
      means(k * columns + i) +=
          family.has_matrices() ? std::inner_product(z.data(), &z[i] + 1, root + i * columns, 0.0)
                                : *root * z[i];
    }
  }
  return std::make_shared<GaussianFamily>(family.type(), std::move(means), family.covariances());
}

/// An update sets apart the components of a blank family, and those that merge in one that has
/// grown from a blank. Given ones take plain EM steps.
enum class Origin : std::uint8_t { given, blank, grown };

class MixtureFamily final : public Family {
 public:
  MixtureFamily(Array weights, Components components, Origin origin = Origin::given)
      : weights_(std::move(weights)), components_(std::move(components)), origin_(origin) {}

  const Array& weights() const { return weights_; }
  const GaussianFamily& components() const { return *components_; }
  std::size_t each() const { return weights_.shape()[1]; }
  bool shares_covariances() const {
    return components_->type() == Covariance::tied ||
           components_->type() == Covariance::tied_by_state;
  }
  Origin origin() const { return origin_; }
  std::shared_ptr<const Family> grown() const {
    return std::make_shared<MixtureFamily>(weights_, components_, Origin::grown);
  }

  /// With the priors that are given by state and component laid out as components() has them.
  UpdateRules for_components(UpdateRules rules) const {
    for (auto& [name, values] : rules.prior) {
      const bool is_of_means = name.starts_with("means");
      if (!is_of_means && (!name.starts_with("covariances") || shares_covariances())) continue;
      if (!name.ends_with("_weight")) {
        const Array& like = is_of_means ? components_->means() : components_->covariances();
        if (values.rank() == like.rank() + 1) values = flattened(values);
      } else if (values.shape() == Shape{states()}) {
        values = repeated_rows(values, each());
      } else if (begins_like(values, weights_)) {
        values = flattened(values);
      } else if (values.size() != 1) {
        core::fail(
            "the prior '{}' has shape {}, but it must be one number, or one for each state or "
            "component",
            name, core::describe(values.shape()));
      }
    }
    return rules;
  }

  std::string_view name() const override { return "gaussian_mixture"; }
  std::size_t states() const override { return weights_.shape()[0]; }
  std::size_t dimensions() const override { return components_->dimensions(); }
  std::vector<Group> groups() const override {
    std::vector<Group> all = components_->groups();
    const auto zeros = static_cast<std::size_t>(std::ranges::count(weights_.values(), 0.0));
    all.insert(all.begin(), {"weights", weights_.size() - states(), true, zeros});
    return all;
  }
  Parameters parameters() const override {
    const Array& covariances = components_->covariances();
    return {components_->parameters()[0],
            {"weights", weights_},
            {"means", by_state(components_->means(), states())},
            {"covariances", shares_covariances() ? covariances : by_state(covariances, states())}};
  }
  std::unique_ptr<Density> bind(const Observations& x) const override;

  Observations sample(const Path& path, std::span<const std::size_t> lengths,
                      core::Random& random) const override {
    const core::RowSampler sampler(weights_);
    Path chosen = path;
    for (std::int32_t& state : chosen) {
      const auto j = static_cast<std::size_t>(state);
      state = static_cast<std::int32_t>(j * each() + sampler.draw(j, random));
    }
    return components_->sample(chosen, lengths, random);
  }

  Tails tails(std::size_t state, std::size_t column, double value) const override {
    Tails sum{core::impossible, core::impossible};
    for (std::size_t k = state * each(); k < (state + 1) * each(); ++k) {
      const auto [below, above] = components_->tails(k, column, value);
      const double weight = std::log(weights_(k));
      sum = {log_add(sum.below, weight + below), log_add(sum.above, weight + above)};
    }
    return sum;
  }
  std::optional<Marginal> marginal(std::size_t state, std::size_t column) const override {
    Marginal sum{mean(state, column), 0};
    for (std::size_t k = state * each(); k < (state + 1) * each(); ++k) {
      const Marginal own = components_->marginal(k, column).value_or(Marginal{});
      sum.variance += weights_(k) * (own.variance + (own.mean - sum.mean) * (own.mean - sum.mean));
    }
    return sum;
  }

  double log_prior(const UpdateRules& rules) const override {
    const PseudoCounts extra = rules.pseudo_counts("weights", states(), each());
    double sum = components_->log_prior(for_components(rules));
    for (std::size_t k = 0; k < weights_.size(); ++k) {
      if (weights_(k) > 0) sum += extra(k / each(), k % each()) * std::log(weights_(k));
    }
    return sum;
  }
  double least_occupancy() const override { return components_->least_occupancy(); }
  double least_share(std::size_t state) const override {
    double least = 1;
    if (shares_covariances()) return least;
    for (const double weight : weights_.row(state))
      least = weight > 0 ? std::min(least, weight) : least;
    return least;
  }

  double sort_key(std::size_t state) const override { return mean(state, 0); }
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override {
    std::vector<std::size_t> all(weights_.size());
    for (std::size_t k = 0; k < all.size(); ++k) all[k] = order[k / each()] * each() + k % each();
    return std::make_shared<MixtureFamily>(reorder_rows(weights_, order),
                                           as_gaussian(components_->reordered(all)));
  }

  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override {
    core::append_roots(weights_.values(), out);
    components_->append_coordinates(rules, out);
  }
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override {
    Array shares = weights_;
    core::square(coordinates.first(shares.size()), shares.values());
    const auto moved = components_->at(coordinates.subspan(shares.size()), rules);
    if (!moved) return nullptr;
    return std::make_shared<MixtureFamily>(
        proportions(std::move(shares), weights_, "weights", rules), as_gaussian(moved), origin_);
  }

 private:
  double mean(std::size_t state, std::size_t column) const {
    double sum = 0;
    for (std::size_t k = state * each(); k < (state + 1) * each(); ++k)
      sum += weights_(k) * components_->means().row(k)[column];
    return sum;
  }

  Array weights_;
  Components components_;
  Origin origin_;
};

// The statistics are each component's weight, and then those of the components' own density. After
// its scratch rows come one for each component, and a row of ones.
class MixtureDensity final : public Density {
 public:
  MixtureDensity(const MixtureFamily& family, const Observations& x)
      : family_(family), components_(family.components().bind(x)), log_weights_(family.weights()) {
    for (double& weight : log_weights_.values()) weight = std::log(weight);
  }

  double cost() const override { return components_->cost() + 3 * static_cast<double>(count()); }
  std::size_t scratch_rows() const override { return components_->scratch_rows() + count() + 1; }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    const Block terms = terms_of(cells);
    const std::size_t each = family_.each();
    for (std::size_t j = 0; j < out.rows; ++j)
      kernels::log_sums(terms.slice(j * each, each), log_weights_.row(j).data(), out.row(j));
    // The weights add up to 1 only to rounding.
    for (std::size_t cell = 0; cells.missing && cell < out.cells; ++cell) {
      std::size_t column = 0;
      while (column < cells.values.rows && std::isnan(cells.values(column, cell))) ++column;
      for (std::size_t j = 0; column == cells.values.rows && j < out.rows; ++j) out(j, cell) = 0;
    }
  }

  std::size_t statistics_size() const override { return count() + components_->statistics_size(); }
  bool imputes() const override { return true; }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    const Block terms = terms_of(cells);
    const std::size_t each = family_.each();
    for (std::size_t j = 0; j < weights.rows; ++j)
      kernels::share_out(terms.slice(j * each, each), log_weights_.row(j).data(), weights.row(j));
    const Block ones = cells.scratch.slice(scratch_rows() - 1, 1);
    std::fill_n(ones.data, ones.cells, 1.0);
    kernels::add_products(terms, ones, false, statistics);
    components_->accumulate(for_components(cells), terms, statistics + count());
  }

  void describe(Basis& basis, std::size_t first) override {
    components_->describe(basis, first + count());
  }

  bool recentre(std::span<const double> statistics, const UpdateRules& rules) override {
    return components_->recentre(statistics.subspan(count()), rules);
  }

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    const std::size_t each = family_.each();
    const PseudoCounts extra = rules.pseudo_counts("weights", family_.states(), each);
    Array counts = family_.weights();
    for (std::size_t k = 0; k < count(); ++k)
      counts(k) = counts(k) > 0 ? statistics[k] + extra(k / each, k % each) : 0;
    const auto rest = std::span(statistics).subspan(count());
    const Update own =
        components_->update({rest.begin(), rest.end()}, family_.for_components(rules));
    const Components fitted = as_gaussian(own.family);
    const Origin origin = family_.origin();
    std::vector<bool> are_equal(family_.states(), origin == Origin::blank);
    for (std::size_t j = 0; origin == Origin::grown && j < are_equal.size(); ++j)
      are_equal[j] = have_merged(family_.components(), *fitted, j * each, each);
    const bool parts =
        each > 1 && !rules.freezes("means") && std::ranges::count(are_equal, true) > 0;
    Update result{std::make_shared<MixtureFamily>(
        proportions(std::move(counts), family_.weights(), "weights", rules),
        parts ? spread_out(*fitted, are_equal) : fitted,
        origin == Origin::given ? origin : Origin::grown)};
    for (const auto [component, column] : own.floored) {
      const auto is_same = [state = component / each, at = column](const Floored& noted) {
        return noted.state == state && noted.column == at;
      };
      if (std::ranges::none_of(result.floored, is_same))
        result.floored.push_back({component / each, column});
    }
    return result;
  }

 private:
  std::size_t count() const { return log_weights_.size(); }

  Cells for_components(Cells cells) const {
    cells.scratch.rows = components_->scratch_rows();
    return cells;
  }

  Block terms_of(const Cells& cells) const {
    const Block terms = cells.scratch.slice(components_->scratch_rows(), count());
    components_->log_likelihoods(for_components(cells), terms);
    return terms;
  }

  const MixtureFamily& family_;
  std::unique_ptr<Density> components_;
  Array log_weights_;
};

std::unique_ptr<Density> MixtureFamily::bind(const Observations& x) const {
  return std::make_unique<MixtureDensity>(*this, x);
}

// `means` has a row for each component, and `covariances` a matrix for each of the `states`.
Components tied_by_state(Array means, const Array& covariances, std::size_t states) {
  Shape shape = means.shape();
  shape[0] = states;
  const Components checked = as_gaussian(find_family("gaussian")
                                             .make({{"covariance", "full"},
                                                    {"means", Array::filled(shape, 0.0)},
                                                    {"covariances", covariances}}));
  return std::make_shared<GaussianFamily>(Covariance::tied_by_state, std::move(means),
                                          checked->covariances());
}

std::shared_ptr<const Family> make_mixture(const Parameters& parameters) {
  const ParameterReader reader("gaussian_mixture", parameters,
                               {"covariance", "weights", "means", "covariances"});
  Array weights = reader.distributions("weights");
  const auto by_component = [&](std::string_view name) {
    const Array values = reader.array(name);
    if (!begins_like(values, weights)) {
      core::fail("{} has shape {}, but it must begin with that of weights, {}", name,
                 core::describe(values.shape()), core::describe(weights.shape()));
    }
    return flattened(values);
  };
  const std::string type = reader.word("covariance");
  if (type == "tied_by_state") {
    auto components =
        tied_by_state(by_component("means"), reader.array("covariances"), weights.shape()[0]);
    return std::make_shared<MixtureFamily>(std::move(weights), std::move(components));
  }
  const Parameters own{
      {"covariance", type},
      {"means", by_component("means")},
      {"covariances", type == "tied" ? reader.array("covariances") : by_component("covariances")}};
  try {
    return std::make_shared<MixtureFamily>(std::move(weights),
                                           as_gaussian(find_family("gaussian").make(own)));
  } catch (const Error& error) {
    core::fail("with the components of all states along one axis, {}", error.what());
  }
}

Components blank_components(Request request, std::size_t each) {
  if (request.covariance != "tied_by_state") {
    request.states *= each;
    return as_gaussian(find_family("gaussian").blank(request));
  }
  request.covariance = "full";
  const Components whole = as_gaussian(find_family("gaussian").blank(request));
  return tied_by_state(repeated_rows(whole->means(), each), whole->covariances(), request.states);
}

std::shared_ptr<const Family> blank_mixture(const Request& request) {
  const std::size_t each = request.components.value_or(2);
  if (each == 0 || each > most_components)
    core::fail("components is {}, but it must be from 1 to {}", each, most_components);
  return std::make_shared<MixtureFamily>(
      Array::filled({request.states, each}, 1 / static_cast<double>(each)),
      blank_components(request, each), Origin::blank);
}

}  // namespace

bool is_grown_mixture(const Family& family) {
  const auto* mixture = dynamic_cast<const MixtureFamily*>(&family);
  return mixture != nullptr && mixture->origin() == Origin::grown;
}

std::shared_ptr<const Family> as_grown(const Family& mixture) {
  return dynamic_cast<const MixtureFamily&>(mixture).grown();
}

extern constexpr Registration gaussian_mixture{"gaussian_mixture", false, make_mixture,
                                               blank_mixture};

}  // namespace markova::emission
