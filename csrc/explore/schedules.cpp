#include <cmath>

#include "explore/schedule.hpp"
#include "support/registry.hpp"

namespace ocb {
namespace {

class Constant final : public Schedule {
 public:
  explicit Constant(const Settings& settings) : value_(settings.at("value")) {}
  double at(const Progress&) const override { return value_; }

 private:
  double value_;
};

// scale * sqrt(N - offset): the form of the gammas that the proofs ask for.
class RootOfActions final : public Schedule {
 public:
  explicit RootOfActions(const Settings& settings)
      : scale_(settings.at("scale")), offset_(settings.at("offset")) {}
  double at(const Progress& progress) const override {
    return scale_ * std::sqrt(static_cast<double>(progress.available) - offset_);
  }

 private:
  double scale_, offset_;
};

// scale * sqrt(N t) / sigma. Gaps are measured against the prediction error, which has the same
// units; an accurate oracle is trusted sooner.
class OverError final : public Schedule {
 public:
  explicit OverError(const Settings& settings) : scale_(settings.at("scale")) {}
  double at(const Progress& progress) const override {
    const double available = static_cast<double>(progress.available);
    return scale_ * (progress.outcomes + 1) * std::sqrt(available / progress.squared_errors);
  }

 private:
  double scale_;
};

[[maybe_unused]] const bool registered =
    Registry<Schedule>::add<Constant>("constant") &&
    Registry<Schedule>::add<RootOfActions>("root_of_actions") &&
    Registry<Schedule>::add<OverError>("over_error");

}  // namespace
}  // namespace ocb
