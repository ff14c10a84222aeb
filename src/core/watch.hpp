#pragma once

#include <atomic>
#include <chrono>
#include <optional>

namespace markova::core {

/// Unwinds work that was asked to stop. It is not an Error, and never leaves the library.
struct Interrupted {};

/// What long loops look at to learn that they should stop.
struct Watch {
  using Clock = std::chrono::steady_clock;

  const std::atomic<bool>* flag = nullptr;
  std::optional<Clock::time_point> deadline = {};

  bool expired() const {
    return (flag != nullptr && flag->load(std::memory_order_relaxed)) ||
           (deadline && Clock::now() > *deadline);
  }
  void check() const {
    if (expired()) throw Interrupted();  // NOLINT(bugprone-std-exception-baseclass): see above.
  }
};

}  // namespace markova::core
