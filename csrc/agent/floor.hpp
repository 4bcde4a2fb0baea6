// The least probability that each available action must get.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/round.hpp"

namespace ocb {

class Floor {
 public:
  Floor() = default;
  // `by_key` overrides `common` for the actions that it names.
  Floor(double common, std::unordered_map<uint64_t, double> by_key)
      : common_(common), by_key_(std::move(by_key)) {}

  bool empty() const { return common_ == 0 && by_key_.empty(); }

  // Raises the actions below their floors, and takes just that much from the others, in proportion
  // to what each has above its own. Floors that sum past 1 are scaled down.
  void apply(const Round& round, double* probabilities) {
    if (!empty()) [[unlikely]]
      raise(round, probabilities);
  }

 private:
  void raise(const Round& round, double* probabilities);
  const double* floors_of(const ActionSet& actions);

  double common_ = 0;
  std::unordered_map<uint64_t, double> by_key_;
  std::vector<double> floors_, offered_floors_;  // of the latest actions
  uint64_t digest_ = 0;
};

}  // namespace ocb
