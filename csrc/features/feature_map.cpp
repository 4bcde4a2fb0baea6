#include "features/feature_map.hpp"

#include <cmath>
#include <utility>

#include "kernels/features.hpp"

namespace ocb {
namespace {

// Wider reductions lose less, and the time of a fit grows with their square.
constexpr size_t kFoldedSize = 128, kProjectedSize = 96;
// Past this, a projection would take longer than all the models.
constexpr size_t kWidestProjected = 4096;
// Random features help only where they are about as many as the columns.
constexpr size_t kRandomSize = 32, kWidestExpanded = 64;
// The view is fitted to this many contexts, then again whenever there are four times as many.
constexpr size_t kFirstFit = 64;

}  // namespace

FeatureMap::FeatureMap(const Context& context, size_t widest_view)
    : columns_(context, Columns::Scaling::standard, 16 * widest_view), widest_view_(widest_view) {
  const bool wide = !columns_.named() && columns_.size() > widest_view;
  if (wide) view_size_ = std::min(projects() ? kProjectedSize : kFoldedSize, widest_view);
  if (!columns_.named()) next_fit_ = kFirstFit;
  arrange();
}

bool FeatureMap::projects() const {
  return !columns_.named() && columns_.size() > widest_view_ && columns_.size() <= kWidestProjected;
}

size_t FeatureMap::wanted_random_size() const {
  const size_t size = columns_.size();
  return size > 1 && size <= kWidestExpanded && widest_view_ >= kFoldedSize ? kRandomSize : 0;
}

void FeatureMap::arrange() {
  const size_t size = columns_.size();
  const bool named = columns_.named();
  if (named) view_size_ = std::min({size, kFoldedSize, widest_view_});
  if (!named && size <= widest_view_) view_size_ = size;
  signs_.resize(reduces() ? padded<float>(size) : 0, 0.0f);
  full_.resize(signs_.size());
  const double even = 1 / std::sqrt(std::ceil(static_cast<double>(size) / view_size_));
  // Named columns that had a place before the folding began keep it. Later, rarer ones count less.
  for (size_t i = signed_columns_; reduces() && i < size; ++i) {
    const double sign = scramble(i + kGoldenRatio) & 1 ? 1 : -1;
    signs_[i] = static_cast<float>(!named ? sign * even : i < view_size_ ? 1 : sign / 2);
  }
  if (reduces()) signs_[columns_.constant()] = 0;
  signed_columns_ = reduces() ? size : 0;
  directions_.resize(wanted_random_size(), view_size_, view_constant());
  expanded_.assign(random_size() + padded<float>(view_size_), 0.0f);
}

bool FeatureMap::observe(const Context& context) {
  const size_t before = columns_.size();
  columns_.observe(context);
  if (columns_.size() == before) return false;
  arrange();
  return true;
}

// Vectors of one length are embeddings. Their columns share a unit, and the faint ones are noise.
bool FeatureMap::keep_geometry(const Sample& sample, size_t count) {
  constexpr size_t kNarrowest = 8;
  constexpr double kLengthTolerance = 0.05;  // allows for rounding to a byte
  constexpr double kLeastVarying = 0.01;     // share of the length: a timestamp's alone is less
  const size_t width = columns_.size() - 1;
  double shortest = HUGE_VAL, longest = 0, variance = 0;
  size_t zeros = 0;
  for (size_t i = 0; width >= kNarrowest && i < count; ++i) {
    const double* x = sample(i).features.values;
    const double squares = array_kernels().dot(x, x, width);
    shortest = std::min(shortest, squares), longest = std::max(longest, squares);
    zeros += std::count(x, x + width, 0.0);
  }
  for (size_t j = 0; j < width; ++j) variance += std::pow(columns_.deviation(j), 2);
  // One-hot rows have one length too.
  if (!(longest > 0) || longest > shortest * (1 + 2 * kLengthTolerance) ||
      variance < kLeastVarying * longest || 2 * zeros > count * width) {
    return false;
  }
  spreads_.assign(width, 0.0f);
  for (size_t j = 0; j < width; ++j) {
    spreads_[j] = static_cast<float>(columns_.deviation(j) * std::sqrt(width / variance));
  }
  return true;
}

bool FeatureMap::fit(const Sample& sample, size_t count) {
  if (components_.running()) {
    const auto row = [&](size_t number) {
      standardise(sample(number), full_.data());
      return full_.data();
    };
    if (!components_.advance(row)) return false;
    adopt_components();
    return true;
  }
  if (next_fit_ == 0 || count < next_fit_) return false;
  const bool changed = next_fit_ == kFirstFit && keep_geometry(sample, count);
  // Each new view is followed by learning the sample again, within one call.
  constexpr size_t kMostRows = 1024, kMostCells = 1 << 20;
  const size_t most = std::min(kMostRows, kMostCells / columns_.size());
  next_fit_ = projects() && 3 * count <= 2 * most ? std::min(4 * count, most) : 0;
  if (projects()) components_.start(view_size_ - 1, columns_.size() - 1, count);
  return changed;
}

void FeatureMap::adopt_components() {
  // 0 would keep distances as they are, and 1 give each component the same variance.
  constexpr double kWhitening = 0.3;
  const std::vector<double>& variances = components_.variances();
  double total = 0;
  for (const double variance : variances) total += std::pow(variance, 1 - kWhitening);
  PaddedRows<float> rows(columns_.size());
  for (size_t k = 0; k < variances.size(); ++k) {
    // A small sample hides the variance of the last components.
    const double scale =
        std::sqrt(std::pow(std::max(variances[k], 1.0), -kWhitening) * variances.size() / total);
    const float* component = components_.components()[k];
    std::transform(component, component + columns_.size() - 1, rows.clear(k),
                   [&](float entry) { return static_cast<float>(scale * entry); });
  }
  projection_ = Projection(std::move(rows));
  if (next_fit_ == 0) components_ = {};
}

void FeatureMap::standardise(const Context& context, float* z) {
  sparse_ = columns_.apply(context, z);
  for (size_t j = 0; j < spreads_.size(); ++j) z[j] *= spreads_[j];
}

void FeatureMap::glance_at(const Context& context) {
  standardise(context, reduces() ? full_.data() : expanded_.data() + random_size());
  is_expanded_ = false;
}

void FeatureMap::expand() {
  if (std::exchange(is_expanded_, true)) return;
  float* view = expanded_.data() + random_size();
  if (is_projected()) {
    projection_.apply(full_.data(), view);
    view[view_constant()] = 1;
  } else if (reduces()) {
    feature_kernels().fold(full_.data(), signs_.data(), full_.size(), view_size_, view);
    // The constant needs its place, so what fell there joins a neighbour.
    view[view_constant() ^ 1] += std::exchange(view[view_constant()], 1.0f);
  }
  directions_.all_dots(view, expanded_.data());
  feature_kernels().rectify(expanded_.data(), random_size());
}

void FeatureMap::serialize(Archive& archive) {
  archive("columns", columns_);
  archive("widest_view", widest_view_);
  archive("view_size", view_size_);
  archive.expect(widest_view_ % 16 == 0 && widest_view_ - 16 < 192);
  archive.expect(view_size_ - 1 < widest_view_ && (!reduces() || view_size_ % 16 == 0));
  if (archive.loading()) signs_.clear(), signed_columns_ = 0, arrange();
  archive.array<float>("fold_signs", {signed_columns_})(signs_.data(), signed_columns_);
  archive("random_features", directions_, random_size(), view_size_, view_constant());
  archive("spreads", spreads_);
  archive("next_fit", next_fit_);
  archive.expect(spreads_.size() < columns_.size() && (next_fit_ == 0 || !columns_.named()));
  if (!projects()) return;
  archive.optional("principal_components", components_, view_size_ - 1, columns_.size() - 1);
  if (archive.loading() ? archive.has("projection") : is_projected()) {
    projection_.serialize_as(archive, "projection", view_size_ - 1, columns_.size());
  }
}

}  // namespace ocb
