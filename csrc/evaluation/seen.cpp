#include "evaluation/seen.hpp"

#include <cmath>
#include <memory>
#include <numbers>
#include <optional>
#include <utility>

#include "oracles/play_digest.hpp"
#include "platform/threads.hpp"

namespace ocb {
namespace {

// The evidence that any one of the three tests must reach.
constexpr double kOdds = 30'000;
constexpr size_t kMostKindsCounted = 64;

uint32_t short_digest(const Round& round) { return static_cast<uint32_t>(context_digest(round)); }

// Works out a log's events on all threads, a stretch at a time, and gives them in order.
class EventReader {
 public:
  EventReader(const Bounds& bounds, const Rounds& rounds, const Logged& log)
      : bounds_(bounds), rounds_(rounds), log_(log), events_(std::min(kStretch, rounds.size())) {}

  size_t stretches() const { return (rounds_.size() + kStretch - 1) / kStretch; }

  template <class Take>
  void read(size_t first_stretch, size_t end_stretch, Take take) {
    for (size_t first = first_stretch * kStretch; first < end_stretch * kStretch;
         first += kStretch) {
      const size_t rows = std::min(kStretch, rounds_.size() - first);
      parallel_for((rows + kTask - 1) / kTask, 20.0 * rows, [&](size_t task, size_t) {
        fill(first + task * kTask, first + std::min((task + 1) * kTask, rows),
             &events_[task * kTask]);
      });
      for (const Overlap::Event& event : std::span(events_).first(rows)) {
        if (event.probability > 0) take(event);
      }
    }
  }

 private:
  // In rows. A stretch's events stay in the cache.
  static constexpr size_t kStretch = 8192, kTask = 512;

  void fill(size_t begin, size_t end, Overlap::Event* events) const {
    Rounds rounds = rounds_;
    RowReader index(log_.index), probabilities(log_.probabilities), outcomes(log_.outcomes),
        weights(log_.weights);
    for (size_t row = begin; row < end; ++row, ++events) {
      *events = {};
      if (*weights[row] == 0) continue;
      const Round round = rounds[row];
      const double loss = bounds_.scaled_loss(*outcomes[row], log_.is_reward);
      *events = {EventDigest::feedback(round, logged_action(round, index, row), loss),
                 short_digest(round), loss, *probabilities[row]};
    }
  }

