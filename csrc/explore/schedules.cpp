#include <algorithm>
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

// min(cap, (N (constant + growth ln t) / t)^power): the form of every rate of uniform exploration.
class Rate final : public Schedule {
 public:
  explicit Rate(const Settings& settings)
      : constant_(settings.at("constant")),
        growth_(settings.at("growth")),
        power_(settings.at("power")),
        cap_(settings.at("cap")) {}
  double at(const Progress& progress) const override {
    const double t = std::max(progress.outcomes, 1.0);
    const double complexity = growth_ > 0 ? constant_ + growth_ * std::log(t) : constant_;
    return std::min(cap_,
                    std::pow(static_cast<double>(progress.available) * complexity / t, power_));
  }

 private:
  double constant_, growth_, power_, cap_;
};

// scale / sqrt(N t), where t counts this round.
class Decaying final : public Schedule {
 public:
  explicit Decaying(const Settings& settings) : scale_(settings.at("scale")) {}
  double at(const Progress& progress) const override {
    return scale_ / std::sqrt(static_cast<double>(progress.available) * (progress.outcomes + 1));
  }

 private:
  double scale_;
};

using Schedules = Registry<Schedule>;
[[maybe_unused]] const bool registered =
    Schedules::add<Constant>("constant") && Schedules::add<RootOfActions>("root_of_actions") &&
    Schedules::add<OverError>("over_error") && Schedules::add<Rate>("rate") &&
    Schedules::add<Decaying>("decaying");

}  // namespace
}  // namespace ocb
