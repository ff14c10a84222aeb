#include "emission/columns_family.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/fail.hpp"
#include "emission/alphabet.hpp"
#include "emission/column_words.hpp"
#include "emission/law.hpp"

namespace markova::emission {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

std::string prefix_of(const std::vector<std::string>& names, std::size_t column) {
  return names.empty() ? "" : fmt::format("{}.", names[column]);
}

class ColumnsFamily final : public Family {
 public:
  ColumnsFamily(ColumnParts parts, std::vector<std::string> names)
      : parts_(std::move(parts)), names_(std::move(names)) {
    for (std::size_t column = 0; column < names_.size(); ++column) {
      for (const Group& group : parts_[column]->groups())
        group_names_.push_back(prefix_of(names_, column).append(group.name));
    }
  }

  const ColumnParts& parts() const { return parts_; }
  const std::vector<std::string>& names() const { return names_; }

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
    std::vector<std::string> families;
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
    ColumnParts parts = parts_;
    for (auto& part : parts) part = part->reordered(order);
    return std::make_shared<ColumnsFamily>(std::move(parts), names_);
  }

  void append_coordinates(const UpdateRules& rules, std::vector<double>& out) const override {
    for (std::size_t column = 0; column < dimensions(); ++column)
      parts_[column]->append_coordinates(rules_of(rules, names_, column), out);
  }
  std::shared_ptr<const Family> at(std::span<const double> coordinates,
                                   const UpdateRules& rules) const override {
    ColumnParts parts = parts_;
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

  ColumnParts parts_;
  std::vector<std::string> names_;
  /// What the names of groups() point to.
  std::vector<std::string> group_names_;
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
    ColumnParts parts;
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
  const std::vector<std::string>& given = x.input().columns;
  const auto is_misplaced = [&](std::size_t column) {
    const auto is_its_name = [&](const std::string& name) {
      return same_heading(name, given[column]);
    };
    return std::ranges::any_of(names_, is_its_name) && !is_its_name(names_[column]);
  };
  if (std::ranges::any_of(std::views::iota(0UZ, std::min(given.size(), names_.size())),
                          is_misplaced)) {
    core::fail("the observations have the columns {}, but the emissions have them in the order {}",
               fmt::join(given, ", "), fmt::join(names_, ", "));
  }
  return std::make_unique<ColumnsDensity>(*this, x);
}

}  // namespace

std::shared_ptr<const Family> side_by_side(ColumnParts parts, std::vector<std::string> names) {
  return std::make_shared<ColumnsFamily>(std::move(parts), std::move(names));
}

std::span<const std::shared_ptr<const Family>> parts_of(const Family& family) {
  const auto* columns = dynamic_cast<const ColumnsFamily*>(&family);
  if (columns == nullptr) return {};
  return columns->parts();
}

bool same_heading(std::string_view one, std::string_view other) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(one, other, {}, lower, lower);
}

UpdateRules rules_of(const UpdateRules& rules, const std::vector<std::string>& names,
                     std::size_t column) {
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

}  // namespace markova::emission
