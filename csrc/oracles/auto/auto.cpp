// The default oracle: an ensemble, and a fresh one to challenge it when the world seems to change.
//
// The old ensemble is kept until the new one has proved better for long enough, so a false alarm
// or a passing outage loses nothing.
#include <bit>

#include "models/least_squares.hpp"
#include "oracles/auto/change_detector.hpp"
#include "oracles/auto/duplicates.hpp"
#include "oracles/auto/ensemble.hpp"
#include "oracles/auto/tail_clip.hpp"
#include "oracles/linear.hpp"
#include "oracles/served.hpp"

namespace ocb {
namespace {

// In outcomes: a challenger's shortest and longest trial, and the age below which none is alarming.
constexpr uint64_t kShortestTrial = 512, kLongestTrial = 65536, kLeastAge = 128;
// In nats: the most that either ensemble can lead by, and that one outcome can move the lead.
constexpr double kLargestLead = 8, kLargestGain = 2;
// The incumbent keeps enough of a say to break the challenger's ties, and so sees an outage end.
constexpr double kLeadInOutage = 3;

template <MemberList kMembers>
class Challenged : public Oracle {
 public:
  static constexpr bool kOptimistic = true;
  Needs needs() const { return {true, true, true}; }
  const ContextShape& shape() const { return shape_; }

  void validate(const Round& round) override {
    const bool started = !ensembles_.empty();
    const size_t view =
        started ? ensembles_[0].features().widest_view() : Ensemble::widest_view(round.size());
    const size_t size =
        started ? ensembles_[0].features().columns().size() : first_size(round.context);
    validate_to_model(round, shape_, 2 * Ensemble::bytes_per_slot(size, view));
    for (const Ensemble& each : ensembles_) each.validate(round);
  }

  void predict(const Round& round, double* losses) override {
    Challenged::predict_optimistically(round, losses, nullptr);
  }

  bool predict_optimistically(const Round& round, double* plain, double* optimistic) override {
    const size_t first = round.only.value_or(0), end = round.only ? first + 1 : round.size();
    std::fill(plain + first, plain + end, ensembles_.empty() ? middle() : 0);
    if (optimistic) std::fill_n(optimistic, end, 0);
    mix([&](Ensemble& each, double share) {
      each.add_predictions(round, share, plain, optimistic);
      if (optimistic && !outcomes_are_late()) each.add_probing_bonuses(round, share, optimistic);
    });
    tails_.add_excesses(round, plain);
    for (size_t a = 0; optimistic && a < end; ++a) optimistic[a] = plain[a] - optimistic[a];
    for (size_t a = first; a < end; ++a) plain[a] = std::clamp(plain[a], lowest_, highest_);
    return true;
  }

  void mark_overdue(const Round& round, uint8_t* overdue) override {
    if (!ensembles_.empty()) ensembles_[challenger_share() > 0.5].mark_overdue(round, overdue);
  }

  void uncertainty(const Round& round, double* errors) override {
    std::fill_n(errors, round.size(), ensembles_.empty() ? 1 : 0);
    mix([&](Ensemble& each, double share) { each.add_uncertainties(round, share, errors); });
  }

  bool covariance(const Round& round, Covariance& errors) override {
    return ensembles_[challenger_share() > 0.5].covariance(round, errors);
  }

  double robust(double loss) const override { return tails_.clipped(loss); }

  void update(const Round& round, size_t action, double loss, double weight) override {
    if (!shape_.settled()) {
      start_ensemble(round);
      shape_.settle(round.context);
    }
    // The models divide by the losses' range in float32.
    constexpr double kResolution = 0x1p-80;
    if (std::abs(loss) < 0x1p52 * kResolution) loss = std::round(loss / kResolution) * kResolution;
    const bool repeat = duplicates_.add(round, action, loss);
    // Twice the outcomes are no more evidence if each came twice.
    const double evidence = 1 - duplicates_.share();
    weight *= evidence;
    loss = tails_.add(round, action, loss, weight);
    // A stored ensemble may be older than the clip, and has too much to lose.
    if (tails_.let_a_wild_value_pass() && ensembles_[0].errors().outcomes() < tails_.outcomes()) {
      ensembles_.clear(), detector_ = {}, ++restarts_;
      start_ensemble(round);
      loss = tails_.clipped(loss);
    }
    const double noise = ensembles_[lead_ > 0 && challenged()].summary().typical_error();
    const double step = ensembles_[0].summary().relative(weight) * !repeat;
    const Ensemble::Feedback feedback{loss, weight, evidence, repeat};
    const bool was_in_outage = in_outage();
    double surprise = loss - (was_in_outage ? ensembles_[0].predict(round, action)
                                            : ensembles_[0].update(round, action, feedback));
    if (challenged()) {
      const double old_error = surprise, share = challenger_share();
      const double new_error = loss - ensembles_[1].update(round, action, feedback);
      surprise += share * (new_error - old_error);
      const double gain = (old_error * old_error - new_error * new_error) / (2 * noise * noise);
      lead_ = std::clamp(lead_ + std::clamp(step * gain, -kLargestGain, kLargestGain),
                         -kLargestLead, in_outage() ? kLeadInOutage : kLargestLead);
      // The first other outcome may be a fluke, so it is for the next ones to judge.
      if (was_in_outage && !in_outage()) lead_ = -kLargestGain;
      review(share);
    }
    if (ensembles_.back().errors().outcomes() < kLeastAge || in_outage()) return;
    if (const uint64_t took = detector_.add(step * surprise / noise))
      challenge(round.context, took);
  }

