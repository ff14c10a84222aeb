// Symbols that depend on the state and on the symbol before them.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/probability.hpp"
#include "core/shape.hpp"
#include "emission/case_density.hpp"

namespace markova {
namespace emission {
namespace {

// By default, each distinct symbol that has followed another adds this many steps that back off.
constexpr double backoff_per_symbol = 2;

// A *context* is a state j and a previous symbol i, numbered j * M + i. Each has a row of `rows`,
// and draws from `base` instead with the probability in `backoff`, which is 1 if the row is all 0.
class BigramFamily final : public Family {
 public:
  BigramFamily(CategoricalFamily::Pointer base, Table rows, std::shared_ptr<const Array> backoff)
      : base_(std::move(base)), rows_(std::move(rows)), backoff_(std::move(backoff)) {}

  std::string_view name() const override { return "bigram"; }
  std::size_t states() const override { return base_->states(); }
  std::size_t dimensions() const override { return 1; }
  std::size_t memory() const override { return 1; }
  const Alphabet* symbols() const override { return base_->symbols(); }
  bool takes_unseen() const override { return base_->takes_unseen(); }

  // Without labels, the likelihood would have the base give all to the symbols that come first.
  std::vector<Group> groups() const override {
    Group own{"given_previous", 0, true};
    for (std::size_t context = 0; context < rows_.rows(); ++context) {
      const auto row = rows_.row(context);
      if (is_empty(row)) continue;
      own.free_parameters += row.size() - 1;
      own.zeros += static_cast<std::size_t>(std::ranges::count(row, 0.0));
    }
    Group base = base_->groups()[0];
    base.needs_labels = true;
    return {base, own};
  }

  Parameters parameters() const override {
    Parameters list = base_->parameters();
    const std::size_t count = rows_.columns();
    const auto values = rows_.values();
    list.emplace_back("given_previous", rows_.is_sparse()
                                            ? Parameter(rows_)
                                            : Array::from_values({states(), count, count},
                                                                 {values.begin(), values.end()}));
    std::vector<Table::Entry> entries;
    for (std::size_t context = 0; context < rows_.rows(); ++context) {
      if (backoff(context) > 0 && !is_empty(rows_.row(context)))
        entries.push_back({context / count, context % count, backoff(context)});
    }
    if (entries.empty()) return list;
    Table shares = Table::sparse(states(), count, std::move(entries));
    list.emplace_back("backoff",
                      rows_.is_sparse() ? Parameter(std::move(shares)) : shares.to_dense());
    return list;
  }

  std::unique_ptr<Density> bind(const Observations& x) const override;

  Observations sample(const Path& path, std::span<const std::size_t> lengths,
                      core::Random& random) const override {
    const auto& sampler = sampler_.get([this] { return core::RowSampler(rows_); });
    Buffer<std::int32_t> indices;
    indices.reserve(path.size());
    for (const std::size_t length : lengths) {
      for (std::size_t t = 0, symbol = 0; t < length; ++t) {
        const auto state = static_cast<std::size_t>(path[indices.size()]);
        const std::size_t row = context(state, symbol);
        symbol = t == 0 || random.uniform() < backoff(row) ? base_->draw(state, random)
                                                           : sampler.draw(row, random);
        indices.push_back(static_cast<std::int32_t>(symbol));
      }
    }
    return symbols()->spell(std::move(indices));
  }

  Tails tails(std::size_t state, std::size_t column, double value) const override {
    return base_->tails(state, column, value);
  }

  double log_prior(const UpdateRules& rules) const override {
    double sum = base_->log_prior(rules);
    for_each_pseudo_count(rules, [&](std::size_t slot, double count) {
      sum += count * std::log(rows_.values()[slot]);
    });
    return sum;
  }

  double sort_key(std::size_t state) const override {
    double sum = 0;
    for (std::size_t i = 0; i < rows_.columns(); ++i) sum -= rows_(context(state, i), 0);
    return sum;
  }

  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override {
    std::vector<std::size_t> contexts;
    for (const std::size_t state : order) {
      for (std::size_t i = 0; i < rows_.columns(); ++i) contexts.push_back(context(state, i));
    }
    return std::make_shared<BigramFamily>(
        std::static_pointer_cast<const CategoricalFamily>(base_->reordered(order)),
        core::reorder_columns(rows_.transposed(), contexts).transposed(),
        std::make_shared<Array>(reorder_rows(*backoff_, order)));
  }

  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override {
    core::append_roots(rows_.values(), out);
    base_->append_coordinates(rules, out);
  }

  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override {
    Buffer<double> weights(rows_.values().size());
    core::square(coordinates.first(weights.size()), weights);
    auto base = std::static_pointer_cast<const CategoricalFamily>(
        base_->at(coordinates.subspan(weights.size()), rules));
    return normalized(std::move(base), std::move(weights), rules);
  }

  // `counts` is laid out like the rows.
  std::shared_ptr<const Family> from_counts(CategoricalFamily::Pointer base, Buffer<double> counts,
                                            const UpdateRules& rules) const {
    for_each_pseudo_count(rules, [&](std::size_t slot, double count) { counts[slot] += count; });
    return normalized(std::move(base), std::move(counts), rules);
  }

