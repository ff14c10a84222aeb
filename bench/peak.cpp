// Prints the processor's double-precision peak in GFLOP/s: multiply-adds on registers alone.
// usage: markova_peak THREADS VECTOR_TARGET

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

// SVE vectors cannot be array elements.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace peak::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Returns the number of floating-point operations done.
double multiply_and_add(std::size_t rounds) {
  // Enough independent sums to hide the latency, and few enough for sixteen registers.
  constexpr std::size_t chains = 12;
  const hn::ScalableTag<double> d;
  volatile double opaque = 0.5;
  const auto factor = hn::Set(d, opaque);
  hn::Vec<decltype(d)> sums[chains];
  for (auto& sum : sums) sum = hn::Set(d, opaque);
  for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (auto& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  for (const auto& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(d, sum));
  return static_cast<double>(2 * rounds * chains * hn::Lanes(d));
}

}  // namespace peak::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace peak {

HWY_EXPORT(multiply_and_add);

bool choose_target(std::string_view name) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (name == hwy::TargetName(target)) {
      hwy::SetSupportedTargetsForTest(target);
      return true;
    }
  }
  return false;
}

double gigaflops(std::size_t threads) {
  constexpr std::size_t rounds = 20'000'000;
  std::vector<double> operations(threads);
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (double& done : operations) {
      workers.emplace_back([&done] { done = HWY_DYNAMIC_DISPATCH(multiply_and_add)(rounds); });
    }
  }
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
  return operations[0] * static_cast<double>(threads) / taken.count();
}

}  // namespace peak

int main(int argc, char** argv) {
  const long threads = argc == 3 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (threads < 1 || !peak::choose_target(argv[2])) {
    std::fputs("usage: markova_peak THREADS VECTOR_TARGET (one that this processor has)\n", stderr);
    return 2;
  }
  constexpr int trials = 20;
  double best = 0;
  for (int trial = 0; trial < trials; ++trial) best = std::max(best, peak::gigaflops(threads));
  std::printf("%.2f\n", best);
}
#endif
