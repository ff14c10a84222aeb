#pragma once

#include <cstddef>
#include <functional>

namespace markova::core {

/// Calls `work(0)` to `work(count - 1)` on up to `threads` threads (0: every core the process may
/// use), in no set order, and rethrows one of the exceptions they throw. One item, or one thread,
/// runs in place and never wakes the pool. It also works in the child of a fork. This is the only
/// door to the threading library.
void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work);

/// `threads`, or for 0 the cores that the process may use.
std::size_t thread_count(std::size_t threads);

}  // namespace markova::core
