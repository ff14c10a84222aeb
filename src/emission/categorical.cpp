#include "emission/categorical.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "core/probability.hpp"
#include "core/shape.hpp"
#include "emission/case_density.hpp"
#include "kernels/scaled.hpp"
#include "kernels/transfer.hpp"

namespace markova {
namespace emission {
namespace {

// By default, each distinct word of a state adds this many steps to be spread over all words.
constexpr double spread_per_word = 0.1;

// Statistics are counts in the places of the family's table.
class CategoricalDensity final : public Density {
 public:
  CategoricalDensity(const CategoricalFamily& family, const Observations& x)
      : family_(family), table_(family.by_symbol()), reader_(*family.symbols(), x) {}

  double cost() const override { return 2 + 0.5 * static_cast<double>(family_.states()); }

  kernels::CodeRange code_range() const override { return reader_.range(); }
  const double* far_table(bool plain) const override {
    if (table_.is_sparse() || table_.values().size_bytes() < (std::size_t{1} << 18U))
      return nullptr;
    return plain ? family_.floored() : family_.logarithms();
  }
  void wish(const Cells& cells, const double* table, kernels::Wishlist& wishes) const override {
    const std::size_t bytes = family_.states() * sizeof(double);
    for (std::size_t cell = 0; cell < cells.values.cells; ++cell)
      wishes.add(table, cells.codes[cell] * static_cast<std::ptrdiff_t>(bytes), bytes);
  }

  bool read(const Cells& cells) const override {
    if (cells.coded) return reader_.translate(cells.values.cells, cells.codes);
    return reader_.read(cells.values.data, cells.values.cells, cells.codes);
  }
  std::string objection(double value) const override { return reader_.objection(value, "symbol"); }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    look_up(family_.logarithms(), core::impossible, cells, out);
  }
  bool likelihoods(const Cells& cells, const Block& out) const override {
    look_up(family_.floored(), 0, cells, out);
    return true;
  }

  std::size_t statistics_size() const override { return table_.values().size(); }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    if (!table_.is_sparse())
      return kernels::tally(weights, cells.codes, {statistics, statistics_size()});
    for_each_entry(cells, [&](std::size_t cell, std::size_t state, std::size_t entry) {
      statistics[entry] += weights(state, cell);
    });
  }

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    return {family_.from_counts(std::move(statistics), rules)};
  }
  Update generalise(Buffer<double> statistics, const UpdateRules& rules) const override {
    if (!rules.unseen) return update(std::move(statistics), rules);
    return {family_.generalised(statistics, rules)};
  }

 private:
  template <class Visit>
  void for_each_entry(const Cells& cells, Visit visit) const {
    for (std::size_t cell = 0; cell < cells.values.cells; ++cell) {
      const auto symbol = static_cast<std::size_t>(cells.codes[cell]);
      const std::size_t first = table_.row_start(symbol);
      for (std::size_t n = 0; n < table_.row(symbol).size(); ++n) {
        visit(cell, table_.column(symbol, n), first + n);
      }
    }
  }

  void look_up(const double* values, double absent, const Cells& cells, const Block& out) const {
    if (!table_.is_sparse()) return kernels::look_up({values, statistics_size()}, cells.codes, out);
    for (std::size_t j = 0; j < out.rows; ++j) std::fill_n(out.row(j), out.cells, absent);
    for_each_entry(cells, [&](std::size_t cell, std::size_t state, std::size_t entry) {
      out(state, cell) = values[entry];
    });
  }

  const CategoricalFamily& family_;
  const Table& table_;
  SymbolReader reader_;
};

class OpenDensity final : public CaseDensity {
 public:
  OpenDensity(const CategoricalFamily& family, const Observations& x)
      : CaseDensity(family, x, false), family_(family) {}

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    return {family_.updated(by_symbol(statistics).values(), rules)};
  }

 private:
  const CategoricalFamily& family_;
};

Table keyed_by_symbol(const Table& by_state) {
  const std::size_t states = by_state.rows();
  const std::size_t symbols = by_state.columns();
  if (!by_state.is_sparse()) {
    Table by_symbol = Array::filled({symbols + 1, states}, 1.0);
    core::transpose(by_state.values().data(), states, symbols, symbols, by_symbol.values().data(),
                    states);
    return by_symbol;
  }
  std::vector<Table::Entry> entries;
  by_state.for_each([&](std::size_t j, std::size_t k, double p) { entries.push_back({k, j, p}); });
  for (std::size_t j = 0; j < states; ++j) entries.push_back({symbols, j, 1.0});
  return Table::sparse(symbols + 1, states, std::move(entries));
}

