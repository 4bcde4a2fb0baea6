// A single-index model of an outcome: link(action - index(context)).
//
// A regression oracle learns the index, from the working responses of iteratively reweighted least
// squares. The link's few parameters are fitted by Fisher scoring. So every outcome, whatever its
// action, teaches the one regression.
#pragma once

#include "oracles/interval/links.hpp"
#include "oracles/interval/scalar_regression.hpp"

namespace ocb {

// Outcome t counts as t to this power, less one, in running means. Higher forgets a poor start
// sooner, and is noisier.
inline constexpr double kIntervalRecency = 3;

template <class Link>
class SingleIndex {
 public:
  SingleIndex(ScalarRegression regression, Places places)
      : regression_(std::move(regression)), places_(std::move(places)) {
    link_.set(theta_);
  }

  const Places& places() const { return places_; }
  // The next three methods are about this round's context. See ScalarRegression for `matters`.
  void locate(const Round& round, bool matters) {
    const double index = regression_.predict(round, matters);
    index_ = std::clamp(index, -kSettings.overhang, 1 + kSettings.overhang);
  }
  double mean(size_t cell) const { return link_.at(places_, cell, index_).mean; }
  // The arguments are the link's own.
  void add_along(auto... arguments) const { link_.add_along(places_, index_, arguments...); }

  void update(const Round& round, size_t cell, double outcome, double weight) {
    const auto [mean, by_index, gradient] = link_.at(places_, cell, index_);
    const double error = outcome - mean;
    count_ += weight;
    const double share = std::min(kIntervalRecency * weight / (count_ + kIntervalRecency), 1.0);
    squared_error_ += share * (error * error - squared_error_);
    const double precision = 1 / link_.variance(mean, squared_error_);

    const double own = by_index * by_index * precision;
    recent_information_ += share * (own - recent_information_);
    const double information =
        std::max(own, kSettings.least_information * recent_information_) + 1e-9;
    mean_information_ += weight / count_ * (information - mean_information_);
    const double step = std::clamp(error * by_index * precision / information,
                                   -kSettings.longest_step, kSettings.longest_step);
    regression_.update(round, index_ + step, weight * information / mean_information_);
    score(gradient, error, weight * precision, 1 - share);
  }

  void serialize(Archive& archive) {
    archive("index", regression_);
    archive("parameters", theta_);
    archive("information", information_);
    archive("count", count_);
    archive("squared_error", squared_error_);
    archive("recent_information", recent_information_);
    archive("mean_information", mean_information_);
    for (size_t i = 0; i < kCount; ++i) {
      archive.expect(theta_[i] >= kSettings.low[i] && theta_[i] <= kSettings.high[i]);
    }
    for (double each : {count_, squared_error_, recent_information_, mean_information_}) {
      archive.expect(each >= 0 && std::isfinite(each));
    }
    link_.set(theta_);
  }

 private:
  static constexpr size_t kCount = Link::kCount;
  static constexpr LinkSettings<kCount> kSettings = Link::kSettings;
  using Parameters = std::array<double, kCount>;
  // The most that one outcome moves a parameter, since the linearisation holds only nearby.
  static constexpr double kLongestMove = 0.2;

  // One step of Fisher scoring.
  void score(const Parameters& gradient, double error, double precision, double kept) {
    double system[kCount][kCount + 1];
    for (size_t i = 0; i < kCount; ++i) {
      for (size_t j = 0; j < kCount; ++j) {
        double& cell = information_[i * kCount + j];
        system[i][j] = cell = kept * cell + precision * gradient[i] * gradient[j];
      }
      system[i][i] = system[i][i] * (1 + 1e-6) + kSettings.damping[i];
      system[i][kCount] = precision * gradient[i] * error;
    }
    // It is positive definite, so elimination needs no pivots.
    double inverses[kCount];
    for (size_t i = 0; i < kCount; ++i) {
      inverses[i] = 1 / system[i][i];
      for (size_t j = 0; j < kCount; ++j) {
        const double factor = j == i ? 0 : system[j][i] * inverses[i];
        for (size_t k = i + 1; k <= kCount; ++k) system[j][k] -= factor * system[i][k];
      }
    }
    for (size_t i = 0; i < kCount; ++i) {
      const double move = system[i][kCount] * inverses[i];
      if (!std::isfinite(move)) continue;
      theta_[i] = std::clamp(theta_[i] + std::clamp(move, -kLongestMove, kLongestMove),
                             kSettings.low[i], kSettings.high[i]);
    }
    link_.set(theta_);
  }

  ScalarRegression regression_;
  Places places_;
  Link link_;
  Parameters theta_ = kSettings.start;
  std::array<double, kCount * kCount> information_{};
  double count_ = 0, squared_error_ = 0.1, recent_information_ = 0, mean_information_ = 0;
  double index_ = 0.5;
};

}  // namespace ocb
