// Tells outcomes of one action in one context from the others.
#pragma once

#include "core/round.hpp"
#include "support/hash.hpp"

namespace ocb {

// It is a plain sum, to be quick on wide contexts, so it suits statistics and not lookups.
inline uint64_t features_digest(const Features& features) {
  return array_kernels().digest(features.values, features.keys, features.size);
}

inline uint64_t context_digest(const Round& round) {
  const uint64_t actions = round.actions->has_features() ? round.actions->unordered_digest() : 0;
  return scramble(actions + features_digest(round.context.features));
}

inline uint64_t play_digest(const Round& round, size_t action) {
  return hash_pair(features_digest(round.context.features), round.actions->key(action));
}

}  // namespace ocb
