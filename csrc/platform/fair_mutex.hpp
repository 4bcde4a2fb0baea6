// The lock that lets threads share a learner.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "platform/fork.hpp"

namespace ocb {

// `try_enter` and `leave` rely on the host's own lock (the GIL); `wait` is called without it.
class FairMutex {
 public:
  // Unless `patient`, this may overtake threads that are waiting.
  bool try_enter(bool patient) {
    if (generation_ != fork_generation) forget_other_threads();
    if ((patient && waiting_ > 0) || !mutex_.try_lock()) return false;
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    return true;
  }

  void wait() {
    ++waiting_;
    // Whoever holds the queue is next, so a long call cannot retake the lock for ever.
    const std::lock_guard next(queue_);
    mutex_.lock();
    holder_ = std::this_thread::get_id();
    --waiting_;
  }

  void leave() {
    holder_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }

  bool is_wanted() const { return waiting_ > 0; }
  bool held_here() const { return holder_ == std::this_thread::get_id(); }

 private:
  void forget_other_threads() {
    generation_ = fork_generation;
    waiting_ = 0;
    std::construct_at(&queue_);
    if (held_here()) return;
    std::construct_at(&mutex_);
    holder_ = std::thread::id{};
  }

  std::mutex mutex_, queue_;
  std::atomic<std::thread::id> holder_{};
  std::atomic<int> waiting_{0};
  uint64_t generation_ = fork_generation;
};

}  // namespace ocb
