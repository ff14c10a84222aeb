#include "hmm/engine/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "core/probability.hpp"

namespace markova::hmm {
namespace {

using Opening = Recursion::Opening;
using Side = Ledger::Side;

// The backward pass needs every block that the forward pass made. Past this size only one *window*
// of blocks is kept, with a checkpoint from which to make each earlier window again.
constexpr std::size_t most_window_doubles = std::size_t{4} << 20U;
constexpr std::size_t near_doubles = std::size_t{1} << 16U;

class Sweep {
 public:
  Sweep(const Run& run, std::size_t job, const Batch& batch, const Schedule& schedule,
        Recursion& recursion)
      : run_(run),
        job_(job),
        batch_(batch),
        schedule_(schedule),
        recursion_(recursion),
        states_(run.problem.states()),
        round_cells_(kernels::lanes()),
        shape_(block_rows(run.problem), schedule.steps() * batch.lanes,
               run.pass == Pass::count && !run.problem.dynamics.runs_sparse()),
        block_steps_(shape_.cells / batch.lanes),
        blocks_(core::divide_up(schedule.steps(), block_steps_)),
        first_kept_(runs_backward(run.pass) ? schedule.lead() / block_steps_ : blocks_),
        block_doubles_(recursion.planes() * states_ * shape_.stride),
        window_(window_blocks()),
        looks_ahead_(batch.lanes > 1 &&
                     run.problem.tape.rows * (states_ + run.problem.tape.columns) > near_doubles),
        far_table_(looks_ahead_ ? run.problem.density.far_table(run.pass != Pass::viterbi)
                                : nullptr),
        reader_(run.problem.density, run.problem.x, run.problem.tape, shape_),
        memory_((states_ + 1) * shape_.stride + window_ * block_doubles_) {}

  void run() {
    const std::span<double> state = recursion_.forward_state();
    Buffer<double> checkpoints;
    for (std::size_t block = 0; block < blocks_; ++block) {
      if (block >= first_kept_ && slot(block) == 0 && block + window_ < blocks_) {
        checkpoints.insert(checkpoints.end(), state.begin(), state.end());
      }
      forward(block);
      if (recursion_.lost()) return;
    }
    if (impossible_) run_.ledger.note_impossible();
    if (impossible_ || !runs_backward(run_.pass)) return;

    for (std::size_t block = blocks_; block-- > first_kept_;) {
      if (slot(block) + 1 == window_ && block + 1 < blocks_) {
        std::ranges::copy(std::span(checkpoints).last(state.size()), state.begin());
        checkpoints.resize(checkpoints.size() - state.size());
        for (std::size_t again = block + 1 - window_; again <= block; ++again) forward(again);
      }
      backward(block);
    }
    if (run_.pass == Pass::count) recursion_.count_rest(*run_.sink.transition_sums(job_));
  }

 private:
  std::size_t window_blocks() const {
    const std::size_t kept = blocks_ - first_kept_;
    if (kept * block_doubles_ <= most_window_doubles) return std::max<std::size_t>(1, kept);
    // With very many states the checkpoints themselves are large; this size balances the two.
    const auto balanced = static_cast<std::size_t>(
        std::sqrt(static_cast<double>(kept * recursion_.forward_state().size()) /
                  static_cast<double>(block_doubles_)));
    // Everything is made twice anyway, so a smaller window costs nothing and stays in cache.
    return std::max({std::size_t{1}, balanced, most_window_doubles / 32 / block_doubles_});
  }

  std::size_t slot(std::size_t block) const {
    if (block < first_kept_) return 0;
    return block - first_kept_ < window_ ? block - first_kept_ : (block - first_kept_) % window_;
  }
  std::size_t first_step(std::size_t block) const { return block * block_steps_; }
  std::size_t last_step(std::size_t block) const {
    return std::min(first_step(block + 1), schedule_.steps());
  }
  std::size_t used_cells(std::size_t block) const {
    return (last_step(block) - first_step(block)) * batch_.lanes;
  }

  Block view(std::size_t block, std::size_t offset, std::size_t rows) {
    const std::size_t cells = (used_cells(block) + round_cells_ - 1) & ~(round_cells_ - 1);
    return {memory_.data() + offset, rows, cells, shape_.stride};
  }

