#include "support/random.hpp"

#include <atomic>

#include "platform/fork.hpp"
#include "support/counter.hpp"

namespace ocb {

int64_t take_ids(size_t count) {
  // Threads that both draw an origin are as unlikely to repeat an id as two processes are.
  static std::atomic<uint64_t> generation{0}, origin{0};
  if (generation != fork_generation) {
    origin = fresh_seed() >> 2;
    generation = fork_generation;
  }
  return static_cast<int64_t>(origin + take_numbers<struct Ids>(count));
}

}  // namespace ocb
