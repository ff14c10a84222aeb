#include "hmm/dynamics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/probability.hpp"
#include "core/shape.hpp"
#include "kernels/max_plus.hpp"
#include "kernels/scaled.hpp"

namespace markova::hmm {
namespace {

Links make_links(const Table& transitions, bool into) {
  Links links;
  links.starts.assign(transitions.rows() + 1, 0);
  transitions.for_each([&](std::size_t i, std::size_t j, double probability) {
    if (probability > 0) ++links.starts[(into ? j : i) + 1];
  });
  std::partial_sum(links.starts.begin(), links.starts.end(), links.starts.begin());
  links.others.resize(links.starts.back());
  links.slots.resize(links.starts.back());
  std::vector<std::uint32_t> next = links.starts;
  std::size_t slot = 0;
  transitions.for_each([&](std::size_t i, std::size_t j, double probability) {
    if (probability > 0) {
      const std::size_t k = next[into ? j : i]++;
      links.others[k] = static_cast<std::uint32_t>(into ? i : j);
      links.slots[k] = slot;
    }
    ++slot;
  });
  return links;
}

// Large enough to be aligned.
Buffer<double> dense_matrix(std::size_t states, double zero) {
  Buffer<double> matrix(std::max<std::size_t>(128, states * kernels::dense_stride(states)));
  std::ranges::fill(matrix, zero);
  return matrix;
}

void split_exponents(Weights& weights) {
  for (double& value : weights.values) {
    int exponent = 0;
    value = 2 * std::frexp(value, &exponent);
    weights.exponents.push_back(value > 0 ? exponent - 1 : core::impossible);
  }
}

}  // namespace

Dynamics::Dynamics(Array start, Table transitions, std::optional<Array> end)
    : start_(std::move(start)),
      transitions_(std::move(transitions)),
      end_(std::move(end)),
      nonzeros_(static_cast<std::size_t>(
          std::ranges::count_if(transitions_.values(), [](double p) { return p > 0; }))),
      // A term of a sparse product costs about four of a dense one.
      runs_sparse_(states() > 8 && 4 * nonzeros_ <= states() * states()) {}

const Links& Dynamics::links_into() const {
  return links_into_.get([this] { return make_links(transitions_, true); });
}

template <class Convert>
SemiringForm Dynamics::make_form(Convert convert, bool sparse, bool both_ways) const {
  const std::size_t count = states();
  const auto converted = [&](const Array* probabilities) {
    Weights weights{Buffer<double>(count)};
    for (std::size_t j = 0; j < count; ++j) {
      weights.values[j] = convert(probabilities != nullptr ? (*probabilities)(j) : 1.0);
    }
    return weights;
  };
  SemiringForm form{converted(&start_), converted(end_ ? &*end_ : nullptr), converted(nullptr)};

  if (!sparse) {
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

  const auto list = [&](const Links& links, Weights& weights) -> kernels::Moves {
    weights.values.reserve(links.slots.size());
    for (const std::size_t slot : links.slots)
      weights.values.push_back(convert(transitions_.values()[slot]));
    return {.states = count,
            .starts = links.starts.data(),
            .inputs = links.others.data(),
            .weights = weights.values.data()};
  };
  form.into = list(links_into(), form.into_weights);
  if (both_ways) {
    form.out_of = list(links_out_of_.get([this] { return make_links(transitions_, false); }),
                       form.out_of_weights);
  }
  return form;
}

const SemiringForm& Dynamics::scaled() const {
  return scaled_.get([this] {
    return make_form([](double p) { return kernels::scaled::floored(p); }, runs_sparse_, true);
  });
}

const SemiringForm& Dynamics::wide() const {
  return wide_.get([this] {
    SemiringForm form = make_form([](double p) { return p; }, true, false);
    for (Weights* weights : {&form.start, &form.end, &form.ones, &form.into_weights})
      split_exponents(*weights);
    form.into.exponents = form.into_weights.exponents.data();
    return form;
  });
}

const SemiringForm& Dynamics::max_plus() const {
  return max_plus_.get([this] {
    const auto score = [](double p) {
      return p > 0 ? kernels::max_plus::on_grid(std::log(p)) : core::impossible;
    };
    return make_form(score, runs_sparse_, false);
  });
}

const Table& Dynamics::log_transitions() const {
  return log_transitions_.get([this] {
    Table logarithms = transitions_;
    for (double& value : logarithms.values()) value = std::log(value);
    return logarithms;
  });
}

}  // namespace markova::hmm