template <class Function>
Buffer<double> mapped(const Table& table, Function function) {
  Buffer<double> values(table.values().size());
  std::ranges::transform(table.values(), values.begin(), function);
  return values;
}

std::shared_ptr<const Alphabet> read_alphabet(const Parameter* symbols, std::size_t size) {
  if (symbols == nullptr) return std::make_shared<Alphabet>(size);
  if (const auto* words = std::get_if<std::vector<std::string>>(symbols)) {
    return std::make_shared<Alphabet>(*words);
  }
  if (const auto* numbers = std::get_if<Array>(symbols))
    return std::make_shared<Alphabet>(*numbers);
  core::fail("symbols must be a list of words or of whole numbers");
}

std::shared_ptr<const Family> make_categorical(const Parameters& parameters) {
  return CategoricalFamily::read(
      {"categorical", parameters, {"symbols", "probabilities", "unseen", "spread"}});
}

std::shared_ptr<const Family> blank_categorical(const Request& request) {
  return CategoricalFamily::uniform(request);
}

Parameters list_parameters(Table probabilities, std::vector<std::string> symbols) {
  Parameters list;
  if (!symbols.empty()) list.emplace_back("symbols", std::move(symbols));
  list.emplace_back("probabilities", std::move(probabilities));
  return list;
}

}  // namespace

CategoricalFamily::CategoricalFamily(std::shared_ptr<const Alphabet> alphabet, Table by_symbol,
                                     std::shared_ptr<const OpenVocabulary> open)
    : alphabet_(std::move(alphabet)), by_symbol_(std::move(by_symbol)), open_(std::move(open)) {}

CategoricalFamily::Pointer CategoricalFamily::read(const ParameterReader& reader) {
  Table probabilities = reader.table("probabilities");
  const std::size_t states = probabilities.rows();
  if (states == 0) core::fail("probabilities must have a row for each state");
  auto alphabet = read_alphabet(reader.find("symbols"), probabilities.columns());
  if (alphabet->size() != probabilities.columns()) {
    core::fail("there are {} symbols, but probabilities has {} columns", alphabet->size(),
               probabilities.columns());
  }
  core::normalize_rows(probabilities, "probabilities");
  std::shared_ptr<const OpenVocabulary> open;
  if (reader.find("unseen") != nullptr || reader.find("spread") != nullptr) {
    Array spread =
        reader.find("spread") != nullptr ? reader.array("spread") : Array::filled({states}, 0.0);
    open = std::make_shared<OpenVocabulary>(reader.array("unseen"), std::move(spread), *alphabet,
                                            states);
  }
  return std::make_shared<CategoricalFamily>(std::move(alphabet), keyed_by_symbol(probabilities),
                                             std::move(open));
}

CategoricalFamily::Pointer CategoricalFamily::uniform(const Request& request) {
  if (request.x.columns() != 1) {
    core::fail("categorical emissions take one column, but the observations have {}",
               request.x.columns());
  }
  auto alphabet = Alphabet::of(request.x, request.symbols);
  const std::size_t symbols = alphabet->size();
  Array by_symbol = Array::filled({symbols + 1, request.states}, 1 / static_cast<double>(symbols));
  std::ranges::fill(by_symbol.row(symbols), 1.0);
  return std::make_shared<CategoricalFamily>(std::move(alphabet), std::move(by_symbol), nullptr);
}

std::vector<Group> CategoricalFamily::groups() const {
  const std::size_t zeros = zeros_.get(
      [this] { return static_cast<std::size_t>(std::ranges::count(by_symbol_.values(), 0.0)); });
  return {{"probabilities", stored() - states(), true, zeros}};
}

Parameters CategoricalFamily::parameters() const {
  Parameters list;
  if (auto symbols = alphabet_->parameter()) list.emplace_back("symbols", std::move(*symbols));
  Table rows = by_state();
  list.emplace_back("probabilities",
                    rows.is_sparse() ? Parameter(std::move(rows)) : rows.to_dense());
  if (!open_) return list;
  list.emplace_back("unseen", open_->unseen());
  list.emplace_back("spread", open_->spread());
  return list;
}

std::unique_ptr<Density> CategoricalFamily::bind(const Observations& x) const {
  if (open_) return std::make_unique<OpenDensity>(*this, x);
  return std::make_unique<CategoricalDensity>(*this, x);
}