  Block output(std::size_t block) {
    return view(block, shape_.stride, run_.pass == Pass::viterbi ? 1 : states_);
  }

  Planes planes_of(std::size_t block) {
    const Block first =
        view(block, (states_ + 1) * shape_.stride + slot(block) * block_doubles_, states_);
    return {.first = first,
            .second = recursion_.planes() == 2 ? first.slice(states_, states_) : first,
            .offsets = memory_.data(),
            .busy_lanes = batch_.pieces.size(),
            .threads = run_.plan.jobs.size() == 1 ? run_.problem.threads : 1};
  }

  // The kept blocks are only out of cache if there are many.
  const double* upcoming(std::size_t block) {
    return window_ * block_doubles_ > near_doubles && block < blocks_ ? planes_of(block).first.data
                                                                      : nullptr;
  }

  // With very few states the backward pass is too quick to fetch its own output.
  bool wishes_early() const {
    return !runs_backward(run_.pass) || (run_.pass != Pass::count && states_ <= 4 &&
                                         window_ * block_doubles_ <= 4 * near_doubles);
  }

  void wish_for_sink(std::size_t block) {
    if (!looks_ahead_ || run_.pass == Pass::score) return;
    run_.sink.wish(job_, schedule_.rows(first_step(block)), used_cells(block), reader_, wishes_);
  }

  void hand_wishes(std::size_t block, Planes& planes) const {
    planes.wishes = &wishes_;
    if (looks_ahead_) planes.wishes_per_step = wishes_.share(last_step(block) - first_step(block));
  }

  // One stretch may not fill its last vector.
  void clear_padding(std::size_t block, const Block& values) const {
    const std::size_t used = used_cells(block);
    for (std::size_t j = 0; used < values.cells && j < values.rows; ++j) {
      std::fill(values.row(j) + used, values.row(j) + values.cells, 0.0);
    }
  }

  // Running a block a second time from a checkpoint only repeats what the first time recorded.
  void forward(std::size_t block) {
    const std::size_t first = first_step(block);
    const std::size_t last = last_step(block);
    Planes planes = planes_of(block);
    planes.upcoming = upcoming(block + 1);
    run_.problem.watch.check();
    const kernels::CellRows rows = schedule_.rows(first);
    wishes_.clear();
    const bool looks_ahead = looks_ahead_ && block + 1 < blocks_;
    if (looks_ahead) reader_.wish(schedule_.rows(last), used_cells(block + 1), wishes_);
    if (looks_ahead && recursion_.varies()) {
      wish_columns(run_.problem.x.covariates().numbers(), schedule_.rows(last),
                   used_cells(block + 1), wishes_);
    }
    recursion_.load(reader_.read(rows, planes.first.cells, &wishes_), rows, planes);
    if (recursion_.varies()) recursion_.load_moves(rows, planes.first);
    if (looks_ahead && far_table_ != nullptr) {
      run_.problem.density.wish(reader_.read(schedule_.rows(last), used_cells(block + 1)),
                                far_table_, wishes_);
    }
    if (wishes_early()) wish_for_sink(block);
    hand_wishes(block, planes);

    std::size_t step = first;
    const auto run_to = [&](std::size_t stop) {
      if (stop > step) recursion_.forward(planes, {batch_.lanes, step - first, stop - first});
      step = stop;
    };
    for (const Event& event : schedule_.events(first, block + 1 < blocks_ ? last : last + 1)) {
      run_to(event.step);
      apply_forward(event);
    }
    run_to(last);

    if (run_.pass == Pass::score || last <= schedule_.lead()) return;
    clear_padding(block, planes.first);
    clear_padding(block, planes.second);
    if (runs_backward(run_.pass)) return;
    recursion_.emit(planes, output(block));
    yield(block, {});
  }

