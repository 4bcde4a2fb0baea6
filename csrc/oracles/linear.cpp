#include "oracles/linear.hpp"

namespace ocb {

void admit_to_model(const Round& round, const ContextShape& shape, size_t slots,
                    double bytes_per_slot) {
  if (round.context.kind != ContextKind::dense) {
    refuse("context: this oracle takes a vector of numbers or None; pass one number as [x], ",
           "and a batch of vectors as a 2-D array");
  }
  shape.check(round.context, {"context"});
  const double bytes = static_cast<double>(slots) * bytes_per_slot;
  if (bytes > kMostModelBytes) {
    refuse(slots - 1, " actions with ", round.context.features.size, " features need ",
           std::ceil(bytes / (1 << 30)), " GiB, past the limit of ", kMostModelBytes >> 30,
           " GiB for a model; use fewer features, or oracles.SGD, whose size is linear in them");
  }
}

}  // namespace ocb
