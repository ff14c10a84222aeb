#include "hmm/engine/ledger.hpp"

#include <cmath>
#include <unordered_set>

#include "core/probability.hpp"
#include "hmm/engine/recursion.hpp"

namespace markova::hmm {

Ledger::Ledger(const Problem& problem, Pass pass, const Plan& plan)
    : plan_(plan),
      pass_(pass),
      states_(problem.states()),
      scores_(problem.boundaries.size() - 1, 0.0),
      shares_(plan.has_seams ? plan.pieces.size() : 0),
      seams_(4 * states_ * shares_.size()) {}

std::span<double> Ledger::slot(std::size_t piece, Side side, std::size_t which) {
  const std::size_t index = 4 * piece + 2 * which + static_cast<std::size_t>(side);
  // A path has one value for each step.
  return std::span(seams_).subspan(index * states_,
                                   which == 1 && pass_ == Pass::viterbi ? 1 : states_);
}

bool Ledger::is_head(std::size_t piece, std::size_t sequence) const {
  return plan_.pieces[piece].overlap > 0 && shares_[piece].entered == sequence;
}

void Ledger::set_head(std::size_t piece, double score) {
  shares_[piece].head = score == core::impossible ? score : score - shares_[piece].at_entry;
}

void Ledger::note_entry(std::size_t piece, std::size_t sequence, double score) {
  shares_[piece].entered = sequence;
  shares_[piece].at_entry = score;
}

void Ledger::note_end(std::size_t piece, std::size_t sequence, double score) {
  if (is_head(piece, sequence)) return set_head(piece, score);
  scores_[sequence] = score;
}

void Ledger::note_exit(std::size_t piece, std::size_t sequence, double score) {
  if (is_head(piece, sequence)) return set_head(piece, score);
  shares_[piece].left = sequence;
  shares_[piece].tail = score;
}

std::vector<std::size_t> Ledger::broken_seams() {
  std::unordered_set<std::size_t> impossible_sequences;
  for (const Shares& shares : shares_) {
    if (shares.head == core::impossible) impossible_sequences.insert(shares.entered);
    if (shares.tail == core::impossible) impossible_sequences.insert(shares.left);
  }
  std::vector<std::size_t> broken;
  for (std::size_t piece = 0; piece < shares_.size(); ++piece) {
    if (plan_.pieces[piece].overlap == 0 || impossible_sequences.contains(shares_[piece].entered))
      continue;
    bool agree = snapshots_agree(prediction(piece, Side::before), prediction(piece, Side::after));
    if (agree && runs_backward(pass_)) {
      // Going backward, an error in gamma is only ever shared out, so its size bounds the harm.
      const auto before = smoothed(piece, Side::before);
      const auto after = smoothed(piece, Side::after);
      double distance = 0;
      for (std::size_t j = 0; j < before.size(); ++j) distance += std::abs(before[j] - after[j]);
      agree = distance <= 4e-12;
    }
    if (!agree) broken.push_back(piece);
  }
  return broken;
}

std::vector<double> Ledger::scores() && {
  for (const Shares& shares : shares_) {
    scores_[shares.entered] += shares.head;
    scores_[shares.left] += shares.tail;
  }
  return std::move(scores_);
}

}  // namespace markova::hmm
