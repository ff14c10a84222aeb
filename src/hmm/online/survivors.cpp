#include "hmm/online/survivors.hpp"

#include <algorithm>
#include <cmath>

#include "hmm/durations/form.hpp"
#include "hmm/moves.hpp"
#include "kernels/max_plus.hpp"

namespace markova::hmm {

Survivors::Survivors(const Dynamics& dynamics) {
  adopt(dynamics);
  restart();
}

void Survivors::adopt(const Dynamics& longer) {
  dynamics_ = &longer;
  form_ = &longer.max_plus(1);
  if (DurationForm::unbounded(longer) != nullptr) alarm_.emplace(longer);
  states_ = longer.states();
  delta_.resize(states_, core::impossible);
  leaves_.resize(states_, none);
  next_delta_.resize(states_);
  parents_.resize(states_);
}

bool Survivors::needs_more_ages() const {
  return alarm_ && started_ && alarm_->rings([this](std::size_t state) {
    return core::WideNumber::from_log(delta_[state]);
  });
}

void Survivors::restart() {
  nodes_.assign(1, Stay());
  unused_.clear();
  std::ranges::fill(leaves_, none);
  root_ = open_steps_ = 0;
  started_ = false;
}

bool Survivors::step(std::span<const double> evidence, const kernels::Moves& into, Path& settled) {
  const double base = std::ranges::max(evidence) + 1.5 * kernels::max_plus::rounder;
  for (std::size_t j = 0; j < states_; ++j) {
    next_delta_[j] = core::impossible;
    if (evidence[j] == core::impossible) continue;
    const Leader way =
        started_ ? best_way_into(into, delta_.data(), j) : Leader{.score = form_->start.values[j]};
    next_delta_[j] = way.score + (evidence[j] - base);
    parents_[j] = started_ ? leaves_[way.state] : root_;
  }
  if (std::ranges::max(next_delta_) == core::impossible) return false;
  grow(settled);
  return true;
}

void Survivors::resume(std::span<const double> filtered, Path& settled) {
  trace(false, settled);
  restart();
  for (std::size_t j = 0; j < states_; ++j) next_delta_[j] = std::log(filtered[j]);
  std::ranges::fill(parents_, root_);
  grow(settled);
}

void Survivors::grow(Path& settled) {
  const double top = std::ranges::max(next_delta_);
  for (std::size_t j = 0; j < states_; ++j) {
    delta_[j] = next_delta_[j] - top;
    parents_[j] = delta_[j] > core::impossible ? add_leaf(j, parents_[j]) : none;
  }
  leaves_.swap(parents_);
  for (const std::size_t former_leaf : parents_) {
    if (former_leaf != none) prune(former_leaf);
  }
  ++open_steps_;
  started_ = true;
  cut_trunk(settled);
}

std::size_t Survivors::add_leaf(std::size_t state, std::size_t parent) {
  if (unused_.empty()) {
    unused_.push_back(nodes_.size());
    nodes_.emplace_back();
  }
  const std::size_t leaf = unused_.back();
  unused_.pop_back();
  nodes_[leaf] = {.state = state, .steps = 1, .parent = parent};
  ++nodes_[parent].children;
  nodes_[parent].child ^= leaf;
  return leaf;
}

void Survivors::prune(std::size_t node) {
  for (; nodes_[node].children == 0; node = nodes_[node].parent) {
    Stay& parent = nodes_[nodes_[node].parent];
    --parent.children;
    parent.child ^= node;
    unused_.push_back(node);
  }
  // A stay that goes on in its only child becomes part of it.
  const Stay& stay = nodes_[node];
  if (node == root_ || stay.children > 1 || nodes_[stay.child].state != stay.state) return;
  nodes_[stay.child].steps += stay.steps;
  nodes_[stay.child].parent = stay.parent;
  nodes_[stay.parent].child ^= node ^ stay.child;
  unused_.push_back(node);
}

void Survivors::cut_trunk(Path& settled) {
  while (nodes_[root_].children == 1) {
    unused_.push_back(root_);
    root_ = nodes_[root_].child;
    const Stay& stay = nodes_[root_];
    settled.insert(settled.end(), stay.steps, name_of(stay));
    open_steps_ -= stay.steps;
  }
}

void Survivors::hurry(Path& settled) {
  const auto branch_of = [this](std::size_t node) {
    while (nodes_[node].parent != root_) node = nodes_[node].parent;
    return node;
  };
  const std::size_t kept = branch_of(leaves_[best_state(false)]);
  for (std::size_t j = 0; j < states_; ++j) {
    if (leaves_[j] == none || branch_of(leaves_[j]) == kept) continue;
    prune(leaves_[j]);
    leaves_[j] = none;
    delta_[j] = core::impossible;
  }
  cut_trunk(settled);
}

std::size_t Survivors::best_state(bool ending) const {
  const Weights& weights = ending ? form_->end : form_->ones;
  Leader leader;
  for (std::size_t j = 0; j < states_; ++j) leader.offer(j, delta_[j] + weights.values[j]);
  return leader.score > core::impossible ? leader.state : best_state(false);
}

void Survivors::trace(bool ending, Path& path) const {
  if (open_steps_ == 0) return;
  path.resize(path.size() + open_steps_);
  auto place = path.rbegin();
  for (std::size_t node = leaves_[best_state(ending)]; node != root_; node = nodes_[node].parent)
    place = std::fill_n(place, nodes_[node].steps, name_of(nodes_[node]));
}

}  // namespace markova::hmm
