// A list of models on one feature map, averaged under exponential weights.
#pragma once

#include <optional>

#include "features/slots.hpp"
#include "models/hedge.hpp"
#include "oracles/auto/cascade.hpp"
#include "oracles/auto/level_shifts.hpp"
#include "oracles/auto/members.hpp"
#include "oracles/auto/shared_level.hpp"

namespace ocb {

class Ensemble {
 public:
  // The widest view whose fits stay within the memory budget for this many actions.
  static size_t widest_view(size_t actions);
  static double bytes_per_slot(size_t columns, size_t widest_view);

  Ensemble() = default;
  Ensemble(FeatureMap features, MemberList list);

  const FeatureMap& features() const { return features_; }
  const ErrorRecord& errors() const { return summary_.errors(); }
  const OutcomeSummary& summary() const { return summary_; }
  const Members& members() const { return members_; }
  const Hedge& hedge() const { return hedge_; }
  void validate(const Round& round) const;

  // Adds `share` times each action's predicted loss to `losses` and, unless it is null, that times
  // its exploration bonus to `bonuses`.
  void add_predictions(const Round& round, double share, double* losses, double* bonuses);
  double predict(const Round& round, size_t action);
  void add_uncertainties(const Round& round, double share, double* sums);
  // These two are for actions that may have improved unseen. The first follows `add_predictions`.
  void add_probing_bonuses(const Round& round, double share, double* bonuses);
  void mark_overdue(const Round& round, uint8_t* overdue);
  // That of the member with the most weight.
  bool covariance(const Round& round, Covariance& errors);

  struct Feedback {
    double loss, weight;
    double evidence;  // what an outcome of a typical weight is worth, if some are duplicates
    bool repeat;      // see Example
  };
  // Returns what it had predicted.
  double update(const Round& round, size_t action, const Feedback& feedback);

  void serialize(Archive& archive, MemberList list);

 private:
  void start(MemberList list);
  void clear_slot(uint32_t slot);
  // For the round's actions or, with `only`, for that one's slot.
  Query query_for(const Round& round, std::optional<uint32_t> only);
  // The same, with only the features that quick scores need.
  Query quick_query_for(const Round& round, std::optional<uint32_t> only);
  // Leaves the round's targets in `losses_` and, if asked, its bonuses in `bonuses_`.
  void forecast_all(const Round& round, bool with_bonuses);
  // Compares the ensemble's choice with the favourite.
  void audit_cascade(const Round& round, double weight);
  // The standard deviation of an outcome.
  double noise() const { return summary_.typical_error() * (1 - misfit_); }
  // Finds what follows from the members' weights.
  void review_members();
  // Each member's share of the variance, with those that have none counted for the first that has.
  template <class Visit>
  void for_variances(Visit visit);
  void add_bonuses(const Query& query, const uint32_t* slots, double* bonuses);
  double forecast_of(size_t member, const Query& query, const Example& example);
  // Leaves the forecasts of the members that are awake in `forecasts_`, and returns their average.
  double blend(const Query& query, const Example& example);
  // For how many outcomes this one is to stand, which may be none.
  double thinning(const Example& example) const;
  // `first_step` is what the outcome and its repeats are worth together.
  void train(const Query& query, const Example& example, double first_step);
  void observe(const Context& context);
  void refit();
  void replay(bool view_changed);

  FeatureMap features_;
  Slots slots_;
  OutcomeSummary summary_;
  Members members_;
  Hedge hedge_;
  LevelShifts shifts_;
  SharedLevel level_;
  Cascade cascade_;
  uint64_t next_refit_ = 1;
  std::vector<Replay::Event> early_;
  std::vector<double> forecasts_, counts_;  // by member, for the last outcome

  std::vector<uint8_t> awake_;  // the members that are
  bool any_by_position_ = false;
  double misfit_ = 0;

  // The last query, which usually serves the update that follows it too.
  Memo queried_;
  uint64_t query_id_ = 0;
  bool has_bonuses_ = false;  // `losses_` and `bonuses_` are the ensemble's, for the whole round
  std::optional<uint32_t> queried_only_;
  std::vector<uint32_t> rows_;
  Aligned<float> blend_;
  Aligned<double> losses_, bonuses_, one_loss_;
};

}  // namespace ocb
