#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace markova::core {

/// A value derived from an immutable object, made on first use by whichever thread asks.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(Make make) const {
    if (!ready_.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(mutex_);
      if (!value_) value_.emplace(make());
      ready_.store(true, std::memory_order_release);
    }
    return *value_;  // NOLINT(bugprone-unchecked-optional-access): ready_ says that it is set.
  }

 private:
  mutable std::atomic<bool> ready_ = false;
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace markova::core
