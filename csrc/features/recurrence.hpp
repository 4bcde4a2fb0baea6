// Tells rare features that come back, as words and products do, from ids that never do.
#pragma once

#include "features/columns.hpp"

namespace ocb {

class Recurrence {
 public:
  // Takes one context's rare features. True once enough of the latest contexts had a known one.
  bool add(SparseFeatures rare) {
    bool recurs = false;
    if (!rare.empty()) marks_.resize(kMarks);
    for (const SparseFeature& feature : rare) {
      const auto mark = static_cast<uint32_t>(feature.hash >> 32);
      recurs |= std::exchange(marks_[feature.hash % kMarks], mark) == mark;
    }
    share_ += (recurs - share_) / kMemory;
    return share_ > kLeastShare;
  }

  void serialize(Archive& archive) {
    archive("share", share_);
    archive("marks", marks_);
    archive.expect(marks_.empty() || marks_.size() == kMarks);
  }

 private:
  static constexpr size_t kMarks = 2048;
  // In contexts. It is long enough to pass over keys that are on their way to their own columns.
  static constexpr double kMemory = 1000, kLeastShare = 0.25;

  std::vector<uint32_t> marks_;
  double share_ = 0;
};

}  // namespace ocb
