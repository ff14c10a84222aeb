#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include "hmm/engine/plan.hpp"

namespace markova::hmm {

/// What the pieces of a plan report: their scores, and what each found at its seams.
///
/// A sequence's first piece starts from the truth, so its prediction at the next seam is true; if
/// the next piece's guess had come to the same, that piece is right too, and so on. Smoothed
/// probabilities and paths follow in the same way from the last piece back.
class Ledger {
 public:
  enum class Side : std::uint8_t { before, after };

  Ledger(const Problem& problem, Pass pass, const Plan& plan);

  /// Room for what the piece on one side of the seam that begins `piece` found there.
  std::span<double> prediction(std::size_t piece, Side side) { return slot(piece, side, 0); }
  std::span<double> smoothed(std::size_t piece, Side side) { return slot(piece, side, 1); }

  /// A lane's running score at the seam that begins its piece, where a sequence ends in the piece,
  /// and at the seam that ends it.
  void note_entry(std::size_t piece, std::size_t sequence, double score);
  void note_end(std::size_t piece, std::size_t sequence, double score);
  void note_exit(std::size_t piece, std::size_t sequence, double score);
  void note_impossible() { impossible_ = true; }

  /// Some lane ran out of possible states. A guess allows all that the truth does, so this is true
  /// of a sequence whether or not the seams agree.
  bool impossible() const { return impossible_; }
  /// The pieces that begin at a seam whose two sides differ.
  std::vector<std::size_t> broken_seams();
  std::vector<double> scores() &&;

 private:
  // A piece's share of the sequence that it enters by a seam, and of one that it only leaves by
  // one.
  struct Shares {
    std::size_t entered = 0;
    std::size_t left = 0;
    double at_entry = 0;
    double head = 0;
    double tail = 0;
  };

  std::span<double> slot(std::size_t piece, Side side, std::size_t which);
  bool is_head(std::size_t piece, std::size_t sequence) const;
  void set_head(std::size_t piece, double score);

  const Plan& plan_;
  Pass pass_;
  std::size_t states_;
  std::vector<double> scores_;
  std::vector<Shares> shares_;
  Buffer<double> seams_;
  std::atomic<bool> impossible_ = false;
};

}  // namespace markova::hmm