  const CategoricalFamily& base() const { return *base_; }
  const Table& rows() const { return rows_; }
  std::size_t context(std::size_t state, std::size_t previous) const {
    return state * rows_.columns() + previous;
  }
  double backoff(std::size_t context) const { return (*backoff_)(context); }

  static bool is_empty(std::span<const double> row) {
    return std::ranges::all_of(row, [](double p) { return p == 0; });
  }

 private:
  // A row with no count keeps its probabilities.
  std::shared_ptr<const Family> normalized(CategoricalFamily::Pointer base, Buffer<double> counts,
                                           const UpdateRules& rules) const {
    Table rows = rows_.with_values(std::move(counts));
    const bool frozen = rules.freezes("given_previous");
    for (std::size_t context = 0; context < rows.rows(); ++context) {
      const std::span<double> row = rows.row(context);
      const double sum = std::reduce(row.begin(), row.end());
      if (frozen || sum < least_weight) {
        std::ranges::copy(rows_.row(context), row.begin());
      } else {
        for (double& count : row) count /= sum;
      }
    }
    return std::make_shared<BigramFamily>(std::move(base), std::move(rows), backoff_);
  }

  template <class Visit>
  void for_each_pseudo_count(const UpdateRules& rules, Visit visit) const {
    const PseudoCounts extra = rules.pseudo_counts("given_previous", rows_.rows(), rows_.columns());
    if (!extra.any()) return;
    std::size_t slot = 0;
    rows_.for_each([&](std::size_t context, std::size_t symbol, double probability) {
      if (probability > 0) visit(slot, extra(context, symbol));
      ++slot;
    });
  }

  CategoricalFamily::Pointer base_;
  Table rows_;
  std::shared_ptr<const Array> backoff_;
  core::Lazy<core::RowSampler> sampler_;
};

class BigramDensity final : public CaseDensity {
 public:
  BigramDensity(const BigramFamily& family, const Observations& x)
      : CaseDensity(family.base(), x, true), family_(family) {
    refine_table();
  }

  // The back-off is held, and each step is shared between the two tables that explain it.
  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    Buffer<double> counts(family_.rows().values().size(), 0.0);
    for_each_context([&](std::size_t cell, std::size_t context, std::size_t symbol) {
      const std::size_t slot = slot_of(context, symbol);
      const double own = own_part(context, slot);
      if (own == 0) return;
      counts[slot] = statistics[cell] * std::min(1.0, own / table_(cell));
      statistics[cell] -= counts[slot];
    });
    return {family_.from_counts(family_.base().updated(by_symbol(statistics).values(), rules),
                                std::move(counts), rules)};
  }

  // The base matters for pairs that were not seen, so as Kneser and Ney advise, it counts a symbol
  // once for each symbol that it has followed.
  Update generalise(Buffer<double> statistics, const UpdateRules& rules) const override {
    std::vector<Table::Entry> entries;
    for_each_context([&](std::size_t cell, std::size_t context, std::size_t symbol) {
      if (statistics[cell] > 0) entries.push_back({context, symbol, statistics[cell]});
      if (rules.backs_off) statistics[cell] = std::min(1.0, statistics[cell]);
    });
    Table rows = Table::sparse(states() * symbols_, symbols_, std::move(entries));
    Array backoff = Array::filled({states(), symbols_}, 1.0);
    for (std::size_t context = 0; context < rows.rows(); ++context) {
      double steps = 0;
      double extra = rules.backs_off ? 0 : rules.smoothing * static_cast<double>(symbols_);
      for (const double count : rows.row(context)) {
        steps += count;
        if (rules.backs_off) extra += backoff_per_symbol * std::min(1.0, count);
      }
      for (double& count : rows.row(context)) count /= steps;
      if (steps > 0) backoff(context) = extra / (extra + steps);
    }
    // A small alphabet has most of its pairs.
    if (2 * rows.values().size() > rows.rows() * symbols_) rows = rows.to_dense();
    return {std::make_shared<BigramFamily>(
        family_.base().generalised(by_symbol(statistics).values(), rules), std::move(rows),
        std::make_shared<Array>(std::move(backoff)))};
  }

  // As if every state had emitted all the data.
  Buffer<double> pooled_statistics(const Observations& x) const {
    const NumberView view = tape(x);
    Buffer<double> counts(cases_.size(), 0.0);
    for (const std::int32_t c : std::span(static_cast<const std::int32_t*>(view.data), view.rows))
      ++counts[static_cast<std::size_t>(c)];
    Buffer<double> statistics(table_.size());
    for (std::size_t cell = 0; cell < statistics.size(); ++cell)
      statistics[cell] = counts[cell / states()];
    return statistics;
  }

 private:
  void refine_table() override {
    for_each_context([&](std::size_t cell, std::size_t context, std::size_t symbol) {
      const std::size_t slot = slot_of(context, symbol);
      table_(cell) =
          std::min(1.0, own_part(context, slot) + family_.backoff(context) * table_(cell));
    });
  }

