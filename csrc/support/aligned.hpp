// Storage for the padded rows that kernels load whole vectors from.
#pragma once

#include <new>
#include <vector>

#include "support/simd_path.hpp"

namespace ocb {

template <class T>
struct RowAllocator {
  using value_type = T;

  RowAllocator() = default;
  template <class Other>
  RowAllocator(const RowAllocator<Other>&) {}

  T* allocate(size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{kRowBytes}));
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
T* room(Aligned<T>& scratch, size_t count) {
  const size_t needed = padded<float>(count);
  if (scratch.size() < needed) scratch.resize(needed);
  return scratch.data();
}

}  // namespace ocb
