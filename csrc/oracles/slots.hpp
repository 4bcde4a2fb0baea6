// Where a model keeps each action, whatever its position in a call.
#pragma once

#include <unordered_map>
#include <vector>

#include "round.hpp"

namespace ocb {

// An action gets a slot with its first outcome. Until then it shares the blank slot.
class Slots {
 public:
  static constexpr uint32_t kBlank = 0;

  // The blank slot included.
  size_t size() const { return keys_.size() + 1; }
  // The size once every one of `actions` has a slot.
  size_t size_with(const ActionSet& actions) {
    of(actions);
    return size() + strangers_;
  }

  // The slot of each action. Valid until the next call.
  const uint32_t* of(const ActionSet& actions) {
    if (actions.digest() != digest_ || found_.size() != actions.size()) look_up(actions);
    return found_.data();
  }

  // Gives an action that has the blank slot the next free one.
  uint32_t enrol(const ActionSet& actions, size_t position);

  void exchange(Archive& archive);

 private:
  void look_up(const ActionSet& actions);

  std::vector<uint64_t> keys_;
  std::unordered_map<uint64_t, uint32_t> by_key_;
  // The last set looked up, which is nearly always the next one too.
  uint64_t digest_ = 0;
  std::vector<uint32_t> found_;
  size_t strangers_ = 0;
};

}  // namespace ocb
