// Recursive least squares for each action.
#include "models/least_squares.hpp"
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

 private:
  LeastSquares<double> make_model(size_t size, size_t constant) const override {
    return {size, constant, penalty_, penalty_};
  }
  void grow_model(size_t size) override { model_.grow(size, penalty_); }
  bool needs_only_weights() const override { return !vaw_; }

  double penalty_;
  bool vaw_;
};

[[maybe_unused]] const bool registered = Registry<Oracle>::add<Served<Ridge>>("ridge");

}  // namespace
}  // namespace ocb
