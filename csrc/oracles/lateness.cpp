#include "oracles/lateness.hpp"

#include <cmath>

namespace ocb {

void Lateness::follow_run(uint64_t sequence, uint64_t newest, double loss) {
  if (sequence <= newest && run_.count > 0 && run_.overtaken == 0 && loss == run_.loss) {
    // Clicks overtake each other if they take a while, or if several workers number them.
    run_.count += 1, run_.is_unordered = true;
  } else if (sequence < newest) {
    // A time-out has begun, and the outcomes from before it would hide that.
    if (run_.overtaken == 0 && patience_ == 0 && loss != run_.loss && only_prompt_ones(newest)) {
      leading_ = {run_.count, run_.count * run_.loss}, overtaken_ = {}, histogram_ = {};
      squares_ = leading_.sum * run_.loss, lateness_sum_ = 0;
      // Nor may the first late ones fade before they are compared with a long run.
      window_ = std::max(window_, 2 * run_.count);
    }
    ++run_.overtaken;
  } else if (run_.count > 0 && loss == run_.loss) {
    run_.count += 1;
  } else {
    // In variances. A run of the usual outcome, such as no click, must not be held back.
    constexpr double kUnusual = 1.5;
    const double count = leading_.count + overtaken_.count, sum = leading_.sum + overtaken_.sum;
    const bool is_unusual =
        std::pow(loss * count - sum, 2) >= kUnusual * (squares_ * count - sum * sum);
    run_ = {loss, is_unusual && sequence > newest + 1 ? 1.0 : 0.0, newest};
  }
}

void Lateness::count_overtaken(uint64_t lateness) {
  const double bucket = kBucketsAnOctave * std::log2(static_cast<float>(lateness + 1));
  histogram_[std::min(static_cast<size_t>(bucket), histogram_.size() - 1)] += 1;
  if (static_cast<uint64_t>(overtaken_.count) % kInterval == 0) find_patience();
}

void Lateness::fade() {
  // The window must hold several whole batches.
  const double wanted = 16 * std::max(mean(), static_cast<double>(patience_));
  window_ = std::max(wanted, kShortestWindow);
  if (overtaken_.count + leading_.count <= window_) return;
  for (double* sum : {&leading_.count, &leading_.sum, &overtaken_.count, &overtaken_.sum, &squares_,
                      &lateness_sum_}) {
    *sum /= 2;
  }
  for (double& count : histogram_) count /= 2;
  find_patience();
}

void Lateness::find_patience() {
  // Waiting delays all learning, so the two groups must differ by five standard errors, and by this
  // many variances. Progress alone makes newer decisions somewhat better than older ones.
  constexpr double kLeastZSquared = 25, kLeastGap = 0.04;
  // The share of overtaken outcomes that is too late to wait for.
  constexpr double kStragglers = 0.01;
  patience_ = 0;
  if (std::min(leading_.count, overtaken_.count) < kFewest) return;
  const double count = leading_.count + overtaken_.count;
  const double variance = squares_ / count - std::pow((leading_.sum + overtaken_.sum) / count, 2);
  const double apart =
      std::pow(leading_.sum / leading_.count - overtaken_.sum / overtaken_.count, 2);
  const double least =
      std::max(kLeastZSquared * (1 / leading_.count + 1 / overtaken_.count), kLeastGap);
  if (!(variance > 0 && apart > least * variance)) return;
  size_t end = histogram_.size();
  for (double later = 0;
       end > 1 && (later += histogram_[end - 1]) <= kStragglers * overtaken_.count;) {
    --end;
  }
  patience_ = static_cast<uint64_t>(std::exp2(static_cast<double>(end) / kBucketsAnOctave)) + 1;
}

void Lateness::serialize(Archive& archive) {
  archive("leading_count", leading_.count);
  archive("leading_sum", leading_.sum);
  archive("overtaken_count", overtaken_.count);
  archive("overtaken_sum", overtaken_.sum);
  archive("origin", origin_);
  archive("squares", squares_);
  archive("lateness_sum", lateness_sum_);
  archive("window", window_);
  archive("run_loss", run_.loss);
  archive("run_count", run_.count);
  archive("run_start", run_.start);
  archive("run_overtaken", run_.overtaken);
  archive.optional("run_is_unordered", run_.is_unordered);
  archive("patience", patience_);
  archive("histogram", histogram_);
  archive.expect(overtaken_.count >= 0 && overtaken_.count < 1e18);
}

}  // namespace ocb
