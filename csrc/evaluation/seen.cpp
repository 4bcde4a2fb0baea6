#include "evaluation/seen.hpp"

#include <cmath>
#include <memory>
#include <numbers>
#include <optional>
#include <utility>

#include "oracles/play_digest.hpp"

namespace ocb {
namespace {

// The evidence that any one of the three tests must reach.
constexpr double kOdds = 30'000;
constexpr size_t kMostKindsCounted = 64;

uint32_t context_digest(const Round& round) {
  const uint64_t actions = round.actions->has_features() ? round.actions->unordered_digest() : 0;
  return static_cast<uint32_t>(scramble(actions + features_digest(round.context.features)));
}

}  // namespace

void SeenEvents::sample(const Round& round, uint32_t feedback) {
  const Sample latest{digest_.recent(), context_digest(round), feedback};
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
    if (recent) ++on_order_[recent].samples, ++stakes_[hash_pair(recent, feedback)];
  }
}

void Overlap::add(const Round& round, size_t action, double loss, double probability) {
  const uint32_t feedback = EventDigest::feedback(round, action, loss);
  if (const auto found = on_contexts_.find(context_digest(round)); found != on_contexts_.end()) {
    ContextBet& bet = found->second;
    ++bet.visits, bet.won = feedback == bet.feedback, bet.loss = loss;
  }
  if (const auto found = on_order_.find(digest_.recent()); found != on_order_.end()) {
    ++found->second.visits;
    // The outcomes that led here were chance too, so even a logger that never explores is known.
    const auto stake = stakes_.find(hash_pair(digest_.recent(), feedback));
    if (stake != stakes_.end())
      found->second.winnings += stake->second / std::min(probability, 0.5);
  }
  digest_.add(feedback, loss);
  ++events_;
  if (feedback_counts_.size() < kMostKindsCounted) ++feedback_counts_[feedback];
  if (loss_counts_.size() < kMostKindsCounted || loss_counts_.contains(loss)) ++loss_counts_[loss];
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
    if (bet.samples != 1 || bet.visits != 1) continue;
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
  job.then(rounds.size(), [=, &rounds](size_t begin, size_t end) {
    RowReader index(log.index), probabilities(log.probabilities), outcomes(log.outcomes),
        weights(log.weights);
    for (size_t row = begin; row < end; ++row) {
      if (*weights[row] == 0) continue;
      const Round round = rounds[row];
      const double loss = bounds.scaled_loss(*outcomes[row], log.is_reward);
      (*overlap)->add(round, logged_action(round, index, row), loss, *probabilities[row]);
    }
  });
  job.then([=] { *found = (*overlap)->is_proven(); });
}

}  // namespace ocb
