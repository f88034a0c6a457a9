// 3 by 3 convolutions and their gradients by Winograd's minimal filtering.
//
// A tile of m by m outputs is A'[(G w G') * (B' x B)]A, where x is its m + 2 by m + 2 inputs.
// Summed over the channels, the elementwise product is one matrix product for each of its (m + 2)²
// points. For m = 4 those take a quarter of the direct form's multiplications.
#pragma once

#include "call.h"
#include "tiles.h"
#include "windows.h"

template <int kOutputs>
struct Transforms;

// Polynomials are evaluated at 0, 1, -1 and infinity.
template <>
struct Transforms<2> {
  static constexpr float kInput[4][4] = {{-1, 0, 1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}};
  static constexpr float kFilter[4][3] = {{-1, 0, 0}, {.5, .5, .5}, {.5, -.5, .5}, {0, 0, 1}};
  static constexpr float kOutput[4][2] = {{1, 0}, {1, 1}, {1, -1}, {0, 1}};
};

// At 0, ±a, ±b and infinity. These points round several times less than the usual ±1 and ±2.
template <>
struct Transforms<4> {
  static constexpr float a = 0.625, b = 1.5, aa = a * a, bb = b * b;
  static constexpr float at_a = 1 / (2 * aa * (aa - bb)), at_b = 1 / (2 * bb * (bb - aa));
  static constexpr float kInput[6][6] = {
      {aa * bb, 0, -aa - bb, 0, 1, 0}, {0, -a * bb, -bb, a, 1, 0}, {0, a * bb, -bb, -a, 1, 0},
      {0, -b * aa, -aa, b, 1, 0},      {0, b * aa, -aa, -b, 1, 0}, {0, aa * bb, 0, -aa - bb, 0, 1}};
  static constexpr float kFilter[6][3] = {{1 / (aa * bb), 0, 0},        {at_a, at_a * a, at_a * aa},
                                          {at_a, -at_a * a, at_a * aa}, {at_b, at_b * b, at_b * bb},
                                          {at_b, -at_b * b, at_b * bb}, {0, 0, 1}};
  static constexpr float kOutput[6][4] = {{1, 0, 0, 0},         {1, a, aa, a * aa},
                                          {1, -a, aa, -a * aa}, {1, b, bb, b * bb},
                                          {1, -b, bb, -b * bb}, {0, 0, 0, 1}};
};

// M X M', or M' X M if transposed, where `read(i, j)` gives X and `write(i, j, y)` takes the
// result. Once the loops are unrolled, the zeros and ones of M cost nothing.
template <bool kTransposed, int kPoints, int kWidth, class Read, class Write>
INLINE void transform(const float (&matrix)[kPoints][kWidth], Read read, Write write) {
  constexpr int kFrom = kTransposed ? kPoints : kWidth, kTo = kTransposed ? kWidth : kPoints;
  auto combine = [&](int to, const Vector* terms) __attribute__((always_inline)) {
    Vector sum = splat(-0.f);
    UNROLL for (int from = kFrom - 1; from >= 0; --from) {
      float factor = kTransposed ? matrix[from][to] : matrix[to][from];
      if (factor != 0) sum += factor * terms[from];
    }
    return sum;
  };
  Vector half[kTo][kFrom];
  UNROLL for (int j = 0; j < kFrom; ++j) {
    Vector column[kFrom];
    UNROLL for (int i = 0; i < kFrom; ++i) column[i] = read(i, j);
    UNROLL for (int i = 0; i < kTo; ++i) half[i][j] = combine(i, column);
  }
  UNROLL for (int i = 0; i < kTo; ++i) {
    UNROLL for (int j = 0; j < kTo; ++j) write(i, j, combine(j, half[i]));
  }
}

// One matrix for each point.
struct Points {
  float* data;
  Index point_stride, row_stride;

  static Index floats(Index points, Index rows, Index row_stride) {
    return points * odd_stride(rows * row_stride);
  }
  Points(float* data, Index rows, Index row_stride)
      : data(data), point_stride(odd_stride(rows * row_stride)), row_stride(row_stride) {}

  float* at(Index point, Index row) const { return data + point * point_stride + row * row_stride; }
};

