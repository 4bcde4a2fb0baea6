// What the data say of a group of weights that share a prior variance (MacKay 1992).
#pragma once

#include <algorithm>
#include <cmath>

namespace ocb {

// With v a weight's prior variance and s its posterior one, g = 1 - s / v is how far the data
// determine it. These are sums over the weights.
struct Evidence {
  double determined = 0, squared_determined = 0;
  double squares = 0;  // of the weights, over v and the noise: g is the expectation of each

  void operator+=(const Evidence& other) {
    determined += other.determined, squares += other.squares;
    squared_determined += other.squared_determined;
  }

  // One imagined weight of the expected size steadies a group that the data hardly determine.
  double ratio() const { return (squares + 1) / (determined + 1); }

  // The factor for the prior variance. MacKay's step, the ratio, is slow while the data determine
  // little, so it is then taken several times.
  double change(double most_steps = 3) const {
    const double steps = std::clamp(determined / (squared_determined + 1e-300), 1.0, most_steps);
    return std::clamp(std::pow(ratio(), steps), 0.25, 2.0);
  }
};

}  // namespace ocb
