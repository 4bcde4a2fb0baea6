#include "platform/threads.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "platform/system.hpp"

namespace ocb {
namespace {

std::atomic<size_t> wanted_threads{1};

void pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Spins for a moment, since rounds follow each other within microseconds. False if it gave up.
template <class Ready>
bool spin_until(Ready ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  do {
    for (int i = 0; i < 32; ++i, pause()) {
      if (ready()) return true;
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

class Pool {
 public:
  using Run = void (*)(const void*, size_t, size_t);

  // False if another call has the pool.
  bool run(size_t tasks, size_t threads, Run run, const void* work) {
    if (taken_.exchange(true)) return false;
    hire(threads);
    team_ = std::min(threads, hired_);
    run_ = run, work_ = work;
    for (size_t worker = 0; worker < team_; ++worker) {
      shares_[worker].next.store(tasks * worker / team_, std::memory_order_relaxed);
      shares_[worker].end = tasks * (worker + 1) / team_;
    }
    open_ = true;
    ++job_;
    if (sleepers_ > 0) {
      const std::lock_guard lock(mutex_);
      alarm_.notify_all();
    }
    take_tasks(0);
    // A worker that has not woken yet is not waited for: its share has been taken.
    open_ = false;
    while (!spin_until([&] { return inside_ == 0; })) std::this_thread::yield();
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    taken_ = false;
    if (failure) std::rethrow_exception(failure);
    return true;
  }

 private:
  struct alignas(64) Share {
    std::atomic<size_t> next;
    size_t end;
  };

  void hire(size_t threads) {
    try {
      for (; hired_ < threads; ++hired_) std::thread(&Pool::serve, this, hired_).detach();
    } catch (const std::system_error&) {
      // The process may not have more threads; those that it has do the work.
    }
  }

  // Each worker starts on the same share every time, which keeps that data in its own cache.
  void take_tasks(size_t worker) {
    try {
      for (size_t offset = 0; offset < team_; ++offset) {
        Share& share = shares_[(worker + offset) % team_];
        for (size_t task; (task = share.next++) < share.end;) run_(work_, task, worker);
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
  }

  void serve(size_t worker) {
    for (uint64_t seen = 0;;) {
      const auto called = [&] { return job_ != seen && worker < wanted_threads; };
      if (!spin_until(called)) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        alarm_.wait(lock, called);
        --sleepers_;
      }
      seen = job_;
      ++inside_;
      if (open_ && worker < team_) take_tasks(worker);
      --inside_;
    }
  }

  std::atomic<bool> taken_{false}, open_{false};
  std::atomic<uint64_t> job_{0};
  std::atomic<int> inside_{0}, sleepers_{0};
  std::mutex mutex_;
  std::condition_variable alarm_;
  size_t hired_ = 1, team_ = 1;
  Run run_ = nullptr;
  const void* work_ = nullptr;
  std::exception_ptr failure_;
  Share shares_[kMostThreads];
};

// Never destroyed: its threads outlive every caller. A child has none of them, and starts afresh.
Pool* const pool = new Pool;
[[maybe_unused]] const bool registered = on_fork(nullptr, [] { new (pool) Pool; });

}  // namespace

size_t thread_count() { return wanted_threads; }
void set_thread_count(size_t count) { wanted_threads = std::clamp<size_t>(count, 1, kMostThreads); }

void detail::run_tasks(size_t tasks, size_t most_workers, Pool::Run run, const void* work) {
  const size_t threads = std::min({thread_count(), most_workers, tasks});
  if (threads > 1 && pool->run(tasks, threads, run, work)) return;
  for (size_t task = 0; task < tasks; ++task) run(work, task, 0);
}

}  // namespace ocb
