// Stochastic gradient descent for each action, in time linear in the feature count.
#include "oracles/gradient_descent.hpp"
#include "oracles/linear.hpp"

namespace ocb {
namespace {

class Sgd final : public LinearOracle<GradientDescent> {
 public:
  explicit Sgd(const Settings& settings)
      : LinearOracle(settings, true), pace_(settings.at("learning_rate")) {}

 private:
  GradientDescent make_model(size_t size) const override { return {size, size - 1, pace_}; }

  double pace_;
};

[[maybe_unused]] const bool registered = Registry<Oracle>::add<Sgd>("sgd");

}  // namespace
}  // namespace ocb
