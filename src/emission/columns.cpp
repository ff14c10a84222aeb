// Columns that are independent given the state, each with a family of its own.

#include "emission/columns.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "core/number_type.hpp"
#include "core/probability.hpp"
#include "core/quote.hpp"
#include "emission/alphabet.hpp"
#include "emission/law.hpp"
#include "emission/parameter_reader.hpp"

namespace markova::emission {
namespace {

using Names = std::vector<std::string>;
using Parts = std::vector<std::shared_ptr<const Family>>;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// A view, which `x` must outlive.
Observations column_of(const Observations& x, std::size_t column) {
  NumberView numbers = x.numbers();
  if (numbers.rows > 0) numbers.data = core::address(numbers, 0, column);
  numbers.columns = 1;
  return Observations::view(numbers).with_locator(x.locator());
}

bool has_words(const Observations& x, std::size_t column) {
  return !x.input().words.empty() && !x.input().words[column].empty();
}

// The same, but as text if it holds words.
Observations column_or_text(const Observations& x, std::size_t column) {
  if (!has_words(x, column)) return column_of(x, column);
  Buffer<std::int32_t> codes(x.steps());
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const double code = x.value(row, column);
    codes[row] = std::isnan(code) ? Observations::missing_code
                                  : static_cast<std::int32_t>(std::clamp(code, -2.0, 2e9));
  }
  return Observations::coded(std::move(codes), x.input().words[column]).with_locator(x.locator());
}

std::string prefix_of(const Names& names, std::size_t column) {
  return names.empty() ? "" : fmt::format("{}.", names[column]);
}

// What of `rules` concerns one column, under the names that its family knows.
UpdateRules rules_of(const UpdateRules& rules, const Names& names, std::size_t column) {
  UpdateRules own{.scales = {rules.scales[column]}, .smoothing = rules.smoothing};
  const std::string prefix = prefix_of(names, column);
  for (const std::string& name : rules.frozen) {
    if (name.starts_with(prefix)) own.frozen.push_back(name.substr(prefix.size()));
  }
  for (const auto& [name, values] : rules.prior) {
    if (name.starts_with(prefix)) own.prior.emplace(name.substr(prefix.size()), values);
  }
  return own;
}

// With names, it is the family "mixed", and a parameter is called "column.parameter". Without, the
// parts are of one family, whose parameters are N x D.
class ColumnsFamily final : public Family {
 public:
  ColumnsFamily(Parts parts, Names names) : parts_(std::move(parts)), names_(std::move(names)) {
    for (std::size_t column = 0; column < names_.size(); ++column) {
      for (const Group& group : parts_[column]->groups())
        group_names_.push_back(prefix_of(names_, column).append(group.name));
    }
  }

  const Parts& parts() const { return parts_; }
  const Names& names() const { return names_; }

  std::string_view name() const override { return names_.empty() ? parts_[0]->name() : "mixed"; }
  std::size_t states() const override { return parts_[0]->states(); }
  std::size_t dimensions() const override { return parts_.size(); }

  std::vector<Group> groups() const override {
    std::vector<Group> all;
    if (names_.empty()) {
      all = parts_[0]->groups();
      for (Group& group : all) group.free_parameters *= dimensions();
      return all;
    }
    for (const auto& part : parts_) {
      for (Group group : part->groups()) {
        group.name = group_names_[all.size()];
        all.push_back(group);
      }
    }
    return all;
  }

  Parameters parameters() const override {
    if (names_.empty()) return stacked_parameters();
    Names families;
    for (const auto& part : parts_) families.emplace_back(part->name());
    Parameters all{{"columns", names_}, {"column_families", std::move(families)}};
    for (std::size_t column = 0; column < dimensions(); ++column) {
      for (auto& [key, value] : parts_[column]->parameters())
        all.emplace_back(prefix_of(names_, column).append(key), std::move(value));
    }
    return all;
  }

  bool makes_tape() const override { return std::ranges::any_of(parts_, &Family::makes_tape); }
  std::unique_ptr<Density> bind(const Observations& x) const override;

