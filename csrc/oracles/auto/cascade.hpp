// Lets one quick model answer alone in the rounds where the whole ensemble would only agree.
#pragma once

#include <optional>
#include <span>

#include "models/outcome_summary.hpp"

namespace ocb {

// Rounds are grouped by the margin between the quick model's two highest scores. A group is left to
// it while the ensemble, whenever it is asked, puts the same action well ahead, bonuses included.
// Some rounds of every group still train the ensemble, and so keep that record up.
class Cascade {
 public:
  struct Favourite {
    uint32_t slot, group;
  };
  // Mean targets, as the ensemble forecast them.
  struct Forecast {
    double favourite, runner_up;
  };

  // From a score for each slot. None if the margin is too small to keep a record of.
  static std::optional<Favourite> favourite(std::span<const float> scores);

  std::optional<Forecast> forecast(Favourite favourite, const OutcomeSummary& summary) const;
  // `lead` is the favourite's over the next action, with bonuses, as a share of the outcomes' span.
  void record(Favourite favourite, Forecast forecast, double lead, double weight);

  void serialize(Archive& archive);

 private:
  static constexpr size_t kGroups = 10;

  struct Group {
    double weight = 0, shortfalls = 0;  // sums that fade
    double favourite = 0, runner_up = 0;
  };

  std::vector<Group> groups_{kGroups};
};

}  // namespace ocb
