#include "support/job.hpp"

#include <algorithm>

#include "platform/fork.hpp"
#include "platform/threads.hpp"

namespace ocb {

void Job::then_together(std::vector<Job*> jobs) {
  // They take turns this long, so that all end at about the same time on any number of threads.
  constexpr std::chrono::milliseconds kTurn{5};
  repeat([jobs, kTurn]() mutable {
    const size_t count = std::min(thread_count(), jobs.size());
    parallel_for_among(count, count, [&](size_t task, size_t) {
      if (jobs[task]->advance(kTurn)) jobs[task] = nullptr;
    });
    std::rotate(jobs.begin(), jobs.begin() + static_cast<ptrdiff_t>(count), jobs.end());
    std::erase(jobs, nullptr);
    return jobs.empty();
  });
}

bool Job::advance(std::chrono::milliseconds slice) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kStride{1};
  // Rows can turn costly without notice, so the clock is read at least this often.
  constexpr size_t kLongestStride = 1024;

  if (resume_ && (pass_ > 0 || row_ > 0)) resume_();
  const auto start = Clock::now();
  for (auto before = start; pass_ < passes_.size();) {
    if (before - start > slice) return false;
    const Pass& pass = passes_[pass_];
    if (pass.repeated) {
      pass_ += pass.repeated();
      if (!lock_->held_here()) return pass_ == passes_.size();
      before = Clock::now();
      continue;
    }
    const size_t end = std::min(pass.count, row_ + stride_);
    if (row_ < end) pass.work(row_, end);
    row_ = end;
    const auto after = Clock::now();
    stride_ = after - before < kStride ? std::min(stride_ * 4, kLongestStride) : stride_ / 2 + 1;
    before = after;
    if (row_ == pass.count) ++pass_, row_ = 0, stride_ = 1;
  }
  return true;
}

bool Job::advance_and_allow_forks() {
  struct Allow {
    ~Allow() { allow_forks(); }
  } on_return;
  return advance();
}

}  // namespace ocb
