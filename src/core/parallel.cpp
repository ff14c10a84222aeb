#include "core/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace markova::core {
namespace {

// Making an arena costs more than a small job, so each size is made once. They are never destroyed,
// since a worker may still be leaving one when the process exits.
tbb::task_arena& arena_of(std::size_t threads) {
  static std::mutex mutex;
  static auto* const arenas = new std::map<std::size_t, tbb::task_arena>;
  const std::scoped_lock lock(mutex);
  return arenas->try_emplace(threads, static_cast<int>(threads)).first->second;
}

// A fork copies oneTBB's account of its workers, and any lock that one of them holds, but not the
// workers. So the child of a process that has started the pool never enters it.
constinit std::atomic<bool> pool_is_started = false;
constinit std::atomic<bool> pool_is_lost = false;
constinit std::atomic<std::ptrdiff_t> fresh_threads_at_work = 0;

[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  pool_is_lost = pool_is_started.load();
  fresh_threads_at_work = 0;
});

// Starts threads for this call alone. Nested calls share the limit, and so get only idle cores.
void run_on_fresh_threads(std::size_t count, std::size_t threads,
                          const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto take_items = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < count &&
         fresh_threads_at_work + 1 < static_cast<std::ptrdiff_t>(threads)) {
    helpers.emplace_back([&] {
      take_items();
      --fresh_threads_at_work;
    });
    ++fresh_threads_at_work;
  }
  take_items();
  --fresh_threads_at_work;  // While this thread waits, its core is free for the helpers' own calls.
  helpers.clear();
  ++fresh_threads_at_work;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

std::size_t thread_count(std::size_t threads) {
  return threads > 0 ? threads : static_cast<std::size_t>(tbb::info::default_concurrency());
}

void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work) {
  if (count <= 1 || threads == 1) {
    for (std::size_t i = 0; i < count; ++i) work(i);
    return;
  }
  if (pool_is_lost) return run_on_fresh_threads(count, thread_count(threads), work);
  if (!pool_is_started) pool_is_started = true;
  const auto run = [&] {
    tbb::parallel_for(std::size_t{0}, count, work, tbb::simple_partitioner());
  };
  const std::size_t cores = thread_count(0);
  if (threads == 0 || threads == cores) {
    run();
    return;
  }
  threads = std::min(threads, count);
  // oneTBB starts no more threads than there are cores unless it is told to.
  std::optional<tbb::global_control> oversubscribe;
  if (threads > cores) oversubscribe.emplace(tbb::global_control::max_allowed_parallelism, threads);
  arena_of(threads).execute(run);
}

}  // namespace markova::core
