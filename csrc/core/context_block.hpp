// The rounds that a batch is about to ask for, so that a model can work on them together.
#pragma once

#include "core/round.hpp"

namespace ocb {

// Empty unless the contexts are vectors and all rounds offer the same actions.
struct ContextBlock {
  Context operator[](size_t row) const {
    Context context{ContextKind::dense, {values + row * width, nullptr, width}};
    context.serial = first_serial + row;
    return context;
  }
  // To be called for each row while it is worked on, so that the next block is then at hand.
  void fetch_ahead(size_t row) const {
    for (size_t at = row * row_bytes; at < (row + 1) * row_bytes; at += kRowBytes) {
      __builtin_prefetch(next + at, 0, 2);
      if (next_copy) __builtin_prefetch(next_copy + at, 0, 2);
    }
  }

  const double* values = nullptr;
  size_t rows = 0, width = 0;
  uint64_t first_serial = 0;
  const ActionSet* actions = nullptr;
  const char* next = nullptr;       // in the caller's array
  const char* next_copy = nullptr;  // where a decision will keep it, if anywhere
  size_t row_bytes = 0;             // 0 unless its rows are contiguous
};

}  // namespace ocb