  std::vector<std::pair<std::string, double>> member_weights() const override {
    std::vector<std::pair<std::string, double>> weights;
    for (size_t m = 0; !ensembles_.empty() && m < ensembles_[0].members().size(); ++m) {
      const double old = ensembles_[0].hedge()[m], fresh = ensembles_.back().hedge()[m];
      if (!ensembles_[0].hedge().includes(m)) continue;
      weights.emplace_back(ensembles_[0].members()[m].name,
                           old + challenger_share() * (fresh - old));
    }
    return weights;
  }
  std::vector<uint64_t> changes() const override { return changes_; }

  void serialize(Archive& archive) override {
    archive("context_shape", shape_);
    archive("ensembles", ensembles_, kMembers);
    archive.optional("tail_clip", tails_);
    archive.optional("change_detector", detector_);
    archive.optional("changes", changes_);
    archive.optional("earlier_outcomes", earlier_outcomes_);
    archive.optional("duplicates", duplicates_);
    archive("challenger_log_odds", lead_);
    archive("challenger_support", support_);
    archive.optional("first_review", first_review_);
    archive("trial_length", trial_);
    archive.expect(ensembles_.size() <= 2 && ensembles_.empty() != shape_.settled());
    for (const Ensemble& each : ensembles_) archive.expect(each.features().columns().fits(shape_));
  }

 private:
  void start_ensemble(const Round& round) {
    ensembles_.emplace_back(FeatureMap(round.context, Ensemble::widest_view(round.size())),
                            kMembers);
  }
  bool challenged() const { return ensembles_.size() == 2; }
  // Every outcome since the alarm has been the same. The incumbent would only forget by learning
  // them.
  bool in_outage() const {
    return challenger_share() > 0.5 && !ensembles_[1].errors().range().varies();
  }
  double challenger_share() const {
    // Until it has seen a loss, a challenger does not know their scale.
    return challenged() && ensembles_[1].errors().outcomes() > 0 ? sigmoid(lead_) : 0;
  }

  template <class Add>
  void mix(Add add) {
    // One that far behind changes no choice, and is not worth its time.
    constexpr double kLeastShare = 0.002;
    double share = challenger_share();
    if (share < kLeastShare || share > 1 - kLeastShare) share = std::round(share);
    // What looks like an outage may be a change, so the challenger searches alone half of the time.
    if (in_outage() && ensembles_[1].errors().outcomes() % 2 == 0) share = 1;
    if (!ensembles_.empty() && share < 1) add(ensembles_[0], 1 - share);
    if (share > 0) add(ensembles_[1], share);
  }

  // `took` is how many outcomes the evidence took, and so about how long a fair trial is.
  void challenge(const Context& context, uint64_t took) {
    if (challenged()) dismiss(lead_ > 0 ? 0 : 1);
    const FeatureMap& features = ensembles_[0].features();
    trial_ = std::min(ensembles_[0].errors().outcomes(), kLongestTrial);
    first_review_ = std::max(kShortestTrial, took);
    // A learned projection is worth keeping. Scales are not: they may be what has changed.
    FeatureMap fresh = features.is_projected() ? features.fitted_copy()
                                               : FeatureMap(context, features.widest_view());
    ensembles_.emplace_back(std::move(fresh), kMembers);
    detector_ = {}, support_ = 0, lead_ = -kLargestLead / 2;
  }

  // Each time the challenger's age doubles, it goes unless it has led over the latter half.
  void review(double share) {
    const uint64_t age = ensembles_[1].errors().outcomes();
    support_ += share - 0.5;
    if (!std::has_single_bit(age) || in_outage()) return;
    if (age >= first_review_ && (support_ < 0 || age >= trial_)) dismiss(support_ < 0 ? 1 : 0);
    support_ = 0;
  }

  void dismiss(size_t which) {
    constexpr size_t kMostChanges = 64;
    if (which == 0) {
      earlier_outcomes_ += ensembles_[0].errors().outcomes() - ensembles_[1].errors().outcomes();
      if (changes_.size() >= kMostChanges) changes_.erase(changes_.begin());
      changes_.push_back(earlier_outcomes_);
    }
    ensembles_.erase(ensembles_.begin() + which);
  }

  ContextShape shape_;
  std::vector<Ensemble> ensembles_;  // the incumbent, then any challenger
  TailClip tails_;
  ChangeDetector detector_;
  std::vector<uint64_t> changes_;
  Duplicates duplicates_;
  uint64_t earlier_outcomes_ = 0;  // those that came before the incumbent
  double lead_ = 0, support_ = 0;  // the challenger's log odds, and its recent share less half
  // The ages at which the challenger may be dismissed, and may replace the incumbent.
  uint64_t first_review_ = kShortestTrial, trial_ = 0;
};

[[maybe_unused]] const bool registered =
    Registry<Oracle>::add<Served<Challenged<auto_members>>>("auto") &&
    Registry<Oracle>::add<Served<Challenged<boosted_trees_members>>>("boosted_trees");

}  // namespace
}  // namespace ocb
