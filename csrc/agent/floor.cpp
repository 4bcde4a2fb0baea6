#include "agent/floor.hpp"

#include "kernels/floor.hpp"

namespace ocb {

const double* Floor::floors_of(const ActionSet& actions) {
  if (floors_.size() != actions.size() || digest_ != actions.digest()) {
    floors_.assign(actions.size(), common_);
    for (size_t a = 0; a < actions.size() && !by_key_.empty(); ++a) {
      const auto found = by_key_.find(actions.key(a));
      if (found != by_key_.end()) floors_[a] = found->second;
    }
    digest_ = actions.digest();
  }
  return floors_.data();
}

void Floor::raise(const Round& round, double* probabilities) {
  const double* floors = floors_of(*round.actions);
  if (round.mask) {
    offered_floors_.resize(round.size());
    for (size_t a = 0; a < round.size(); ++a) offered_floors_[a] = floors[a] * (round.mask[a] != 0);
    floors = offered_floors_.data();
  }
  floor_kernels().raise(floors, round.size(), probabilities);
}

}  // namespace ocb
