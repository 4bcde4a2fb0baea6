// The lock of one model, and what batches need to know of its users.
#pragma once

#include <cstdint>

#include "platform/fair_mutex.hpp"

namespace ocb {

// Only its holder may use the fields.
struct ModelLock : FairMutex {
  uint64_t revision = 0;      // how often it was taken by a caller who may have changed the model
  bool is_contended = false;  // whether a batch has had to wait for it
};

}  // namespace ocb
