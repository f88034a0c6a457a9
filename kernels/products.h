// Matrix products, cut into blocks for the caches and into tasks for the threads.
//
// A left operand gives a block of itself as a `Matrix`, and a right one as `Panels`. Either may
// copy into the scratch memory that it is offered. That is how convolutions use the same code.
#pragma once

#include <unistd.h>

#include "call.h"
#include "tiles.h"

constexpr Index kMostDepth = 384;  // Of a block.
constexpr Index kMostRows = 96;    // Of a block of the left operand.
constexpr Index kLeftFloats = odd_stride(kMostDepth + kLanes) * odd_stride(kMostRows + kLanes);

// The floats of a block of the right operand: half of the second-level cache.
inline Index right_floats() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const Index floats =
      std::clamp<Index>(sysconf(_SC_LEVEL2_CACHE_SIZE) / 8, 48 << 10, 160 << 10);
  return floats;
#else
  return 64 << 10;
#endif
}

struct Dense {
  Matrix matrix;

  Matrix block(Range rows, Range depth, float* scratch) const {
    Matrix block = matrix.from(rows.begin, depth.begin);
    if (matrix.column_stride <= kMostRows) return block;
    // Each step of the depth would be on another page.
    constexpr Index kStride = odd_stride(kMostRows);
    for (Index k = 0; k < depth.size(); ++k) {
      const float* source = block.from(0, k).data;
      for (Index row = 0; row < rows.size(); row += kLine) {
        __builtin_prefetch(source + 8 * block.column_stride + row);
      }
      for_vectors(rows.size(), [&](Index i, Index lanes) {
        store(scratch + k * kStride + i, load(source + i, lanes));
      });
    }
    return {scratch, 1, kStride};
  }

  Panels panels(Range depth, Range columns, float* scratch) const {
    pack(matrix.from(depth.begin, columns.begin), depth.size(), columns.size(),
         {scratch, depth.size()});
    return {scratch, depth.size()};
  }
};

// A right operand that has been packed whole.
struct Packed {
  Panels whole;

  Panels panels(Range depth, Range columns, float*) const {
    return {whole.at(columns.begin, 0), whole.depth, depth.begin};
  }
};

template <class Left, class Right, class Target>
struct Product {
  Left left;
  Right right;
  Target target;
  Finish finish = {};
};
template <class Left, class Right, class Target, class... More>
Product(Left, Right, Target, More...) -> Product<Left, Right, Target>;

// A target, from one of its rows and columns on.
template <class Target>
struct Corner {
  const Target& whole;
  Index row, column;

  float* operator[](Index index) const { return whole[row + index] + column; }
};

inline Index most_columns(Index depth) {
  Index block_depth = divide_up(depth, divide_up(depth, kMostDepth));
  return std::clamp(right_floats() / block_depth / kPanel * kPanel, kPanel, Index{1024});
}

// Computes a part of a product on this thread, summed over a part of the depth.
template <class Left, class Right, class Target>
void multiply_part(const Product<Left, Right, Target>& product, Range rows, Range depth,
                   Range columns) {
  Scratch scratch(kLeftFloats + kMostDepth * round_up(columns.size(), kLanes));
  depth.for_parts(kMostDepth, 8, [&](Range ks) {
    Panels right = product.right.panels(ks, columns, scratch + kLeftFloats);
    Finish finish{ks.begin > depth.begin};
    if (ks.end == depth.end) {
      if (product.finish.bias) finish.bias = product.finish.bias + columns.begin;
      finish.bounds = product.finish.bounds;
    }
    for (Index row = rows.begin; row < rows.end; row += kMostRows) {
      Range group{row, std::min(row + kMostRows, rows.end)};
      multiply_panels(product.left.block(group, ks, scratch), right, group.size(), ks.size(),
                      columns.size(), Corner<Target>{product.target, row, columns.begin}, finish);
    }
  });
}

struct ProductShape {
  Index count, rows, depth, columns;  // `count` products of this size.
};

struct Grid {
  Index row_parts, column_parts;
};

