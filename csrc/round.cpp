#include "round.hpp"

#include <string>

#include "support/hash.hpp"

namespace ocb {
namespace {

std::string describe(ContextKind kind, size_t width) {
  if (kind == ContextKind::integer) return "an integer";
  if (kind == ContextKind::keyed) return "named features";
  if (width == 0) return "no features";
  return std::to_string(width) + (width == 1 ? " feature" : " features");
}

}  // namespace

void ContextShape::reject(const Context& context, Where where) const {
  const bool row_for_rows = context.kind == ContextKind::integer && width_ > 0;
  refuse(where, ": got ", describe(context.kind, width_of(context)), ", but earlier contexts had ",
         describe(kind_, width_), row_for_rows ? "; a batch of vectors is a 2-D array" : "");
}

ActionSet::ActionSet(std::vector<uint64_t> keys, void* host) : keys_(std::move(keys)), host_(host) {
  for (size_t position = 0; position < keys_.size(); ++position) {
    const uint64_t hash = scramble(keys_[position] + kGoldenRatio);
    digest_ += scramble(hash + position);
    unordered_digest_ += hash;
  }
}

}  // namespace ocb
