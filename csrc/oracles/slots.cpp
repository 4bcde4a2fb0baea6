#include "oracles/slots.hpp"

namespace ocb {

void Slots::look_up(const ActionSet& actions) {
  found_.resize(actions.size());
  strangers_ = 0;
  for (size_t position = 0; position < actions.size(); ++position) {
    const auto entry = by_key_.find(actions.key(position));
    found_[position] = entry == by_key_.end() ? kBlank : entry->second;
    strangers_ += entry == by_key_.end();
  }
  digest_ = actions.digest();
}

uint32_t Slots::enrol(const ActionSet& actions, size_t position) {
  of(actions);
  const auto slot = static_cast<uint32_t>(size());
  keys_.push_back(actions.key(position));
  by_key_.emplace(actions.key(position), slot);
  --strangers_;
  return found_[position] = slot;
}

void Slots::exchange(Archive& archive) {
  archive(keys_);
  if (!archive.loading()) return;
  by_key_.clear();
  found_.clear();
  for (uint32_t slot = 1; slot < size(); ++slot) {
    archive.expect(by_key_.emplace(keys_[slot - 1], slot).second);
  }
}

}  // namespace ocb
