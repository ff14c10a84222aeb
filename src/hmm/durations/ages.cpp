#include "hmm/durations/ages.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "core/probability.hpp"
#include "hmm/durations/form.hpp"
#include "hmm/engine/engine.hpp"
#include "markova/error.hpp"

namespace markova::hmm {
namespace {

// The states of the oldest age, but for those that are never left, whose age does not matter.
std::vector<std::size_t> oldest_states(const Dynamics& dynamics) {
  std::vector<std::size_t> oldest;
  for (std::size_t j = 0; j < dynamics.named_states(); ++j) {
    if (!DurationForm::is_never_left(dynamics.plain(), j))
      oldest.push_back(dynamics.states() - dynamics.named_states() + j);
  }
  return oldest;
}

class OldestAgeWatch final : public Sink {
 public:
  OldestAgeWatch(const Dynamics& dynamics, Pass pass)
      : oldest_(oldest_states(dynamics)), named_(dynamics.named_states()), pass_(pass) {}

  void take(std::size_t /*job*/, const Yield& yield) override {
    const std::size_t lanes = kernels::lanes();
    for (const std::size_t state : oldest_) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        for (std::size_t round = yield.live.begin[lane]; round < yield.live.end[lane]; ++round) {
          if (counts(yield.values, state, round * lanes + lane)) reached_ = true;
        }
      }
    }
  }

  bool reached() const { return reached_; }

 private:
  bool counts(const Block& values, std::size_t state, std::size_t cell) const {
    if (pass_ == Pass::viterbi) return values(0, cell) == static_cast<double>(state);
    if (pass_ != Pass::log_alpha) return values(state, cell) > negligible_age;
    // A logarithm shows even the least likely state to all its digits.
    double younger = core::impossible;
    for (std::size_t other = state % named_; other < state; other += named_)
      younger = std::max(younger, values(other, cell));
    return values(state, cell) > younger + std::log(negligible_age);
  }

  std::vector<std::size_t> oldest_;
  std::size_t named_;
  Pass pass_;
  std::atomic<bool> reached_ = false;
};

bool reaches_oldest_age(const Problem& problem, Pass pass) {
  OldestAgeWatch watch(problem.dynamics, pass);
  try {
    run(problem, pass, watch);
  } catch (const Error&) {
    // A sequence that is impossible has a score all the same, and so have the others.
    const std::vector<double> scores = score_sequences(problem);
    Problem one = problem;
    for (std::size_t s = 0; s < scores.size(); ++s) {
      one.boundaries = problem.boundaries.subspan(s, 2);
      if (scores[s] > core::impossible && one.boundaries[1] > one.boundaries[0])
        run(one, pass, watch);
    }
  }
  return watch.reached();
}

class Lengthener {
 public:
  /// No stay is older than the longest sequence and `ahead`, so there is never a need for more.
  Lengthener(const Problem& problem, const DurationForm& form, std::size_t ahead)
      : problem_(problem), form_(form), most_(DurationForm::most_ages(problem.dynamics.plain())) {
    for (std::size_t s = 0; s + 1 < problem.boundaries.size(); ++s)
      ample_ = std::max(ample_, problem.boundaries[s + 1] - problem.boundaries[s] + 1 + ahead);
  }

  /// Lengthens the chain until it is ample, or `is_enough(problem)`.
  template <class Test>
  void until(bool tests_ample, Test is_enough) {
    // Before a law's bulk, the tail would understate the chance of leaving by too much.
    std::size_t least = ages();
    for (std::size_t j = 0; j < form_.states(); ++j)
      least = std::max(least, form_.law(j).reach(0.01, most_));
    for (resize(least);; resize(ages() + ages() / 2 + 8)) {
      const bool is_ample = ages() == ample_;
      if ((is_ample && !tests_ample) || is_enough(with_chain(problem_, chain())) || is_ample)
        return;
      if (ages() == most_) {
        core::fail(
            "the data suggests a stay of more than {} steps, which is this model's limit; free "
            "durations with a geometric tail have none",
            most_);
      }
    }
  }

  void resize(std::size_t wanted) {
    wanted = std::min({wanted, ample_, most_});
    if (wanted != ages()) resized_ = with_states(problem_.dynamics, wanted * form_.states());
  }
  std::size_t ages() const { return chain().states() / form_.states(); }
  std::shared_ptr<const Dynamics> resized() const { return resized_; }

 private:
  const Dynamics& chain() const { return resized_ ? *resized_ : problem_.dynamics; }

  const Problem& problem_;
  const DurationForm& form_;
  std::size_t most_;
  std::size_t ample_ = 2;
  std::shared_ptr<const Dynamics> resized_;
};

const DurationForm* unbounded_form(const Dynamics& dynamics) {
  const DurationForm* form = DurationForm::of(dynamics);
  return form == nullptr || form->is_free() ? nullptr : form;
}

}  // namespace

std::shared_ptr<const Dynamics> with_enough_ages(const Problem& problem, Pass pass,
                                                 std::size_t ahead) {
  const DurationForm* form = unbounded_form(problem.dynamics);
  if (form == nullptr) return nullptr;
  ahead = std::min(ahead, problem.states() / form->states());
  Lengthener lengthener(problem, *form, ahead);
  lengthener.until(false, [&](const Problem& longer) { return !reaches_oldest_age(longer, pass); });
  lengthener.resize(lengthener.ages() + ahead);
  return lengthener.resized();
}

Statistics gather_with_enough_ages(const Problem& problem,
                                   const std::function<Statistics(const Problem&)>& gather) {
  const DurationForm* form = unbounded_form(problem.dynamics);
  if (form == nullptr) return gather(problem);
  const double heaviest =
      negligible_age * std::max(1.0, 1e-3 * static_cast<double>(problem.x.steps()));
  Statistics statistics(problem.dynamics, 0);
  Lengthener(problem, *form, 0).until(true, [&](const Problem& longer) {
    statistics = gather(longer);
    const Table& moves = longer.dynamics.transitions();
    // Each row ends with the way on, so this is how many stays got to that age.
    const auto is_reached = [&](std::size_t state) {
      return statistics.transitions[moves.row_start(state - form->states() + 1) - 1] > heaviest;
    };
    return std::ranges::none_of(oldest_states(longer.dynamics), is_reached);
  });
  return statistics;
}

Problem with_chain(const Problem& problem, const Dynamics& dynamics) {
  return {.dynamics = dynamics,
          .density = problem.density,
          .x = problem.x,
          .threads = problem.threads,
          .tape = problem.tape,
          .boundaries = problem.boundaries,
          .ending = problem.ending,
          .known = problem.known,
          .weights = problem.weights,
          .watch = problem.watch};
}

std::shared_ptr<const Dynamics> with_states(const Dynamics& dynamics, std::size_t states) {
  if (states == dynamics.states()) return nullptr;
  return dynamics.with_form(*std::make_shared<DurationForm>(DurationForm::of(dynamics)->durations(),
                                                            states / dynamics.named_states()));
}

}  // namespace markova::hmm