  Observations sample(const Path& path, std::span<const std::size_t> lengths,
                      core::Random& random) const override {
    Array values = Array::uninitialized({path.size(), dimensions()});
    bool whole = true;
    for (std::size_t column = 0; column < dimensions(); ++column) {
      const Observations own = parts_[column]->sample(path, lengths, random);
      whole &= own.numbers().type != NumberType::float64;
      for (std::size_t t = 0; t < path.size(); ++t) values(t, column) = own.value(t);
    }
    return as_sample(std::move(values), whole).with_input({.words = words_of_columns(*this)});
  }

  Tails tails(std::size_t state, std::size_t column, double value) const override {
    if (parts_[column]->symbols() != nullptr) return {not_a_number, not_a_number};
    return parts_[column]->tails(state, 0, value);
  }
  std::optional<Marginal> marginal(std::size_t state, std::size_t column) const override {
    return parts_[column]->marginal(state, 0);
  }
  bool is_angle(std::size_t column) const override { return parts_[column]->is_angle(0); }

  double log_prior(const UpdateRules& rules) const override {
    double sum = 0;
    for (std::size_t column = 0; column < dimensions(); ++column)
      sum += parts_[column]->log_prior(rules_of(rules, names_, column));
    return sum;
  }
  double least_occupancy() const override {
    double most = 0;
    for (const auto& part : parts_) most = std::max(most, part->least_occupancy());
    return most;
  }
  double least_share(std::size_t state) const override {
    double least = 1;
    for (const auto& part : parts_) least = std::min(least, part->least_share(state));
    return least;
  }

  double sort_key(std::size_t state) const override { return parts_[0]->sort_key(state); }
  std::shared_ptr<const Family> reordered(std::span<const std::size_t> order) const override {
    Parts parts = parts_;
    for (auto& part : parts) part = part->reordered(order);
    return std::make_shared<ColumnsFamily>(std::move(parts), names_);
  }

  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override {
    for (std::size_t column = 0; column < dimensions(); ++column)
      parts_[column]->append_coordinates(rules_of(rules, names_, column), out);
  }
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override {
    Parts parts = parts_;
    for (std::size_t column = 0; column < dimensions(); ++column) {
      const UpdateRules own = rules_of(rules, names_, column);
      std::vector<double> present;
      parts[column]->append_coordinates(own, present);
      parts[column] = parts[column]->at(coordinates.first(present.size()), own);
      if (!parts[column]) return nullptr;
      coordinates = coordinates.subspan(present.size());
    }
    return std::make_shared<ColumnsFamily>(std::move(parts), names_);
  }

 private:
  Parameters stacked_parameters() const {
    Parameters all = parts_[0]->parameters();
    for (auto& entry : all) entry.second = Array::uninitialized({states(), dimensions()});
    for (std::size_t column = 0; column < dimensions(); ++column) {
      const Parameters own = parts_[column]->parameters();
      for (std::size_t k = 0; k < all.size(); ++k) {
        for (std::size_t j = 0; j < states(); ++j)
          std::get<Array>(all[k].second)(j, column) = std::get<Array>(own[k].second)(j);
      }
    }
    return all;
  }

  Parts parts_;
  Names names_;
  /// What the names of groups() point to.
  Names group_names_;
};

// The parts take turns with the scratch rows and the codes. After those rows comes one part's share
// of the log-likelihoods.
class ColumnsDensity final : public Density {
 public:
  ColumnsDensity(const ColumnsFamily& family, const Observations& x) : family_(family) {
    columns_.reserve(x.columns());
    for (const auto& part : family.parts()) {
      const std::size_t column = parts_.size();
      // Where the data's codes are the family's own, they need no copy.
      const Alphabet* symbols = part->symbols();
      const bool same_codes = has_words(x, column) && symbols != nullptr &&
                              symbols->takes_codes() && symbols->words() == x.input().words[column];
      if (symbols == nullptr) require_numbers(x, column, part->name());
      columns_.push_back(same_codes ? column_of(x, column) : column_or_text(x, column));
      parts_.push_back(part->bind(columns_.back()));
      starts_.push_back(starts_.back() + parts_.back()->statistics_size());
      shared_rows_ = std::max(shared_rows_, parts_.back()->scratch_rows());
    }
    if (!family.makes_tape()) return;
    Array tape = Array::uninitialized({x.steps(), x.columns()});
    for (std::size_t column = 0; column < x.columns(); ++column) {
      const Observations own = family.parts()[column]->makes_tape()
                                   ? Observations::view(parts_[column]->tape(columns_[column]))
                                   : column_of(x, column);
      for (std::size_t row = 0; row < x.steps(); ++row) tape(row, column) = own.value(row);
    }
    tape_ = std::move(tape);
  }