template <int kOutputs>
class Winograd {
  using Matrices = Transforms<kOutputs>;
  static constexpr int kSide = kOutputs + 2, kPoints = kSide * kSide;

 public:
  Winograd(Index batch, Axis height, Axis width, Index channels, Index features)
      : height_(height),
        width_(width),
        channels_(channels),
        features_(features),
        across_(divide_up(width.output, kOutputs)),
        down_(divide_up(height.output, kOutputs)),
        tiles_(batch * down_ * across_),
        input_stride_(channels % 64 ? round_up(channels, kLanes) : odd_stride(channels)) {}

  // `first_tap` is the filter's first matrix of channels by features, and the next is `tap_stride`
  // on.
  void convolve(const Threads& threads, const float* x, Matrix first_tap, Index tap_stride,
                float* y, const Finish& finish) const {
    Index panels = divide_up(features_, kPanel);
    Index panel_floats = Points::floats(kPoints, channels_, panel_width(features_));
    auto filter_panel = [&](Index panel, float* to) {
      return transform_filter(first_tap.from(0, panel * kPanel), tap_stride,
                              columns_of(panel).size(), to);
    };
    // The smaller of the two transformed operands is shared. The other stays in a thread's cache.
    if (tiles_ < features_ && panels >= threads.count()) {
      Scratch memory(Points::floats(kPoints, tiles_, input_stride_));
      Points inputs(memory, tiles_, input_stride_);
      threads.for_ranges(tiles_, kPoints * channels_,
                         [&](Range tiles) { transform_inputs(x, tiles, inputs, 0); });
      threads.for_each(panels, [&](Index panel) {
        Scratch filter(panel_floats);
        finish_tiles(inputs, filter_panel(panel, filter), {0, tiles_}, columns_of(panel), y,
                     finish);
      });
      return;
    }
    Scratch filter(panels * panel_floats);
    threads.for_each(panels,
                     [&](Index panel) { filter_panel(panel, filter + panel * panel_floats); });
    Index blocks = round_up(divide_up(tiles_, channels_ > 32 ? 24 : 48), threads.count());
    threads.for_each(blocks, [&](Index block) {
      Range tiles = Range{0, tiles_}.part(block, blocks, kTileRows);
      Scratch memory(Points::floats(kPoints, tiles.size(), input_stride_));
      Points inputs(memory, tiles.size(), input_stride_);
      transform_inputs(x, tiles, inputs, tiles.begin);
      for (Index panel = 0; panel < panels; ++panel) {
        Points weights(filter + panel * panel_floats, channels_,
                       panel_width(columns_of(panel).size()));
        finish_tiles(inputs, weights, tiles, columns_of(panel), y, finish);
      }
    });
  }

  void filter_gradient(const Threads& threads, const float* x, const float* dy, float* dw) const {
    Index size = 9 * channels_ * features_;
    Index parts = std::min(2 * threads.count(), tiles_ / 96);
    if (size > 9 * 96 * 96 || parts < threads.count()) {
      return sum_over_tiles(threads, {0, tiles_}, 256, x, dy, dw);
    }
    Scratch partial(parts * size);
    threads.for_each(parts, [&](Index part) {
      sum_over_tiles(Threads(), Range{0, tiles_}.part(part, parts), 64, x, dy,
                     partial + part * size);
    });
    add_parts(threads, partial, parts, size, dw);
  }

 private:
  Range columns_of(Index panel) const {
    return {panel * kPanel, std::min((panel + 1) * kPanel, features_)};
  }

  // A tile's corner in the input or the output, and which of its pixels are there.
  struct Tile {
    Index offset, row_stride, pixel_stride;
    Range rows, columns;

    bool is_whole(int side) const {
      return rows.begin <= 0 && columns.begin <= 0 && rows.end >= side && columns.end >= side;
    }
    bool has(int i, int j) const {
      return rows.begin <= i && i < rows.end && columns.begin <= j && j < columns.end;
    }
    Index at(int i, int j) const { return offset + i * row_stride + j * pixel_stride; }
  };

  Tile tile_in(Index tile, Index height, Index width, Index top, Index left, Index depth) const {
    Index y = tile / across_ % down_ * kOutputs - top, x = tile % across_ * kOutputs - left;
    Index pixel = (tile / across_ / down_ * height + y) * width + x;
    return {pixel * depth, width * depth, depth, {-y, height - y}, {-x, width - x}};
  }

