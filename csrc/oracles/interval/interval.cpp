// Bins can follow any curve, but take many outcomes. A single-index curve learns from every
// outcome, but has a shape. Exponential weights on their squared errors decide between them.
#include "oracles/interval/interval.hpp"

#include "kernels/blocks.hpp"
#include "oracles/interval/curves.hpp"
#include "oracles/served.hpp"
#include "support/registry.hpp"

namespace ocb {
namespace {

// Until this many outcomes the learner's own oracle acts alone, and spreads the first actions.
constexpr uint64_t kWarmUp = 60;
// Cells within this many standard errors of the best one's loss share its probability. Their spread
// is what shows a curve's slope. More learns that sooner, and loses more meanwhile.
constexpr double kSlack = 2.2;
// Steps lie on a logarithmic scale, whose ends have at most this ratio.
constexpr double kLargestRatio = 100;
// The bumps that describe a bin, and their width over their spacing. More follow a curve closer,
// and take more outcomes.
constexpr size_t kBumps = 6;
constexpr double kBumpWidth = 0.8;
// Past this many features, gradient descent takes the place of ridge regression, for its speed.
constexpr size_t kWidestRidge = 100;

double middle_of(size_t part, size_t parts) {
  return (static_cast<double>(part) + 0.5) / static_cast<double>(parts);
}

// Willingness to pay varies by factors, so a step is as wide at 10 as at 100 on a logarithmic
// scale.
Places places_of(const IntervalParts& parts, bool reversed) {
  const double low = std::max(parts.low, parts.high / kLargestRatio);
  const double ratio = parts.low < 0 ? 1 : parts.high / low;
  Places places;
  for (size_t cell = 0; cell < parts.cells; ++cell) {
    const double even = middle_of(cell, parts.cells);
    const double warped = ratio > 1 ? std::log1p((ratio - 1) * even) / std::log(ratio) : even;
    places.even.push_back(even), places.warped.push_back(reversed ? 1 - warped : warped);
  }
  places.rough_even.assign(places.even.begin(), places.even.end());
  places.rough_warped.assign(places.warped.begin(), places.warped.end());
  return places;
}

std::shared_ptr<Oracle> linear_oracle(const ContextShape& shape, bool bounded = true) {
  Settings settings;
  settings.set("penalty", 4), settings.set("standardize", 1), settings.set("vaw", 0);
  settings.set("learning_rate", 1), settings.set("half_life", 0);
  const bool is_wide = shape.kind() == ContextKind::dense && shape.width() > kWidestRidge;
  const auto oracle = Registry<Oracle>::make(is_wide ? "sgd" : "ridge", settings);
  oracle->set_bounded(bounded);
  return oracle;
}

// Bins whose features are Gaussian bumps, so that a regression on them is smooth along the
// interval.
class SmoothBins {
 public:
  explicit SmoothBins(size_t count) : keys_(count) {
    for (size_t bin = 0; bin < count; ++bin) {
      for (size_t bump = 0; bump < kBumps; ++bump) {
        const double z =
            (middle_of(bin, count) * (kBumps - 1) - static_cast<double>(bump)) / kBumpWidth;
        features_.add(bump + 1, std::exp(-z * z / 2));
      }
      features_.end_row();
    }
    actions_ = {keys_.data(), count, false, {&features_, nullptr, kBumps}, nullptr};
  }
  SmoothBins(const SmoothBins&) = delete;

  const ActionSet* actions() const { return &actions_; }

 private:
  std::vector<uint64_t> keys_;
  KeyedRows features_;
  ActionSet actions_;
};

class IntervalOracle : public Oracle {
 public:
  static constexpr bool kOptimistic = true;
  Needs needs() const { return {parts_.unit_free, has_twins(), has_twins()}; }
  const ContextShape& shape() const { return shape_; }

  explicit IntervalOracle(const IntervalParts& parts)
      : parts_(parts), smooth_bins_(parts.bins->size()), one_(&key_, 1, true, {}, nullptr) {}

  void validate(const Round& round) override {
    if (round.size() != parts_.cells) refuse("actions: this learner takes only its interval");
    parts_.binned->validate(offering(round, parts_.bins));
  }
  Range context_range() const override { return parts_.binned->context_range(); }
  bool calls_host() const override { return parts_.binned->calls_host(); }
  void set_bounded(bool bounded) override {
    Oracle::set_bounded(bounded);
    parts_.binned->set_bounded(bounded && !parts_.unit_free);
    start();
  }

  void predict(const Round& round, double* losses) override {
    std::fill_n(losses, parts_.cells, 0);
    for (size_t m = 0; m < members_.size(); ++m) {
      if (share(m) > 0) located(round, m).add_losses(share(m), losses);
    }
    block_kernels().shift_and_clip(losses, parts_.cells, 0, lowest_, highest_, losses);
  }

