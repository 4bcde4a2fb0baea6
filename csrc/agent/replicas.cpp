#include "agent/replicas.hpp"

#include "agent/agent.hpp"
#include "platform/threads.hpp"

namespace ocb {
namespace {

// In nanoseconds: about what saving and restoring a model takes.
constexpr double kCopyTime = 60'000, kCopyTimePerByte = 0.4;
// The work must take this many times as long as a copy, and once more for each that exists. Less
// shares smaller batches among threads, and wastes more where the model changes after each.
constexpr double kPayback = 3;
// For all the replicas of one model. More lets more threads share a large one.
constexpr size_t kMostBytes = 512 << 20;

}  // namespace

Agent& Replica::agent() {
  if (unread_) {
    Archive::over(const_cast<State&>(*unread_), true, nullptr,
                  [&](Archive& archive) { agent_->learner().serialize_for_predictions(archive); });
    unread_.reset();
  }
  return *agent_;
}

bool Replicas::keep_for(uint64_t revision) {
  if (std::exchange(revision_, revision) == revision) return true;
  discard();
  return false;
}

void Replicas::discard() { all_.clear(), model_.reset(), bytes_.reset(), worked_ = 0; }

bool Replicas::can_afford_another(Agent& original, double ahead) {
  const double affordable =
      (worked_ + ahead) / (kPayback + static_cast<double>(all_.size())) - kCopyTime;
  if (affordable < 0) return false;
  if (!bytes_) {
    bytes_ = Archive::measure(
        [&](Archive& archive) { original.learner().serialize_for_predictions(archive); });
  }
  return kCopyTimePerByte * static_cast<double>(*bytes_) <= affordable &&
         (all_.size() + 1) * *bytes_ <= kMostBytes;
}

std::shared_ptr<const State> Replicas::model_of(Agent& original) {
  if (auto saved = model_.lock()) return saved;
  const auto model = std::make_shared<State>();
  Archive::over(*model, false, nullptr,
                [&](Archive& archive) { original.learner().serialize_for_predictions(archive); });
  model_ = model;
  return model;
}

std::vector<Replicas::Loan> Replicas::borrow(Agent& original, size_t wanted, double ahead) {
  std::vector<Loan> loans;
  for (size_t next = 0; loans.size() < wanted; ++next) {
    if (next == all_.size()) {
      // Past one for each thread, a caller gets one only for itself.
      const bool are_enough = all_.size() >= thread_count() && !loans.empty();
      if (are_enough || !can_afford_another(original, ahead)) break;
      all_.push_back(std::make_shared<Replica>(original.untrained_twin(), model_of(original)));
    }
    const std::shared_ptr<Replica>& replica = all_[next];
    if (replica->is_lent_.exchange(true)) continue;
    loans.push_back(Loan(replica.get(), [replica](Replica*) { replica->is_lent_ = false; }));
  }
  return loans;
}

}  // namespace ocb