  Tile input_tile(Index tile) const {
    return tile_in(tile, height_.input, width_.input, height_.low, width_.low, channels_);
  }

  Tile output_tile(Index tile) const {
    return tile_in(tile, height_.output, width_.output, 0, 0, features_);
  }

  // Transforms some of the channels of one tile of an image.
  template <int kWidth>
  static INLINE void to_points(const float (&matrix)[kSide][kWidth], const float* image,
                               const Tile& tile, Index count, float* to, Index point_stride) {
    auto transform_by = [&](Index channel, auto read) __attribute__((always_inline)) {
      transform<false>(matrix, read, [&](int i, int j, Vector point) {
        store(to + (i * kSide + j) * point_stride + channel, point);
      });
    };
    Index channel = 0;
    for (; tile.is_whole(kWidth) && channel + kLanes <= count; channel += kLanes) {
      transform_by(channel, [&](int i, int j) { return load(image + tile.at(i, j) + channel); });
    }
    for (; channel < count; channel += kLanes) {
      transform_by(channel, [&](int i, int j) {
        return tile.has(i, j) ? load(image + tile.at(i, j) + channel, count - channel) : Vector{};
      });
    }
  }

  void transform_inputs(const float* x, Range tiles, Points to, Index first) const {
    for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
      to_points(Matrices::kInput, x, input_tile(tile), channels_, to.at(0, tile - first),
                to.point_stride);
    }
  }

  Points transform_filter(Matrix first_tap, Index tap_stride, Index columns, float* to) const {
    Index width = panel_width(columns), floats = channels_ * width, stride = odd_stride(floats);
    Scratch scratch(9 * stride);
    float* taps = scratch;
    for (Index tap = 0; tap < 9; ++tap, first_tap.data += tap_stride) {
      pack(first_tap, channels_, columns, {taps + tap * stride, channels_});
    }
    for (Index at = 0; at < floats; at += kLanes) {
      transform<false>(
          Matrices::kFilter, [&](int i, int j) { return load(taps + (3 * i + j) * stride + at); },
          [&](int i, int j, Vector point) { store(to + (i * kSide + j) * stride + at, point); });
    }
    return Points(to, channels_, width);
  }

  // Multiplies the tiles' points by a panel of the filter's, and writes the outputs that they give.
  void finish_tiles(Points inputs, Points weights, Range tiles, Range columns, float* y,
                    const Finish& finish) const {
    Index width = weights.row_stride;
    Scratch memory(Points::floats(kPoints, tiles.size(), width));
    Points sums(memory, tiles.size(), width);
    for (Index point = 0; point < kPoints; ++point) {
      multiply_panels({inputs.at(point, 0), inputs.row_stride, 1},
                      {weights.at(point, 0), channels_}, tiles.size(), channels_, width,
                      Rows{sums.at(point, 0), width});
    }
    const Bounds bounds = finish.bounds;
    for (Index index = 0; index < tiles.size(); ++index) {
      const Tile tile = output_tile(tiles.begin + index);
      for (Index at = 0; at < columns.size(); at += kLanes) {
        Index column = columns.begin + at, lanes = columns.size() - at;
        Vector bias = finish.bias ? load(finish.bias + column, lanes) : Vector{};
        auto read = [&](int i, int j) { return load(sums.at(i * kSide + j, index) + at); };
        if (tile.is_whole(kOutputs) && lanes >= kLanes) {
          transform<true>(Matrices::kOutput, read, [&](int i, int j, Vector output) {
            store(y + tile.at(i, j) + column, bounds.clip(output + bias));
          });
        } else {
          transform<true>(Matrices::kOutput, read, [&](int i, int j, Vector output) {
            if (tile.has(i, j))
              store(y + tile.at(i, j) + column, bounds.clip(output + bias), lanes);
          });
        }
      }
    }
  }

  // The filter's gradient from some tiles: G'[sum of (B' x B) * (A dy A')]G, a chunk at a time.
  void sum_over_tiles(const Threads& threads, Range all, Index most, const float* x,
                      const float* dy, float* dw) const {
    constexpr Index kChannels = 48;
    Index panels = divide_up(features_, kPanel), blocks = divide_up(channels_, kChannels);
    all.for_parts(most, 1, [&](Range chunk) {
      Index input_floats = Points::floats(kPoints, chunk.size(), input_stride_);
      Index panel_floats = Points::floats(kPoints, chunk.size(), panel_width(features_));
      Scratch memory(input_floats + panels * panel_floats);
      Points inputs(memory, chunk.size(), input_stride_);
      auto cotangents = [&](Index panel) {
        return Points(memory + input_floats + panel * panel_floats, chunk.size(),
                      panel_width(columns_of(panel).size()));
      };
      threads.for_ranges(chunk.size(), kPoints * (channels_ + features_), [&](Range rows) {
        transform_inputs(x, {chunk.begin + rows.begin, chunk.begin + rows.end}, inputs,
                         chunk.begin);
        for (Index row = rows.begin; row < rows.end; ++row) {
          const Tile tile = output_tile(chunk.begin + row);
          for (Index panel = 0; panel < panels; ++panel) {
            Points to = cotangents(panel);
            to_points(Matrices::kOutput, dy + panel * kPanel, tile, columns_of(panel).size(),
                      to.at(0, row), to.point_stride);
          }
        }
      });
      threads.for_each(blocks * panels, [&](Index task) {
        Range rows = Range{0, channels_}.part(task / panels, blocks, kTileRows);
        add_to_filter(inputs, cotangents(task % panels), chunk.size(), rows,
                      columns_of(task % panels), dw, chunk.begin > all.begin);
      });
    });
  }

  void add_to_filter(Points inputs, Points cotangents, Index tiles, Range rows, Range columns,
                     float* dw, bool accumulates) const {
    Index width = cotangents.row_stride;
    Scratch memory(Points::floats(kPoints, rows.size(), width));
    Points sums(memory, rows.size(), width);
    for (Index point = 0; point < kPoints; ++point) {
      multiply_panels({inputs.at(point, 0) + rows.begin, 1, inputs.row_stride},
                      {cotangents.at(point, 0), tiles}, rows.size(), tiles, width,
                      Rows{sums.at(point, 0), width});
    }
    for (Index row = 0; row < rows.size(); ++row) {
      for (Index at = 0; at < columns.size(); at += kLanes) {
        float* first = dw + (rows.begin + row) * features_ + columns.begin + at;
        Index lanes = columns.size() - at, tap_stride = channels_ * features_;
        transform<true>(
            Matrices::kFilter, [&](int i, int j) { return load(sums.at(i * kSide + j, row) + at); },
            [&](int i, int j, Vector gradient) {
              float* target = first + (3 * i + j) * tap_stride;
              store(target, accumulates ? gradient + load(target, lanes) : gradient, lanes);
            });
      }
    }
  }

  Axis height_, width_;
  Index channels_, features_, across_, down_, tiles_, input_stride_;
};

template <int kOutputs>
void winograd_convolution(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  Winograd<kOutputs> form(conv.batch, conv.window.height, conv.window.width, conv.channels,
                          conv.features);
  form.convolve(call.threads, call.operand(0), {call.operand(1), conv.features, 1},
                conv.channels * conv.features, call.result(),
                {false, call.operand(2), call.bounds()});
}

// It is the cotangent's convolution with the filter, whose taps are reversed and transposed.
template <int kOutputs>
void winograd_input_gradient(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  auto reversed = [](const Axis& axis) {
    return Axis{axis.output, axis.input, 3, 1, 1, 2 - axis.low};
  };
  Winograd<kOutputs> form(conv.batch, reversed(conv.window.height), reversed(conv.window.width),
                          conv.features, conv.channels);
  Index tap_stride = conv.channels * conv.features;
  form.convolve(call.threads, call.operand(0), {call.operand(1) + 8 * tap_stride, 1, conv.features},
                -tap_stride, call.result(), {});
}

template <int kOutputs>
void winograd_filter_gradient(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  Winograd<kOutputs> form(conv.batch, conv.window.height, conv.window.width, conv.channels,
                          conv.features);
  form.filter_gradient(call.threads, call.operand(0), call.operand(1), call.result());
}
