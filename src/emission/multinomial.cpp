// A row of counts, given its total.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/own.hpp"
#include "core/probability.hpp"
#include "emission/counts.hpp"
#include "emission/parameter_reader.hpp"
#include "emission/special.hpp"
#include "kernels/densities.hpp"
#include "kernels/sums.hpp"

namespace markova::emission {
namespace {

Tails binomial_tails(double value, double trials, double probability) {
  return count_tails(value, [=](double count) {
    if (count >= trials) return Tails{0, core::impossible};
    return beta_tails(trials - count, count + 1, 1 - probability, probability);
  });
}

// NaN if the row has a gap.
double total_of(const Observations& x, std::size_t row) {
  double total = 0;
  for (std::size_t column = 0; column < x.columns(); ++column) total += x.value(row, column);
  return total;
}

class MultinomialFamily final : public Family {
 public:
  /// `trials` is the total of a sampled row, and 0 if there is none.
  MultinomialFamily(Array probabilities, double trials)
      : probabilities_(std::move(probabilities)), trials_(trials) {}

  const Array& probabilities() const { return probabilities_; }
  std::shared_ptr<const Family> with(Array counts, const UpdateRules& rules) const {
    return std::make_shared<MultinomialFamily>(
        proportions(std::move(counts), probabilities_, "probabilities", rules), trials_);
  }

  std::string_view name() const override { return "multinomial"; }
  std::size_t states() const override { return probabilities_.shape()[0]; }
  std::size_t dimensions() const override { return probabilities_.shape()[1]; }
  std::vector<Group> groups() const override {
    const auto zeros = static_cast<std::size_t>(std::ranges::count(probabilities_.values(), 0.0));
    return {{"probabilities", probabilities_.size() - states(), true, zeros}};
  }
  Parameters parameters() const override {
    Parameters all{{"probabilities", probabilities_}};
    if (trials_ > 0) all.emplace_back("trials", Array{trials_});
    return all;
  }
  std::unique_ptr<Density> bind(const Observations& x) const override;

  Observations sample(const Path& path, std::span<const std::size_t> /*lengths*/,
                      core::Random& random) const override {
    if (trials_ == 0)
      core::fail("to be sampled, multinomial emissions need 'trials', the total of each row");
    // Each column's share of itself and the columns after it.
    Array shares = probabilities_;
    for (std::size_t j = 0; j < states(); ++j) {
      double rest = 0;
      for (std::size_t k = dimensions(); k-- > 0;) {
        rest += shares(j, k);
        if (rest > 0) shares(j, k) /= rest;
      }
    }
    Buffer<std::int64_t> counts;
    counts.reserve(path.size() * dimensions());
    for (const std::int32_t state : path) {
      auto left = static_cast<std::int64_t>(trials_);
      for (const double share : shares.row(static_cast<std::size_t>(state))) {
        counts.push_back(draw_binomial(left, share, random));
        left -= counts.back();
      }
    }
    return core::own(std::move(counts), NumberType::int64, path.size(), dimensions());
  }

  Tails tails(std::size_t state, std::size_t column, double value) const override {
    return binomial_tails(value, trials_, probabilities_(state, column));
  }
  bool is_conditional() const override { return true; }
  Tails tails_at(std::size_t state, const Observations& x, std::size_t row,
                 std::size_t column) const override {
    const double total = total_of(x, row);
    if (std::isnan(total)) return {total, total};
    return binomial_tails(x.value(row, column), total, probabilities_(state, column));
  }
  std::optional<Marginal> marginal(std::size_t state, std::size_t column) const override {
    if (trials_ == 0) return {};
    const double probability = probabilities_(state, column);
    return Marginal{trials_ * probability, trials_ * probability * (1 - probability), true};
  }

  double log_prior(const UpdateRules& rules) const override {
    const PseudoCounts extra = rules.pseudo_counts("probabilities", states(), dimensions());
    double sum = 0;
    for (std::size_t k = 0; k < probabilities_.size(); ++k) {
      if (probabilities_(k) > 0)
        sum += extra(k / dimensions(), k % dimensions()) * std::log(probabilities_(k));
    }
    return sum;
  }

  double sort_key(std::size_t state) const override { return probabilities_(state, 0); }
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override {
    return std::make_shared<MultinomialFamily>(reorder_rows(probabilities_, order), trials_);
  }
  void append_coordinates(const UpdateRules& /*rules*/, std::vector<double>& out) const override {
    core::append_roots(probabilities_.values(), out);
  }
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override {
    Array shares = probabilities_;
    core::square(coordinates.first(shares.size()), shares.values());
    return with(std::move(shares), rules);
  }

