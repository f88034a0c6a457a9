// Vectors of floats, as wide as the instruction set that the library is built for.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

using Index = int64_t;

#if defined(__AVX512F__) || defined(GRADC_EMULATE_AVX512)
constexpr Index kLanes = 16;
#else
constexpr Index kLanes = 8;
#endif
constexpr Index kLine = 16;  // The floats of a cache line.
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

using Vector = float __attribute__((vector_size(4 * kLanes)));
using Integers = int32_t __attribute__((vector_size(4 * kLanes)));

// For a function that must disappear into its caller, so that vectors stay in registers.
#define INLINE inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index size) { return divide_up(count, size) * size; }

// A stride of at least `floats` whose rows do not all fall into the same few sets of a cache.
constexpr Index odd_stride(Index floats) { return (divide_up(floats, kLine) | 1) * kLine; }

INLINE Vector splat(float x) { return x - Vector{}; }

INLINE Integers lane_numbers() {
  Integers numbers;
  UNROLL for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
  return numbers;
}

INLINE Vector load(const float* from) {
  Vector x;
  std::memcpy(&x, from, sizeof x);
  return x;
}

INLINE void store(float* to, Vector x) { std::memcpy(to, &x, sizeof x); }

// The first `lanes` floats, and zeros after them. No memory past those floats is read.
INLINE Vector load(const float* from, Index lanes) {
  if (lanes >= kLanes) return load(from);
#if defined(__AVX512F__)
  return _mm512_maskz_loadu_ps((1u << lanes) - 1, from);
#elif defined(GRADC_EMULATE_AVX512)
  Vector x{};
  std::memcpy(&x, from, lanes * sizeof(float));
  return x;
#else
  return _mm256_maskload_ps(from, __m256i(lane_numbers() < int32_t(lanes)));
#endif
}

INLINE void store(float* to, Vector x, Index lanes) {
  if (lanes >= kLanes) return store(to, x);
#if defined(__AVX512F__)
  _mm512_mask_storeu_ps(to, (1u << lanes) - 1, x);
#elif defined(GRADC_EMULATE_AVX512)
  std::memcpy(to, &x, lanes * sizeof(float));
#else
  _mm256_maskstore_ps(to, __m256i(lane_numbers() < int32_t(lanes)), x);
#endif
}

// `x` in its first lanes, and `rest` in the others.
INLINE Vector first_lanes(Vector x, Index lanes, float rest) {
  return lanes >= kLanes ? x : lane_numbers() < int32_t(lanes) ? x : splat(rest);
}

// Calls `visit(index, lanes)` for each vector of `count` floats. Only the last may be partial.
template <class Visit>
INLINE void for_vectors(Index count, Visit visit) {
  Index index = 0;
  for (; index + kLanes <= count; index += kLanes) visit(index, kLanes);
  if (index < count) visit(index, count - index);
}

INLINE void copy(const float* from, float* to, Index count) {
  for_vectors(count, [&](Index i, Index lanes) { store(to + i, load(from + i, lanes), lanes); });
}

inline void clear(float* to, Index count) { std::memset(to, 0, count * sizeof(float)); }

// It ignores a NaN in `x`.
INLINE Vector maximum(Vector x, Vector y) { return x > y ? x : y; }

// The range that a kernel clips its result to, which is how a Relu or a Relu6 becomes part of it.
struct Bounds {
  float low = -kInfinity, high = kInfinity;

  bool clips() const { return low > -kInfinity || high < kInfinity; }
  INLINE Vector clip(Vector x) const { return maximum(splat(low), high < x ? splat(high) : x); }
};

template <class Combine>
INLINE float reduce_lanes(Vector x, Combine combine) {
  UNROLL for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    Vector swapped;
    UNROLL for (int lane = 0; lane < kLanes; ++lane) swapped[lane] = x[lane ^ distance];
    x = combine(x, swapped);
  }
  return x[0];
}

INLINE float sum_of(Vector x) {
  return reduce_lanes(x, [](Vector a, Vector b) { return a + b; });
}

INLINE float maximum_of(Vector x) {
  return reduce_lanes(x, [](Vector a, Vector b) { return maximum(a, b); });
}

// The sum of `term(index, lanes)` over the vectors of a row. Unused lanes are left out.
template <class Term>
INLINE float sum_over(Index count, Term term) {
  constexpr Index kRun = 64 * kLanes;  // Summing in runs keeps a long row's rounding small.
  Vector total{};
  for (Index start = 0; start < count; start += kRun) {
    Vector run{};
    for_vectors(std::min(kRun, count - start), [&](Index i, Index lanes) {
      run += first_lanes(term(start + i, lanes), lanes, 0);
    });
    total += run;
  }
  return sum_of(total);
}

// e^x for x <= 0, to about one unit in the last place. What would be subnormal is 0.
INLINE Vector exp_of_negative(Vector x) {
  constexpr float kRounder = 0x1.8p23f;  // Adding it leaves a whole number in the lowest bits.
  Vector rounded = x * 1.44269504f + kRounder;
  Vector exponent = rounded - kRounder;
  // ln 2 in two parts, of which the first multiplies exactly.
  Vector r = x - exponent * 0x1.62e4p-1f - exponent * 0x1.7f7d1cp-20f;
  Vector series = splat(1 / 5040.f);
  UNROLL for (float factorial : {720.f, 120.f, 24.f, 6.f, 2.f, 1.f, 1.f}) {
    series = series * r + 1 / factorial;
  }
  Vector power = Vector((Integers(rounded) + 127) << 23);
  return x < -87.3f ? Vector{} : series * power;
}

// Writes the transpose of an 8 by 8 block.
INLINE void transpose_block(const float* from, Index from_stride, float* to, Index to_stride) {
  UNROLL for (int half = 0; half < 8; half += 4) {
    __m256 rows[4];
    UNROLL for (int row = 0; row < 4; ++row) {
      const float* low = from + row * from_stride + half;
      rows[row] = _mm256_loadu2_m128(low + 4 * from_stride, low);
    }
    __m256 low01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    __m256 low23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    __m256 high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    __m256 high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    float* first = to + half * to_stride;
    _mm256_storeu_ps(first, _mm256_shuffle_ps(low01, low23, 0x44));
    _mm256_storeu_ps(first + to_stride, _mm256_shuffle_ps(low01, low23, 0xEE));
    _mm256_storeu_ps(first + 2 * to_stride, _mm256_shuffle_ps(high01, high23, 0x44));
    _mm256_storeu_ps(first + 3 * to_stride, _mm256_shuffle_ps(high01, high23, 0xEE));
  }
}