  NumberView tape(const Observations& x) const override {
    return (family_.makes_tape() ? tape_ : x).numbers();
  }

  double cost() const override {
    double sum = 0;
    for (const auto& part : parts_) sum += part->cost();
    return sum;
  }
  std::size_t scratch_rows() const override { return shared_rows_ + family_.states(); }

  bool read(const Cells& cells) const override {
    for (std::size_t column = 0; column < parts_.size(); ++column) {
      if (!parts_[column]->read(cells_of(cells, column))) return false;
    }
    return true;
  }
  std::string objection_in(std::size_t column, double value) const override {
    return parts_[column]->objection_in(0, value);
  }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    parts_[0]->log_likelihoods(ready(cells, 0), out);
    const Block more = cells.scratch.slice(shared_rows_, out.rows);
    for (std::size_t column = 1; column < parts_.size(); ++column) {
      parts_[column]->log_likelihoods(ready(cells, column), more);
      for (std::size_t j = 0; j < out.rows; ++j)
        std::transform(out.row(j), out.row(j) + out.cells, more.row(j), out.row(j), std::plus());
    }
  }

  std::size_t statistics_size() const override { return starts_.back(); }
  bool imputes() const override { return std::ranges::any_of(parts_, &Density::imputes); }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    for (std::size_t column = 0; column < parts_.size(); ++column)
      parts_[column]->accumulate(ready(cells, column), weights, statistics + starts_[column]);
  }

  bool recentre(std::span<const double> statistics, const UpdateRules& rules) override {
    bool moved = false;
    for (std::size_t column = 0; column < parts_.size(); ++column) {
      moved |= parts_[column]->recentre(share_of(statistics, column),
                                        rules_of(rules, family_.names(), column));
    }
    return moved;
  }

  void describe(Basis& basis, std::size_t first) override {
    for (std::size_t column = 0; column < parts_.size(); ++column)
      parts_[column]->describe(basis, first + starts_[column]);
  }

  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    Update result;
    Parts parts;
    for (std::size_t column = 0; column < parts_.size(); ++column) {
      const std::span<const double> sums = share_of(statistics, column);
      Update own = parts_[column]->update(Buffer<double>(sums.begin(), sums.end()),
                                          rules_of(rules, family_.names(), column));
      parts.push_back(std::move(own.family));
      for (const Floored& floored : own.floored) result.floored.push_back({floored.state, column});
    }
    result.family = std::make_shared<ColumnsFamily>(std::move(parts), family_.names());
    return result;
  }

 private:
  std::span<const double> share_of(std::span<const double> statistics, std::size_t column) const {
    return statistics.subspan(starts_[column], starts_[column + 1] - starts_[column]);
  }

  Cells cells_of(const Cells& cells, std::size_t column) const {
    return {cells.values.slice(column, 1), cells.missing, cells.codes,
            cells.scratch.slice(0, parts_[column]->scratch_rows())};
  }

  // Only a family of symbols relies on what its read() left, which others have overwritten since.
  Cells ready(const Cells& cells, std::size_t column) const {
    const Cells own = cells_of(cells, column);
    if (family_.parts()[column]->symbols() != nullptr) parts_[column]->read(own);
    return own;
  }

  const ColumnsFamily& family_;
  std::vector<Observations> columns_;
  std::vector<std::unique_ptr<Density>> parts_;
  std::vector<std::size_t> starts_{0};
  std::size_t shared_rows_ = 0;
  Observations tape_;
};

