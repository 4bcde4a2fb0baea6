#include "oracles/outcome_fence.hpp"

#include <cmath>

namespace ocb {
namespace {

// More judge better, and more are forgotten at a restart. The few at either end are the suspects.
constexpr size_t kFirsts = 32, kSuspects = 2;
constexpr double kWidestGap = 1e150;

}  // namespace

OutcomeFence::Verdict OutcomeFence::add(double loss, bool is_first) {
  if (!is_reviewed_) {
    may_restart_ |= is_first;
    if (firsts_.empty() || loss != firsts_.back()) firsts_.push_back(loss);
    if (firsts_.size() < kFirsts) return {loss, false};
    const bool must_restart = review() && may_restart_;
    return {tamed(loss), must_restart};
  }
  if (!is_within(loss, gap_)) {
    gap_ = std::min(gap_ * gap_, kWidestGap);
    return {nearest(loss), false};
  }
  if (!is_within(loss, kLeastGap)) gap_ = kLeastGap;
  range_.include(loss);
  return {loss, false};
}

// True if any was wild.
bool OutcomeFence::review() {
  std::vector<double> losses = std::exchange(firsts_, {});
  std::ranges::sort(losses);
  range_.include(losses[kSuspects]), range_.include(losses[kFirsts - 1 - kSuspects]);
  const size_t wild =
      std::erase_if(losses, [&](double loss) { return !is_within(loss, kLeastGap); });
  range_.include(losses.front()), range_.include(losses.back());
  is_reviewed_ = true;
  return wild > 0;
}

void OutcomeFence::serialize(Archive& archive) {
  archive("range", range_);
  archive("gap", gap_);
  archive("firsts", firsts_);
  archive("is_reviewed", is_reviewed_);
  archive("may_restart", may_restart_);
  archive.expect(firsts_.size() < kFirsts && gap_ >= kLeastGap);
  archive.expect(is_reviewed_ == (range_.low() <= range_.high()));
  for (const double loss : firsts_) archive.expect(std::isfinite(loss));
}

}  // namespace ocb
