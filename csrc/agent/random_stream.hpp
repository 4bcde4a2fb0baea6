// A learner's source of random numbers.
#pragma once

#include "agent/keyed_draws.hpp"
#include "platform/fork.hpp"
#include "support/random.hpp"

namespace ocb {

// Unless it is seeded, it starts afresh in each process, so that workers do not explore in step.
class RandomStream {
 public:
  void seed(uint64_t seed) {
    generator_ = Random(seed);
    seeded_ = true;
  }

  // A seed for a copy: another on each call, and this stream's own draws do not change.
  uint64_t spawn_seed() {
    return seeded_ ? hash_pair(Random(generator_).bits(), ++spawned_) : fresh_seed();
  }

  // In [0, 1).
  double uniform() {
    start();
    return generator_.uniform();
  }
  // Copies that are made after this draw alike.
  void start() {
    if (!seeded_ && generation_ != fork_generation) [[unlikely]] {
      generator_ = Random(fresh_seed());
      generation_ = fork_generation;
    }
  }
  void skip(size_t draws) {
    for (size_t draw = 0; draw < draws; ++draw) generator_.bits();
  }

  // The salt sets one learner's keyed draws apart from another's. Copies keep it, whatever their
  // seed, so that all workers give a key the same action.
  void choose_salt() { salt_ = seeded_ ? scramble(~Random(generator_).bits()) : fresh_seed(); }
  KeyedDraws keyed(uint64_t key) const { return KeyedDraws(hash_pair(salt_, key)); }

  // Takes back the draws made since `earlier` was copied.
  void rewind(const RandomStream& earlier) {
    generator_ = earlier.generator_;
    generation_ = earlier.generation_;
  }

  void serialize(Archive& archive) {
    archive("seeded", seeded_);
    if (seeded_) archive("generator", generator_), archive("spawned", spawned_);
    if (!archive.optional("salt", salt_)) salt_ = 0;
  }

 private:
  Random generator_;
  bool seeded_ = false;
  uint64_t spawned_ = 0, salt_ = 0;
  uint64_t generation_ = 0;  // the process in which an unseeded stream was started
};

}  // namespace ocb