std::unique_ptr<Density> ColumnsFamily::bind(const Observations& x) const {
  const Names& given = x.input().columns;
  if (!names_.empty() && given != names_ && std::ranges::is_permutation(given, names_)) {
    core::fail("the observations have the columns {}, but the emissions have them in the order {}",
               fmt::join(given, ", "), fmt::join(names_, ", "));
  }
  return std::make_unique<ColumnsDensity>(*this, x);
}

// Calls `make`, and names the column in its error.
template <class Make>
std::shared_ptr<const Family> in_column(const std::string& column, Make make) {
  try {
    return make();
  } catch (const Error& error) {
    core::fail("{}: {}", column, error.what());
  }
}

std::shared_ptr<const Family> blank_part(const Registration& family, const Request& request,
                                         const Names& names, std::size_t column) {
  if (!family.emits_symbols) require_numbers(request.x, column, family.name);
  return in_column(core::column_name(request.x, column), [&] {
    return family.blank({.x = column_or_text(request.x, column),
                         .states = request.states,
                         .covariance = {},
                         .rules = rules_of(request.rules, names, column),
                         .components = request.components});
  });
}

const Registration& family_of_one_column(std::string_view name) {
  for (const std::string_view other :
       {"bigram", "multinomial", "autoregressive", "regression", "precomputed", "mixed"}) {
    if (name == other) core::fail("{} emissions cannot be one of several mixed columns", name);
  }
  return find_family(name);
}

Names words_of(const Parameters& parameters, std::string_view name) {
  const auto found = std::ranges::find(parameters, name, &Parameters::value_type::first);
  const auto* words = found == parameters.end() ? nullptr : std::get_if<Names>(&found->second);
  if (words == nullptr || words->empty())
    core::fail("mixed emissions need the parameter '{}', with a word for each column", name);
  return *words;
}

std::shared_ptr<const Family> make_mixed(const Parameters& parameters) {
  Names names = words_of(parameters, "columns");
  const Names families = words_of(parameters, "column_families");
  core::check_names(names, "columns");
  if (families.size() != names.size())
    core::fail("there are {} families for {} columns", families.size(), names.size());
  std::vector<Parameters> shares(names.size());
  for (const auto& [key, value] : parameters) {
    if (key == "columns" || key == "column_families") continue;
    const std::size_t dot = key.rfind('.');
    const auto owner = std::ranges::find(names, key.substr(0, dot));
    if (dot == std::string::npos || owner == names.end())
      core::fail("the parameter '{}' must be written as COLUMN.NAME, for one of the columns", key);
    shares[static_cast<std::size_t>(owner - names.begin())].emplace_back(key.substr(dot + 1),
                                                                         value);
  }
  Parts parts;
  for (std::size_t column = 0; column < names.size(); ++column) {
    parts.push_back(in_column(fmt::format("column {}", core::quote(names[column])), [&] {
      auto part = family_of_one_column(families[column]).make(shares[column]);
      if (part->dimensions() != 1) core::fail("its parameters are those of several columns");
      if (column > 0 && part->states() != parts[0]->states())
        core::fail("it has {} states, but the first has {}", part->states(), parts[0]->states());
      return part;
    }));
  }
  return std::make_shared<ColumnsFamily>(std::move(parts), std::move(names));
}

// Readers find a column by its name in any case, so its family is found that way too.
std::string_view family_named(const Request& request, std::string_view column) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const bool exactly : {true, false}) {
    for (const auto& [name, family] : request.families) {
      if (exactly ? name == column : std::ranges::equal(name, column, {}, lower, lower))
        return family;
    }
  }
  core::fail("emission gives no family for the column {}", core::quote(column));
}

std::shared_ptr<const Family> blank_mixed(const Request& request) {
  const std::size_t columns = request.x.columns();
  if (request.families.size() != columns) {
    core::fail("mixed emissions need a family for each of the {} columns, but were given {}",
               columns, request.families.size());
  }
  Names names = request.x.input().columns;
  const bool by_name = !names.empty() && !request.families[0].first.empty();
  for (std::size_t column = names.size(); column < columns; ++column) {
    const std::string& given = request.families[column].first;
    names.push_back(given.empty() ? std::to_string(column) : given);
  }
  core::check_names(names, "columns");
  Parts parts;
  for (std::size_t column = 0; column < columns; ++column) {
    const std::string_view family =
        by_name ? family_named(request, names[column]) : request.families[column].second;
    parts.push_back(blank_part(family_of_one_column(family), request, names, column));
  }
  return std::make_shared<ColumnsFamily>(std::move(parts), std::move(names));
}

}  // namespace

