// What one round of the game holds. Every learner, oracle and policy class sees these types.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/keyed_rows.hpp"
#include "core/matrix.hpp"
#include "core/scaled_loss.hpp"
#include "support/archive.hpp"
#include "support/counter.hpp"
#include "support/errors.hpp"

namespace ocb {

enum class ContextKind : uint8_t {
  dense,    // features by position; no context is the vector of none
  integer,  // one value, which names the context
  keyed,    // features by name
  sparse,   // a wide vector's non-zero features, with their positions as keys
};

struct Context {
  ContextKind kind = ContextKind::dense;
  Features features;
  size_t sparse_width = 0;
  // For named features: the host language's sequence of the originals, and this one's place in it.
  void* originals = nullptr;
  size_t row = 0;
  // Unless it is 0, no other round of this process has the same, so work on it may be kept.
  uint64_t serial = 0;
};

// The first of `count` new serials.
inline uint64_t take_serials(size_t count) { return take_numbers<Context>(count); }

// Remembers which round, under which version of a model, some work was done for.
class Memo {
 public:
  bool holds(const Context& context, uint64_t version) const {
    return context.serial != 0 && context.serial == serial_ && version == version_;
  }
  // The same, but if the work has to be done, it is now taken to be.
  bool recalls(const Context& context, uint64_t version) {
    if (holds(context, version)) return true;
    serial_ = context.serial, version_ = version;
    return false;
  }
  void forget() { serial_ = 0; }

 private:
  uint64_t serial_ = 0, version_ = 0;
};

// A copy of a context's features.
class HeldContext {
 public:
  void assign(const Context& context) {
    const Features& from = context.features;
    kind_ = context.kind, omits_zeros_ = from.omits_zeros;
    values_.assign(from.values, from.values + from.size);
    keys_.assign(from.keys, from.keys + (from.keys ? from.size : 0));
  }
  Context view() const {
    return {kind_, {values_.data(), keys_.data(), values_.size(), omits_zeros_}};
  }
  void serialize(Archive& archive) {
    archive("kind", kind_);
    archive("values", values_);
    archive("keys", keys_);
    archive.optional("omits_zeros", omits_zeros_);
    const size_t positional = kind_ == ContextKind::integer ? 1 : values_.size();
    archive.expect(kind_ >= ContextKind::keyed ? keys_.size() == values_.size()
                                               : keys_.empty() && values_.size() == positional);
  }

 private:
  ContextKind kind_ = ContextKind::dense;
  std::vector<double> values_;
  std::vector<uint64_t> keys_;
  bool omits_zeros_ = false;
};

// Vectors are checked as they are read. Only a model knows which integers it takes.
inline void check_index(const Context& context, const Range& range, Where where) {
  if (context.kind == ContextKind::integer) range.check(*context.features.values, where);
}

// The kind and width of context that a model is tied to, once it has seen one.
class ContextShape {
 public:
  bool settled() const { return settled_; }
  ContextKind kind() const { return kind_; }
  size_t width() const { return width_; }

  void check(const Context& context, Where where) const {
    if (settled_ && (kind_of(context) != kind_ || width_of(context) != width_))
      reject(context, where);
  }
  // Also for a HeldContext, which has forgotten the width of a sparse row.
  bool fits(const Context& context) const {
    return settled_ && kind_of(context) == kind_ &&
           (kind_ == ContextKind::sparse || width_of(context) == width_);
  }
  void settle(const Context& context) {
    if (settled_) return;
    settled_ = true;
    kind_ = kind_of(context);
    width_ = width_of(context);
  }
  void serialize(Archive& archive) {
    archive("settled", settled_);
    archive("kind", kind_);
    archive("width", width_);
    archive.expect(kind_ <= ContextKind::sparse);
  }

 private:
  // No context is also the dict with no keys, so that keys may start to appear later.
  static ContextKind kind_of(const Context& context) {
    const bool none = context.kind == ContextKind::dense && context.features.size == 0;
    return none ? ContextKind::keyed : context.kind;
  }
  static size_t width_of(const Context& context) {
    return context.kind == ContextKind::dense ? context.features.size : context.sparse_width;
  }
  [[noreturn]] void reject(const Context& context, Where where) const;

  bool settled_ = false;
  ContextKind kind_ = ContextKind::dense;
  size_t width_ = 0;
};

// The actions on offer, in the caller's order. A view of immutable data, so models may cache by
// `digest`.
class ActionSet {
 public:
  struct Described {
    const KeyedRows* features = nullptr;  // null if the actions have none
    const uint32_t* rows = nullptr;       // each action's row there; null if they are in order
    size_t vector_width = 0;              // their length if they were all vectors
  };

  ActionSet() = default;
  // A key stands for an action's id in every process; an integer id is its own key. Without ids,
  // actions are known by their features, and the `count` keys are written here. `host` is the host
  // language's object that holds this set.
  ActionSet(uint64_t* keys, size_t count, bool has_ids, Described described, void* host);

  bool has_ids() const { return has_ids_; }
  bool has_features() const { return described_.features != nullptr; }
  size_t row(size_t position) const {
    return described_.rows ? described_.rows[position] : position;
  }
  Features features(size_t position) const {
    return has_features() ? (*described_.features)[row(position)] : Features{};
  }
  size_t vector_width() const { return described_.vector_width; }
  size_t size() const { return size_; }
  const uint64_t* keys() const { return keys_; }
  uint64_t key(size_t position) const { return keys_[position]; }
  // Tells lists of keys apart, orders included.
  uint64_t digest() const { return digest_; }
  uint64_t features_digest() const { return features_digest_; }
  // Of keys and features, and the same for every order of the actions.
  uint64_t unordered_digest() const { return unordered_digest_; }
  void* host() const { return host_; }

 private:
  const uint64_t* keys_ = nullptr;
  size_t size_ = 0;
  bool has_ids_ = true;
  Described described_;
  uint64_t digest_ = 0, features_digest_ = 0, unordered_digest_ = 0;
  void* host_ = nullptr;
};

// What host code said of a whole batch in one call, so that it need not be asked row by row.
struct BatchPredictions {
  const double* values = nullptr;  // `stride` for each row
  size_t stride = 0;
  uint64_t version = 0;  // of the model that was asked, where that matters
};

struct Round {
  Context context;
  const ActionSet* actions = nullptr;
  const uint8_t* mask = nullptr;  // non-zero where available; null if all are
  size_t available = 0;
  uint64_t number = 1;  // one more than the outcomes learned so far
  // The decision's number, from 1, when it is drawn and when its outcome is learned. It is 0 for
  // queries, logged events and decisions whose number is unknown.
  uint64_t sequence = 0;
  // Its outcome is one of several pieces of a count.
  bool is_piece = false;
  // The order of all the actions matters, and not only which one leads.
  bool is_ranked = false;
  const BatchPredictions* batch_predictions = nullptr;
  // If set, no other action's prediction will be read.
  std::optional<uint32_t> only = {};

  const double* batch_prediction() const {
    return batch_predictions->values + context.row * batch_predictions->stride;
  }
  size_t size() const { return actions->size(); }
  bool offers(size_t action) const { return !mask || mask[action]; }
};

// What became of one decision.
struct Outcome {
  size_t action;                 // its position in the round's actions
  double probability;            // with which it was drawn
  std::span<const double> note;  // what the learner wrote down when it decided
  ScaledLoss loss;
  double weight;  // positive
};

}  // namespace ocb
