#include "hmm/online/filter.hpp"

#include <algorithm>
#include <utility>

#include "core/shape.hpp"
#include "hmm/durations/ages.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/logit.hpp"
#include "hmm/moves.hpp"
#include "kernels/scaled.hpp"

namespace markova::hmm {

using kernels::one_step::trusted;

Filter::Filter(const Dynamics& dynamics, std::size_t lag)
    : dynamics_(&dynamics),
      given_(&dynamics),
      form_(&dynamics.scaled(1)),
      links_(&dynamics.links(Direction::into, 1)),
      states_(dynamics.states()),
      padded_(core::round_up(states_, kernels::max_lanes / 2)),
      plain_(std::make_unique<core::Scratch>(3 * (lag + 3) * padded_)),
      wide_(2 * (lag + 3) * states_) {
  std::fill_n(plain_->data(), 3 * (lag + 3) * padded_, 0.0);
  if (DurationForm::unbounded(dynamics) != nullptr) alarm_.emplace(dynamics);
  const std::size_t slots = dynamics.transitions().values().size();
  if (logit_of(dynamics) != nullptr) moves_.resize((lag + 3) * slots);
  // Beside the lag and the spare: the last step, and the one whose prediction end() needs.
  frames_.reserve(lag + 3);
  for (std::size_t k = 0; k < lag + 3; ++k) {
    double* plain = plain_->data() + 3 * k * padded_;
    Wide* wide = &wide_[2 * k * states_];
    frames_.push_back({{plain, plain + padded_, plain + 2 * padded_},
                       wide,
                       wide + states_,
                       moves_.empty() ? nullptr : &moves_[k * slots]});
  }
  restart();
}

void Filter::Frame::copy(const Frame& other, std::size_t count) {
  std::copy_n(other.evidence, count, evidence);
  std::copy_n(other.filtered, count, filtered);
  std::copy_n(other.predicted, count, predicted);
  std::copy_n(other.wide_filtered, count, wide_filtered);
  std::copy_n(other.wide_predicted, count, wide_predicted);
  is_wide = other.is_wide;
}

// The new ages follow the others, and have had no weight so far.
void Filter::lengthen() {
  auto chain = with_states(*dynamics_, more_ages(*dynamics_) * dynamics_->named_states());
  Filter grown(*chain, frames_.size() - 3);
  for (std::size_t k = 0; k < frames_.size(); ++k) grown.frames_[k].copy(frames_[k], states_);
  grown.given_ = given_;
  grown.longer_ = std::move(chain);
  grown.now_ = now_;
  grown.likelihood_ = likelihood_;
  grown.log_factor_ = log_factor_;
  *this = std::move(grown);
}

void Filter::restart() {
  if (dynamics_ != given_) *this = Filter(*given_, frames_.size() - 3);
  std::ranges::copy(dynamics_->start().values(), frames_[now_].wide_predicted);
  narrow(frames_[now_]);
  likelihood_ = 1.0;
  log_factor_ = 0;
}

void Filter::restart(std::span<const double> filtered) {
  restart();
  std::ranges::copy(filtered, frames_[now_].wide_filtered);
  predict_wide(frames_[now_]);
}

void Filter::restart(const Filter& other) {
  restart();
  frames_[now_].copy(other.frames_[other.now_], other.states_);
}

bool Filter::step(const Evidence& given) {
  const double* evidence = given.first;
  std::size_t stride = given.stride;
  const Frame& from = frames_[now_];
  Frame& to = frames_[next()];
  if (to.moves != nullptr) {
    for (std::size_t j = 0; j < states_; ++j) to.evidence[j] = given[j];
    return step_wide(from, to);
  }
  if (given.states < states_) {
    for (std::size_t first = 0; first < states_; first += given.states) {
      for (std::size_t j = 0; j < given.states; ++j) to.evidence[first + j] = given[j];
    }
    evidence = to.evidence;
    stride = 1;
  }
  const auto [top, total] =
      kernels::one_step::forward(form_->into, evidence, stride, from.predicted, to);
  if (from.is_wide || total == 0 || (form_->into.by_input == nullptr && !predict_sparse(to)))
    return step_wide(from, to);
  to.is_wide = false;
  advance(total, top);
  return true;
}

[[gnu::noinline]] bool Filter::step_wide(const Frame& from, Frame& to) {
  const double top = top_evidence(from, to);
  if (top == core::impossible) return false;
  const Wide total = weigh_wide(from, to, top);
  if (to.moves == nullptr) predict_wide(to);
  advance(total, top);
  return true;
}

void Filter::drive(std::span<const double> moves) {
  Frame& last = frames_[now_];
  std::ranges::transform(moves, last.moves, Wide::from_log);
  predict_wide(last);
  last.is_wide = true;
}

void Filter::advance(Wide total, double top) {
  likelihood_ *= total;
  log_factor_ += top;
  now_ = next();
}

double Filter::top_evidence(const Frame& from, const Frame& to) const {
  double top = core::impossible;
  for (std::size_t j = 0; j < states_; ++j) {
    if (from.predicted[j] > 0) top = std::max(top, to.evidence[j]);
  }
  return top;
}

Filter::Wide Filter::weigh_wide(const Frame& from, const Frame& to, double top) const {
  Wide total;
  for (std::size_t j = 0; j < states_; ++j) {
    const Wide predicted = from.prediction(j);
    to.wide_filtered[j] =
        predicted.positive() ? predicted * Wide::from_log(to.evidence[j] - top) : Wide();
    total += to.wide_filtered[j];
  }
  for (std::size_t j = 0; j < states_; ++j)
    to.filtered[j] = static_cast<double>(to.wide_filtered[j] /= total);
  return total;
}

void Filter::multiply(const kernels::Moves& moves, const double* in, double* out) const {
  if (moves.by_input != nullptr) return kernels::one_step::multiply(moves, in, out);
  for (std::size_t j = 0; j < states_; ++j) {
    double sum = 0;
    for_each_move(moves, j, [&](std::size_t i, double weight) { sum += in[i] * weight; });
    out[j] = sum;
  }
}

bool Filter::predict_sparse(const Frame& frame) const {
  multiply(form_->into, frame.filtered, frame.predicted);
  return std::all_of(frame.predicted, frame.predicted + states_,
                     [](double predicted) { return predicted == 0 || predicted >= trusted; });
}

void Filter::predict_wide(Frame& frame) const {
  for (std::size_t j = 0; j < states_; ++j) {
    Wide sum;
    for_each_link(*links_, j, [&](std::size_t i, std::size_t slot) {
      if (frame.wide_filtered[i].positive())
        sum += frame.wide_filtered[i] * transition(frame, slot);
    });
    frame.wide_predicted[j] = sum;
  }
  narrow(frame);
}

// A plain prediction is zero only if the wide one is.
void Filter::narrow(Frame& frame) const {
  frame.is_wide = false;
  for (std::size_t j = 0; j < states_; ++j) {
    const Wide predicted = frame.wide_predicted[j];
    const bool too_small = predicted.positive() && predicted < trusted;
    frame.predicted[j] = too_small ? trusted : static_cast<double>(predicted);
    frame.is_wide |= too_small;
  }
}

bool Filter::end(std::span<double> smoothed) {
  const auto& end = dynamics_->end();
  if (!end) {
    std::ranges::copy(filtered(), smoothed.begin());
    return true;
  }
  // The only state that can end may be one that was floored.
  const Frame& last = frame(0);
  weigh_wide(frame(1), last, top_evidence(frame(1), last));
  const auto ending = [&](std::size_t j) { return last.wide_filtered[j] * (*end)(j); };
  Wide total;
  for (std::size_t j = 0; j < states_; ++j) total += ending(j);
  for (std::size_t j = 0; j < states_ && total.positive(); ++j)
    smoothed[j] = static_cast<double>(ending(j) / total);
  return total.positive();
}

// smoothed(i) = filtered(i) * sum over j of transition(i, j) * smoothed'(j) / predicted(j). Each
// term is a probability, so what rounds to zero here does not matter later.
void Filter::step_back(std::size_t back, std::span<double> smoothed) {
  const Frame& before = frame(back + 1);
  const Frame& spare = frames_[next()];
  if (!before.is_wide) {
    double* ratios = spare.predicted;
    for (std::size_t j = 0; j < states_; ++j)
      ratios[j] = smoothed[j] > kernels::scaled::floor ? smoothed[j] / before.predicted[j] : 0;
    double* sums = spare.filtered;
    multiply(form_->out_of, ratios, sums);
    for (std::size_t i = 0; i < states_; ++i) smoothed[i] = before.filtered[i] * sums[i];
    return;
  }
  double* later = spare.filtered;
  std::ranges::copy(smoothed, later);
  std::ranges::fill(smoothed, 0.0);
  for (std::size_t j = 0; j < states_; ++j) {
    if (later[j] <= kernels::scaled::floor) continue;
    const Wide ratio = later[j] / before.wide_predicted[j];
    for_each_link(*links_, j, [&](std::size_t i, std::size_t slot) {
      smoothed[i] +=
          static_cast<double>(before.wide_filtered[i] * ratio * transition(before, slot));
    });
  }
}

}  // namespace markova::hmm
