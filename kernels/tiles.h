// The innermost loops of a matrix product: a tile of the result in registers.
//
// The left operand is read where it lies, an element at a time. The right one is first packed into
// panels of `kPanel` columns, each with its rows one after another.
#pragma once

#include "simd.h"
#include "threads.h"

constexpr Index kTileRows = 6;
constexpr Index kTileVectors = kLanes == 16 ? 4 : 2;  // With these, the tile fills the registers.
constexpr Index kPanel = kTileVectors * kLanes;

struct Matrix {
  const float* data;
  Index row_stride, column_stride;

  Matrix from(Index row, Index column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
  Index row_offset(Index row) const { return row * row_stride; }
  Index column_offset(Index column) const { return column * column_stride; }
};

// A matrix whose rows and columns lie at any offsets, as the patches of an image do.
struct Gathered {
  const float* data;
  const Index *row_offsets, *column_offsets;

  Gathered from(Index row, Index column) const {
    return {data, row_offsets + row, column_offsets + column};
  }
  Gathered transposed() const { return {data, column_offsets, row_offsets}; }
  Index row_offset(Index row) const { return row_offsets[row]; }
  Index column_offset(Index column) const { return column_offsets[column]; }
  Gathered block(Range rows, Range depth, float*) const { return from(rows.begin, depth.begin); }
};

// The floats in a row of the panel that starts with `columns` columns left.
constexpr Index panel_width(Index columns) { return std::min(round_up(columns, kLanes), kPanel); }

// Panels of `depth` rows each, from the row `first` on.
template <class Float>
struct PanelsOf {
  Float* data;
  Index depth, first = 0;

  Float* at(Index column, Index width) const { return data + column * depth + first * width; }
};
using Panels = PanelsOf<const float>;

inline void pack_rows(Matrix from, Index depth, Index columns, PanelsOf<float> to) {
  Index whole = columns / kPanel * kPanel, width = panel_width(columns - whole);
  for (Index row = 0; row < depth; ++row) {
    const float* source = from.from(row, 0).data;
    for (Index column = 0; column < columns; column += kLine) {
      __builtin_prefetch(source + 4 * from.row_stride + column);
    }
    for (Index column = 0; column < whole; column += kPanel) {
      copy(source + column, to.at(column, kPanel) + row * kPanel, kPanel);
    }
    float* last = to.at(whole, width) + row * width;
    for_vectors(columns - whole,
                [&](Index i, Index lanes) { store(last + i, load(source + whole + i, lanes)); });
  }
}

inline void pack_columns(Matrix from, Index depth, Index columns, PanelsOf<float> to) {
  for (Index column = 0; column < round_up(columns, kLanes); column += 8) {
    Index start = column / kPanel * kPanel, width = panel_width(columns - start);
    float* target = to.at(start, width) + column - start;
    Index row = 0;
    if (from.row_stride == 1 && column + 8 <= columns) {
      for (; row + 8 <= depth; row += 8) {
        const float* source = from.from(row, column).data;
        UNROLL for (Index next = 8 + row / 8 % 2; next < 16; next += 2) {
          __builtin_prefetch(source + next * from.column_stride);
        }
        transpose_block(source, from.column_stride, target + row * width, width);
      }
    }
    for (; row < depth; ++row) {
      for (Index i = 0; i < 8; ++i) {
        target[row * width + i] = column + i < columns ? *from.from(row, column + i).data : 0;
      }
    }
  }
}

// Copies a matrix into panels. They take `depth * round_up(columns, kLanes)` floats.
inline void pack(Matrix from, Index depth, Index columns, PanelsOf<float> to) {
  (from.column_stride == 1 ? pack_rows : pack_columns)(from, depth, columns, to);
}

// What happens to a tile's sums on their way to memory.
struct Finish {
  bool accumulates = false;     // Whether they are added to what is there.
  const float* bias = nullptr;  // One for each column.
  Bounds bounds = {};
};

template <class Left, int kRows, int kVectors>
void multiply_tile(const Left& left, const float* panel, Index depth, float* const* rows,
                   Index column, Index columns, const Finish& finish) {
  const float* sources[kRows];
  Vector sums[kRows][kVectors];
  UNROLL for (int row = 0; row < kRows; ++row) {
    sources[row] = left.data + left.row_offset(row);
    UNROLL for (int v = 0; v < kVectors; ++v) sums[row][v] = Vector{};
    UNROLL for (int i = 0; i < kVectors * kLanes; i += kLine) {
      __builtin_prefetch(rows[row] + column + i, 1);
    }
  }
#pragma GCC unroll 4
  for (Index k = 0; k < depth; ++k, panel += kVectors * kLanes) {
    const Index offset = left.column_offset(k);
    Vector right[kVectors];
    UNROLL for (int v = 0; v < kVectors; ++v) right[v] = load(panel + v * kLanes);
    UNROLL for (int row = 0; row < kRows; ++row) {
      Vector element = splat(sources[row][offset]);
      UNROLL for (int v = 0; v < kVectors; ++v) sums[row][v] += element * right[v];
    }
  }
  const Finish how = finish;
  if (!how.accumulates && !how.bias && !how.bounds.clips() && columns >= kVectors * kLanes) {
    UNROLL for (int row = 0; row < kRows; ++row) {
      float* target = rows[row] + column;
      UNROLL for (int v = 0; v < kVectors; ++v) store(target + v * kLanes, sums[row][v]);
    }
    return;
  }
  UNROLL for (int v = 0; v < kVectors; ++v) {
    Index at = column + v * kLanes, lanes = v + 1 < kVectors ? kLanes : columns - v * kLanes;
    Vector bias = how.bias ? load(how.bias + at, lanes) : Vector{};
    UNROLL for (int row = 0; row < kRows; ++row) {
      Vector sum = sums[row][v] + bias;
      if (how.accumulates) sum += load(rows[row] + at, lanes);
      store(rows[row] + at, how.bounds.clip(sum), lanes);
    }
  }
}

template <class Left, int... kSizes>
auto tile_function(Index rows, Index width, std::integer_sequence<int, kSizes...>) {
  static constexpr decltype(&multiply_tile<Left, 1, 1>) kAll[] = {
      multiply_tile<Left, kSizes / kTileVectors + 1, kSizes % kTileVectors + 1>...};
  return kAll[(rows - 1) * kTileVectors + width / kLanes - 1];
}

// Rows that lie at equal distances.
struct Rows {
  float* data;
  Index stride;

  float* operator[](Index row) const { return data + row * stride; }
};

// Multiplies on this thread. `to[row]` is where a row of the result begins. A few rows of the left
// operand stay in the first-level cache while the panels pass by.
template <class Left = Matrix, class Target>
void multiply_panels(Left left, Panels right, Index rows, Index depth, Index columns,
                     const Target& to, const Finish& finish = {}) {
  constexpr auto kAllSizes = std::make_integer_sequence<int, kTileRows * kTileVectors>();
  Range{0, rows}.for_parts(kTileRows, 1, [&](Range tile) {
    float* targets[kTileRows];
    for (Index row = 0; row < tile.size(); ++row) targets[row] = to[tile.begin + row];
    Left strip = left.from(tile.begin, 0);
    for (Index column = 0; column < columns; column += kPanel) {
      Index width = panel_width(columns - column);
      auto multiply = tile_function<Left>(tile.size(), width, kAllSizes);
      multiply(strip, right.at(column, width), depth, targets, column, columns - column, finish);
    }
  });
}
