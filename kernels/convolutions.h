// Convolutions as products, one of whose operands is the image's patches. Those are never stored.
#pragma once

#include <numeric>

#include "products.h"
#include "windows.h"

// A matrix with a row for each position, and a column for each tap and channel.
struct Patches {
  const float* images;
  Window window;
  Index channels, pixel_stride;

  Matrix block(Range positions, Range columns, float* scratch) const {
    thread_local std::vector<Run> taps, joined;
    find_runs(columns, taps, joined);
    Index stride = odd_stride(columns.size() + kLanes);
    Position position(window, positions.begin);
    for (Index row = 0; row < positions.size(); ++row, position.advance(window)) {
      const float* corner = images + position.pixel(window, 0, 0, 0) * pixel_stride;
      float* target = scratch + row * stride;
      bool is_inside = position.is_inside(window);
      // A store may pass the end of its run, since the next run overwrites that.
      for (const Run& run : is_inside ? joined : taps) {
        bool is_padding = !is_inside && !covers_input(position, run);
        for_vectors(run.length, [&](Index i, Index lanes) {
          store(target + i, is_padding ? Vector{} : load(corner + run.offset + i, lanes));
        });
        target += run.length;
      }
    }
    return {scratch, stride, 1};
  }

 private:
  // Columns whose elements lie side by side in the image.
  struct Run {
    Index z, y, x, offset, length;
  };

  bool covers_input(const Position& position, const Run& run) const {
    return window.width.holds(window.width.source(position.x, run.x)) &&
           window.height.holds(window.height.source(position.y, run.y)) &&
           window.depth.holds(window.depth.source(position.z, run.z));
  }

  void find_runs(Range columns, std::vector<Run>& taps, std::vector<Run>& joined) const {
    taps.clear(), joined.clear();
    Position origin(window, 0);
    for (Index column = columns.begin; column < columns.end; column += taps.back().length) {
      Index tap = column / channels, channel = column % channels;
      Index x = tap % window.width.taps, y = tap / window.width.taps % window.height.taps;
      Index z = tap / window.width.taps / window.height.taps;
      Index pixels = origin.pixel(window, z, y, x) - origin.pixel(window, 0, 0, 0);
      Run run{z, y, x, pixels * pixel_stride + channel,
              std::min(channels - channel, columns.end - column)};
      taps.push_back(run);
      if (!joined.empty() && joined.back().offset + joined.back().length == run.offset) {
        joined.back().length += run.length;
      } else {
        joined.push_back(run);
      }
    }
  }
};

struct TransposedPatches {
  Patches patches;

  Matrix block(Range rows, Range depth, float* scratch) const {
    return patches.block(depth, rows, scratch).transposed();
  }
};

inline Patches patches_of(const Convolution& conv, const float* x, Index group) {
  Index channels = conv.channels / conv.groups;
  return {x + group * channels, conv.window, channels, conv.channels};
}

// x, filter, perhaps a bias -> y
inline void direct_convolution(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  Index features = conv.features / conv.groups;
  Index depth = conv.window.taps() * conv.channels / conv.groups;
  ProductShape shape{conv.groups, conv.batch * conv.window.outputs(), depth, features};
  multiply(call.threads, shape, [&](Index group) {
    Index first = group * features;
    Finish finish{false, call.operand(2) ? call.operand(2) + first : nullptr, call.bounds()};
    return Product{patches_of(conv, call.operand(0), group),
                   Dense{{call.operand(1) + first, conv.features, 1}},
                   Rows{call.result() + first, conv.features}, finish};
  });
}

// x, dy -> the filter's gradient
inline void direct_filter_gradient(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  Index features = conv.features / conv.groups;
  Index rows = conv.window.taps() * conv.channels / conv.groups;
  ProductShape shape{conv.groups, rows, conv.batch * conv.window.outputs(), features};
  multiply_deep(call.threads, shape, call.result(), [&](Index group) {
    return Product{TransposedPatches{patches_of(conv, call.operand(0), group)},
                   Dense{{call.operand(1) + group * features, conv.features, 1}},
                   Rows{call.result() + group * features, conv.features}};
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
  multiply(
      call.threads, {conv.groups, pixels, window.taps() * features, channels}, [&](Index group) {
        return Product{Patches{call.operand(0) + group * features, window, features, conv.features},
                       PhaseFilter{phases, call.operand(1) + group * features},
                       PhasePixels{phases, call.result() + group * channels}};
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
