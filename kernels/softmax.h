// Softmax over each row, its gradient, and the cross-entropy with a label for each row.
#pragma once

#include <cmath>

#include "batch_norm.h"
#include "call.h"

struct Exponentials {
  float largest, sum;
};

// It ignores NaN.
inline float largest_of(const float* x, Index count) {
  Vector largest = splat(-kInfinity);
  for_vectors(count, [&](Index i, Index lanes) {
    largest = maximum(first_lanes(load(x + i, lanes), lanes, -kInfinity), largest);
  });
  return maximum_of(largest);
}

// Writes exp(x - max(x)). A NaN, or an infinity that decides the maximum, makes the sum NaN.
inline Exponentials exponentiate(const float* x, float* y, Index count) {
  float shift = largest_of(x, count);
  float sum = sum_over(count, [&](Index i, Index lanes) {
    Vector weight = exp_of_negative(load(x + i, lanes) - shift);
    store(y + i, weight, lanes);
    return weight;
  });
  return {shift, sum};
}

inline void scale_row(float* y, Index count, float factor) {
  for_vectors(count,
              [&](Index i, Index lanes) { store(y + i, load(y + i, lanes) * factor, lanes); });
}

inline void softmax_row(const float* x, float* y, Index count) {
  scale_row(y, count, 1 / exponentiate(x, y, count).sum);
}

// dx = y * (dy - <y, dy>)
inline void softmax_row_gradient(const float* dy, const float* y, float* dx, Index count) {
  float average = sum_over(
      count, [&](Index i, Index lanes) { return load(dy + i, lanes) * load(y + i, lanes); });
  for_vectors(count, [&](Index i, Index lanes) {
    store(dx + i, (load(dy + i, lanes) - average) * load(y + i, lanes), lanes);
  });
}

// Calls `visit(row, offset, columns)` for each row.
template <class Visit>
void for_rows(const Call& call, Visit visit) {
  const Table table = call.settings<Table>();
  call.threads.for_ranges(table.rows, 4 * table.columns, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row)
      visit(row, row * table.columns, table.columns);
  });
}

// x -> y
inline void softmax(const Call& call) {
  for_rows(call, [&](Index, Index at, Index columns) {
    softmax_row(call.operand(0) + at, call.result() + at, columns);
  });
}

// logits, i32 labels -> losses, their slopes. A label out of range gives NaN.
inline void cross_entropy(const Call& call) {
  for_rows(call, [&](Index row, Index at, Index columns) {
    const float* logits = call.operand(0) + at;
    float* slopes = call.result(1) + at;
    Index label = call.operand<int32_t>(1)[row];
    bool is_valid = 0 <= label && label < columns;
    float chosen = is_valid ? logits[label] : kNan;
    auto [largest, sum] = exponentiate(logits, slopes, columns);
    call.result(0)[row] = std::log(sum) - (chosen - largest);
    scale_row(slopes, columns, is_valid ? 1 / sum : kNan);
    if (is_valid) slopes[label] -= 1;
  });
}
