// The steps that turn the products of queries and keys into scores: scales, biases and masks.
#pragma once

#include <cmath>

#include "softmax.h"

// Each has one of the call's numbers: a factor, or what a mask adds or puts in a score's place.
struct Step {
  enum Kind : Index { kScale, kAdd, kMask, kCausalScale, kCausalAdd, kCausalMask } kind;
  Index horizon;  // Under a causal mask, query i sees the keys up to i + horizon.
  Index operand;  // A bias or a mask. It has all keys, and the strides below.
  Index batch_stride, head_stride, query_stride;
  Index result;  // Where the gradient for a bias goes, or 0 for nowhere.
};

struct Attention {
  Index batch, heads, queries, keys, depth, value_depth;
  Index zeroes_nan;  // Whether weights that are NaN count as 0.
  Index step_count;

  const Step* steps() const { return reinterpret_cast<const Step*>(this + 1); }
};

// The scores of one query, as far as the key `seen`.
struct ScoreRow {
  const Call& call;
  Index member, head, query, seen;

  // `row` has room for whole vectors.
  void apply_steps(float* row) const {
    for (Index index = 0; index < sizes().step_count; ++index) {
      const Step& step = sizes().steps()[index];
      const float number = call.number(index);
      if (step.kind == Step::kAdd) {
        const float* bias = row_of<float>(step);
        for_vectors(seen, [=](Index i, Index lanes) {
          store(row + i, load(row + i) + load(bias + i, lanes));
        });
      } else if (step.kind == Step::kCausalAdd) {
        float* hidden = row + visible(step);
        for_vectors(seen - visible(step), [=](Index i, Index lanes) {
          store(hidden + i, load(hidden + i, lanes) + number, lanes);
        });
      } else {
        scale_or_mask(step, number, row);
      }
    }
  }

  // Turns the gradient of the scores into that of the products.
  void reverse_steps(float* row) const {
    for (Index index = sizes().step_count - 1; index >= 0; --index) {
      const Step& step = sizes().steps()[index];
      if (step.result) {
        Index number = (member * sizes().heads + head) * sizes().queries + query;
        float* dbias = call.result(step.result) + number * sizes().keys;
        copy(row, dbias, seen);
        clear(dbias + seen, sizes().keys - seen);
      }
      scale_or_mask(
          step,
          step.kind == Step::kScale || step.kind == Step::kCausalScale ? call.number(index) : 0,
          row);
    }
  }

  // How many keys can get a weight above 0, if no product is larger than `bound`. Every step is
  // monotonic, so the steps take bounds on the products to bounds on the scores.
  Index keys_needed(float bound, float* row) const {
    constexpr float kUnderflow = 105;
    std::fill(row, row + seen, -bound);
    apply_steps(row);
    float negligible = largest_of(row, seen) - kUnderflow;
    std::fill(row, row + seen, bound);
    apply_steps(row);
    float largest = largest_of(row, seen);
    // A NaN or an infinity reaches every weight of the row.
    float poison =
        sum_over(seen, [=](Index i, Index) { return maximum(Vector{}, load(row + i) - largest); });
    Index needed = seen;
    while (poison == 0 && needed > 1 && row[needed - 1] < negligible) --needed;
    return needed;
  }

 private:
  const Attention& sizes() const { return call.settings<Attention>(); }
  Index visible(const Step& step) const {
    return std::clamp<Index>(query + step.horizon + 1, 0, seen);
  }

  template <class T>
  const T* row_of(const Step& step) const {
    return call.operand<T>(step.operand) + member * step.batch_stride + head * step.head_stride +
           query * step.query_stride;
  }

  void scale_or_mask(const Step& step, float number, float* __restrict row) const {
    if (step.kind == Step::kScale) scale_row(row, round_up(seen, kLanes), number);
    if (step.kind == Step::kCausalScale)
      scale_row(row + visible(step), seen - visible(step), number);
    if (step.kind == Step::kCausalMask) std::fill(row + visible(step), row + seen, number);
    if (step.kind != Step::kMask) return;
    const uint8_t* keeps = row_of<uint8_t>(step);
    for (Index key = 0, count = seen; key < count; ++key) row[key] = keeps[key] ? row[key] : number;
  }
};