  Bounds bounds_;
  const Rounds& rounds_;
  Logged log_;
  std::vector<Overlap::Event> events_;
};

}  // namespace

void SeenEvents::sample(const Round& round, uint32_t feedback) {
  const Sample latest{digest_.recent(), short_digest(round), feedback};
  if (samples_.size() < kLatest) {
    samples_.push_back(latest);
  } else {
    const Sample older = std::exchange(samples_[sampled_ % kLatest], latest);
    if (samples_.size() < kLatest + kOlder) {
      samples_.push_back(older);
    } else if (const size_t slot = scramble(sampled_) % (sampled_ - kLatest + 1); slot < kOlder) {
      samples_[kLatest + slot] = older;
    }
  }
  skip_ = ++sampled_ / 128;
}

void SeenEvents::serialize(Archive& archive) {
  archive("digest", digest_);
  archive("skip", skip_);
  archive("sampled", sampled_);
  archive.records("samples", samples_, Column{"recent", &Sample::recent},
                  Column{"context", &Sample::context}, Column{"feedback", &Sample::feedback});
  archive.expect(sampled_ >> 40 == 0 &&
                 samples_.size() == std::min<uint64_t>(sampled_, kLatest + kOlder));
}

Overlap::Overlap(const SeenEvents& seen) : seen_digest_(seen.digest_) {
  for (const auto& [recent, context, feedback] : seen.samples_) {
    on_contexts_[context].feedback = feedback, ++on_contexts_[context].samples;
    may_have_context_[context >> 16] = may_have_order_[recent >> 48] = true;
    if (recent) ++on_order_[recent].samples, ++stakes_[hash_pair(recent, feedback)];
  }
}

void Overlap::add(const Event& event) {
  const auto [feedback, context, loss, probability] = event;
  if (may_have_context_[context >> 16] && on_contexts_.contains(context)) [[unlikely]] {
    ContextBet& bet = on_contexts_[context];
    ++bet.visits, bet.won = feedback == bet.feedback, bet.loss = loss;
  }
  const uint64_t recent = digest_.recent();
  if (may_have_order_[recent >> 48] && on_order_.contains(recent)) [[unlikely]] {
    OrderBet& bet = on_order_[recent];
    ++bet.visits;
    // The outcomes that led here were chance too, so even a logger that never explores is known.
    const auto stake = stakes_.find(hash_pair(recent, feedback));
    if (stake != stakes_.end()) bet.winnings += stake->second / std::min(probability, 0.5);
  }
  digest_.add(feedback, loss);
}

bool Overlap::needs_counts() const {
  const auto has_won = [](const auto& entry) {
    return entry.second.won && entry.second.is_single();
  };
  return digest_.total() == seen_digest_.total() || std::ranges::any_of(on_contexts_, has_won);
}

void Overlap::count(const Event& event) {
  ++events_;
  if (feedback_counts_.size() < kMostKindsCounted) ++feedback_counts_[event.feedback];
  if (loss_counts_.size() < kMostKindsCounted || loss_counts_.contains(event.loss)) {
    ++loss_counts_[event.loss];
  }
}

bool Overlap::is_proven() const {
  return std::max({log_wealth_on_contexts(), log_wealth_on_order(), log_surprise_of_total()}) >
         std::log(kOdds);
}

// If each pair of action and loss is as common here as in all that was seen: Stirling's odds
// against that.
double Overlap::log_surprise_of_total() const {
  if (digest_.total() != seen_digest_.total()) return 0;
  if (digest_.recent() && digest_.recent() == seen_digest_.recent())
    return INFINITY;  // and in order
  double surprise = 0, events = 0;
  for (const auto& [feedback, count] : feedback_counts_) {
    surprise += std::log(2 * std::numbers::pi * count) / 2;
    events += count;
  }
  return events ? surprise - std::log(2 * std::numbers::pi * events) / 2 : 0;
}

// A user may keep their arm, so the odds are those of the outcome alone. They may have habits too,
// so only contexts met once count, and one outcome that differs loses nearly all.
double Overlap::log_wealth_on_contexts() const {
  constexpr double kShare = 0.999, kLeastChance = 0.01;
  double wealth = 0;
  for (const auto& [context, bet] : on_contexts_) {
    if (!bet.is_single()) continue;
    const auto count = loss_counts_.find(bet.loss);
    const double chance = count == loss_counts_.end() ? 0.5 : count->second / events_;
    wealth += std::log(bet.won ? kShare / std::max(chance, kLeastChance) : 1 - kShare);
  }
  return wealth;
}

// The share of the wealth to risk on each situation is unknown, so several split the stake.
double Overlap::log_wealth_on_order() const {
  constexpr double kShares[] = {0.99, 0.5, 0.1};
  double most = -INFINITY;
  for (const double share : kShares) {
    double wealth = -std::log(std::size(kShares));
    for (const auto& [situation, bet] : on_order_) {
      if (bet.visits) wealth += std::log1p(share * (bet.winnings / (bet.samples * bet.visits) - 1));
    }
    most = std::max(most, wealth);
  }
  return most;
}

void find_overlap(Job& job, const SeenEvents& seen, const Bounds& bounds, Rounds& rounds,
                  const Logged& log, bool* found) {
  const auto overlap = std::make_shared<std::optional<Overlap>>();
  job.then([=, &seen] { overlap->emplace(seen); });
  const auto reader = std::make_shared<EventReader>(bounds, rounds, log);
  job.then(reader->stretches(), [=](size_t begin, size_t end) {
    reader->read(begin, end, [&own = **overlap](const Overlap::Event& event) { own.add(event); });
  });
  const auto needs_counts = std::make_shared<bool>();
  job.then([=] { *needs_counts = (*overlap)->needs_counts(); });
  job.then(reader->stretches(), [=](size_t begin, size_t end) {
    if (!*needs_counts) return;
    reader->read(begin, end, [&own = **overlap](const Overlap::Event& event) { own.count(event); });
  });
  job.then([=] { *found = (*overlap)->is_proven(); });
}

}  // namespace ocb
