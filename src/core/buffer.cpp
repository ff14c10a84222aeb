#include "markova/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <new>
#include <utility>

namespace markova::detail {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr std::size_t huge_page = std::size_t{2} << 20U;
// An aligned allocation is several times slower than a plain one, and only vector code gains.
constexpr std::size_t smallest_aligned = 1024;

// The system clears every fresh page, which can cost as much as filling it with results. So the
// last few large buffers are kept for the next call or iteration, which asks for the same sizes.
class Spares {
 public:
  static bool suits(std::size_t bytes) { return bytes >= huge_page / 2 && bytes <= most_bytes; }

  void* take(std::size_t bytes) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    auto* found =
        lock ? std::ranges::find(newest_first_, bytes, &Spare::bytes) : newest_first_.end();
    if (found == newest_first_.end()) return nullptr;
    std::rotate(found, found + 1, newest_first_.end());
    return std::exchange(newest_first_.back(), {}).memory;
  }

  // It never waits, since a lock that was held at a fork stays held in the child.
  bool keep(void* memory, std::size_t bytes) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    std::rotate(newest_first_.begin(), newest_first_.end() - 1, newest_first_.end());
    ::operator delete(std::exchange(newest_first_.front(), {memory, bytes}).memory, cache_line);
    std::size_t total = 0;
    for (Spare& spare : newest_first_) {
      total += spare.bytes;
      if (total > most_bytes) ::operator delete(std::exchange(spare, {}).memory, cache_line);
    }
    return true;
  }

 private:
  static constexpr std::size_t most_bytes = std::size_t{64} << 20U;
  struct Spare {
    void* memory = nullptr;
    std::size_t bytes = 0;
  };

  std::mutex mutex_;
  std::array<Spare, 8> newest_first_ = {};
};

constinit Spares spares;

}  // namespace

void* allocate(std::size_t bytes) {
  if (bytes < smallest_aligned) return ::operator new(bytes);
  if (void* spare = Spares::suits(bytes) ? spares.take(bytes) : nullptr) return spare;
  void* memory = ::operator new(bytes, cache_line);
#ifdef MADV_HUGEPAGE
  // Faulting in a result 4 kB at a time costs more than computing it.
  if (bytes >= 2 * huge_page) {
    const std::size_t skip = -reinterpret_cast<std::size_t>(memory) % huge_page;
    madvise(static_cast<char*>(memory) + skip, (bytes - skip) / huge_page * huge_page,
            MADV_HUGEPAGE);
  }
#endif
  return memory;
}

void deallocate(void* memory, std::size_t bytes) noexcept {
  if (bytes < smallest_aligned) return ::operator delete(memory);
  if (!Spares::suits(bytes) || !spares.keep(memory, bytes)) ::operator delete(memory, cache_line);
}

}  // namespace markova::detail
