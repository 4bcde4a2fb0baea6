#include "platform/fork.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "platform/system.hpp"

namespace ocb {

uint64_t fork_generation = 1;

namespace {

std::atomic<int> busy_threads{0};

void wait_until_idle() {
  while (busy_threads > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

void enter_child() {
  ++fork_generation;
  busy_threads = 0;
}

[[maybe_unused]] const bool registered = on_fork(wait_until_idle, enter_child);

}  // namespace

void delay_forks() { ++busy_threads; }
void allow_forks() { --busy_threads; }

}  // namespace ocb
