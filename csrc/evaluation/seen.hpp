// Knows a log whose events a learner has learned, from a small sample of those events.
//
// Equal events prove nothing, since a log may have few distinct ones, or the same users on the same
// arms every day. So the evidence is a bet that, where a sampled situation recurs, so do its action
// and outcome. A fair bet multiplies its stake by x with a chance of at most 1 / x.
#pragma once

#include <bit>
#include <bitset>
#include <unordered_map>

#include "agent/observer.hpp"
#include "core/decision.hpp"
#include "core/logged.hpp"
#include "core/rounds.hpp"
#include "support/job.hpp"

namespace ocb {

// Rolling digests of a stream of events.
class EventDigest {
 public:
  // A digest of the action played and its loss.
  static uint32_t feedback(const Round& round, size_t action, double loss) {
    const uint64_t bits = std::bit_cast<uint32_t>(static_cast<float>(loss) + 0.0f);
    return static_cast<uint32_t>(scramble(round.actions->key(action) * kGoldenRatio + bits + 1));
  }

  void add(uint32_t feedback, double loss) {
    // Old events shift out only as the outcome changes, so that rare clicks still tell logs apart.
    const bool changed = static_cast<float>(loss) != loss_;
    recent_ = (recent_ << 3 * changed) + feedback * kGoldenRatio;
    changes_ += changed;
    total_ += feedback;
    loss_ = static_cast<float>(loss);
  }
  // A digest of the latest events, or 0 while there are too few to mean anything.
  uint64_t recent() const { return changes_ >= 8 ? recent_ : 0; }
  // A digest of all of them, in any order.
  uint64_t total() const { return total_; }

  void serialize(Archive& archive) {
    archive("recent", recent_);
    archive("total", total_);
    archive("changes", changes_);
    archive("loss", loss_);
  }

 private:
  uint64_t recent_ = 0, total_ = 0, changes_ = 0;
  float loss_ = 0;
};

// The sample. Of n events it reads about 16 sqrt(n) contexts, and keeps at most 36 KiB.
class SeenEvents final : public Observer {
 public:
  void observe(const Round& round, const Outcome& outcome) override {
    const uint32_t feedback = EventDigest::feedback(round, outcome.action, outcome.loss);
    if (skip_-- == 0) sample(round, feedback);
    digest_.add(feedback, outcome.loss);
  }
  void serialize(Archive& archive) override;

 private:
  friend class Overlap;
  // The first of `samples_` are a ring of the latest, and the rest a reservoir of the older.
  static constexpr size_t kLatest = 256, kOlder = 2048;
  struct Sample {
    uint64_t recent;
    uint32_t context, feedback;
  };

  void sample(const Round& round, uint32_t feedback);

  EventDigest digest_;
  uint64_t skip_ = 0, sampled_ = 0;
  std::vector<Sample> samples_;
};

// Weighs the evidence that a log shares events with those that were seen.
class Overlap {
 public:
  explicit Overlap(const SeenEvents& seen);

  // What is needed of an event. Any thread may work that out.
  struct Event {
    uint32_t feedback, context;
    double loss, probability;  // the latter is 0 for an event without weight
  };
  void add(const Event& event);
  // After the last `add`: whether the verdict needs all events to be counted too.
  bool needs_counts() const;
  void count(const Event& event);
  bool is_proven() const;

 private:
  // On the feedback that followed a run of events.
  struct OrderBet {
    double samples = 0, visits = 0, winnings = 0;
  };
  // On the feedback in a context.
  struct ContextBet {
    uint32_t feedback = 0;
    uint64_t samples = 0, visits = 0;
    bool won = false;
    double loss = 0;

    bool is_single() const { return samples == 1 && visits == 1; }
  };

  // Finds slices, even where contexts tell nothing.
  double log_wealth_on_order() const;
  // Finds shuffled rows.
  double log_wealth_on_contexts() const;
  // Finds a whole log, however short.
  double log_surprise_of_total() const;

  std::unordered_map<uint64_t, OrderBet> on_order_;
  std::unordered_map<uint64_t, double> stakes_;  // by situation and feedback
  std::unordered_map<uint32_t, ContextBet> on_contexts_;
  // By their top bits, which spares most events a look-up.
  std::bitset<1 << 16> may_have_order_, may_have_context_;
  EventDigest digest_, seen_digest_;
  std::unordered_map<uint32_t, double> feedback_counts_;
  std::unordered_map<double, double> loss_counts_;
  double events_ = 0;
};

// Finds whether some events of a log are among those seen by a learner with these bounds.
void find_overlap(Job& job, const SeenEvents& seen, const Bounds& bounds, Rounds& rounds,
                  const Logged& log, bool* found);

}  // namespace ocb
