// The default oracle: ridge regression, or gradient descent where the context is too wide for it.
#include "oracles/oracle.hpp"
#include "support/registry.hpp"

namespace ocb {
namespace {

class ByWidth final : public Oracle {
 public:
  explicit ByWidth(const Settings& settings)
      : ridge_(Registry<Oracle>::make("ridge", settings)),
        sgd_(Registry<Oracle>::make("sgd", settings)) {}

  void admit(const Round& round) override {
    shape_.check(round.context, {"context"});
    pick(round).admit(round);
  }
  void predict(const Round& round, double* losses) override { pick(round).predict(round, losses); }
  void update(const Round& round, size_t action, double loss, double weight) override {
    pick(round).update(round, action, loss, weight);
    narrow_ = is_narrow(round);
    shape_.settle(round.context);
  }
  void exchange(Archive& archive) override { archive(shape_, narrow_, *ridge_, *sgd_); }

 private:
  bool is_narrow(const Round& round) const {
    constexpr size_t kWidest = 300, kMostCells = size_t{1} << 27;
    const size_t width = round.context.features.size;
    if (shape_.settled()) return narrow_;
    return width <= kWidest && round.size() * width * width <= kMostCells;
  }
  Oracle& pick(const Round& round) { return is_narrow(round) ? *ridge_ : *sgd_; }

  std::shared_ptr<Oracle> ridge_, sgd_;
  ContextShape shape_;
  bool narrow_ = true;
};

[[maybe_unused]] const bool registered = Registry<Oracle>::add<ByWidth>("by_width");

}  // namespace
}  // namespace ocb
