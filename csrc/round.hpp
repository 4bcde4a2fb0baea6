// What one round of the game holds. Every learner, oracle and policy class sees these types.
#pragma once

#include <cstdint>
#include <vector>

#include "support/archive.hpp"
#include "support/errors.hpp"
#include "support/matrix.hpp"

namespace ocb {

// Numbers by position or, with `keys`, by name in ascending order of key. A view.
struct Features {
  const double* values = nullptr;
  const uint64_t* keys = nullptr;
  size_t size = 0;
};

enum class ContextKind : uint8_t {
  dense,    // features by position; no context is the vector of none
  integer,  // one value, which names the context
  keyed,    // features by name
};

struct Context {
  ContextKind kind = ContextKind::dense;
  Features features;
};

// Vectors are checked as they are read. Only a model knows which integers it takes.
inline void check_index(const Context& context, const Range& range, Where where) {
  if (context.kind == ContextKind::integer) range.check(*context.features.values, where);
}

// The kind and width of context that a model is tied to, once it has seen one.
class ContextShape {
 public:
  bool settled() const { return settled_; }
  size_t width() const { return width_; }

  void check(const Context& context, Where where) const {
    if (settled_ && (context.kind != kind_ || width_of(context) != width_)) reject(context, where);
  }
  void settle(const Context& context) {
    settled_ = true;
    kind_ = context.kind;
    width_ = width_of(context);
  }
  void exchange(Archive& archive) {
    archive(settled_, kind_, width_);
    archive.expect(kind_ <= ContextKind::keyed);
  }

 private:
  static size_t width_of(const Context& context) {
    return context.kind == ContextKind::dense ? context.features.size : 0;
  }
  [[noreturn]] void reject(const Context& context, Where where) const;

  bool settled_ = false;
  ContextKind kind_ = ContextKind::dense;
  size_t width_ = 0;
};

// The actions on offer, in the caller's order. Immutable, so models may cache by `digest`.
class ActionSet {
 public:
  ActionSet() = default;
  // A key stands for an action's id in every process; an integer id is its own key.
  // `host` is the host language's object for this set.
  ActionSet(std::vector<uint64_t> keys, void* host);

  size_t size() const { return keys_.size(); }
  uint64_t key(size_t position) const { return keys_[position]; }
  // Tells sets apart, orders included.
  uint64_t digest() const { return digest_; }
  // The same for every order of the same ids.
  uint64_t unordered_digest() const { return unordered_digest_; }
  void* host() const { return host_; }

 private:
  std::vector<uint64_t> keys_;
  uint64_t digest_ = 0, unordered_digest_ = 0;
  void* host_ = nullptr;
};

struct Round {
  Context context;
  const ActionSet* actions = nullptr;
  const uint8_t* mask = nullptr;  // non-zero where available; null if all are
  size_t available = 0;
  uint64_t number = 1;  // one more than the outcomes learned so far

  size_t size() const { return actions->size(); }
  bool offers(size_t action) const { return !mask || mask[action]; }
};

// What became of one decision.
struct Outcome {
  size_t action;       // its position in the round's actions
  double probability;  // with which it was drawn
  const double* note;  // what the learner wrote down when it decided
  double loss;         // scaled to [0, 1]
  double weight;       // positive
};

}  // namespace ocb
