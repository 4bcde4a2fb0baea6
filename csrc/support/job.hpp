// Bulk work that runs in short slices, so that the host can handle Ctrl-C between them.
#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "support/model_lock.hpp"

namespace ocb {

class Job {
 public:
  using Work = std::function<void(size_t begin, size_t end)>;

  // Adds a pass over `count` rows, to start when the earlier passes are complete.
  void then(size_t count, Work work) { passes_.push_back({count, std::move(work)}); }
  void then(std::function<void()> step) {
    then(1, [step = std::move(step)](size_t, size_t) { step(); });
  }
  // Adds a step to take until it returns true. It may give up the lock, which ends the slice.
  void repeat(std::function<bool()> step) { passes_.push_back({0, {}, std::move(step)}); }
  // Adds these jobs, to run side by side. They must be independent, and run no host code.
  void then_together(std::vector<Job*> jobs);

  // The host holds this when it calls `advance`.
  void guard_with(ModelLock* lock) { lock_ = lock; }
  ModelLock& lock() const { return *lock_; }

  // `step` runs before every slice but the first.
  void on_resuming(std::function<void()> step) { resume_ = std::move(step); }
  void on_failure(std::function<void()> step) { undo_ = std::move(step); }

  // To be called when `advance` throws or the host gives up.
  void abandon() const {
    if (undo_) undo_();
  }

  // Works for about one slice. True once nothing is left.
  bool advance(std::chrono::milliseconds slice = std::chrono::milliseconds{40});
  // The same, then ends the caller's `delay_forks` however the slice ended.
  bool advance_and_allow_forks();

 private:
  struct Pass {
    size_t count;
    Work work;
    std::function<bool()> repeated = {};  // in place of both
  };

  std::vector<Pass> passes_;
  std::function<void()> resume_, undo_;
  ModelLock* lock_ = nullptr;
  size_t pass_ = 0, row_ = 0, stride_ = 1;
};

}  // namespace ocb