// The tasks that should end soonest. Each packs its own blocks, so more of them repeat more.
inline Grid grid_for(const ProductShape& shape, Index threads) {
  constexpr Index kRowsPerPacking = 16, kColumnsPerReading = 12, kWorkPerTask = 100'000;
  Index fewest = divide_up(shape.columns, most_columns(shape.depth));
  Index panels = divide_up(shape.columns, kPanel), strips = divide_up(shape.rows, kTileRows);
  Grid best{1, fewest};
  double least = kInfinity;
  for (Index across = fewest; across <= std::min(panels, fewest + 2 * threads); ++across) {
    for (Index down = 1; down <= std::min(strips, divide_up(8 * threads, across)); ++down) {
      Index rows = divide_up(strips, down) * kTileRows + kRowsPerPacking;
      Index columns = std::min(divide_up(panels, across) * kPanel, shape.columns);
      double task = double(rows) * (columns + kColumnsPerReading) * shape.depth + kWorkPerTask;
      // Threads do not start together, so the last task ends about a fifth of one late.
      double time = task * (divide_up(shape.count * across * down, threads) + 0.2);
      if (time < least) least = time, best = {down, across};
    }
  }
  return best;
}

// Computes `product_at(index)` for each index of the shape's count.
template <class ProductAt>
void multiply(const Threads& threads, const ProductShape& shape, ProductAt product_at) {
  Grid grid = grid_for(shape, threads.count());
  Index parts = grid.row_parts * grid.column_parts;
  Index work = shape.rows * shape.depth * shape.columns / parts;
  auto run = [&](Index task) {
    Range rows = Range{0, shape.rows}.part(task % grid.row_parts, grid.row_parts, kTileRows);
    Range columns =
        Range{0, shape.columns}.part(task % parts / grid.row_parts, grid.column_parts, kPanel);
    multiply_part(product_at(task / parts), rows, {0, shape.depth}, columns);
  };
  if (work > 1 << 20) return threads.for_each(shape.count * parts, run);
  threads.for_ranges(shape.count * parts, divide_up(work, 16), [&](Range tasks) {
    for (Index task = tasks.begin; task < tasks.end; ++task) run(task);
  });
}

// Like `multiply`, for results that fill `result` and are not finished. Where they are small beside
// the depth, as a weight's gradient is, each task sums a part of the depth.
template <class ProductAt>
void multiply_deep(const Threads& threads, const ProductShape& shape, float* result,
                   ProductAt product_at) {
  Index size = shape.count * shape.rows * shape.columns;
  Index parts = std::min(4 * threads.count(), shape.depth / (2 * kMostDepth));
  if (parts < 2 || size > 48 << 10 || shape.columns > most_columns(kMostDepth)) {
    return multiply(threads, shape, product_at);
  }
  Scratch partial(parts * size);
  threads.for_each(parts * shape.count, [&](Index task) {
    auto product = product_at(task % shape.count);
    Index part = task / shape.count;
    product.target.data = partial + part * size + (product.target.data - result);
    multiply_part(product, {0, shape.rows}, Range{0, shape.depth}.part(part, parts),
                  {0, shape.columns});
  });
  add_parts(threads, partial, parts, size, result);
}

// An operand's batch has two axes, and one of its other strides is 1.
struct Layout {
  Index outer_stride, inner_stride, row_stride, column_stride;

  Index offset(Index outer, Index inner) const {
    return outer * outer_stride + inner * inner_stride;
  }
};

struct ProductSettings {
  ProductShape shape;
  Index inner_count;
  Layout left, right;
  Index is_packed;
};

// left, right, perhaps a bias -> the products
inline void product(const Call& call) {
  const auto& settings = call.settings<ProductSettings>();
  const ProductShape& shape = settings.shape;
  Finish finish{false, call.operand(2), call.bounds()};
  auto dense = [&](Index operand, const Layout& layout, Index index) {
    Index offset = layout.offset(index / settings.inner_count, index % settings.inner_count);
    return Dense{{call.operand(operand) + offset, layout.row_stride, layout.column_stride}};
  };
  auto with_right = [&](auto right_at) {
    return [&, right_at](Index index) {
      Rows target{call.result() + index * shape.rows * shape.columns, shape.columns};
      return Product{dense(0, settings.left, index), right_at(index), target, finish};
    };
  };
  if (settings.is_packed) {
    Packed packed{{call.operand(1), shape.depth}};
    return multiply(call.threads, shape, with_right([&](Index) { return packed; }));
  }
  auto product_at = with_right([&](Index index) { return dense(1, settings.right, index); });
  if (finish.bias || finish.bounds.clips()) return multiply(call.threads, shape, product_at);
  multiply_deep(call.threads, shape, call.result(), product_at);
}

struct PackSettings {
  Index depth, columns, row_stride, column_stride;
};

// matrix -> its panels, for a product in a loop
inline void pack_right(const Call& call) {
  const auto& [depth, columns, row_stride, column_stride] = call.settings<PackSettings>();
  pack({call.operand(0), row_stride, column_stride}, depth, columns, {call.result(), depth});
}