 private:
  Array probabilities_;
  double trials_;
};

// The scratch rows are the totals, the logarithms of the multinomial coefficients, and the counts
// with each row that has a gap set to 0: its total is not known.
class MultinomialDensity final : public Density {
 public:
  explicit MultinomialDensity(const MultinomialFamily& family)
      : family_(family), slopes_(family.probabilities()), zeros_(slopes_.size(), 0.0) {
    for (double& slope : slopes_.values()) slope = std::log(slope);
  }

  double cost() const override {
    return static_cast<double>(3 * family_.dimensions() + slopes_.size());
  }
  std::size_t scratch_rows() const override { return 2 + family_.dimensions(); }

  bool read(const Cells& cells) const override { return are_counts(cells.values, cells.codes); }
  std::string objection(double value) const override { return count_objection(value); }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    const Block x = complete_rows(cells);
    double* base = cells.scratch.row(1);
    std::fill_n(base, x.cells, 0.0);
    add_log_factorials(totals_of(x, cells), 1, cells);
    for (std::size_t column = 0; column < x.rows; ++column)
      add_log_factorials(x.row(column), -1, cells);
    kernels::linear_form(x, slopes_.data(), zeros_.data(), base, out);
  }

  std::size_t statistics_size() const override { return slopes_.size(); }
  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    kernels::add_products(weights, complete_rows(cells), false, statistics);
  }
  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    const std::size_t columns = family_.dimensions();
    const PseudoCounts extra = rules.pseudo_counts("probabilities", family_.states(), columns);
    Array counts = Array::from_values(slopes_.shape(), std::move(statistics));
    for (std::size_t k = 0; k < counts.size(); ++k)
      counts(k) = family_.probabilities()(k) > 0 ? counts(k) + extra(k / columns, k % columns) : 0;
    return {family_.with(std::move(counts), rules)};
  }

 private:
  static const double* totals_of(const Block& x, const Cells& cells) {
    double* totals = cells.scratch.data;
    std::copy_n(x.data, x.cells, totals);
    for (std::size_t column = 1; column < x.rows; ++column)
      std::transform(totals, totals + x.cells, x.row(column), totals, std::plus());
    return totals;
  }

  static Block complete_rows(const Cells& cells) {
    const Block& x = cells.values;
    if (!cells.missing) return x;
    const double* totals = totals_of(x, cells);
    const Block kept = cells.scratch.slice(2, x.rows);
    for (std::size_t column = 0; column < x.rows; ++column) {
      for (std::size_t cell = 0; cell < x.cells; ++cell)
        kept(column, cell) = std::isnan(totals[cell]) ? 0 : x(column, cell);
    }
    return kept;
  }

  static void add_log_factorials(const double* counts, double sign, const Cells& cells) {
    const std::size_t count = cells.values.cells;
    const double* table = log_factorials().data();
    double* sums = cells.scratch.row(1);
    const bool all_small = kernels::encode(counts, count, 0, small_counts, cells.codes);
    for (std::size_t cell = 0; cell < count; ++cell) sums[cell] += sign * table[cells.codes[cell]];
    for (std::size_t cell = 0; !all_small && cell < count; ++cell) {
      if (counts[cell] >= small_counts) sums[cell] += sign * log_gamma(counts[cell] + 1);
    }
  }

  const MultinomialFamily& family_;
  Array slopes_;
  std::vector<double> zeros_;
};

std::unique_ptr<Density> MultinomialFamily::bind(const Observations& /*x*/) const {
  return std::make_unique<MultinomialDensity>(*this);
}

std::shared_ptr<const Family> make_multinomial(const Parameters& parameters) {
  const ParameterReader reader("multinomial", parameters, {"probabilities", "trials"});
  double trials = 0;
  if (reader.find("trials") != nullptr) {
    const Array given = reader.array("trials");
    if (given.size() != 1 || given(0) == 0 || !is_count(given(0)))
      core::fail("trials must be one whole number from 1 to 2^53");
    trials = given(0);
  }
  return std::make_shared<MultinomialFamily>(reader.distributions("probabilities"), trials);
}

// The total of every complete row, or 0 if they differ.
double common_total(const Observations& x) {
  std::optional<double> common;
  for (std::size_t row = 0; row < x.steps(); ++row) {
    const double total = total_of(x, row);
    if (std::isnan(total)) continue;
    if (total != common.value_or(total) || !is_count(total)) return 0;
    common = total;
  }
  if (!common) core::fail("every row has a gap, and multinomial emissions need whole rows");
  return *common;
}

std::shared_ptr<const Family> blank_multinomial(const Request& request) {
  const std::size_t columns = request.x.columns();
  if (columns < 2) {
    core::fail(
        "multinomial emissions need a column of counts for each outcome; for one column of codes, "
        "use categorical");
  }
  return std::make_shared<MultinomialFamily>(
      Array::filled({request.states, columns}, 1 / static_cast<double>(columns)),
      common_total(request.x));
}

}  // namespace

extern constexpr Registration multinomial{"multinomial", false, make_multinomial,
                                          blank_multinomial};

}  // namespace markova::emission
