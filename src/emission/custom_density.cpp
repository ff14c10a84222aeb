// A user's family is asked about the engine's own blocks; or, where calls are costly, about large
// ones beforehand, and the engine then reads a tape of places in the answers.

#include <algorithm>
#include <cmath>

#include "core/lazy.hpp"
#include "emission/custom.hpp"

namespace markova::emission {
namespace {

/// The rows of a block that have no gap.
struct CompleteRows {
  template <class Value>
  CompleteRows(const Definition& definition, std::size_t rows, Value value)
      : places(rows, std::nan("")) {
    const std::size_t columns = definition.form().columns;
    Buffer<double> kept(rows * columns);
    std::size_t count = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      bool has_gap = false;
      for (std::size_t column = 0; column < columns; ++column) {
        const double own = kept[count * columns + column] = value(row, column);
        has_gap |= std::isnan(own);
        is_valid &= !definition.support.excludes(own);
      }
      if (!has_gap) places[row] = static_cast<double>(count++);
    }
    kept.resize(count * columns);
    x = Array::from_values(definition.shape(count), std::move(kept));
  }

  Array x;
  /// Where each row of the block is in `x`; NaN if it has a gap.
  std::vector<double> places;
  bool is_valid = true;
};

// A state's statistics are its weight, and then its weighted sum of each of the user's.
class CustomDensity : public Density {
 public:
  explicit CustomDensity(const CustomStates& family)
      : family_(family), definition_(family.definition()) {}

  double cost() const override { return 30 * static_cast<double>(family_.states()); }
  std::string objection(double value) const override {
    return definition_.support.objection(value);
  }

  std::size_t statistics_size() const override { return family_.states() * (1 + count()); }
  bool imputes() const override { return true; }
  Update update(Buffer<double> statistics, const UpdateRules& rules) const override {
    return family_.updated(statistics, rules);
  }

 protected:
  /// Of the user's statistics, which one row shows.
  std::size_t count() const {
    const double value = definition_.supports(1) ? 1 : 0.5;
    return definition_.statistics_count(Array::filled(definition_.shape(1), value), theta(0));
  }
  std::span<const double> theta(std::size_t state) const { return family_.thetas().row(state); }

  static void spread(const double* places, std::span<const double> values, std::span<double> out) {
    for (std::size_t cell = 0; cell < out.size(); ++cell)
      out[cell] = std::isnan(places[cell]) ? 0 : values[index(places[cell])];
  }

  // Far from a state, its statistics may overflow where its weight is nothing.
  static void add(const double* places, std::span<const double> weights, const Array& statistics,
                  double* sums) {
    const std::size_t count = statistics.shape()[0];
    for (std::size_t k = 0; k <= count; ++k) {
      const double* values = k == 0 ? nullptr : statistics.row(k - 1).data();
      double sum = 0;
      for (std::size_t cell = 0; cell < weights.size(); ++cell) {
        if (std::isnan(places[cell]) || weights[cell] < 1e-200) continue;
        sum += k == 0 ? weights[cell] : weights[cell] * values[index(places[cell])];
      }
      sums[k] += sum;
    }
  }

  const CustomStates& family_;
  const Definition& definition_;

 private:
  // By way of a signed integer, which is one instruction.
  static std::size_t index(double place) {
    return static_cast<std::size_t>(static_cast<std::int64_t>(place));
  }
};

class SmallBlocks final : public CustomDensity {
 public:
  using CustomDensity::CustomDensity;

  bool read(const Cells& cells) const override {
    const auto excludes = [this](double value) { return definition_.support.excludes(value); };
    for (std::size_t column = 0; column < cells.values.rows; ++column) {
      const double* values = cells.values.row(column);
      if (std::any_of(values, values + cells.values.cells, excludes)) return false;
    }
    return true;
  }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    const CompleteRows rows = complete(cells.values);
    for (std::size_t j = 0; j < out.rows; ++j) {
      const Array values = rows.x.empty() ? Array() : definition_.log_density(rows.x, theta(j));
      spread(rows.places.data(), values.values(), {out.row(j), out.cells});
    }
  }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    const CompleteRows rows = complete(cells.values);
    const std::size_t size = 1 + count();
    for (std::size_t j = 0; size > 1 && !rows.x.empty() && j < weights.rows; ++j) {
      add(rows.places.data(), {weights.row(j), weights.cells},
          definition_.statistics(rows.x, theta(j)), statistics + j * size);
    }
  }

 private:
  CompleteRows complete(const Block& x) const {
    return {definition_, x.cells, [&](std::size_t cell, std::size_t i) { return x(i, cell); }};
  }
};

class LargeBlocks final : public CustomDensity {
 public:
  LargeBlocks(const CustomStates& family, const Observations& x)
      : CustomDensity(family),
        rows_(definition_, x.steps(),
              [&](std::size_t row, std::size_t column) { return x.value(row, column); }) {
    if (!rows_.is_valid) return;
    for (std::size_t j = 0; j < family.states(); ++j) {
      log_densities_.push_back(tabulate(
          1, [&](const Array& block) { return definition_.log_density(block, theta(j)); }));
    }
  }

  NumberView tape(const Observations& /*x*/) const override {
    return {.data = rows_.places.data(),
            .rows = rows_.places.size(),
            .row_stride = sizeof(double),
            .column_stride = sizeof(double)};
  }
  bool read(const Cells& /*cells*/) const override { return rows_.is_valid; }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    for (std::size_t j = 0; j < out.rows; ++j)
      spread(cells.values.data, log_densities_[j].values(), {out.row(j), out.cells});
  }

  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    const std::size_t size = 1 + count();
    if (size == 1) return;
    const std::vector<Array>& tables = statistics_.get([&] {
      std::vector<Array> all(weights.rows);
      for (std::size_t j = 0; j < all.size(); ++j) {
        all[j] = tabulate(
            size - 1, [&](const Array& block) { return definition_.statistics(block, theta(j)); });
      }
      return all;
    });
    for (std::size_t j = 0; j < weights.rows; ++j)
      add(cells.values.data, {weights.row(j), weights.cells}, tables[j], statistics + j * size);
  }

 private:
  // `count` x rows, from blocks whose temporaries stay in cache.
  template <class Ask>
  Array tabulate(std::size_t count, Ask ask) const {
    constexpr std::size_t most_rows = 1U << 15U;
    const std::size_t rows = rows_.x.shape()[0];
    Array table = Array::uninitialized({count, rows});
    for (std::size_t first = 0; first < rows; first += most_rows) {
      const std::size_t size = std::min(most_rows, rows - first);
      Array block = Array::uninitialized(definition_.shape(size));
      std::copy_n(rows_.x.row(first).data(), block.size(), block.data());
      const Array answers = ask(block);
      for (std::size_t k = 0; k < count; ++k)
        std::copy_n(answers.data() + k * size, size, &table(k, first));
    }
    return table;
  }

  CompleteRows rows_;
  std::vector<Array> log_densities_;
  core::Lazy<std::vector<Array>> statistics_;
};

}  // namespace

std::unique_ptr<Density> CustomStates::bind(const Observations& x) const {
  if (makes_tape()) return std::make_unique<LargeBlocks>(*this, x);
  return std::make_unique<SmallBlocks>(*this);
}

}  // namespace markova::emission
