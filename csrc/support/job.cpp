#include "support/job.hpp"

#include <algorithm>

#include "platform/fork.hpp"

namespace ocb {

bool Job::advance() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kSlice{40}, kStride{1};
  // Rows can turn costly without notice, so the clock is read at least this often.
  constexpr size_t kLongestStride = 1024;

  if (resume_ && (pass_ > 0 || row_ > 0)) resume_();
  const auto start = Clock::now();
  for (auto before = start; pass_ < passes_.size();) {
    if (before - start > kSlice) return false;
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
