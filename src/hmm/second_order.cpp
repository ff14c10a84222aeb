#include "hmm/second_order.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "core/probability.hpp"

namespace markova::hmm {
namespace {

using emission::Cells;
using kernels::Block;

// The states that run take their likelihoods from the named ones. A chain with more or fewer ages
// may use it too.
class SharedDensity final : public emission::Density {
 public:
  SharedDensity(std::unique_ptr<Density> named, const Dynamics& dynamics)
      : named_(std::move(named)), count_(dynamics.named_states()), states_(dynamics.states()) {}

  double cost() const override { return named_->cost() + 0.25 * static_cast<double>(states_); }
  std::size_t scratch_rows() const override { return named_->scratch_rows() + count_; }
  NumberView tape(const Observations& x) const override { return named_->tape(x); }
  bool takes_infinities() const override { return named_->takes_infinities(); }
  kernels::CodeRange code_range() const override { return named_->code_range(); }
  bool read(const Cells& cells) const override { return named_->read(cells); }
  std::string objection_in(std::size_t column, double value) const override {
    return named_->objection_in(column, value);
  }

  void log_likelihoods(const Cells& cells, const Block& out) const override {
    named_->log_likelihoods(cells, out.slice(0, count_));
    repeat(out);
  }
  bool likelihoods(const Cells& cells, const Block& out) const override {
    if (!named_->likelihoods(cells, out.slice(0, count_))) return false;
    repeat(out);
    return true;
  }

  std::size_t statistics_size() const override { return named_->statistics_size(); }
  void accumulate(const Cells& cells, const Block& weights, double* statistics) const override {
    const Block sums = cells.scratch.slice(named_->scratch_rows(), count_);
    for (std::size_t j = 0; j < count_; ++j) std::copy_n(weights.row(j), sums.cells, sums.row(j));
    add_rows(weights, sums);
    named_->accumulate(cells, sums, statistics);
  }
  bool recentre(std::span<const double> statistics, const emission::UpdateRules& rules) override {
    return named_->recentre(statistics, rules);
  }
  void describe(emission::Basis& basis, std::size_t first) override {
    named_->describe(basis, first);
  }
  emission::Update update(Buffer<double> statistics,
                          const emission::UpdateRules& rules) const override {
    return named_->update(std::move(statistics), rules);
  }
  emission::Update generalise(Buffer<double> statistics,
                              const emission::UpdateRules& rules) const override {
    return named_->generalise(std::move(statistics), rules);
  }
  bool imputes() const override { return named_->imputes(); }

  // Adds the rows of `block` after the named ones to those of `sums`.
  static void add_rows(const Block& block, const Block& sums) {
    for (std::size_t j = sums.rows; j < block.rows; ++j) {
      const double* from = block.row(j);
      double* to = sums.row(j % sums.rows);
      for (std::size_t cell = 0; cell < sums.cells; ++cell) to[cell] += from[cell];
    }
  }

 private:
  void repeat(const Block& out) const {
    for (std::size_t j = count_; j < out.rows; ++j)
      std::copy_n(out.row(j % count_), out.cells, out.row(j));
  }

  std::unique_ptr<Density> named_;
  std::size_t count_;
  std::size_t states_;
};

}  // namespace

void check_order(std::size_t order, std::size_t states) {
  // Each step then takes two million multiplications.
  constexpr std::size_t most_states = 128;
  if (order != 1 && order != 2) core::fail("order is {}, but it must be 1 or 2", order);
  if (order == 2 && states > most_states)
    core::fail("{} states are past the limit of {} for order 2", states, most_states);
}

std::shared_ptr<const Dynamics> second_order(const Array& start, const Table& transitions,
                                             std::optional<Array> end) {
  const std::size_t named = start.size();
  const std::size_t states = transitions.rows();
  Array padded = Array::filled({states}, 0.0);
  std::ranges::copy(start.values(), padded.data());
  std::vector<Table::Entry> entries;
  entries.reserve(transitions.values().size());
  transitions.for_each([&](std::size_t row, std::size_t next, double probability) {
    entries.push_back({row, named + row % named * named + next, probability});
  });
  return std::make_shared<Dynamics>(
      std::move(padded), Table::sparse(states, states, std::move(entries)), std::move(end), named);
}

std::shared_ptr<const Dynamics> second_order(const Dynamics& first_order) {
  const std::size_t named = first_order.states();
  Array rows = Array::uninitialized({named + named * named, named});
  const Array moves = first_order.transitions().to_dense();
  for (std::size_t k = 0; k < rows.size(); ++k) rows(k) = moves(k % moves.size());
  std::optional<Array> end;
  if (const auto& given = first_order.end()) {
    end = Array::uninitialized({rows.shape()[0]});
    for (std::size_t row = 0; row < end->size(); ++row) (*end)(row) = (*given)(row % named);
  }
  return second_order(first_order.start(), std::move(rows), std::move(end));
}

Array named_start(const Dynamics& dynamics) {
  const auto start = dynamics.start().values().first(dynamics.named_states());
  return std::vector(start.begin(), start.end());
}

Table named_transitions(const Dynamics& dynamics) {
  const Table& moves = dynamics.transitions();
  if (dynamics.order() == 1) return moves;
  const Shape shape{dynamics.states(), dynamics.named_states()};
  if (moves.values().size() == shape[0] * shape[1])
    return Array::from_values(shape, {moves.values().begin(), moves.values().end()});
  std::vector<Table::Entry> entries;
  moves.for_each([&](std::size_t row, std::size_t next, double probability) {
    entries.push_back({row, dynamics.named(next), probability});
  });
  return Table::sparse(shape[0], shape[1], std::move(entries));
}

std::unique_ptr<emission::Density> bind_emission(const Dynamics& dynamics,
                                                 const emission::Family& family,
                                                 const Observations& x) {
  auto density = emission::bind(family, x);
  if (!dynamics.is_expanded()) return density;
  return std::make_unique<SharedDensity>(std::move(density), dynamics);
}

Block fold_rows(const Block& block, std::size_t named_states) {
  const Block sums = block.slice(0, named_states);
  SharedDensity::add_rows(block, sums);
  return sums;
}

Block fold_log_rows(const Block& block, std::size_t named_states) {
  for (std::size_t j = named_states; j < block.rows; ++j) {
    for (std::size_t cell = 0; cell < block.cells; ++cell) {
      double& sum = block(j % named_states, cell);
      const auto [low, high] = std::minmax({sum, block(j, cell)});
      sum = low == core::impossible ? high : high + std::log1p(std::exp(low - high));
    }
  }
  return block.slice(0, named_states);
}

}  // namespace markova::hmm
