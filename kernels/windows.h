// A window that moves over images of three spatial axes, with their channels last.
#pragma once

#include "threads.h"

struct Axis {
  Index input, output, taps, stride, dilation, low;

  // The input's index under a tap. It is out of range in the padding.
  Index source(Index position, Index tap) const { return position * stride + tap * dilation - low; }
  // The length that all positions cover together, with the padding.
  Index reach() const { return (output - 1) * stride + (taps - 1) * dilation + 1; }
  bool holds(Index index) const { return 0 <= index && index < input; }
  bool is_inside(Index position) const {
    return holds(source(position, 0)) && holds(source(position, taps - 1));
  }
  Range taps_inside(Index position) const {
    Index first = source(position, 0);
    return {divide_up(std::max<Index>(-first, 0), dilation),
            std::min(taps, divide_up(std::max<Index>(input - first, 0), dilation))};
  }
};

struct Window {
  Axis depth, height, width;

  Index taps() const { return depth.taps * height.taps * width.taps; }
  Index inputs() const { return depth.input * height.input * width.input; }
  Index outputs() const { return depth.output * height.output * width.output; }
};

// One of the window's positions, counted through all images in row-major order.
struct Position {
  Index image, z, y, x;

  Position(const Window& window, Index index) {
    x = index % window.width.output, index /= window.width.output;
    y = index % window.height.output, index /= window.height.output;
    z = index % window.depth.output, image = index / window.depth.output;
  }

  void advance(const Window& window) {
    if (++x < window.width.output) return;
    x = 0;
    if (++y < window.height.output) return;
    y = 0;
    if (++z < window.depth.output) return;
    z = 0, ++image;
  }

  // The number of the input's pixel under a tap.
  Index pixel(const Window& window, Index tap_z, Index tap_y, Index tap_x) const {
    Index plane = image * window.depth.input + window.depth.source(z, tap_z);
    Index row = plane * window.height.input + window.height.source(y, tap_y);
    return row * window.width.input + window.width.source(x, tap_x);
  }

  bool is_inside(const Window& window) const {
    return window.width.is_inside(x) && window.height.is_inside(y) && window.depth.is_inside(z);
  }
};

struct Convolution {
  Index batch, channels, features, groups;  // The channels and features of all groups together.
  Window window;
};
