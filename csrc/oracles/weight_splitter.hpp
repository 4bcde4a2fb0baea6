// Learns heavily weighted outcomes in small interleaved pieces.
#pragma once

#include <cmath>
#include <unordered_map>

#include "oracles/held_outcome.hpp"
#include "oracles/play_digest.hpp"
#include "support/random.hpp"

namespace ocb {

// "300 clicks, then 9,700 no-clicks" is the worst order for a model that takes steps. So from an
// outcome that would outweigh much of the past, all wait until the next prediction. If they
// are counts, they are then learned in several passes, each with a share of the weight.
//
// `learn(round, action, loss, weight)` takes each piece.
class WeightSplitter {
 public:
  bool empty() const { return waiting_.empty(); }
  // For an outcome that was learned at once.
  void count(double weight) { total_ += weight; }

  template <class Learn>
  void add(const Round& round, size_t action, double loss, double weight, Learn learn) {
    if (waiting_.empty() && (weight <= 1 || (weight <= kHeavyShare * total_ && !were_counts_)))
        [[likely]] {
      count(weight);
      return learn(round, action, loss, weight);
    }
    waiting_.push_back(copier_.copy(round, action, loss, weight));
    bytes_ += waiting_.back().bytes;
    if (waiting_.size() >= kMostWaiting || bytes_ > kMostBytes) release(learn);
  }

  template <class Learn>
  void catch_up(Learn learn) {
    if (!waiting_.empty()) release(learn);
  }

  template <class Check>
  void serialize(Archive& archive, const Check& check) {
    archive("total_weight", total_);
    archive("were_counts", were_counts_);
    serialize_outcomes(archive, waiting_);
    bytes_ = 0;
    for (const HeldOutcome& held : waiting_) check(held), bytes_ += held.bytes;
  }

 private:
  // More passes come nearer to the exact fit, and take longer.
  static constexpr double kHeavyShare = 1.0 / 1024, kMostPasses = 512, kMostPieces = 65536;
  static constexpr size_t kMostWaiting = 8192, kMostBytes = 64 << 20;

  // Whether much of the weight is on plays that have several rows, as one for clicks and one for
  // no-clicks. If not, a second pass would only reward a model for remembering the first.
  static bool are_counts(const std::vector<HeldOutcome>& outcomes) {
    constexpr double kLeastShare = 0.1;
    std::unordered_map<uint64_t, double> first_weights;
    double all = 0, shared = 0;
    for (const HeldOutcome& held : outcomes) {
      const auto [first, is_new] =
          first_weights.emplace(play_digest(held.round(), held.action), held.weight);
      all += held.weight, shared += is_new ? 0 : held.weight + std::exchange(first->second, 0);
    }
    return shared > kLeastShare * all;
  }

  template <class Learn>
  [[gnu::noinline]] void release(Learn learn) {
    std::vector<HeldOutcome> outcomes = std::exchange(waiting_, {});
    bytes_ = 0;
    double heaviest = 0;
    for (const HeldOutcome& held : outcomes) {
      total_ += held.weight, heaviest = std::max(heaviest, held.weight);
    }
    const auto rows = static_cast<double>(outcomes.size());
    const double wanted = std::min({heaviest, kMostPasses, kMostPieces / rows});
    were_counts_ = are_counts(outcomes);
    const double passes = were_counts_ ? std::ceil(wanted) : 1;
    // A play's clicks must not always come just before its no-clicks.
    Random random;
    for (size_t i = 1; passes > 1 && i < outcomes.size(); ++i) {
      std::swap(outcomes[i], outcomes[random.bits() % (i + 1)]);
    }
    for (double pass = 0; pass < passes; ++pass) {
      double phase = 0;
      for (const HeldOutcome& held : outcomes) {
        // No piece is much lighter than 1, so light outcomes take part in only some passes.
        const double pieces = std::min(std::ceil(held.weight), passes), step = pieces / passes;
        phase = std::fmod(phase + static_cast<double>(kGoldenRatio) * 0x1p-64, 1.0);
        if (std::floor(phase + (pass + 1) * step) == std::floor(phase + pass * step)) continue;
        Round round = held.round();
        round.is_piece = passes > 1;
        learn(round, held.action, held.loss, held.weight / pieces);
      }
    }
  }

  double total_ = 0;
  bool were_counts_ = false;  // the last to be released; more are then likely
  std::vector<HeldOutcome> waiting_;
  size_t bytes_ = 0;
  OutcomeCopier copier_;
};

}  // namespace ocb
