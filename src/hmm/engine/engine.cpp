#include "hmm/engine/engine.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/probability.hpp"
#include "hmm/engine/sweep.hpp"

namespace markova::hmm {
namespace {

// Finds the step by halving the first impossible sequence.
[[noreturn]] void fail_as_impossible(const Problem& problem) {
  const std::vector<double> scores = score_sequences(problem);
  const auto sequence =
      static_cast<std::size_t>(std::ranges::find(scores, core::impossible) - scores.begin());
  if (sequence == scores.size()) core::fail("the observations changed while they were being read");

  const std::size_t end = problem.boundaries[sequence + 1];
  std::array<std::size_t, 2> prefix{problem.boundaries[sequence], end};
  Problem running = problem;
  running.boundaries = prefix;
  running.ending = false;
  const auto is_possible = [&](std::size_t until) {
    prefix[1] = until;
    return score_sequences(running)[0] > core::impossible;
  };
  if (is_possible(end)) {
    core::fail(
        "{}: the model cannot produce this sequence, since no state possible at this last step can "
        "end it",
        problem.x.locate(end - 1));
  }
  std::size_t possible = prefix[0];
  for (std::size_t beyond = end; beyond - possible > 1;) {
    const std::size_t middle = std::midpoint(possible, beyond);
    (is_possible(middle) ? possible : beyond) = middle;
  }
  core::fail(
      "{}: the model cannot produce this sequence, since no state that it can be in emits this "
      "observation{}",
      problem.x.locate(possible), problem.known.empty() ? "" : " and agrees with the labels");
}

// Widens each broken seam, and returns the jobs that must then run again.
std::vector<std::size_t> widen(Plan& plan, std::span<const std::size_t> broken) {
  std::vector<bool> stale(plan.pieces.size());
  for (const std::size_t piece : broken) {
    plan.pieces[piece].overlap *= 4;
    stale[piece - 1] = stale[piece] = true;
  }
  const auto is_stale = [&](const Batch& batch) {
    return std::ranges::any_of(batch.pieces,
                               [&](std::size_t piece) -> bool { return stale[piece]; });
  };
  std::vector<std::size_t> jobs;
  for (std::size_t job = 0; job < plan.jobs.size(); ++job) {
    if (std::ranges::any_of(plan.jobs[job], is_stale)) jobs.push_back(job);
  }
  return jobs;
}

// Nothing if mending the seams would take longer than running without any.
std::optional<std::vector<double>> follow(Plan plan, const Planner& planner, const Problem& problem,
                                          Pass pass, Sink& sink) {
  Ledger ledger(problem, pass, plan);
  const Run run{problem, pass, plan, ledger, sink};
  sink.expect_jobs(plan.jobs.size());
  std::vector<std::size_t> jobs(plan.jobs.size());
  std::iota(jobs.begin(), jobs.end(), 0);

  for (std::optional<double> allowance;;) {
    core::parallel_for(jobs.size(), problem.threads, [&](std::size_t k) {
      sink.begin_job(jobs[k]);
      for (const Batch& batch : plan.jobs[jobs[k]]) sweep(run, jobs[k], batch);
    });
    if (ledger.impossible() && pass != Pass::score && !wants_logarithms(pass))
      fail_as_impossible(problem);
    const std::vector<std::size_t> broken = ledger.broken_seams();
    if (broken.empty()) return std::move(ledger).scores();

    if (!allowance) allowance = planner.duration(planner.whole_sequences());
    jobs = widen(plan, broken);
    for (const std::size_t job : jobs) *allowance -= planner.work(plan, plan.jobs[job]);
    if (*allowance < 0) return std::nullopt;
  }
}

}  // namespace

std::vector<double> run(const Problem& problem, Pass pass, Sink& sink) {
  const Planner planner(problem, pass, sink.job_doubles());
  auto scores = follow(planner.choose(), planner, problem, pass, sink);
  // A plan without seams cannot fail.
  while (!scores) scores = follow(planner.whole_sequences(), planner, problem, pass, sink);
  return std::move(*scores);
}

std::vector<double> score_sequences(const Problem& problem) {
  Sink nothing;
  return run(problem, Pass::score, nothing);
}

double require_possible(const Problem& problem) {
  const double score = total(score_sequences(problem));
  if (score == core::impossible) fail_as_impossible(problem);
  return score;
}

double total(std::span<const double> scores) {
  // Compensated, since EM compares totals that differ in their last digits.
  double sum = 0;
  double lost = 0;
  for (const double score : scores) {
    const double next = sum + score;
    if (next == core::impossible) return next;
    lost += (sum - next) + score;
    sum = next;
  }
  return sum + lost;
}

}  // namespace markova::hmm
