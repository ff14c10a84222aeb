#include "hmm/engine/schedule.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "hmm/engine/cell_reader.hpp"

namespace markova::hmm {
namespace {

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

// Walks one lane's events in order. Its positions are rows of the tape.
class LaneWalk {
 public:
  LaneWalk() = default;
  LaneWalk(std::span<const std::size_t> boundaries, const Piece& piece, std::size_t lead_out)
      : boundaries_(boundaries), piece_(piece), has_exit_(lead_out > 0) {
    const auto after = [&](std::size_t row) { return std::ranges::upper_bound(boundaries, row); };
    sequence_ = static_cast<std::size_t>(after(piece.begin) - boundaries.begin()) - 1;
    row_ = piece.begin - std::min(piece.overlap, piece.begin - boundaries[sequence_]);
    last_ = has_exit_ ? std::min(piece.end + lead_out, *after(piece.end)) : piece.end;
    kind_ = row_ == boundaries[sequence_] ? Event::Kind::start : Event::Kind::guess;
  }

  bool done() const { return row_ == never; }
  /// Steps from here to the beginning of the piece.
  std::size_t lead() const { return piece_.begin - row_; }
  std::size_t step(std::size_t lead) const { return done() ? never : row_ + lead - piece_.begin; }

  Event take(std::size_t lead, std::size_t lane) {
    const Event event{step(lead), sequence_, static_cast<std::uint8_t>(lane), kind_,
                      row_ > piece_.begin && row_ <= piece_.end};
    advance();
    return event;
  }

 private:
  void advance() {
    using enum Event::Kind;
    if (row_ == last_) {
      row_ = never;
      return;
    }
    while (boundaries_[sequence_ + 1] <= row_) ++sequence_;
    const std::size_t sequence_end = boundaries_[sequence_ + 1];
    if (row_ < piece_.begin) {
      move_to(piece_.begin, entry);
    } else if (has_exit_ && row_ < piece_.end && piece_.end < sequence_end) {
      move_to(piece_.end, exit);
    } else if (sequence_end <= last_) {
      move_to(sequence_end, sequence_end < last_ ? restart : finish);
    } else {
      move_to(last_, stop);
    }
  }

  void move_to(std::size_t row, Event::Kind kind) {
    row_ = row;
    kind_ = kind;
  }

  std::span<const std::size_t> boundaries_;
  Piece piece_;
  bool has_exit_ = false;
  std::size_t last_ = 0;
  std::size_t sequence_ = 0;
  std::size_t row_ = never;
  Event::Kind kind_ = Event::Kind::start;
};

}  // namespace

Schedule::Schedule(const Problem& problem, Pass pass, const Plan& plan, const Batch& batch)
    : lanes_(batch.lanes) {
  const std::size_t used = batch.pieces.size();
  std::array<LaneWalk, kernels::max_lanes> walks;
  for (std::size_t lane = 0; lane < used; ++lane) {
    const std::size_t piece = batch.pieces[lane];
    // Going forward only, one step past a seam is enough to have its prediction checked.
    const std::size_t lead_out =
        std::min(plan.overlap_after(piece), runs_backward(pass) ? never : 1);
    walks[lane] = LaneWalk(problem.boundaries, plan.pieces[piece], lead_out);
    lead_ = std::max(lead_, walks[lane].lead());
    lengths_[lane] = plan.pieces[piece].length();
  }
  for (std::size_t lane = 0; lane < lanes_; ++lane) {
    const Piece& piece = plan.pieces[batch.pieces[lane < used ? lane : 0]];
    origins_[lane] = static_cast<std::ptrdiff_t>(piece.begin) - static_cast<std::ptrdiff_t>(lead_);
  }

  events_.reserve(4 * used);
  for (std::size_t step = 0, next = never; step != never; step = std::exchange(next, never)) {
    for (std::size_t lane = 0; lane < used; ++lane) {
      if (walks[lane].step(lead_) == step) events_.push_back(walks[lane].take(lead_, lane));
      next = std::min(next, walks[lane].step(lead_));
    }
  }
}

std::span<const Event> Schedule::events(std::size_t first, std::size_t last) const {
  const auto begin = std::ranges::lower_bound(events_, first, {}, &Event::step);
  return {begin, std::find_if(begin, events_.end(),
                              [last](const Event& event) { return event.step >= last; })};
}

kernels::CellRows Schedule::rows(std::size_t first) const {
  const auto shift = static_cast<std::ptrdiff_t>(first);
  if (lanes_ == 1) return consecutive_rows(origins_[0] + shift);
  kernels::CellRows rows{origins_};
  for (std::ptrdiff_t& row : rows.first) row += shift;
  return rows;
}

kernels::LiveRounds Schedule::live(std::size_t first, std::size_t steps) const {
  const auto within = [&](std::size_t step) {
    return std::clamp(step, first, first + steps) - first;
  };
  kernels::LiveRounds live;
  const std::size_t begin = within(lead_);
  if (lanes_ > 1) {
    live.begin.fill(begin);
    for (std::size_t lane = 0; lane < lanes_; ++lane)
      live.end[lane] = within(lead_ + lengths_[lane]);
    return live;
  }
  // One stretch lies across the lanes, a step in each.
  const std::size_t round_cells = kernels::lanes();
  const auto shift = static_cast<unsigned>(std::countr_zero(round_cells));
  for (std::size_t lane = 0; lane < round_cells; ++lane) {
    live.begin[lane] = (begin + round_cells - 1 - lane) >> shift;
    live.end[lane] = (within(lead_ + lengths_[0]) + round_cells - 1 - lane) >> shift;
  }
  return live;
}

}  // namespace markova::hmm