  void apply_forward(const Event& event) {
    using enum Event::Kind;
    Ledger& ledger = run_.ledger;
    const std::size_t lane = event.lane;
    const std::size_t piece = batch_.pieces[lane];
    if (event.kind == entry) {
      ledger.note_entry(piece, event.sequence,
                        recursion_.snapshot(lane, ledger.prediction(piece, Side::after)));
      return;
    }
    if (event.kind == exit) {
      ledger.note_exit(piece, event.sequence,
                       recursion_.snapshot(lane, ledger.prediction(piece + 1, Side::before)));
      return;
    }
    if (event.ends_stretch()) {
      const double score = recursion_.close(lane, event.ends_sequence() && run_.problem.ending);
      impossible_ |= score == core::impossible;
      if (event.after_own_step) ledger.note_end(piece, event.sequence, score);
    }
    recursion_.open(lane, event.starts_sequence() ? Opening::start
                          : event.kind == guess   ? Opening::guess
                                                  : Opening::idle);
  }

  void backward(std::size_t block) {
    const std::size_t first = first_step(block);
    Planes planes = planes_of(block);
    planes.upcoming = upcoming(block - 1);
    if (recursion_.varies()) recursion_.load_moves(schedule_.rows(first), planes.first);
    wishes_.clear();
    if (!wishes_early()) wish_for_sink(block);
    hand_wishes(block, planes);
    const Block out = output(block);
    const std::span<const double> weights =
        run_.pass == Pass::count ? run_.problem.weights : std::span<const double>();
    run_.problem.watch.check();
    const std::span<const Event> events = schedule_.events(first, last_step(block) + 1);

    std::size_t step = last_step(block);
    const auto run_to = [&](std::size_t stop) {
      if (stop < step) recursion_.backward(planes, {batch_.lanes, stop - first, step - first}, out);
      step = stop;
    };
    for (auto event = events.rbegin(); event != events.rend() && event->step > first; ++event) {
      run_to(event->step);
      recursion_.set_counting(event->lane, event->after_own_step);
      if (!event->ends_stretch()) continue;
      recursion_.turn(event->lane, planes, (step - 1 - first) * batch_.lanes + event->lane,
                      event->ends_sequence() && run_.problem.ending,
                      weights.empty() ? 1 : weights[event->sequence]);
    }
    run_to(first);

    clear_padding(block, out);
    if (run_.plan.has_seams) report_seams(block, events, out);
    if (run_.pass == Pass::count) recursion_.count_block(planes, *run_.sink.transition_sums(job_));
    yield(block, events);
  }

  void report_seams(std::size_t block, std::span<const Event> events, const Block& out) {
    for (const Event& event : events) {
      const bool entry = event.kind == Event::Kind::entry;
      if ((!entry && event.kind != Event::Kind::exit) || event.step == last_step(block)) continue;
      const std::size_t piece = batch_.pieces[event.lane];
      const auto to = entry ? run_.ledger.smoothed(piece, Side::after)
                            : run_.ledger.smoothed(piece + 1, Side::before);
      const std::size_t cell = (event.step - first_step(block)) * batch_.lanes + event.lane;
      for (std::size_t j = 0; j < to.size(); ++j) to[j] = out(j, cell);
    }
  }

  void yield(std::size_t block, std::span<const Event> events) {
    const std::size_t first = first_step(block);
    const std::size_t last = last_step(block);
    run_.sink.take(job_, {output(block), schedule_.rows(first), schedule_.live(first, last - first),
                          batch_.lanes, first, last, events, reader_});
  }

  const Run& run_;
  std::size_t job_;
  const Batch& batch_;
  const Schedule& schedule_;
  Recursion& recursion_;
  std::size_t states_;
  std::size_t round_cells_;
  BlockShape shape_;
  std::size_t block_steps_;
  std::size_t blocks_;
  std::size_t first_kept_;
  std::size_t block_doubles_;
  std::size_t window_;
  // One stretch is a single stream, which the processor foresees, and small data is in cache.
  bool looks_ahead_;
  const double* far_table_;
  kernels::Wishlist wishes_;
  CellReader reader_;
  // A row of offsets, a block of output, and the window.
  core::Scratch memory_;
  bool impossible_ = false;
};

}  // namespace

void sweep(const Run& run, std::size_t job, const Batch& batch) {
  const Schedule schedule(run.problem, run.pass, run.plan, batch);
  with_exact_recursion(run.problem, run.pass, batch.lanes, [&](Recursion& recursion) {
    Sweep(run, job, batch, schedule, recursion).run();
  });
}

}  // namespace markova::hmm
