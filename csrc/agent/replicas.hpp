// Copies of an agent that only predict, so that several threads can.
//
// A model keeps scratch space among its weights, so no two threads can read one. A copy goes
// through `serialize`, which every part has, and lasts until the model changes.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "support/state.hpp"

namespace ocb {

class Agent;

class Replica {
 public:
  Replica(std::shared_ptr<Agent> untrained, std::shared_ptr<const State> model)
      : agent_(std::move(untrained)), unread_(std::move(model)) {}

  // The first call reads the model in, on the thread whose cache will need it.
  Agent& agent();

 private:
  friend class Replicas;

  std::shared_ptr<Agent> agent_;
  std::shared_ptr<const State> unread_;
  std::atomic<bool> is_lent_{false};
};

// Every method needs the model's lock. A loan needs none, and outlives `discard`.
class Replicas {
 public:
  using Loan = std::shared_ptr<Replica>;

  // Discards them unless they are of this revision of the model. True if they were.
  bool keep_for(uint64_t revision);
  bool empty() const { return all_.empty(); }
  void discard();

  // Predictions on this revision have taken so much more time.
  void count_work(double nanoseconds) { worked_ += nanoseconds; }
  // Up to `wanted` of them. New ones are made if the work so far and that `ahead`, in nanoseconds,
  // pay for the copying.
  std::vector<Loan> borrow(Agent& original, size_t wanted, double ahead);

 private:
  bool can_afford_another(Agent& original, double ahead);
  std::shared_ptr<const State> model_of(Agent& original);

  std::vector<std::shared_ptr<Replica>> all_;
  std::weak_ptr<const State> model_;
  uint64_t revision_ = 0;
  double worked_ = 0;
  std::optional<size_t> bytes_;  // of one
};

}  // namespace ocb
