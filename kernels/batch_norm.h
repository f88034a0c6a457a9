// Batch normalization in training mode, with the Relu after it, and sums over rows.
#pragma once

#include <cmath>

#include "call.h"

struct Table {
  Index rows, columns;
};

constexpr Index kRowGroup = 8;  // Rows that are summed in registers.

// The parts into which the rows are cut for a sum. None is so long that its f32 sums round much.
inline Index parts_for_sums(const Threads& threads, const Table& table) {
  return std::max(
      threads.tasks_for(divide_up(table.rows, 4 * kRowGroup), 4 * kRowGroup * table.columns),
      table.rows / 4096);
}

// For each column, sums each of the `kTerms` terms that `add(offset, column, lanes, sums)` adds.
template <int kTerms, class Add>
void sum_columns(const Threads& threads, const Table table, float* totals, Add add) {
  Index parts = parts_for_sums(threads, table), size = kTerms * table.columns;
  Scratch partial(parts * size);
  threads.for_each(parts, [&, add](Index part) {
    float* running = partial + part * size;
    clear(running, size);
    Range{0, table.rows}.part(part, parts).for_parts(kRowGroup, 1, [&](Range group) {
      for_vectors(table.columns, [&](Index column, Index lanes) {
        Vector sums[kTerms] = {};
        for (Index row = group.begin; row < group.end; ++row)
          add(row * table.columns + column, column, lanes, sums);
        UNROLL for (int term = 0; term < kTerms; ++term) {
          float* total = running + term * table.columns + column;
          store(total, load(total, lanes) + sums[term], lanes);
        }
      });
    });
  });
  add_parts(threads, partial, parts, size, totals);
}

// Calls `visit(offset, column, lanes)` for each vector of the table.
template <class Visit>
void for_cells(const Threads& threads, const Table table, Visit visit) {
  threads.for_ranges(table.rows, table.columns, [=](Range rows) {
    const Visit local = visit;  // No store can then be taken to change what it holds.
    for (Index row = rows.begin, columns = table.columns; row < rows.end; ++row) {
      for_vectors(columns,
                  [&](Index column, Index lanes) { local(row * columns + column, column, lanes); });
    }
  });
}

// Each column's mean and variance, in one pass over memory.
inline void find_moments(const Threads& threads, const Table table, const float* x, float* mean,
                         float* variance) {
  // Squares are summed about a guess at the mean, and lose few digits if that is near.
  for (Index sample = std::min<Index>(table.rows, 16), stride = table.rows / sample, column = 0;
       column < table.columns; column += kLanes) {
    Vector sum{};
    for (Index row = 0; row < sample; ++row)
      sum += load(x + (row * stride + row * 7 % stride) * table.columns + column,
                  table.columns - column);
    store(mean + column, sum / float(sample), table.columns - column);
  }
  Scratch sums(2 * table.columns);
  for (int attempt = 0; attempt < 2; ++attempt) {
    sum_columns<2>(threads, table, sums, [=](Index at, Index column, Index lanes, Vector* terms) {
      Vector deviation = load(x + at, lanes) - load(mean + column, lanes);
      terms[0] += deviation, terms[1] += deviation * deviation;
    });
    bool was_near = true;
    for (Index column = 0; column < table.columns; ++column) {
      float error = sums[column] / table.rows, squares = sums[table.columns + column] / table.rows;
      mean[column] += error;
      variance[column] = std::max(squares - error * error, 0.f);
      was_near &= !(error * error > 0.8f * squares);
    }
    if (was_near) break;
  }
}

// x, scale, offset, perhaps a residual -> y, mean, variance
// The number is epsilon.
inline void batch_norm(const Call& call) {
  const Table table = call.settings<Table>();
  const float *x = call.operand(0), *offset = call.operand(2), *residual = call.operand(3);
  float *y = call.result(0), *mean = call.result(1), *variance = call.result(2);
  find_moments(call.threads, table, x, mean, variance);
  Scratch scratch(table.columns);
  float* gain = scratch;
  for (Index i = 0; i < table.columns; ++i)
    gain[i] = call.operand(1)[i] / std::sqrt(variance[i] + call.number(0));
  const Bounds bounds = call.bounds();
  for_cells(call.threads, table, [=](Index at, Index column, Index lanes) {
    Vector centered = load(x + at, lanes) - load(mean + column, lanes);
    Vector result = centered * load(gain + column, lanes) + load(offset + column, lanes);
    if (residual) result += load(residual + at, lanes);
    store(y + at, bounds.clip(result), lanes);
  });
}

// dy, x, scale, mean, variance, perhaps the clipped y -> dx, dscale, doffset
// The number is epsilon. Where y is at a bound, dy counts as 0.
inline void batch_norm_gradient(const Call& call) {
  const Table table = call.settings<Table>();
  const float *dy = call.operand(0), *x = call.operand(1), *mean = call.operand(3),
              *y = call.operand(5);
  const Vector low = splat(call.bounds().low), high = splat(call.bounds().high);
  auto cotangent = [=](Index at, Index lanes) {
    if (!y) return load(dy + at, lanes);
    Vector output = load(y + at, lanes);
    return (output > low) & ~((output >= high) & (high < kInfinity)) ? load(dy + at, lanes)
                                                                     : Vector{};
  };
  Scratch scratch(3 * table.columns);
  float *average = scratch, *slope = average + table.columns, *gain = slope + table.columns;
  sum_columns<2>(
      call.threads, table, scratch, [=](Index at, Index column, Index lanes, Vector* terms) {
        Vector term = cotangent(at, lanes);
        terms[0] += term, terms[1] += term * (load(x + at, lanes) - load(mean + column, lanes));
      });
  for (Index i = 0; i < table.columns; ++i) {
    float inverse_deviation = 1 / std::sqrt(call.operand(4)[i] + call.number(0));
    call.result(1)[i] = slope[i] * inverse_deviation, call.result(2)[i] = average[i];
    gain[i] = call.operand(2)[i] * inverse_deviation;
    average[i] /= table.rows;
    slope[i] *= inverse_deviation * inverse_deviation / table.rows;
  }
  float* dx = call.result(0);
  for_cells(call.threads, table, [=](Index at, Index column, Index lanes) {
    Vector centered = load(x + at, lanes) - load(mean + column, lanes);
    Vector rest = cotangent(at, lanes) - load(average + column, lanes) -
                  centered * load(slope + column, lanes);
    store(dx + at, rest * load(gain + column, lanes), lanes);
  });
}