  // Calls `visit(cell of the table, context, symbol)` wherever a symbol follows a known one.
  template <class Visit>
  void for_each_context(Visit visit) const {
    for (std::size_t c = 0; c < cases_.size(); ++c) {
      const auto [previous, symbol] = cases_[c];
      if (previous == symbols_ || symbol == symbols_) continue;
      for (std::size_t j = 0; j < states(); ++j)
        visit(c * states() + j, family_.context(j, previous), symbol);
    }
  }

  std::size_t slot_of(std::size_t context, std::size_t symbol) const {
    const Table& rows = family_.rows();
    return symbol < symbols_ ? rows.find(context, symbol) : rows.values().size();
  }

  double own_part(std::size_t context, std::size_t slot) const {
    const auto values = family_.rows().values();
    return slot < values.size() ? (1 - family_.backoff(context)) * values[slot] : 0;
  }

  const BigramFamily& family_;
};

std::unique_ptr<Density> BigramFamily::bind(const Observations& x) const {
  return std::make_unique<BigramDensity>(*this, x);
}

Table read_given_previous(const ParameterReader& reader, std::size_t states, std::size_t symbols) {
  const auto* dense = std::get_if<Array>(reader.find("given_previous"));
  Table rows = dense != nullptr && dense->rank() == 3
                   ? Array::from_values({dense->shape()[0] * dense->shape()[1], dense->shape()[2]},
                                        {dense->values().begin(), dense->values().end()})
                   : reader.table("given_previous");
  const bool misshapen = dense != nullptr && dense->rank() == 3 && dense->shape()[0] != states;
  if (misshapen || rows.rows() != states * symbols || rows.columns() != symbols) {
    core::fail(
        "given_previous must be {0} x {1} x {1} or {2} x {1}, for {0} states and {1} symbols",
        states, symbols, states * symbols);
  }
  for (std::size_t context = 0; context < rows.rows(); ++context) {
    const std::span<double> row = rows.row(context);
    if (BigramFamily::is_empty(row)) continue;
    core::normalize_rows(row, row.size(), [&](std::size_t /*row*/) {
      return fmt::format("given_previous, for state {} after symbol {},", context / symbols,
                         context % symbols);
    });
  }
  return rows;
}

std::shared_ptr<const Family> make_bigram(const Parameters& parameters) {
  const ParameterReader reader(
      "bigram", parameters,
      {"symbols", "probabilities", "unseen", "spread", "given_previous", "backoff"});
  auto base = CategoricalFamily::read(reader);
  const Shape shape{base->states(), base->symbols()->size()};
  Table rows = read_given_previous(reader, shape[0], shape[1]);
  Array backoff = Array::filled(shape, 0.0);
  if (reader.find("backoff") != nullptr) {
    const Table given = reader.table("backoff");
    if (Shape{given.rows(), given.columns()} != shape)
      core::fail("backoff must have the shape of probabilities, {}", core::describe(shape));
    backoff = given.to_dense();
  }
  for (std::size_t context = 0; context < rows.rows(); ++context) {
    if (std::isnan(backoff(context)) || backoff(context) < 0 || backoff(context) > 1) {
      core::fail("{} is {}, but a probability lies between 0 and 1",
                 element_name("backoff", backoff, context), backoff(context));
    }
    if (BigramFamily::is_empty(rows.row(context))) backoff(context) = 1;
  }
  return std::make_shared<BigramFamily>(std::move(base), std::move(rows),
                                        std::make_shared<Array>(std::move(backoff)));
}

// Every state has the pairs of all the data, and backs off to the frequencies of its symbols.
std::shared_ptr<const Family> blank_bigram(const Request& request) {
  auto base = CategoricalFamily::uniform(request);
  const std::size_t symbols = base->symbols()->size();
  auto no_pairs = std::make_shared<BigramFamily>(
      std::move(base), Table::sparse(request.states * symbols, symbols, {}),
      std::make_shared<Array>(Array::filled({request.states, symbols}, 1.0)));
  // A model that takes unseen symbols is counted from labels, whatever its pairs were before.
  if (request.rules.unseen) return no_pairs;
  const BigramDensity density(*no_pairs, request.x);
  return density.generalise(density.pooled_statistics(request.x), pooling_rules(symbols)).family;
}

Parameters bigram_parameters(Table probabilities, Table given_previous,
                             std::vector<std::string> symbols) {
  Parameters list = Categorical(std::move(probabilities), std::move(symbols)).parameters();
  list.emplace_back("given_previous", std::move(given_previous));
  return list;
}

}  // namespace

UpdateRules pooling_rules(std::size_t symbols) {
  return {.smoothing = backoff_per_symbol / static_cast<double>(symbols)};
}

extern constexpr Registration bigram{"bigram", true, make_bigram, blank_bigram};

}  // namespace emission

Bigram::Bigram(Table probabilities, Table given_previous, std::vector<std::string> symbols)
    : Emission("bigram",
               emission::bigram_parameters(std::move(probabilities), std::move(given_previous),
                                           std::move(symbols))) {}

}  // namespace markova
