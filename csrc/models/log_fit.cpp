#include "models/log_fit.hpp"

#include "models/information_fit.hpp"

namespace ocb {
namespace {

template <class T>
class LogFitOf final : public LogFit {
  using Fit = InformationFit<T>;

 public:
  LogFitOf(LeastSquares<double>& model, std::vector<InverseGram<T>>& grams, size_t most_slots)
      : model_(model), grams_(grams), most_slots_(most_slots) {}

  bool has_room() const override { return grams_.size() < most_slots_; }

  void step(uint32_t slot, const double* z, double target, double weight, bool scored) override {
    if (slot >= fits_.size() || !fits_[slot]) [[unlikely]]
      add_fit(slot);
    const size_t score = scored ? shared_.scores.size() : Fit::kUnscored;
    if (scored) shared_.scores.push_back(0);
    fits_[slot]->add(z, target, weight, score);
  }

  void set_prior(double intercept) override {
    const double shift = intercept - model_.prior();
    if (shift == 0) return;
    const double penalty = model_.penalty(grams_[0].size() - 1);
    for_fits([&](Fit& fit, size_t) { fit.shift_last_prior(shift * penalty); });
    // For the slots without a fit here. The weights of the others will be overwritten.
    model_.set_prior(intercept);
  }

  std::vector<double> take_scores() override {
    for_fits([](Fit& fit, size_t) { fit.flush(); });
    return std::exchange(shared_.scores, {});
  }

  void finish() override {
    for_fits([&](Fit& fit, size_t slot) { fit.write_to(grams_[slot], model_.weights()[slot]); });
  }

 private:
  [[gnu::noinline]] void add_fit(uint32_t slot) {
    fits_.resize(grams_.size());
    fits_[slot] = std::make_unique<Fit>(grams_[slot], model_.weights()[slot], shared_);
  }
  void for_fits(auto visit) {
    for (size_t slot = 0; slot < fits_.size(); ++slot) {
      if (fits_[slot]) visit(*fits_[slot], slot);
    }
  }

  LeastSquares<double>& model_;
  std::vector<InverseGram<T>>& grams_;
  size_t most_slots_;
  typename Fit::Shared shared_;
  std::vector<std::unique_ptr<Fit>> fits_;
};

// Whether no outcome so far was so heavy or so far out that the Gram matrix could overflow.
template <class T>
bool is_moderate(InverseGram<T>& gram) {
  constexpr double kLeastVariance = std::is_same_v<T, float> ? 1e-20 : 1e-60;
  return *std::min_element(gram.factors().diagonal, gram.factors().diagonal + gram.size()) >
         kLeastVariance;
}

}  // namespace

std::unique_ptr<LogFit> LogFit::start(LeastSquares<double>& model, size_t actions, size_t events) {
  return model.with_grams(
      [&]<class T>(std::vector<InverseGram<T>>& grams) -> std::unique_ptr<LogFit> {
        // The fits here are a second copy of the model, each with a block of events.
        constexpr double kMostBytes = 1 << 30;
        const size_t size = grams[0].size();
        // About as many events as a slot needs to repay its change of form, there and back.
        const size_t least_events = size / 2 + 64;
        const double bytes = model.bytes_per_slot(size) + sizeof(T) * kBlockEvents * (size + 64.0);
        const size_t slots = std::max(actions + 1, grams.size());
        const auto most_slots =
            std::min(2 * events / least_events, static_cast<size_t>(kMostBytes / bytes));
        if (events < slots * least_events || slots >= most_slots) return nullptr;
        if (!std::ranges::all_of(grams, is_moderate<T>)) return nullptr;
        return std::make_unique<LogFitOf<T>>(model, grams, most_slots);
      });
}

}  // namespace ocb
