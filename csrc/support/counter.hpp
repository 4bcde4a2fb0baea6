// Numbers that are each given out once in a process, to any thread and without a lock.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ocb {

// The first of `count` consecutive positive numbers. Each `Use` counts by itself.
template <class Use>
uint64_t take_numbers(size_t count) {
  // Each thread reserves this many at a time, so that threads seldom share a cache line. It is
  // prime, so that threads that take one number each still spread evenly over any remainders.
  constexpr size_t kBlock = 4093;
  static std::atomic<uint64_t> reserved{1};
  thread_local struct {
    uint64_t next, end;
  } block{};
  auto [next, end] = block;
  if (end - next < count) [[unlikely]] {
    const size_t size = std::max(count, kBlock);
    next = reserved.fetch_add(size, std::memory_order_relaxed);
    end = next + size;
  }
  block = {next + count, end};
  return next;
}

}  // namespace ocb