void CategoricalFamily::likelihoods(std::size_t symbol, std::span<double> out) const {
  std::ranges::fill(out, 0.0);
  const auto row = by_symbol_.row(symbol);
  for (std::size_t n = 0; n < row.size(); ++n) out[by_symbol_.column(symbol, n)] = row[n];
  for (std::size_t j = 0; open_ && j < out.size(); ++j) out[j] = open_->known(j, out[j]);
}

void CategoricalFamily::likelihoods(std::string_view unseen, std::span<double> out) const {
  open_->guess(unseen, *alphabet_, by_symbol_, out);
}

std::size_t CategoricalFamily::draw(std::size_t state, core::Random& random) const {
  if (open_ && random.uniform() < open_->spread()(state)) return random.index(alphabet_->size());
  return sampler_.get([this] { return core::RowSampler(by_state()); }).draw(state, random);
}

Observations CategoricalFamily::sample(const Path& path, std::span<const std::size_t> /*lengths*/,
                                       core::Random& random) const {
  Buffer<std::int32_t> indices(path.size());
  for (std::size_t t = 0; t < path.size(); ++t)
    indices[t] = static_cast<std::int32_t>(draw(static_cast<std::size_t>(path[t]), random));
  return alphabet_->spell(std::move(indices));
}

Tails CategoricalFamily::tails(std::size_t /*state*/, std::size_t /*column*/,
                               double /*value*/) const {
  core::fail("residuals need numbers, and categorical symbols have no order");
}

// A probability of zero is structure, which no prior changes.
template <class Visit>
void CategoricalFamily::for_each_pseudo_count(const UpdateRules& rules, Visit visit) const {
  const PseudoCounts extra = rules.pseudo_counts("probabilities", states(), alphabet_->size());
  if (!extra.any()) return;
  std::size_t slot = 0;
  by_symbol_.for_each([&](std::size_t symbol, std::size_t state, double probability) {
    if (symbol < alphabet_->size() && probability > 0) visit(slot, extra(state, symbol));
    ++slot;
  });
}

double CategoricalFamily::log_prior(const UpdateRules& rules) const {
  double sum = 0;
  for_each_pseudo_count(rules, [&](std::size_t slot, double count) {
    sum += count * std::log(by_symbol_.values()[slot]);
  });
  return sum;
}

std::shared_ptr<const Family> CategoricalFamily::reordered(
    std::span<const std::size_t> order) const {
  std::shared_ptr<const OpenVocabulary> open;
  if (open_) {
    open = std::make_shared<OpenVocabulary>(reorder_rows(open_->unseen(), order),
                                            reorder_rows(open_->spread(), order), *alphabet_,
                                            states());
  }
  return std::make_shared<CategoricalFamily>(alphabet_, core::reorder_columns(by_symbol_, order),
                                             std::move(open));
}

void CategoricalFamily::append_coordinates(const UpdateRules& /*rules*/,
                                           std::vector<double>& out) const {
  core::append_roots(by_symbol_.values().first(stored()), out);
}

std::shared_ptr<const Family> CategoricalFamily::at(std::span<const double> coordinates,
                                                    const UpdateRules& rules) const {
  if (rules.freezes("probabilities")) return shared_from_this();
  Buffer<double> weights(by_symbol_.values().size());
  core::square(coordinates, weights);
  return normalized(std::move(weights));
}

CategoricalFamily::Pointer CategoricalFamily::from_counts(Buffer<double> counts,
                                                          const UpdateRules& rules) const {
  if (rules.freezes("probabilities")) return shared_from_this();
  for_each_pseudo_count(rules, [&](std::size_t slot, double count) { counts[slot] += count; });
  return normalized(std::move(counts));
}

// What is spread evenly is held, so the table gets only the steps that it explains.
CategoricalFamily::Pointer CategoricalFamily::updated(std::span<const double> counts,
                                                      const UpdateRules& rules) const {
  Buffer<double> own(by_symbol_.values().size());
  std::size_t slot = 0;
  by_symbol_.for_each([&](std::size_t k, std::size_t j, double p) {
    const double count = k < alphabet_->size() ? counts[k * states() + j] : 0;
    own[slot++] = open_ ? count * open_->table_share(j, p) : count;
  });
  return from_counts(std::move(own), rules);
}

