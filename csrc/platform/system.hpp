// What the engine needs of an operating system. No other file of C++ tells one from another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ocb {

// Has a fork call `before`, which may be null, and then `in_child`. False where there are no forks.
bool on_fork(void (*before)(), void (*in_child)());

// 64 random bits.
uint64_t fresh_seed();

// On large blocks, small pages cost more in faults and lookups than the work does.
inline constexpr size_t kHugePageBytes = 2 << 20;
void prefer_huge_pages(void* data, size_t bytes);

// Reads all of `text` as std::from_chars does, whatever the locale. It must not be empty.
bool parse_double(std::string_view text, double& value);

}  // namespace ocb
