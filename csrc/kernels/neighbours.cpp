#include "kernels/neighbours.hpp"

#include "kernels/simd.hpp"

namespace ocb::OCB_PATH {
namespace {

using Shorts = Vec<int16_t>;
using Longs = Vec<uint64_t>;
constexpr size_t kShorts = kLanes<int16_t>, kParts = kGroupPoints / kShorts;
constexpr int16_t kFarthest = 0x7fff;

OCB_INLINE Shorts nearer(Shorts a, Shorts b) { return a < b ? a : b; }

void encode(const float* __restrict z, const float* __restrict scales, size_t stride,
            uint8_t* __restrict codes) {
  for (size_t at = 0; at < stride; at += kLanes<float>) {
    const F32 code =
        clip(fma(load(z + at), load(scales + at), splat(128.5f)), F32{}, splat(255.0f));
    store_bytes(codes + at, __builtin_convertvector(code, Vec<int32_t>));
  }
}

// Distances come out interleaved: entry 4 i + k of a group belongs to its point 8 k + i.
constexpr size_t point_of(size_t entry) { return entry / 32 * 32 + entry % 4 * 8 + entry % 32 / 4; }

// The distances to a group's points, cut off at `most`.
OCB_INLINE void measure(const uint8_t* group, size_t runs, const uint8_t* query, Vec<uint16_t> most,
                        Shorts (&distances)[kParts]) {
  constexpr size_t kVectors = 4 * kParts;
  Longs sums[kVectors] = {};
  for (size_t run = 0; run < runs; ++run) {
    uint64_t word;
    __builtin_memcpy(&word, query + run * kRunBytes, kRunBytes);
    const auto wanted = reinterpret_cast<Vec<uint8_t>>(splat(word));
    OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      const uint8_t* codes = group + run * kGroupPoints * kRunBytes + v * sizeof(Longs);
      if (v % kParts == 0) __builtin_prefetch(codes + 1024);
      sums[v] += byte_distances(load(codes), wanted);
    }
  }
  OCB_UNROLL for (size_t part = 0; part < kParts; ++part) {
    const Longs* own = sums + part;
    const auto packed = reinterpret_cast<Vec<uint16_t>>(
        own[0] | own[kParts] << 16 | own[2 * kParts] << 32 | own[3 * kParts] << 48);
    distances[part] = reinterpret_cast<Shorts>(packed < most ? packed : most);
  }
}

// One more than the `wanted`-th least of the 32 values.
OCB_INLINE int16_t threshold(const Shorts (&least)[kParts], size_t wanted) {
  int16_t values[kGroupPoints];
  __builtin_memcpy(values, least, sizeof values);
  Shorts limit = splat(kFarthest);
  for (const Shorts& part : least) {
    Shorts rank{};
    OCB_UNROLL for (int16_t value : values) rank -= splat(value) <= part;
    limit = nearer(limit, rank >= static_cast<int16_t>(wanted) ? part : splat(kFarthest));
  }
  const int16_t found = fold(limit, [](Shorts a, Shorts b) { return nearer(a, b); })[0];
  return found == kFarthest ? found : static_cast<int16_t>(found + 1);
}

// Takes the first points that are below the limit, and returns the least of their distances.
OCB_INLINE int16_t collect(const int16_t* distances, size_t entries, int16_t limit,
                           Neighbours& found) {
  // Hits are rare and scattered, so their vectors are first listed without a branch.
  constexpr size_t kVectors = 64 / (kShorts * kBitsPerShort);  // whose hits fill a word
  uint64_t hits[kMostNeighbours + 1];
  uint32_t starts[kMostNeighbours + 1];
  size_t listed = 0;
  for (size_t at = 0; at < entries; at += kVectors * kShorts) {
    uint64_t word = 0;
    OCB_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      word |= uint64_t{lanes_below(load(distances + at + v * kShorts), splat(limit))}
              << v * 64 / kVectors;
    }
    hits[listed] = word, starts[listed] = static_cast<uint32_t>(at);
    listed += word != 0;
    if (listed == kMostNeighbours) break;
  }
  size_t taken = 0;
  int16_t closest = kFarthest;
  for (size_t i = 0; i < listed && taken < kMostNeighbours; ++taken) {
    const size_t entry = starts[i] + __builtin_ctzll(hits[i]) / kBitsPerShort;
    found.points[taken] = static_cast<uint32_t>(point_of(entry));
    found.distances[taken] = distances[entry];
    closest = distances[entry] < closest ? distances[entry] : closest;
    hits[i] &= hits[i] - 1;
    i += hits[i] == 0;
  }
  found.count = taken;
  return closest;
}

void nearest(const uint8_t* points, size_t count, size_t runs, const uint8_t* query, size_t wanted,
             int16_t* scratch, Neighbours& found) {
  // The least distance in each of 32 interleaved classes of points gives a threshold that few
  // more than the wanted number pass, with no sorting.
  Shorts least[kParts];
  for (Shorts& part : least) part = splat(kFarthest);
  Vec<uint16_t> most = splat<uint16_t>(kFarthest - 1);
  OCB_PIN(most);  // GCC turns a minimum with a constant into three instructions
  const size_t entries = (count + kGroupPoints - 1) / kGroupPoints * kGroupPoints;
  for (size_t first = 0; first < entries; first += kGroupPoints) {
    Shorts measured[kParts];
    measure(points + first * runs * kRunBytes, runs, query, most, measured);
    OCB_UNROLL for (size_t part = 0; part < kParts; ++part) {
      Shorts distances = measured[part];
      if (first + kGroupPoints > count) {
        const Shorts entry = lane_numbers<int16_t>() + static_cast<int16_t>(part * kShorts);
        const Shorts point = (entry & 3) << 3 | entry >> 2;
        distances = point < static_cast<int16_t>(count - first) ? distances : splat(kFarthest);
      }
      store(scratch + first + part * kShorts, distances);
      least[part] = nearer(least[part], distances);
    }
  }
  OCB_UNROLL for (size_t at = 0; at < kGroupPoints; at += kShorts) {
    store(scratch + entries + at, splat(kFarthest));
  }
  const int16_t limit = threshold(least, wanted);
  int16_t closest = collect(scratch, entries, limit, found);
  if (found.count == kMostNeighbours) {
    // Copies of a common context, tied at the threshold, must not crowd out nearer points.
    for (size_t part = 1; part < kParts; ++part) least[0] = nearer(least[0], least[part]);
    const auto tied = static_cast<int16_t>(limit - 1);
    if (lanes_below(least[0], splat(tied))) closest = collect(scratch, entries, tied, found);
  }
  for (size_t at = 0; at < found.count; at += kLanes<float>) {
    const F32 ratio = (closest + 1.0f) / (load(found.distances + at) + 1.0f), wide = ratio * ratio;
    store(found.wide_weights + at, wide);
    store(found.near_weights + at, wide * wide * wide);
  }
}

}  // namespace

const NeighbourKernels neighbour_kernels = {encode, nearest};

}  // namespace ocb::OCB_PATH