extern constexpr Registration mixed{"mixed", false, make_mixed, blank_mixed};

void require_numbers(const Observations& x, std::size_t column, std::string_view family) {
  if (!has_words(x, column)) return;
  std::size_t row = 0;
  while (row < x.steps() && std::isnan(x.value(row, column))) ++row;
  if (row == x.steps()) return;
  core::fail(
      "{}, {}: {} is a word, but {} emissions are numbers; words need a categorical column of "
      "mixed emissions",
      x.locate(row), core::column_name(x, column),
      core::quote(x.input().words[column].at(static_cast<std::size_t>(x.value(row, column)))),
      family);
}

void recode_words(const Family& family, const Observations& x, std::size_t row,
                  std::span<double> values) {
  const auto* columns = dynamic_cast<const ColumnsFamily*>(&family);
  for (std::size_t column = 0; column < std::min(values.size(), family.dimensions()); ++column) {
    if (!has_words(x, column) || std::isnan(values[column])) continue;
    const Family& part = columns != nullptr ? *columns->parts()[column] : family;
    const Alphabet* symbols = part.symbols();
    if (symbols == nullptr) return require_numbers(x, column, part.name());
    const std::string& word = x.input().words[column].at(static_cast<std::size_t>(values[column]));
    const std::int32_t index = symbols->find(word);
    if (index == Alphabet::unknown) {
      core::fail("{}, {}: the symbol {} is not one of the model's symbols ({})", x.locate(row),
                 core::column_name(x, column), core::quote(word), symbols->describe());
    }
    values[column] =
        symbols->takes_codes() ? index : std::stod(symbols->name(static_cast<std::size_t>(index)));
  }
}

std::vector<Names> words_of_columns(const Family& family) {
  const auto* columns = dynamic_cast<const ColumnsFamily*>(&family);
  std::vector<Names> words;
  for (std::size_t column = 0; columns != nullptr && column < family.dimensions(); ++column) {
    const Alphabet* symbols = columns->parts()[column]->symbols();
    if (symbols == nullptr || symbols->words().empty()) continue;
    words.resize(family.dimensions());
    words[column] = symbols->words();
  }
  return words;
}

std::shared_ptr<const Family> make_each(const Registration& one, const Parameters& parameters) {
  if (parameters.empty()) return one.make(parameters);
  std::vector<std::string_view> keys;
  for (const auto& entry : parameters) keys.emplace_back(entry.first);
  const ParameterReader reader(one.name, parameters, keys);
  const Array first = reader.per_state(keys[0]);
  const std::size_t states = first.shape()[0];
  std::vector<Parameters> shares(first.size() / states);
  for (const std::string_view key : keys) {
    const Array values = reader.like(key, keys[0]);
    for (std::size_t column = 0; column < shares.size(); ++column) {
      Array own = Array::uninitialized({states});
      for (std::size_t j = 0; j < states; ++j) own(j) = values.row(j)[column];
      shares[column].emplace_back(key, std::move(own));
    }
  }
  if (shares.size() == 1) return one.make(shares[0]);
  Parts parts;
  for (const Parameters& share : shares) {
    parts.push_back(
        in_column(fmt::format("column {}", parts.size()), [&] { return one.make(share); }));
  }
  return std::make_shared<ColumnsFamily>(std::move(parts), Names());
}

std::shared_ptr<const Family> blank_each(const Registration& one, const Request& request) {
  if (request.x.columns() == 1) return one.blank(request);
  Parts parts;
  for (std::size_t column = 0; column < request.x.columns(); ++column)
    parts.push_back(blank_part(one, request, {}, column));
  return std::make_shared<ColumnsFamily>(std::move(parts), Names());
}

}  // namespace markova::emission
