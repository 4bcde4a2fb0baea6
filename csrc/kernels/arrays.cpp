#include "kernels/arrays.hpp"

#include "kernels/math.hpp"

namespace ocb::OCB_PATH {
namespace {

template <class T>
void widen_from(const char* from, ptrdiff_t stride, size_t count, double* __restrict to) {
  const auto convert = [&](ptrdiff_t step) __attribute__((always_inline)) {
    for (size_t i = 0; i < count; ++i) {
      T value;
      __builtin_memcpy(&value, from + static_cast<ptrdiff_t>(i) * step, sizeof value);
      to[i] = static_cast<double>(value);
    }
  };
  // A constant stride lets the compiler vectorise.
  stride == sizeof(T) ? convert(sizeof(T)) : convert(stride);
}

void widen(Scalar type, const char* from, ptrdiff_t stride, size_t count, double* to) {
  static constexpr decltype(&widen_from<double>) kByType[] = {
      widen_from<uint8_t>,  widen_from<int8_t>,  widen_from<uint16_t>, widen_from<int16_t>,
      widen_from<uint32_t>, widen_from<int32_t>, widen_from<uint64_t>, widen_from<int64_t>,
      widen_from<float>,    widen_from<double>};
  kByType[static_cast<int>(type)](from, stride, count, to);
}

size_t first_outside(const double* values, size_t count, double low, double high) {
  const auto over_all = [&](auto start, auto add, auto combine) __attribute__((always_inline)) {
    constexpr size_t kChains = 4, kRun = kChains * kLanes<double>;
    decltype(start) found[kChains] = {};
    size_t done = 0;
    for (; done + kRun <= count; done += kRun) {
      OCB_UNROLL for (size_t k = 0; k < kChains; ++k) {
        found[k] = add(found[k], load(values + done + k * kLanes<double>));
      }
    }
    for_vectors<double>(count - done, [&](size_t at, size_t lanes) {
      found[0] = add(found[0], load(values + done + at, lanes, low == -high ? 0 : low));
    });
    return fold(combine(combine(found[0], found[1]), combine(found[2], found[3])), combine)[0];
  };
  // The usual range is symmetric and vast, so one sum of squares shows that all are within it.
  const auto add_square = [](F64 sum, F64 value) { return fma(value, value, sum); };
  if (low == -high && high > 1e9 && over_all(F64{}, add_square, kAdd) < high * high / 2)
    return count;
  // Clipping changes the bits of exactly the values outside, and of a zero at a zero bound.
  using Bits = Vec<int64_t>;
  const auto add_change = [&](Bits changes, F64 value) {
    return changes | (reinterpret_cast<Bits>(value) ^
                      reinterpret_cast<Bits>(clip(value, splat(low), splat(high))));
  };
  if (over_all(Bits{}, add_change, [](Bits a, Bits b) { return a | b; }) == 0) return count;
  size_t at = 0;
  while (at < count && values[at] >= low && values[at] <= high) ++at;
  return at;
}

size_t count_set(const uint8_t* flags, size_t count) {
  uint32_t set = 0;
  for (size_t i = 0; i < count; ++i) set += flags[i] != 0;
  return set;
}

void hide(const double* values, const uint8_t* flags, size_t count, double* to) {
  for (size_t i = 0; i < count; ++i) {
    const double value = values[i];
    to[i] = flags[i] ? value : kInfinity;
  }
}

double dot(const double* a, const double* b, size_t count) {
  F64 sum{};
  for_vectors<double>(count, [&](size_t at, size_t lanes) {
    sum = fma(load(a + at, lanes), load(b + at, lanes), sum);
  });
  return fold(sum, kAdd)[0];
}

double least(const double* values, size_t count) { return least_of(values, count)[0]; }

// Stored models hold these digests.
uint64_t digest(const double* values, const uint64_t* keys, size_t count) {
  const auto add_all = [&](auto key_at) {
    uint64_t sum = 0;
    uint32_t place = 0;
    for (size_t i = 0; i < count; ++i, place += 0x9e3779b9) {
      const auto bits = __builtin_bit_cast(uint32_t, static_cast<float>(values[i]) + 0.0f);
      const uint32_t mixed = static_cast<uint32_t>(key_at(i)) + place + bits;
      sum += uint64_t{mixed} * (mixed << 15 | mixed >> 17);
    }
    return sum;
  };
  // Each loop is then plain enough to be vectorised.
  return keys ? add_all([&](size_t i) { return keys[i]; }) : add_all([](size_t) { return 0; });
}

}  // namespace

const ArrayKernels array_kernels = {widen, first_outside, count_set, hide, dot, least, digest};

}  // namespace ocb::OCB_PATH
