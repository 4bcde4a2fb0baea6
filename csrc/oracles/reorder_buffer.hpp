// Passes outcomes on in the order of their decisions, whatever order they arrive in.
#pragma once

#include <map>

#include "oracles/held_outcome.hpp"
#include "oracles/lateness.hpp"

namespace ocb {

// An outcome that comes before its turn waits for those of earlier decisions, but only until the
// next prediction. If late outcomes are known to differ from early ones, as when clicks come at
// once and no-clicks after a time-out, it waits as long as those take.
//
// `learn(round, action, loss, weight)` takes each outcome in its turn.
class ReorderBuffer {
 public:
  ReorderBuffer() = default;
  // While fewer decisions than `least_backlog` lack their outcomes, none waits.
  explicit ReorderBuffer(uint64_t least_backlog) : least_backlog_(least_backlog) {}

  bool empty() const { return waiting_.empty(); }
  // Whether outcomes wait for late ones, of which none has come yet.
  bool is_first_wait() const { return !waiting_.empty() && lateness_.only_prompt_ones(newest_); }
  double mean_lateness() const {
    // Until then, only those that wait show how late they are.
    return is_first_wait() ? static_cast<double>(newest_ - waiting_.begin()->first)
                           : lateness_.mean();
  }

  // Whether an outcome can simply be learned and then counted: it has no number, or none is
  // missing.
  bool is_prompt(uint64_t sequence) const {
    return (sequence == 0 || sequence == passed_ + 1) && waiting_.empty();
  }
  void count_prompt(uint64_t sequence, double loss) {
    if (sequence == 0) return lateness_.end_run();
    count(sequence, loss), passed_ = sequence;
  }

  template <class Learn>
  void add(const Round& round, size_t action, double loss, double weight, Learn learn) {
    add(round, action, loss, weight, learn,
        [&] { return copier_.copy(round, action, loss, weight); });
  }

  // `copy()` gives what to hold, if the outcome must wait.
  template <class Learn, class Copy>
  void add(const Round& round, size_t action, double loss, double weight, Learn learn, Copy copy) {
    const uint64_t sequence = round.sequence;
    if (sequence == 0) {
      lateness_.end_run();
      if (!waiting_.empty()) release(true, learn);
      return learn(round, action, loss, weight);
    }
    // News of another copy's decision is the only sign that time has passed.
    const bool is_news = sequence > clock_;
    count(sequence, loss);
    const bool is_free = is_news || clock_ - std::min(passed_, sequence) < least_backlog_;
    if (is_next(sequence) || (is_free && waiting_.empty() && patience() == 0)) {
      learn(round, action, loss, weight);
      passed_ = std::max(passed_, sequence);
    } else {
      hold(copy());
    }
    if (!waiting_.empty()) release(is_news, learn);
  }

  // Before a prediction, which is for a new decision unless `sequence` is 0.
  template <class Learn>
  void catch_up(uint64_t sequence, Learn learn) {
    if (!waiting_.empty()) release(true, learn);
    clock_ = std::max(clock_, sequence);
  }

  template <class Check>
  void serialize(Archive& archive, const Check& check) {
    archive("clock", clock_);
    archive("newest", newest_);
    archive("passed", passed_);
    archive.optional("shares_numbers", shares_numbers_);
    archive("lateness", lateness_);
    std::vector<HeldOutcome> outcomes;
    for (const auto& entry : waiting_) outcomes.push_back(entry.second);
    serialize_outcomes(archive, outcomes);
    if (!archive.loading()) return;
    waiting_.clear(), bytes_ = 0;
    for (HeldOutcome& held : outcomes) check(held), hold(std::move(held));
  }

 private:
  // Past this, the oldest are learned out of turn, which misleads the model. It takes millions of
  // waiting decisions, which cost their keeper many times as much.
  static constexpr size_t kMostBytes = size_t{2} << 30;

  // Where workers use the same numbers, one outcome does not show that its number is done with.
  bool is_next(uint64_t sequence) const {
    return sequence - passed_ <= 1 && !(shares_numbers_ && patience() > 0);
  }

  void count(uint64_t sequence, double loss) {
    clock_ = std::max(clock_, sequence);
    lateness_.add(clock_ - sequence, sequence, newest_, loss);
    newest_ = std::max(newest_, sequence);
  }

  uint64_t patience() const {
    // Outcomes that are all alike teach little, so waiting for the others costs little.
    constexpr uint64_t kFirstPatience = 1 << 22;
    return lateness_.only_prompt_ones(newest_) ? kFirstPatience : lateness_.patience();
  }

  void hold(HeldOutcome held) {
    bytes_ += held.bytes;
    const auto place = waiting_.emplace_hint(waiting_.end(), held.sequence, std::move(held));
    if (place == waiting_.begin()) return;
    const auto& [sequence, before] = *std::prev(place);
    if (sequence == place->first && !is_redelivery(before, place->second)) shares_numbers_ = true;
  }

  static bool is_redelivery(const HeldOutcome& first, const HeldOutcome& second) {
    const Features own = first.context.view().features, other = second.context.view().features;
    return first.action == second.action &&
           std::equal(own.values, own.values + own.size, other.values, other.values + other.size);
  }

  template <class Learn>
  [[gnu::noinline]] void release(bool is_due, Learn learn) {
    while (!waiting_.empty()) {
      const uint64_t sequence = waiting_.begin()->first;
      // Time passes with outcomes. A copy that only chooses will never get the missing ones.
      const bool has_waited = sequence < passed_ || newest_ - sequence >= patience();
      if (!is_next(sequence) && !(is_due && has_waited) && bytes_ <= kMostBytes) return;
      const HeldOutcome held = std::move(waiting_.extract(waiting_.begin()).mapped());
      bytes_ -= held.bytes, passed_ = std::max(passed_, sequence);
      learn(held.round(), held.action, held.loss, held.weight);
    }
  }

  // Decisions' numbers: the highest known, the highest with an outcome, the highest passed on.
  uint64_t clock_ = 0, newest_ = 0, passed_ = 0;
  uint64_t least_backlog_ = 0;
  bool shares_numbers_ = false;
  Lateness lateness_;
  std::multimap<uint64_t, HeldOutcome> waiting_;
  size_t bytes_ = 0;
  OutcomeCopier copier_;
};

}  // namespace ocb
