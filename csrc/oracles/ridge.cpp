// Recursive least squares for each action.
#include "models/log_fit.hpp"
#include "oracles/linear.hpp"

namespace ocb {
namespace {

class Ridge : public LinearOracle<LeastSquares<double>> {
 public:
  explicit Ridge(const Settings& settings)
      : LinearOracle(settings, settings.at("standardize") != 0,
                     settings.at("standardize") != 0 ? 256 : 1024, BilinearModel::Kind::exact),
        penalty_(settings.at("penalty")),
        vaw_(settings.at("vaw") != 0) {}

  // Least squares takes any weight in one exact step.
  Needs needs() const {
    Needs needs = LinearOracle::needs();
    needs.light_weights = false;
    return needs;
  }

  void predict(const Round& round, double* losses) override {
    if (!vaw_ || !started()) return LinearOracle::predict(round, losses);
    // Vovk-Azoury-Warmuth: as if this context had already been seen, with the prior's loss.
    scores(round, origin_, -kLargestNumber, kLargestNumber, losses);
    const uint32_t* slots = slots_.of(*round.actions);
    const double prior = origin_ + model_.prior();
    for (size_t a = 0; a < round.size(); ++a) {
      const double leverage = model_.leverage(slots[a], z_.data());
      losses[a] = std::clamp(prior + (losses[a] - prior) / (1 + leverage), lowest_, highest_);
    }
  }

  // Whether this event of a log can be learned together with those that remain.
  bool may_queue(const Round& round, double weight, size_t remaining) {
    if (vaw_ || !is_plain_regression(round) || weight > LogFit::kHeaviest) return false;
    // Standardised features are always moderate.
    if (!needs().any_unit && !LogFit::are_moderate(round.context.features)) return false;
    if (!log_fit_) {
      log_fit_ = LogFit::start(model_, round.size(), remaining);
      // Most logs offer one set throughout, whose slots are then at hand.
      if (log_fit_) slots_.of(*round.actions);
    }
    return log_fit_ && log_fit_->has_room();
  }
  void queue_update(const Round& round, size_t action, double loss, double weight) {
    const Played played = enrol(round, action);
    if (!columns().is_steady()) {
      // Its prediction is made before the features are put on a new scale.
      look_at(round.context);
      log_fit_->step(played.slot, z_.data(), 0, 0, true);
    }
    observe_and_learn(played, loss, weight);
  }
  std::vector<double> queued_predictions() {
    if (!log_fit_) return {};
    std::vector<double> losses = log_fit_->take_scores();
    for (double& loss : losses) loss = std::clamp(origin_ + loss, lowest_, highest_);
    return losses;
  }
  // The model is out of date until this is called.
  void end_queue() {
    if (log_fit_) [[unlikely]]
      log_fit_->finish(), log_fit_.reset();
  }
  bool is_up_to_date() const override { return !log_fit_; }

 private:
  void learn_from(const Played& played, double loss, double weight, bool refreshed) override {
    if (!log_fit_) return LinearOracle::learn_from(played, loss, weight, refreshed);
    range_.include(loss);
    if (refreshed) log_fit_->set_prior(range_.middle() - origin_);
    log_fit_->step(played.slot, z_.data(), loss - origin_, weight, !refreshed);
  }

  LeastSquares<double> make_model(size_t size, size_t constant) const override {
    return {size, constant, penalty_, penalty_};
  }
  void grow_model(size_t size) override { model_.grow(size, penalty_); }
  bool needs_only_weights() const override { return !vaw_; }

  double penalty_;
  bool vaw_;
  std::unique_ptr<LogFit> log_fit_;
};

[[maybe_unused]] const bool registered = Registry<Oracle>::add<Served<Ridge>>("ridge");

}  // namespace
}  // namespace ocb
