#include "hmm/engine/plan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/shape.hpp"
#include "hmm/engine/forgetting.hpp"
#include "hmm/engine/move_reader.hpp"
#include "kernels/target.hpp"

namespace markova::hmm {
namespace {

// Handing work to another thread costs a few thousand cycles when it is awake.
constexpr double least_job_cycles = 25'000;
constexpr std::size_t most_jobs = 64;
// Plans are compared as if on this many cores, since the true number must not matter.
constexpr double nominal_cores = 4;
// What each level of cache has room for. What a batch keeps for its backward pass should fit the
// second, or else the third.
constexpr std::size_t nearest_doubles = std::size_t{4} << 10U;
constexpr std::size_t cached_doubles = std::size_t{32} << 10U;
constexpr std::size_t roomy_doubles = std::size_t{1} << 20U;

double real(std::size_t count) { return static_cast<double>(count); }

}  // namespace

Planner::Planner(const Problem& problem, Pass pass, std::size_t job_doubles)
    : problem_(problem),
      pass_(pass),
      job_doubles_(job_doubles),
      lanes_(kernels::lanes()),
      steps_(problem.boundaries.back() - problem.boundaries.front()) {
  const double states = real(problem.states());
  const double lanes = real(lanes_);
  const bool sparse = problem.dynamics.runs_sparse() || wants_logarithms(pass);
  const double terms = sparse ? 2 * real(problem.dynamics.nonzeros()) : states * states;
  const double passes = pass == Pass::count ? 2.5 : pass == Pass::smooth ? 2 : 1;
  abreast_cost_ = passes * (problem.density.cost() + (8 * states + terms) / lanes);
  // One stretch uses each transition once for each time that it loads it, so memory sets its pace.
  const double slowdown = terms > real(roomy_doubles) ? 8 : terms > real(nearest_doubles) ? 4 : 3;
  skippable_cost_ =
      sparse || pass == Pass::viterbi ? 0 : (pass == Pass::count ? 1.5 : passes) * terms / lanes;
  alone_cost_ = passes * (problem.density.cost() + 16 + 2 * states + slowdown * terms / lanes);
  if (!moves_vary(problem)) return;
  // Each move of each cell takes an exponential, and one stretch takes its moves one by one.
  const double moves = real(problem.dynamics.nonzeros());
  const double making = moves * (32 + 2 * real(problem.x.covariates().columns())) / lanes;
  abreast_cost_ += passes * making;
  alone_cost_ += passes * (making + 2 * moves);
  skippable_cost_ = 0;
}

Plan Planner::choose() const {
  Plan whole = whole_sequences();
  // Tables of logarithms need the true total at every step, which a guess does not have.
  if (wants_logarithms(pass_)) return whole;

  const double whole_duration = duration(whole);
  const double total = real(steps_) * abreast_cost_;
  const double ideal = total / std::clamp(total / least_job_cycles, 1.0, nominal_cores);
  const std::size_t longest = std::ranges::max(whole.pieces, {}, &Piece::length).length();
  const bool fits =
      !runs_backward(pass_) || 2 * longest * lanes_ * problem_.states() <= roomy_doubles;
  if (fits && whole_duration <= 1.3 * ideal) return whole;

  // A chain that never forgets wastes the trial, so it is held to a small share of the work.
  const auto affordable =
      static_cast<std::size_t>(whole_duration / (6 * real(lanes_) * abreast_cost_));
  const std::size_t memory = steps_to_forget(problem_, pass_, std::min(affordable, longest / 8));
  if (memory == 0) return whole;
  // The trial sees a few places. The slowest of many takes about twice as long, or where the chain
  // forgets quickly some tens of steps more; and a seam that breaks costs its whole job again.
  Plan pieces = divide(std::max(2 * memory, std::min<std::size_t>(128, steps_ / (64 * lanes_))));
  return !fits || duration(pieces) < whole_duration ? pieces : whole;
}

std::size_t Planner::batch_count(std::size_t overlap) const {
  const double total = real(steps_) * abreast_cost_;
  if (total < 2 * least_job_cycles) return 1;
  const std::size_t cached =
      runs_backward(pass_) ? cached_doubles / (2 * lanes_ * problem_.states()) : 0;
  const auto worth_setting_up =
      static_cast<std::size_t>(4 * least_job_cycles / (real(lanes_) * abreast_cost_));
  const std::size_t length = std::max(
      {cached, worth_setting_up, (runs_backward(pass_) ? 16 : 48) * overlap, std::size_t{32}});
  return core::round_up(std::max<std::size_t>(1, steps_ / (length * lanes_)), 2);
}

std::vector<Piece> Planner::cut(std::size_t count, std::size_t overlap) const {
  const std::span<const std::size_t> boundaries = problem_.boundaries;
  std::vector<Piece> pieces;
  pieces.reserve(count);
  Piece piece{.begin = boundaries.front()};
  auto after = boundaries.begin();
  for (std::size_t k = 1; k <= count; ++k) {
    const std::size_t target = boundaries.front() + steps_ / count * k + steps_ % count * k / count;
    if (target <= piece.begin) continue;
    if (*after < target) after = std::lower_bound(after, boundaries.end(), target);
    const std::size_t before = *(after - 1);
    const std::size_t nearest = target - before < *after - target ? before : *after;
    const bool seam =
        overlap > 0 && std::max(nearest, target) - std::min(nearest, target) > overlap;
    piece.end = seam ? target : nearest;
    if (piece.end <= piece.begin) continue;
    pieces.push_back(piece);
    piece = {.begin = piece.end, .overlap = seam ? overlap : 0};
  }
  return pieces;
}

// Whole sequences, with no piece over its even share if it can be helped. What is left after
// `count` pieces is shared out among the batches.
std::vector<Piece> Planner::fill(std::size_t count) const {
  const std::span<const std::size_t> boundaries = problem_.boundaries;
  std::vector<Piece> pieces;
  pieces.reserve(count + lanes_);
  std::size_t share = steps_ / count;
  for (auto begin = boundaries.begin(); *begin < boundaries.back();) {
    if (pieces.size() == count) share = (boundaries.back() - *begin) / (count / lanes_);
    auto end = begin + 1;
    while (*end < boundaries.back() && (*end == *begin || end[1] - *begin <= share)) ++end;
    pieces.push_back({.begin = *begin, .end = *end});
    begin = end;
  }
  return pieces;
}

double Planner::step_cost(std::size_t busy) const {
  const std::size_t skipped = kernels::skips_idle_lanes(problem_.states(), busy, lanes_)
                                  ? lanes_ - core::round_up(busy, kernels::lanes_in_tile)
                                  : 0;
  return real(lanes_) * abreast_cost_ - real(skipped) * skippable_cost_;
}

std::vector<Batch> Planner::group(const std::vector<Piece>& pieces) const {
  std::vector<std::size_t> order(pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    return pieces[a].length() != pieces[b].length() ? pieces[a].length() > pieces[b].length()
                                                    : a < b;
  });
  // Pieces that would all be one batch are two, for two threads, if each then takes much less time.
  const std::size_t half = core::divide_up(order.size(), 2);
  const bool halves = order.size() <= lanes_ && step_cost(half) < 0.8 * step_cost(order.size());
  std::vector<Batch> batches;
  for (std::span<const std::size_t> rest = order; !rest.empty();
       rest = rest.subspan(batches.back().pieces.size())) {
    const auto next = rest.first(std::min(halves ? half : lanes_, rest.size()));
    double filled = 0;
    for (const std::size_t piece : next) filled += real(pieces[piece].length());
    // A piece much longer than the rest runs alone, rather than beside empty lanes.
    // Those that would all be one batch can then also share two threads.
    const double threads = !halves && order.size() > 1 && order.size() <= lanes_ &&
                                   filled * alone_cost_ > 20 * least_job_cycles
                               ? 2
                               : 1;
    if (filled * alone_cost_ / threads > real(pieces[next[0]].length()) * step_cost(next.size())) {
      batches.push_back({lanes_, {next.begin(), next.end()}});
    } else {
      batches.push_back({1, {next[0]}});
    }
  }
  return batches;
}