  bool predict_optimistically(const Round& round, double* plain, double* optimistic) override {
    IntervalOracle::predict(round, plain);
    std::copy_n(plain, parts_.cells, optimistic);
    for (size_t m = 0; m < members_.size(); ++m) {
      if (share(m) > 0) members_[m].curve->add_bonuses(-share(m), optimistic);
    }
    const ErrorRecord& errors = hedge_.errors();
    if (members_.size() == 1 || !errors.range().varies()) return true;
    const double error = errors.typical() / std::sqrt(static_cast<double>(errors.outcomes()));
    const double level = array_kernels().least(optimistic, parts_.cells) + kSlack * error;
    block_kernels().shift_and_clip(optimistic, parts_.cells, 0, level, HUGE_VAL, optimistic);
    return true;
  }

  void update(const Round& round, size_t cell, double loss, double weight) override {
    if (!shape_.settled()) shape_.settle(round.context), start();
    if (!has_twins()) return members_[0].curve->update(round, cell, loss, weight);
    double forecasts[kMembers] = {};
    bool due[kMembers];
    for (size_t m = 0; m < kMembers; ++m) {
      due[m] = hedge_.is_due(m) || !members_[m].curve->ready();
      if (due[m] && members_[m].curve->ready()) forecasts[m] = located(round, m).loss(cell);
    }
    hedge_.update(forecasts, loss, weight);
    for (size_t m = 0; m < kMembers; ++m) {
      Member& member = members_[m];
      if (due[m]) member.curve->update(offering(round, &one_), cell, loss, weight);
      member.located.forget();
      const bool may_join = hedge_.errors().outcomes() >= kWarmUp && member.curve->ready();
      if (may_join && !hedge_.includes(m)) hedge_.include(m);
    }
  }

  void serialize(Archive& archive) override {
    archive("context_shape", shape_);
    if (archive.loading()) start();
    if (members_.size() > 1) archive("weights", hedge_);
    for (Member& member : members_) archive(member.name, *member.curve);
  }

 private:
  static constexpr size_t kMembers = 5, kFirstIndexed = 2;

  struct Member {
    const char* name;
    std::unique_ptr<Curve> curve;
    Memo located = {};
  };

  bool has_twins() const { return !parts_.twins.empty(); }
  double share(size_t member) const { return members_.size() > 1 ? hedge_[member] : 1; }

  // Lists the members. All but the first wait until the shape of the contexts is known.
  void start() {
    const auto binned = [&](std::shared_ptr<Oracle> oracle, const ActionSet* bins) {
      return std::make_unique<BinnedCurve>(std::move(oracle), bins, parts_.cells, !bounded_);
    };
    members_.clear();
    members_.push_back({"bins", binned(parts_.binned, parts_.bins)});
    if (!has_twins() || !shape_.settled()) return;
    const auto index = [&](size_t twin) {
      return ScalarRegression(linear_oracle(shape_), parts_.twins.at(twin));
    };
    const Places places = places_of(parts_, false);
    members_.push_back(
        {"smooth_bins", binned(linear_oracle(shape_, false), smooth_bins_.actions())});
    members_.push_back({"price", std::make_unique<ThresholdCurve>(index(0), places)});
    members_.push_back(
        {"bid", std::make_unique<ThresholdCurve>(index(1), places_of(parts_, true))});
    members_.push_back({"valley", std::make_unique<ValleyCurve>(index(2), places, index(3))});
    hedge_ = SleepingHedge({true, false, false, false, false}, 1);
  }

  Curve& located(const Round& round, size_t m) {
    Member& member = members_[m];
    // Code of the host's may have changed its mind since.
    if (!has_twins() || !member.located.holds(round.context, 0)) {
      bool leads = true;
      for (size_t other = kFirstIndexed; other < members_.size(); ++other)
        leads &= share(other) <= share(m);
      member.curve->locate(offering(round, &one_), leads && share(m) > 0);
      member.located.recalls(round.context, 0);
    }
    return *member.curve;
  }

  IntervalParts parts_;
  SmoothBins smooth_bins_;
  uint64_t key_ = 0;
  ActionSet one_;
  ContextShape shape_;
  std::vector<Member> members_;
  SleepingHedge hedge_;
};

}  // namespace

std::shared_ptr<Oracle> interval_oracle(const IntervalParts& parts) {
  const auto oracle = std::make_shared<Served<IntervalOracle>>(parts);
  if (!parts.binned->make_twin) return oracle;
  oracle->make_twin = [parts] {
    IntervalParts untrained = parts;
    untrained.binned = parts.binned->make_twin();
    for (std::shared_ptr<Oracle>& twin : untrained.twins) twin = twin->make_twin();
    return std::make_shared<Served<IntervalOracle>>(untrained);
  };
  return oracle;
}

}  // namespace ocb
