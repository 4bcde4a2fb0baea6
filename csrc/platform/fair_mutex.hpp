// The lock that lets threads share a learner.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "platform/fork.hpp"

namespace ocb {

// The host must not fork while a thread is in `try_enter`. Python forks only once its other threads
// have stopped or given up the GIL, which they do for `wait` alone.
class FairMutex {
 public:
  // Unless `patient`, this may overtake threads that are waiting.
  bool try_enter(bool patient) {
    if (generation_ != fork_generation) [[unlikely]]
      forget_other_threads();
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
  // The first thread to come after a fork does it, and any others wait for that.
  [[gnu::noinline]] void forget_other_threads() {
    constexpr uint64_t kUnderWay = 0;
    for (uint64_t seen; (seen = generation_) != fork_generation; std::this_thread::yield()) {
      if (seen == kUnderWay || !generation_.compare_exchange_strong(seen, kUnderWay)) continue;
      waiting_ = 0;
      std::construct_at(&queue_);
      if (!held_here()) {
        std::construct_at(&mutex_);
        holder_ = std::thread::id{};
      }
      generation_ = fork_generation;
    }
  }

  std::mutex mutex_, queue_;
  std::atomic<std::thread::id> holder_{};
  std::atomic<int> waiting_{0};
  std::atomic<uint64_t> generation_{fork_generation};
};

}  // namespace ocb
