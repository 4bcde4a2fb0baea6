// Recursive least squares for each action.
#include "oracles/gram.hpp"
#include "oracles/linear.hpp"
#include "support/registry.hpp"

namespace ocb {
namespace {

class Ridge final : public LinearOracle<double> {
 public:
  explicit Ridge(const Settings& settings)
      : LinearOracle(settings.at("standardize") != 0),
        penalty_(settings.at("penalty")),
        vaw_(settings.at("vaw") != 0) {}

  void predict(const Round& round, double* losses) override {
    if (!vaw_ || !started()) return LinearOracle::predict(round, losses);
    // Vovk-Azoury-Warmuth: as if this context had already been seen, with the prior's loss.
    predict_within(round, -kLargestNumber, kLargestNumber, losses);
    const uint32_t* slots = slots_.of(*round.actions);
    const double prior = prior_loss();
    for (size_t a = 0; a < round.size(); ++a) {
      const double leverage =
          linear_kernels().wide.leverage(grams_[slots[a]].factors(), z_.data(), scratch());
      losses[a] = std::clamp(prior + (losses[a] - prior) / (1 + leverage), 0.0, 1.0);
    }
  }

  void exchange(Archive& archive) override {
    LinearOracle::exchange(archive);
    archive(grams_);
    archive.expect(grams_.size() == (started() ? slots_.size() : 0));
    for (const auto& gram : grams_) archive.expect(gram.size() == intercept() + 1);
  }

 private:
  double bytes_per_action(size_t size) const override {
    const auto cells = static_cast<double>(padded<double>(size));
    return sizeof(double) * cells * (cells / 2 + 6);
  }

  void add_slot() override { grams_.emplace_back(intercept() + 1, 1 / penalty_); }

  void step(uint32_t slot, double target, double weight) override {
    linear_kernels().wide.least_squares_step(grams_[slot].factors(), weights(slot), z_.data(),
                                             target, weight, scratch());
  }

  void shift_prior(uint32_t slot, double shift) override {
    grams_[slot].add_column(intercept(), shift * penalty_, weights(slot));
  }

  double* scratch() { return room(scratch_, 3 * stride()); }

  double penalty_;
  bool vaw_;
  std::vector<InverseGram<double>> grams_;
  Aligned<double> scratch_;
};

[[maybe_unused]] const bool registered = Registry<Oracle>::add<Ridge>("ridge");

}  // namespace
}  // namespace ocb
