// Stochastic gradient descent for each action, in time linear in the feature count.
#include <cmath>

#include "oracles/linear.hpp"
#include "support/registry.hpp"

namespace ocb {
namespace {

constexpr double kBaseRate = 0.18, kInterceptHaste = 2;

// A feature's rate is rate / sqrt(d + the sum of its squares), for d features. Summing squared
// features and not squared gradients keeps the weights linear in the losses, so the outcome's
// units do not matter.
class Sgd final : public LinearOracle<float> {
 public:
  explicit Sgd(const Settings& settings)
      : LinearOracle(true), rate_(kBaseRate * settings.at("learning_rate")) {}

  void exchange(Archive& archive) override {
    LinearOracle::exchange(archive);
    archive(rates_);
    archive.expect(rates_.size() == (started() ? slots_.size() * stride() : 0));
  }

 private:
  double bytes_per_action(size_t size) const override {
    return 2.0 * sizeof(float) * static_cast<double>(padded<float>(size));
  }

  void add_slot() override {
    const double size = static_cast<double>(intercept() + 1);
    rates_.resize(rates_.size() + stride(), static_cast<float>(rate_ / std::sqrt(size)));
    rates_[rates_.size() - stride() + intercept()] = static_cast<float>(rate_ * kInterceptHaste);
  }

  void step(uint32_t slot, double target, double weight) override {
    linear_kernels().gradient_step(weights(slot), rates(slot), z_.data(), stride(), target, weight,
                                   static_cast<float>(1 / (rate_ * rate_)));
  }

  // Gradient descent keeps no record of what the prior contributed; its rate is a fair proxy.
  void shift_prior(uint32_t slot, double shift) override {
    const float unlearned = rates(slot)[intercept()] / rates(Slots::kBlank)[intercept()];
    weights(slot)[intercept()] += static_cast<float>(shift) * unlearned;
  }

  float* rates(uint32_t slot) { return rates_.data() + slot * stride(); }

  double rate_;
  Aligned<float> rates_;
};

[[maybe_unused]] const bool registered = Registry<Oracle>::add<Sgd>("sgd");

}  // namespace
}  // namespace ocb
