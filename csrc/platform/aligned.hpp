// Storage for the padded rows that kernels load whole vectors from.
#pragma once

#include <cstdint>
#include <new>
#include <vector>

#include "platform/simd_path.hpp"
#include "platform/system.hpp"

namespace ocb {

template <class T>
struct RowAllocator {
  using value_type = T;

  RowAllocator() = default;
  template <class Other>
  RowAllocator(const RowAllocator<Other>&) {}

  T* allocate(size_t count) {
    void* data = ::operator new(count * sizeof(T), std::align_val_t{kRowBytes});
    if (count * sizeof(T) >= kHugePageBytes) prefer_huge_pages(data, count * sizeof(T));
    return static_cast<T*>(data);
  }
  void deallocate(T* data, size_t) { ::operator delete(data, std::align_val_t{kRowBytes}); }
  bool operator==(const RowAllocator&) const = default;
};

template <class T>
using Aligned = std::vector<T, RowAllocator<T>>;

// `count` rounded up to whole cache lines of T.
template <class T>
constexpr size_t padded(size_t count) {
  constexpr size_t kLine = kRowBytes / sizeof(T);
  return (count + kLine - 1) / kLine * kLine;
}

// Scratch space with room for `count` values and for a kernel's last vector.
template <class T>
[[gnu::always_inline]] inline T* room(Aligned<T>& scratch, size_t count) {
  const size_t needed = padded<float>(count);
  if (scratch.size() < needed) [[unlikely]]
    scratch.resize(needed);
  return scratch.data();
}

}  // namespace ocb
