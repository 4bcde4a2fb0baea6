// How late outcomes arrive, counted in decisions, and whether that depends on what they are.
#pragma once

#include <array>

#include "support/archive.hpp"

namespace ocb {

class Lateness {
 public:
  // `newest` is the highest number that had an outcome before. If it is above `sequence`, this one
  // is overtaken.
  void add(uint64_t lateness, uint64_t sequence, uint64_t newest, double loss) {
    const bool overtaken = sequence < newest;
    if (overtaken_.count + leading_.count == 0) origin_ = loss;
    loss -= origin_;
    if (run_.count > 0 || sequence > newest + 1) follow_run(sequence, newest, loss);
    Group& group = overtaken ? overtaken_ : leading_;
    group.count += 1, group.sum += loss, squares_ += loss * loss;
    lateness_sum_ += static_cast<double>(lateness);
    if (overtaken) count_overtaken(lateness);
    if (overtaken_.count + leading_.count > window_) fade();
  }

  double mean() const { return lateness_sum_ / (overtaken_.count + leading_.count + 1); }
  // How many decisions to wait for a missing outcome: 0 unless late ones differ from early ones.
  uint64_t patience() const { return patience_; }
  // Whether a run of equal and unusual outcomes is coming while most decisions get none, as when
  // only clicks have come. It is too soon to tell until several late ones have. Workers use the
  // same numbers, so among theirs it does not show how many are missing.
  bool only_prompt_ones(uint64_t newest) const {
    return run_.count > kFewest && run_.overtaken < kInterval &&
           (run_.is_unordered || 2 * run_.count < static_cast<double>(newest - run_.start));
  }
  // For an outcome without a number, which may be one of those that seem to be missing.
  void end_run() { run_.count = 0; }

  void serialize(Archive& archive);

 private:
  static constexpr size_t kBucketsAnOctave = 4;
  static constexpr double kShortestWindow = 8192;
  // A group with fewer outcomes says nothing. The groups are compared once in so many late ones.
  static constexpr double kFewest = 4;
  static constexpr uint64_t kInterval = 8;

  struct Group {
    double count = 0, sum = 0;
  };

  struct Run {
    double loss = 0, count = 0;
    uint64_t start = 0, overtaken = 0;
    bool is_unordered = false;
  };

  void follow_run(uint64_t sequence, uint64_t newest, double loss);
  void count_overtaken(uint64_t lateness);
  void fade();
  void find_patience();

  Group leading_, overtaken_;
  double origin_ = 0, squares_ = 0, lateness_sum_ = 0;
  double window_ = kShortestWindow;  // older outcomes count half with each
  uint64_t patience_ = 0;
  Run run_;
  std::array<double, 32 * kBucketsAnOctave> histogram_{};  // of the overtaken ones
};

}  // namespace ocb
