#include "markova/buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace markova::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
// An aligned allocation is several times slower than a plain one, and only vector code gains.
constexpr std::size_t smallest_aligned = 1024;

}  // namespace

void* allocate(std::size_t bytes) {
  if (bytes < smallest_aligned) return ::operator new(bytes);
  void* memory = ::operator new(bytes, std::align_val_t{cache_line});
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
  if (bytes < smallest_aligned) {
    ::operator delete(memory);
  } else {
    ::operator delete(memory, std::align_val_t{cache_line});
  }
}

}  // namespace markova::detail
