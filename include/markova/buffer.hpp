#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace markova {
namespace detail {

void* allocate(std::size_t bytes);
void deallocate(void* memory, std::size_t bytes) noexcept;

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  BufferAllocator(const BufferAllocator<U>& /*other*/) noexcept {}

  T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept {
    detail::deallocate(memory, count * sizeof(T));
  }
  template <class U>
  void construct(U* place) noexcept {
    ::new (static_cast<void*>(place)) U;
  }
  friend bool operator==(BufferAllocator /*a*/, BufferAllocator /*b*/) { return true; }
};

}  // namespace detail

/// A std::vector for large results. Unlike one, `Buffer<T>(n)` leaves its elements unset: clearing
/// a result on one thread can take longer than computing it on all of them.
template <class T>
using Buffer = std::vector<T, detail::BufferAllocator<T>>;

}  // namespace markova
