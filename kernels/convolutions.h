// Convolutions as products, one of whose operands is the image's patches.
#pragma once

#include <numeric>

#include "patches.h"
#include "products.h"

// Like `multiply`, for one product for each group. Narrow groups share the cache lines of a pixel,
// so one task takes all groups of a few pixels.
template <class ProductAt>
void multiply_groups(const Threads& threads, const ProductShape& shape, ProductAt product_at) {
  Index tasks = round_up(divide_up(shape.rows, 3 * kMostRows), threads.count());
  if (shape.count == 1 || shape.columns > 2 * kLine || shape.rows < tasks * kMostRows) {
    return multiply(threads, shape, product_at);
  }
  threads.for_each(tasks, [&](Index task) {
    Range rows = Range{0, shape.rows}.part(task, tasks, kTileRows);
    for (Index group = 0; group < shape.count; ++group) {
      multiply_part(product_at(group), rows, {0, shape.depth}, {0, shape.columns});
    }
  });
}

// x, filter, perhaps a bias -> y
inline void direct_convolution(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  Index features = conv.features / conv.groups;
  Index depth = conv.window.taps() * conv.channels / conv.groups;
  ProductShape shape{conv.groups, conv.batch * conv.window.outputs(), depth, features};
  Images x{call.operand(0), conv.batch, conv.channels, conv.groups, conv.window};
  with_patches(call.threads, x, features, [&](auto patches_of) {
    multiply_groups(call.threads, shape, [&](Index group) {
      Index first = group * features;
      Finish finish{false, call.operand(2) ? call.operand(2) + first : nullptr, call.bounds()};
      return Product{patches_of(group), Dense{{call.operand(1) + first, conv.features, 1}},
                     Rows{call.result() + first, conv.features}, finish};
    });
  });
}

// x, dy -> the filter's gradient
inline void direct_filter_gradient(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  Index features = conv.features / conv.groups;
  Index rows = conv.window.taps() * conv.channels / conv.groups;
  ProductShape shape{conv.groups, rows, conv.batch * conv.window.outputs(), features};
  Images x{call.operand(0), conv.batch, conv.channels, conv.groups, conv.window};
  with_patches(call.threads, x, features, [&](auto patches_of) {
    multiply_deep(call.threads, shape, call.result(), [&](Index group) {
      return Product{patches_of(group).transposed(),
                     Dense{{call.operand(1) + group * features, conv.features, 1}},
                     Rows{call.result() + group * features, conv.features}};
    });
  });
}

// The input's elements along an axis that leave one remainder by the stride. The same few taps
// reach them all, so their gradient is a convolution of the cotangent with those taps and a stride
// of 1.
struct Phase {
  Axis axis;  // Of that convolution.
  Index remainder, last_tap, tap_step;

  Phase(const Axis& forward, Index remainder) : remainder(remainder) {
    Index common = std::gcd(forward.stride, forward.dilation), taps = 0;
    tap_step = forward.stride / common, last_tap = 0;
    for (Index tap = 0; tap < forward.taps; ++tap) {
      if (forward.source(0, tap) % forward.stride == remainder ||
          forward.source(0, tap) % forward.stride + forward.stride == remainder) {
        ++taps, last_tap = tap;
      }
    }
    Index low = (forward.source(0, last_tap) - remainder) / forward.stride;
    Index count = divide_up(forward.input - remainder, forward.stride);
    axis = {forward.output, count, taps, 1, forward.dilation / common, low};
  }

  Index filter_tap(Index tap) const { return last_tap - tap * tap_step; }
};

struct Phases {
  const Convolution& conv;
  Phase depth, height, width;

  Window window() const { return {depth.axis, height.axis, width.axis}; }
};

// The filter's taps of one phase: a row for each tap and feature, and a column for each channel.
struct PhaseFilter {
  const Phases& phases;
  const float* filter;

  Panels panels(Range depth, Range columns, float* scratch) const {
    const auto& [conv, along_z, along_y, along_x] = phases;
    Index features = conv.features / conv.groups, channels = conv.channels / conv.groups;
    for (Index row = depth.begin, length; row < depth.end; row += length) {
      Index tap = row / features, feature = row % features;
      Index x = along_x.filter_tap(tap % along_x.axis.taps);
      Index y = along_y.filter_tap(tap / along_x.axis.taps % along_y.axis.taps);
      Index z = along_z.filter_tap(tap / along_x.axis.taps / along_y.axis.taps);
      Index original = (z * conv.window.height.taps + y) * conv.window.width.taps + x;
      Matrix transposed{filter + original * channels * conv.features, 1, conv.features};
      length = std::min(features - feature, depth.end - row);
      pack(transposed.from(feature, columns.begin), length, columns.size(),
           {scratch, depth.size(), row - depth.begin});
    }
    return {scratch, depth.size()};
  }
};

// The input's pixels of one phase.
struct PhasePixels {
  const Phases& phases;
  float* images;

  float* operator[](Index index) const {
    const Window& window = phases.conv.window;
    Position at(phases.window(), index);
    Index z = at.z * window.depth.stride + phases.depth.remainder;
    Index y = at.y * window.height.stride + phases.height.remainder;
    Index x = at.x * window.width.stride + phases.width.remainder;
    Index row = (at.image * window.depth.input + z) * window.height.input + y;
    return images + (row * window.width.input + x) * phases.conv.channels;
  }
};

inline void phase_gradient(const Call& call, const Phases& phases) {
  const Convolution& conv = phases.conv;
  Window window = phases.window();
  Index features = conv.features / conv.groups, channels = conv.channels / conv.groups;
  Index pixels = conv.batch * window.outputs();
  if (pixels == 0) return;
  if (window.taps() == 0) {
    PhasePixels unread{phases, call.result()};
    for (Index pixel = 0; pixel < pixels; ++pixel) clear(unread[pixel], conv.channels);
    return;
  }
  ProductShape shape{conv.groups, pixels, window.taps() * features, channels};
  Images dy{call.operand(0), conv.batch, conv.features, conv.groups, window};
  with_patches(call.threads, dy, channels, [&](auto patches_of) {
    multiply_groups(call.threads, shape, [&](Index group) {
      return Product{patches_of(group), PhaseFilter{phases, call.operand(1) + group * features},
                     PhasePixels{phases, call.result() + group * channels}};
    });
  });
}

// dy, filter -> dx
inline void direct_input_gradient(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  const auto& [depth, height, width] = conv.window;
  for (Index z = 0; z < depth.stride; ++z) {
    for (Index y = 0; y < height.stride; ++y) {
      for (Index x = 0; x < width.stride; ++x) {
        phase_gradient(call, {conv, {depth, z}, {height, y}, {width, x}});
      }
    }
  }
}
