// The default oracle: a committee, and a fresh one to challenge it when the world seems to change.
//
// The old committee is kept until the new one has proved better for long enough, so a false alarm
// or a passing outage loses nothing.
#include "oracles/auto/committee.hpp"
#include "oracles/linear.hpp"

namespace ocb {
namespace {

constexpr uint64_t kFirstReview = 512, kLongestTrial = 65536, kLeastAge = 128;
// In nats: the most that either committee can lead by.
constexpr double kLargestLead = 8;
// In typical errors: the surprise a round that is let pass, and the sum beyond it that alarms.
constexpr double kAllowance = 0.1, kAlarm = 30;

class Auto final : public Oracle {
 public:
  void admit(const Round& round) override {
    const size_t view = shape_.settled() ? widest_view_ : Committee::widest_view(round.size());
    const size_t slots =
        committees_.empty() ? round.size() : committees_[0].slots_with(*round.actions);
    admit_to_model(round, shape_, slots,
                   2 * Committee::bytes_per_slot(round.context.features.size, view));
  }

  void predict(const Round& round, double* losses) override {
    mix(round, &Committee::add_predictions, 0.5, losses);
    for (size_t a = 0; a < round.size(); ++a) losses[a] = std::clamp(losses[a], 0.0, 1.0);
  }

  bool predict_hopefully(const Round& round, double* plain, double* hopeful) override {
    mix(round, &Committee::add_predictions, 0.5, plain);
    mix(round, &Committee::add_hopes, 0, hopeful);
    for (size_t a = 0; a < round.size(); ++a) {
      hopeful[a] = plain[a] - hopeful[a];
      plain[a] = std::clamp(plain[a], 0.0, 1.0);
    }
    return true;
  }

  void uncertainty(const Round& round, double* errors) override {
    mix(round, &Committee::add_uncertainties, 1, errors);
  }

  void update(const Round& round, size_t action, double loss, double weight) override {
    if (!shape_.settled()) {
      widest_view_ = Committee::widest_view(round.size());
      committees_.emplace_back(round.context.features.size, widest_view_);
      shape_.settle(round.context);
    }
    const double noise = committees_[lead_ > 0 && challenged()].typical_error();
    double surprise = loss - committees_[0].update(round, action, loss, weight);
    if (challenged()) {
      const double old_error = surprise, share = challenger_share();
      const double new_error = loss - committees_[1].update(round, action, loss, weight);
      surprise += share * (new_error - old_error);
      const double gain = (old_error * old_error - new_error * new_error) / (2 * noise * noise);
      lead_ = std::clamp(lead_ + std::clamp(gain, -2.0, 2.0), -kLargestLead, kLargestLead);
      review(share);
    }
    watch(surprise / noise);
  }

  void exchange(Archive& archive) override {
    archive(shape_, widest_view_, committees_, alarm_, lead_, support_, trial_);
    archive.expect(committees_.size() <= 2 && committees_.empty() != shape_.settled());
    for (const Committee& each : committees_) {
      archive.expect(each.width() == shape_.width() && each.view_limit() == widest_view_);
    }
  }

 private:
  bool challenged() const { return committees_.size() == 2; }
  double challenger_share() const { return challenged() ? sigmoid(lead_) : 0; }

  void mix(const Round& round, void (Committee::*add)(const Round&, double, double*), double blank,
           double* out) {
    std::fill_n(out, round.size(), committees_.empty() ? blank : 0);
    if (committees_.empty()) return;
    const double share = challenger_share();
    (committees_[0].*add)(round, 1 - share, out);
    if (challenged()) (committees_[1].*add)(round, share, out);
  }

  // Page's cumulative sum: the actions being played keep losing more than was predicted.
  void watch(double surprise) {
    alarm_ = std::max(alarm_ + std::clamp(surprise, -6.0, 6.0) - kAllowance, 0.0);
    if (committees_.back().outcomes() < kLeastAge) alarm_ = 0;
    if (alarm_ < kAlarm) return;
    if (challenged()) dismiss(lead_ > 0 ? 0 : 1);
    trial_ = std::min(committees_[0].outcomes(), kLongestTrial);
    committees_.emplace_back(shape_.width(), widest_view_);
    alarm_ = support_ = 0;
    lead_ = -kLargestLead / 2;
  }

  // Each time the challenger's age doubles, it goes unless it has led over the latter half.
  void review(double share) {
    const uint64_t age = committees_[1].outcomes();
    support_ += share - 0.5;
    if (!std::has_single_bit(age)) return;
    if (age >= kFirstReview && (support_ < 0 || age >= trial_)) dismiss(support_ < 0 ? 1 : 0);
    support_ = 0;
  }

  void dismiss(size_t which) { committees_.erase(committees_.begin() + which); }

  ContextShape shape_;
  size_t widest_view_ = 0;
  std::vector<Committee> committees_;  // the incumbent, then any challenger
  double alarm_ = 0;
  double lead_ = 0, support_ = 0;  // the challenger's log odds, and its recent share less half
  uint64_t trial_ = 0;             // the age at which it may replace the incumbent
};

[[maybe_unused]] const bool registered = Registry<Oracle>::add<Auto>("auto");

}  // namespace
}  // namespace ocb