std::size_t Planner::job_count(std::size_t batches) const {
  // Statistics are cleared and merged for each job, and all are held at once.
  constexpr double cycles_per_double = 16;
  constexpr std::size_t most_doubles = std::size_t{32} << 20U;
  const double job_cycles = std::max(least_job_cycles, cycles_per_double * real(job_doubles_));
  const auto affordable = static_cast<std::size_t>(real(steps_) * abreast_cost_ / job_cycles);
  const std::size_t most = std::min(
      {most_jobs, affordable, std::max<std::size_t>(2, most_doubles / (job_doubles_ + 1))});
  return std::min(batches, std::bit_floor(std::max<std::size_t>(1, most)));
}

Plan Planner::divide(std::size_t overlap) const {
  const std::size_t count = batch_count(overlap) * lanes_;
  Plan even = arrange(cut(count, overlap));
  // With a few sequences in each lane, one more in some of them is a large share of the time.
  const std::size_t sequences = problem_.boundaries.size() - 1;
  if (overlap > 0 || sequences <= count || sequences > 8 * count) return even;
  Plan filled = arrange(fill(count));
  return work(filled) < work(even) && duration(filled) < duration(even) ? std::move(filled)
                                                                        : std::move(even);
}

Plan Planner::arrange(std::vector<Piece> pieces) const {
  Plan plan;
  plan.pieces = std::move(pieces);
  plan.has_seams = std::ranges::any_of(plan.pieces, &Piece::overlap);
  std::vector<Batch> batches = group(plan.pieces);
  plan.jobs.resize(job_count(batches.size()));
  for (std::size_t b = 0; b < batches.size(); ++b)
    plan.jobs[b % plan.jobs.size()].push_back(std::move(batches[b]));
  return plan;
}

double Planner::work(const Plan& plan, const Job& job) const {
  double cycles = 0;
  for (const Batch& batch : job) {
    std::size_t lead = 0;
    std::size_t rest = 0;
    for (const std::size_t piece : batch.pieces) {
      lead = std::max(lead, plan.pieces[piece].overlap);
      rest = std::max(rest, plan.pieces[piece].length() +
                                (runs_backward(pass_) ? plan.overlap_after(piece) : 0));
    }
    cycles += real(lead + rest) * (batch.lanes == 1 ? alone_cost_ : step_cost(batch.pieces.size()));
  }
  return cycles;
}

double Planner::work(const Plan& plan) const {
  double cycles = 0;
  for (const Job& job : plan.jobs) cycles += work(plan, job);
  return cycles;
}

double Planner::duration(const Plan& plan) const {
  double longest = 0;
  for (const Job& job : plan.jobs) longest = std::max(longest, work(plan, job));
  return std::max(longest, work(plan) / nominal_cores);
}

}  // namespace markova::hmm
