// Layer normalization and RMS normalization, over each row.
#pragma once

#include <cmath>

#include "call.h"

struct LayerNorm {
  Index rows, columns, is_centered;
};

struct RowStatistics {
  float mean = 0, inverse_deviation;

  RowStatistics(const LayerNorm& norm, const float* x, float epsilon) {
    if (norm.is_centered) {
      mean = sum_over(norm.columns, [&](Index i, Index lanes) { return load(x + i, lanes); }) /
             norm.columns;
    }
    float squares = sum_over(norm.columns, [&](Index i, Index lanes) {
      Vector centered = load(x + i, lanes) - mean;
      return centered * centered;
    });
    inverse_deviation = 1 / std::sqrt(squares / norm.columns + epsilon);
  }

  Vector normalized(Vector x) const { return (x - mean) * inverse_deviation; }
};

// x, scale, offset -> y. The number is epsilon.
inline void layer_norm(const Call& call) {
  call.threads.for_ranges(
      call.settings<LayerNorm>().rows, 2 * call.settings<LayerNorm>().columns, [&](Range rows) {
        const LayerNorm norm = call.settings<LayerNorm>();
        const float *scale = call.operand(1), *offset = call.operand(2);
        for (Index row = rows.begin; row < rows.end; ++row) {
          const float* x = call.operand(0) + row * norm.columns;
          float* y = call.result() + row * norm.columns;
          const RowStatistics statistics(norm, x, call.number(0));
          for_vectors(norm.columns, [&](Index i, Index lanes) {
            Vector normalized = statistics.normalized(load(x + i, lanes));
            store(y + i, normalized * load(scale + i, lanes) + load(offset + i, lanes), lanes);
          });
        }
      });
}

// dy, x, scale -> dx, dscale, doffset. The number is epsilon.
inline void layer_norm_gradient(const Call& call) {
  const LayerNorm norm = call.settings<LayerNorm>();
  Index parts = std::max(call.threads.tasks_for(norm.rows, 4 * norm.columns), norm.rows / 1024);
  Scratch dscales(parts * norm.columns), doffsets(parts * norm.columns);
  call.threads.for_each(parts, [&](Index part) {
    const Index columns = norm.columns;
    const float* scale = call.operand(2);
    Scratch sums(2 * columns);
    float *dscale = sums, *doffset = sums + columns;
    clear(sums, 2 * columns);
    Range rows = Range{0, norm.rows}.part(part, parts);
    for (Index row = rows.begin; row < rows.end; ++row) {
      const float *dy = call.operand(0) + row * columns, *x = call.operand(1) + row * columns;
      const RowStatistics statistics(norm, x, call.number(0));
      Vector total{};
      float correlation = sum_over(columns, [&](Index i, Index lanes) {
        Vector cotangent = load(dy + i, lanes), gain = load(scale + i, lanes);
        Vector term = cotangent * statistics.normalized(load(x + i, lanes));
        store(dscale + i, load(dscale + i, lanes) + term, lanes);
        store(doffset + i, load(doffset + i, lanes) + cotangent, lanes);
        total += cotangent * gain;
        return term * gain;
      });
      float average = norm.is_centered ? sum_of(total) / columns : 0, slope = correlation / columns;
      float* dx = call.result(0) + row * columns;
      for_vectors(columns, [&](Index i, Index lanes) {
        Vector rest = load(dy + i, lanes) * load(scale + i, lanes) - average -
                      statistics.normalized(load(x + i, lanes)) * slope;
        store(dx + i, rest * statistics.inverse_deviation, lanes);
      });
    }
    copy(dscale, dscales + part * columns, columns);
    copy(doffset, doffsets + part * columns, columns);
  });
  add_parts(call.threads, dscales, parts, norm.columns, call.result(1));
  add_parts(call.threads, doffsets, parts, norm.columns, call.result(2));
}
