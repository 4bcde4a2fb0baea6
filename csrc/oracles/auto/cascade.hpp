// Lets one quick model answer alone in the rounds where the whole ensemble would only agree.
#pragma once

#include <optional>

#include "features/slots.hpp"
#include "models/model.hpp"

namespace ocb {

// Rounds are grouped by the margin between the quick model's two highest scores. A group is left to
// it while the ensemble, whenever it is asked, puts the same action well ahead, bonuses included.
// Some rounds of every group still train the ensemble, and so keep that record up.
class Cascade {
 public:
  // The calls that follow are about the round with these scores, one for each slot, or with none.
  void look_at(std::span<const float> scores);

  // False if the margin is too small to keep a record of.
  bool has_favourite() const { return favourite_ != Slots::kBlank; }
  // The slot's target, if it is the favourite and the round needs no other model.
  std::optional<double> forecast(uint32_t slot, const OutcomeSummary& summary) const;
  // The same for the round's actions, whose slots these are. If false, `targets` holds anything.
  bool forecast(const Query& query, const uint32_t* slots, double* targets) const;
  // Compares the favourite with what the ensemble forecast for the round's actions.
  void record(const Query& query, const uint32_t* slots, const double* targets,
              const double* bonuses, double weight);

  void serialize(Archive& archive);

 private:
  static constexpr size_t kGroups = 10;

  struct Group {
    double weight = 0, shortfalls = 0;    // sums that fade
    double favourite = 0, runner_up = 0;  // the ensemble's mean forecasts
  };

  std::vector<Group> groups_{kGroups};
  uint32_t favourite_ = Slots::kBlank, group_ = 0;
};

}  // namespace ocb
