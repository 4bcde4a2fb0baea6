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

  const double* values = nullptr;
  size_t rows = 0, width = 0;
  uint64_t first_serial = 0;
  const ActionSet* actions = nullptr;
};

}  // namespace ocb
