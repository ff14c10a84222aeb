#include "hmm/dynamics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/probability.hpp"
#include "core/shape.hpp"
#include "kernels/max_plus.hpp"
#include "kernels/scaled.hpp"

namespace markova::hmm {
namespace {

std::size_t width_index(std::size_t width) {
  return width == 0 ? 0 : static_cast<std::size_t>(std::countr_zero(width));
}

template <class T>
std::unique_ptr<T> boxed(T value) {
  return std::make_unique<T>(std::move(value));
}

// Large enough to be aligned, unless there are so few states that its values are read one by one.
Buffer<double> dense_matrix(std::size_t states, double zero) {
  Buffer<double> matrix(
      std::max<std::size_t>(states > 4 ? 128 : 0, states * kernels::dense_stride(states)));
  std::ranges::fill(matrix, zero);
  return matrix;
}

void split_exponents(Weights& weights) {
  weights.exponents.reserve(weights.values.size());
  for (double& value : weights.values) {
    int exponent = 0;
    value = 2 * std::frexp(value, &exponent);
    weights.exponents.push_back(value > 0 ? exponent - 1 : core::impossible);
  }
}

// Sums of scores on the grid are exact, so the bounds are too.
void add_bounds(SemiringForm& form) {
  kernels::Moves& moves = form.into;
  const std::size_t stride = kernels::dense_stride(moves.states);
  form.bounds.assign(3 * stride, core::impossible);
  double* staying = form.bounds.data();
  double* leaving = staying + stride;
  double* entering = leaving + stride;
  // Finite, so that it can be taken from the score of a state that nothing enters.
  std::fill_n(entering, stride, -1e300);
  for (std::size_t i = 0; i < moves.states; ++i) {
    const double* row = moves.by_input + i * stride;
    staying[i] = row[i];
    for (std::size_t j = 0; j < moves.states; ++j) {
      if (j != i) leaving[i] = std::max(leaving[i], row[j]);
    }
    for (std::size_t j = 0; j < moves.states && leaving[i] > core::impossible; ++j) {
      if (j != i) entering[j] = std::max(entering[j], row[j] - leaving[i]);
    }
  }
  const double highest = *std::max_element(leaving, leaving + stride);
  for (std::size_t j = 0; j < moves.states && highest > core::impossible; ++j) {
    leaving[j] -= highest;
    entering[j] += highest;
  }
  moves.staying = staying;
  moves.leaving = leaving;
  moves.entering = entering;
}

}  // namespace

Dynamics::Dynamics(Array start, Table transitions, std::optional<Array> end, std::size_t named)
    : start_(std::move(start)),
      transitions_(std::move(transitions)),
      end_(std::move(end)),
      named_(named == 0 ? states() : named),
      nonzeros_(static_cast<std::size_t>(
          std::ranges::count_if(transitions_.values(), [](double p) { return p > 0; }))),
      // A term of a sparse product costs about four of a dense one.
      runs_sparse_(states() > 8 && 4 * nonzeros_ <= states() * states()) {}

Dynamics::Dynamics(Array start, Table transitions, std::optional<Array> end,
                   std::shared_ptr<const ChainForm> form, std::shared_ptr<const Dynamics> plain)
    : Dynamics(std::move(start), std::move(transitions), std::move(end), plain->states()) {
  form_ = std::move(form);
  plain_ = std::move(plain);
}

const Links& Dynamics::links(Direction direction, std::size_t width) const {
  return *forms_.links[static_cast<std::size_t>(direction)][width_index(width)].get(
      [&] { return boxed(make_links(transitions_, direction, width)); });
}

template <class Convert>
SemiringForm Dynamics::make_form(Convert convert, std::size_t width, bool both_ways) const {
  const std::size_t count = states();
  const auto converted = [&](const Array* probabilities) {
    Weights weights{Buffer<double>(count)};
    for (std::size_t j = 0; j < count; ++j) {
      weights.values[j] = convert(probabilities != nullptr ? (*probabilities)(j) : 1.0);
    }
    return weights;
  };
  SemiringForm form{converted(&start_), converted(end_ ? &*end_ : nullptr), converted(nullptr)};

  if (width == 0) {
    const std::size_t stride = kernels::dense_stride(count);
    Buffer<double>& rows = form.out_of_weights.values = dense_matrix(count, convert(0.0));
    Buffer<double>& columns = form.into_weights.values = dense_matrix(count, convert(0.0));
    transitions_.for_each(
        [&](std::size_t i, std::size_t j, double p) { rows[i * stride + j] = convert(p); });
    core::transpose(rows.data(), count, count, stride, columns.data(), stride);
    form.into = {.states = count, .by_output = columns.data(), .by_input = rows.data()};
    form.out_of = {.states = count, .by_output = rows.data(), .by_input = columns.data()};
    return form;
  }

  const auto list = [&](Direction direction, Weights& weights) -> kernels::Moves {
    const Links& terms = links(direction, width);
    weights.values.reserve(terms.slots.size());
    for (const std::size_t slot : terms.slots) {
      weights.values.push_back(convert(slot == Links::absent ? 0.0 : transitions_.values()[slot]));
    }
    return {.states = count,
            .starts = terms.starts.data(),
            .inputs = terms.others.data(),
            .weights = weights.values.data()};
  };
  form.into = list(Direction::into, form.into_weights);
  if (both_ways) form.out_of = list(Direction::out_of, form.out_of_weights);
  return form;
}

const SemiringForm& Dynamics::scaled(std::size_t width) const {
  if (!runs_sparse_) width = 0;
  return *forms_.scaled[width_index(width)].get([&] {
    return boxed(make_form([](double p) { return kernels::scaled::floored(p); }, width, true));
  });
}

const SemiringForm& Dynamics::wide(std::size_t width) const {
  return *forms_.wide[width_index(width)].get([&] {
    SemiringForm form = make_form([](double p) { return p; }, width, true);
    for (Weights* weights :
         {&form.start, &form.end, &form.ones, &form.into_weights, &form.out_of_weights}) {
      split_exponents(*weights);
    }
    form.into.exponents = form.into_weights.exponents.data();
    form.out_of.exponents = form.out_of_weights.exponents.data();
    return boxed(std::move(form));
  });
}

const SemiringForm& Dynamics::max_plus(std::size_t width) const {
  if (!runs_sparse_) width = 0;
  const auto score = [](double p) {
    return p > 0 ? kernels::max_plus::on_grid(std::log(p)) : core::impossible;
  };
  return *forms_.max_plus[width_index(width)].get([&] {
    SemiringForm form = make_form(score, width, false);
    if (width == 0 && states() > 4) add_bounds(form);
    return boxed(std::move(form));
  });
}

const Table& Dynamics::log_transitions() const {
  return log_transitions_.get([this] {
    Table logarithms = transitions_;
    for (double& value : logarithms.values()) value = std::log(value);
    return logarithms;
  });
}

Table with_outside_state(const Dynamics& dynamics) {
  const std::size_t states = dynamics.states();
  std::vector<Table::Entry> entries;
  dynamics.transitions().for_each([&](std::size_t i, std::size_t j, double probability) {
    if (probability > 0) entries.push_back({i, j, probability});
  });
  for (std::size_t j = 0; j < states; ++j) {
    entries.push_back({states, j, dynamics.start()(j)});
    if (const auto& end = dynamics.end()) entries.push_back({j, states, (*end)(j)});
  }
  return Table::sparse(states + 1, states + 1, std::move(entries));
}

}  // namespace markova::hmm
