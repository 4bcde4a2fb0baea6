// A small thread pool that, unlike OpenMP's, still works in a forked child.
#pragma once

#include <cstddef>

namespace ocb {

inline constexpr size_t kMostThreads = 256;

size_t thread_count();
void set_thread_count(size_t count);

namespace detail {
void run_tasks(size_t tasks, size_t most_workers, void (*run)(const void*, size_t, size_t),
               const void* work);
}

// Calls `work(task, worker)` for each task, with `worker` below `most_workers` and distinct among
// calls that overlap. Which worker gets which task varies, so results must not depend on it.
// Runs inline if the pool is taken.
template <class Work>
void parallel_for_among(size_t most_workers, size_t tasks, const Work& work) {
  const auto run = [](const void* erased, size_t task, size_t worker) {
    (*static_cast<const Work*>(erased))(task, worker);
  };
  detail::run_tasks(tasks, most_workers, run, &work);
}

// The same among up to kMostThreads, and inline if the whole job is worth under some microseconds.
template <class Work>
void parallel_for(size_t tasks, double nanoseconds, const Work& work) {
  if (tasks >= 2 && nanoseconds >= 5000) return parallel_for_among(kMostThreads, tasks, work);
  for (size_t task = 0; task < tasks; ++task) work(task, size_t{0});
}

}  // namespace ocb
