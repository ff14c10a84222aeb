#include "core/parallel.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <stdexcept>
#include <thread>
#include <vector>

namespace markova::test {
namespace {

// It returns only if all the items run at once.
void meet(std::size_t threads) {
  std::barrier everyone(static_cast<std::ptrdiff_t>(threads));
  core::parallel_for(threads, threads, [&](std::size_t) { everyone.arrive_and_wait(); });
}

bool runs_nested_items_once() {
  std::vector<std::atomic<int>> runs(600);
  core::parallel_for(20, 0, [&](std::size_t i) {
    core::parallel_for(30, 0, [&](std::size_t j) { ++runs[30 * i + j]; });
  });
  return std::ranges::all_of(runs, [](const std::atomic<int>& count) { return count == 1; });
}

bool passes_on_an_exception() {
  try {
    core::parallel_for(100, 3, [](std::size_t i) {
      if (i % 7 == 6) throw std::out_of_range("an item");
    });
  } catch (const std::out_of_range&) {
    return true;
  }
  return false;
}

// The status of a child that checks its threads, and then those of its own descendants.
int status_of_child(int generations) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // Ends a child whose threads never meet.
    meet(3);
    const bool right = runs_nested_items_once() && passes_on_an_exception();
    meet(3);
    _exit(right && (generations == 1 || status_of_child(generations - 1) == 0) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST(Threads, WorkOnBothSidesOfAFork) {
  for (int round = 0; round < 5; ++round) {
    EXPECT_TRUE(runs_nested_items_once());
    EXPECT_TRUE(passes_on_an_exception());
    ASSERT_EQ(status_of_child(2), 0);
  }
}

TEST(Threads, WorkAfterAForkDuringALoop) {
  std::atomic<bool> stop = false;
  std::barrier inside(2);
  const std::jthread busy([&] {
    core::parallel_for(8, 3, [&](std::size_t i) {
      if (i == 0) inside.arrive_and_wait();
      stop.wait(false);
    });
  });
  inside.arrive_and_wait();
  EXPECT_EQ(status_of_child(1), 0);
  stop = true;
  stop.notify_all();
}

}  // namespace
}  // namespace markova::test