// Witten and Bell's estimate: a state meets a new word as often as it has so far.
CategoricalFamily::Pointer CategoricalFamily::generalised(std::span<const double> counts,
                                                          const UpdateRules& rules) const {
  if (!rules.unseen) return updated(counts, rules);
  const std::size_t symbols = alphabet_->size();
  std::vector<double> steps(states(), 0.0);
  std::vector<double> words(states(), 0.0);
  std::vector<Table::Entry> entries;
  for (std::size_t k = 0; k < symbols; ++k) {
    for (std::size_t j = 0; j < states(); ++j) {
      const double count = counts[k * states() + j];
      if (count == 0) continue;
      entries.push_back({k, j, count});
      steps[j] += count;
      words[j] += std::min(1.0, count);
    }
  }
  Array unseen = Array::filled({states()}, 0.5);
  Array spread = Array::filled({states()}, 1.0);
  for (std::size_t j = 0; j < states(); ++j) {
    entries.push_back({symbols, j, 1.0});
    if (steps[j] == 0) {
      // Its row must sum to 1, though all of it is spread.
      entries.push_back({0, j, 1.0});
      continue;
    }
    const double extra = rules.backs_off ? spread_per_word * words[j]
                                         : rules.smoothing * static_cast<double>(symbols);
    unseen(j) = words[j] / (words[j] + steps[j]);
    spread(j) = extra / (extra + steps[j]);
  }
  const auto counted = std::make_shared<CategoricalFamily>(
      alphabet_, Table::sparse(symbols + 1, states(), std::move(entries)),
      std::make_shared<OpenVocabulary>(std::move(unseen), std::move(spread), *alphabet_, states()));
  const auto values = counted->by_symbol_.values();
  return counted->from_counts({values.begin(), values.end()}, {.prior = rules.prior});
}

// A state with no count keeps its probabilities.
CategoricalFamily::Pointer CategoricalFamily::normalized(Buffer<double> counts) const {
  Table table = by_symbol_.with_values(std::move(counts));
  const std::size_t symbols = alphabet_->size();
  // Rows of a dense table go without their column numbers, so that the loops vectorise.
  const auto for_each_count = [&](auto visit) {
    for (std::size_t k = 0; k < symbols; ++k) {
      const std::span<double> row = table.row(k);
      if (table.is_sparse()) {
        for (std::size_t n = 0; n < row.size(); ++n) visit(table.column(k, n), row[n]);
      } else {
        for (std::size_t j = 0; j < row.size(); ++j) visit(j, row[j]);
      }
    }
  };
  std::vector<double> factors(states(), 0.0);
  for_each_count([&](std::size_t j, double count) { factors[j] += count; });
  for (double& factor : factors) factor = factor < least_weight ? 0 : 1 / factor;
  for_each_count([&](std::size_t j, double& count) { count *= factors[j]; });
  if (std::ranges::find(factors, 0.0) != factors.end()) {
    const double* old = by_symbol_.values().data();
    for_each_count([&](std::size_t j, double& count) {
      if (factors[j] == 0) count = old[&count - table.values().data()];
    });
  }
  std::ranges::fill(table.row(symbols), 1.0);
  return std::make_shared<CategoricalFamily>(alphabet_, std::move(table), open_);
}

const double* CategoricalFamily::logarithms() const {
  return logarithms_
      .get([this] { return mapped(by_symbol_, [](double p) { return std::log(p); }); })
      .data();
}

const double* CategoricalFamily::floored() const {
  const auto& copy = floored_.get([this] {
    const auto too_small = [](double p) { return kernels::scaled::floored(p) != p; };
    return std::ranges::any_of(by_symbol_.values(), too_small)
               ? mapped(by_symbol_, kernels::scaled::floored)
               : Buffer<double>();
  });
  return copy.empty() ? by_symbol_.values().data() : copy.data();
}

Table CategoricalFamily::by_state() const {
  const std::size_t symbols = alphabet_->size();
  if (!by_symbol_.is_sparse()) {
    Array rows = Array::uninitialized({states(), symbols});
    core::transpose(by_symbol_.values().data(), symbols, states(), states(), rows.data(), symbols);
    return rows;
  }
  std::vector<Table::Entry> entries;
  by_symbol_.for_each([&](std::size_t k, std::size_t j, double p) {
    if (k < symbols) entries.push_back({j, k, p});
  });
  return Table::sparse(states(), symbols, std::move(entries));
}

extern constexpr Registration categorical{"categorical", true, make_categorical, blank_categorical};

}  // namespace emission

Categorical::Categorical(Table probabilities, std::vector<std::string> symbols)
    : Emission("categorical",
               emission::list_parameters(std::move(probabilities), std::move(symbols))) {}

}  // namespace markova
