#pragma once

#include <functional>
#include <span>
#include <vector>

#include "hmm/training/monitor.hpp"

namespace markova::hmm {

/// Climbs closer than this in log-likelihood are taken for the same maximum.
inline constexpr double same_maximum = 0.01;
/// The share of the progress bar that the search gets.
inline constexpr double search_share = 0.7;
/// The most iterations of one of its climbs.
inline constexpr std::size_t longest_exploration = 270;

/// Puts the best first.
void rank(std::vector<Climb>& climbs);

/// Explores one set of data, small enough that each climb runs on one thread. Its lists of climbs
/// are ranked.
class Explorer {
 public:
  /// All but `stopping` must outlive it.
  Explorer(const TrainingData& data, const Trainer& whole, const Estimate& blank,
           const FitOptions& options, const Stopping& stopping, Monitor& monitor);

  /// Each start is passed through `open`, if there is one.
  std::vector<Climb> from_starts(const std::function<Estimate(const Estimate&)>& open = {});
  /// From where climbs on other data ended.
  std::vector<Climb> from(std::span<const Climb> earlier);
  std::vector<Climb> from(std::span<const Estimate> starts);
  /// Tries ways out of the best maximum, and adds any better that it finds.
  void improve(std::vector<Climb>& climbs);

 private:
  using Make = std::function<Estimate(std::size_t)>;

  bool try_other_moves(std::vector<Climb>& climbs, std::size_t round);
  void try_other_first_states(std::vector<Climb>& climbs);
  static bool admit(std::vector<Climb> entrants, std::vector<Climb>& climbs);
  std::vector<Climb> race(std::size_t count, const Make& make, const Climb* to_beat = nullptr);

  Trainer trainer_;
  std::size_t threads_;
  const Estimate& blank_;
  const FitOptions& options_;
  Monitor& monitor_;
  Stopping stopping_;
  std::size_t states_;
  Array features_;
  std::size_t breadth_;
  double trivial_ = core::impossible;
  double done_ = 0;
};

}  // namespace markova::hmm
