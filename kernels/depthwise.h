// Depthwise convolutions in two dimensions, with one filter for each channel.
//
// A task copies a few rows of one cache line of channels into a slab, with their padding. The inner
// loops then check no bounds, and read nothing but the nearest caches.
#pragma once

#include "call.h"
#include "tiles.h"
#include "windows.h"

class Depthwise {
  static constexpr Index kRun = 8;       // Outputs along a row that are summed at once.
  static constexpr Index kTapGroup = 9;  // Taps whose gradients are.

 public:
  // The image's pixels lie `spacing` apart along each axis, with zeros between them.
  Depthwise(Index batch, Index channels, Axis height, Axis width, Index spacing_y = 1,
            Index spacing_x = 1)
      : batch_(batch),
        channels_(channels),
        height_(height),
        width_(width),
        spacing_y_(spacing_y),
        spacing_x_(spacing_x),
        slab_width_(span(width, round_up(width.output, kRun))),
        lines_(divide_up(channels, kLine)),
        taps_(height.taps * width.taps) {
    Index rows_in_cache = (24 << 10) / (slab_width_ * kLine * height.stride);
    bands_ = divide_up(height.output, std::max(rows_in_cache, height.taps));
    for (Index tap = 0; tap < round_up(taps_, kTapGroup); ++tap) {
      Index y = tap % taps_ / width.taps * height.dilation, x = tap % width.taps * width.dilation;
      offsets_.push_back((y * slab_width_ + x) * kLanes);
    }
  }

  // The filter's first tap is at `filter`, and the next `tap_stride` on.
  void convolve(const Threads& threads, const float* x, const float* filter, Index tap_stride,
                float* y, const Finish& finish) const {
    for_slabs(threads, x, [&](const Slab& slab) {
      Scratch scratch(taps_ * kLanes);
      float* weights = scratch;
      for (Index tap = 0; tap < taps_; ++tap) {
        store(weights + tap * kLanes, load(filter + tap * tap_stride + slab.channel, slab.lanes));
      }
      width_.stride == 1 ? convolve_slab<true>(slab, weights, y, finish)
                         : convolve_slab<false>(slab, weights, y, finish);
    });
  }

  void filter_gradient(const Threads& threads, const float* x, const float* dy, float* dw) const {
    Index size = taps_ * channels_;
    Scratch partial(batch_ * bands_ * size);
    for_slabs(threads, x, [&](const Slab& slab) {
      for (Index first = 0; first < taps_; first += kTapGroup) {
        Vector sums[kTapGroup];
        correlate(slab, dy, &offsets_[first], sums);
        for (Index tap = first; tap < std::min(first + kTapGroup, taps_); ++tap) {
          store(partial + slab.band * size + tap * channels_ + slab.channel, sums[tap - first],
                slab.lanes);
        }
      }
    });
    add_parts(threads, partial, batch_ * bands_, size, dw);
  }

 private:
  // What some of the output's rows read, for one vector of channels.
  struct Slab {
    const float* data;
    Index band, channel, lanes;
    Range rows;
    Index first_output;  // Its offset in the output.
  };

  static Index span(const Axis& axis, Index outputs) {
    return (outputs - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
  }

  template <class Visit>
  void for_slabs(const Threads& threads, const float* x, Visit visit) const {
    Index work = height_.output / bands_ * width_.output * kLine * (4 + taps_) / 8;
    threads.for_ranges(batch_ * bands_ * lines_, work, [&](Range tasks) {
      Index floats =
          odd_stride(span(height_, divide_up(height_.output, bands_)) * slab_width_ * kLanes);
      Scratch slabs(floats * kLine / kLanes);
      for (Index task = tasks.begin, cleared = -1; task < tasks.end; ++task) {
        Index band = task / lines_, image = band / bands_, first = task % lines_ * kLine;
        Range rows = Range{0, height_.output}.part(band % bands_, bands_);
        if (cleared != band % bands_)
          clear(slabs, floats * kLine / kLanes), cleared = band % bands_;
        Index count = std::min(kLine, channels_ - first);
        fill(slabs, floats, x + image * height_.input * width_.input * channels_ + first, count,
             rows);
        for (Index at = 0; at < count; at += kLanes) {
          Index output =
              (image * height_.output + rows.begin) * width_.output * channels_ + first + at;
          visit(Slab{slabs + at / kLanes * floats, band, first + at, count - at, rows, output});
        }
      }
    });
  }

  void fill(float* slabs, Index floats, const float* image, Index count, Range rows) const {
    Index top = height_.source(rows.begin, 0), channels = channels_, step = spacing_x_ * kLanes;
    Range columns{divide_up(std::max<Index>(-width_.low, 0), spacing_x_),
                  std::min(width_.input, divide_up(slab_width_ - width_.low, spacing_x_))};
    for (Index row = 0; row < span(height_, rows.size()); ++row) {
      if ((top + row) % spacing_y_ || !height_.holds((top + row) / spacing_y_)) continue;
      const float* source = image + (top + row) / spacing_y_ * width_.input * channels;
      float* target = slabs + (row * slab_width_ + width_.low) * kLanes;
      for (Index x = columns.begin; x < columns.end; ++x) {
        UNROLL for (Index at = 0; at < kLine; at += kLanes) {
          if (at < count)
            store(target + at / kLanes * floats + x * step,
                  load(source + x * channels + at, count - at));
        }
      }
    }
  }

  template <bool kIsDense>
  void convolve_slab(const Slab slab, const float* weights, float* y, const Finish finish) const {
    const Vector bias = finish.bias ? load(finish.bias + slab.channel, slab.lanes) : Vector{};
    const Index step = kIsDense ? kLanes : width_.stride * kLanes, outputs = width_.output,
                channels = channels_;
    for (Index row = 0; row < slab.rows.size(); ++row) {
      float* target = y + slab.first_output + row * outputs * channels;
      for (Index first = 0; first < outputs; first += kRun) {
        const float* corner =
            slab.data + row * height_.stride * slab_width_ * kLanes + first * step;
        Vector sums[kRun] = {};
        for (Index tap = 0; tap < taps_; ++tap) {
          Vector weight = load(weights + tap * kLanes);
          const float* source = corner + offsets_[tap];
          UNROLL for (Index i = 0; i < kRun; ++i) sums[i] += weight * load(source + i * step);
        }
        UNROLL for (Index i = 0; i < kRun; ++i) {
          if (first + i < outputs)
            store(target + (first + i) * channels, finish.bounds.clip(sums[i] + bias), slab.lanes);
        }
      }
    }
  }

  void correlate(const Slab slab, const float* dy, const Index* offsets, Vector* totals) const {
    Vector sums[kTapGroup] = {};
    const float* cotangents = dy + slab.first_output;
    for (Index row = 0; row < slab.rows.size(); ++row) {
      const float* corner = slab.data + row * height_.stride * slab_width_ * kLanes;
      for (Index x = 0; x < width_.output;
           ++x, corner += width_.stride * kLanes, cotangents += channels_) {
        Vector cotangent = load(cotangents, slab.lanes);
        UNROLL for (Index i = 0; i < kTapGroup; ++i) sums[i] +=
            cotangent * load(corner + offsets[i]);
      }
    }
    std::copy(sums, sums + kTapGroup, totals);
  }

  Index batch_, channels_;
  Axis height_, width_;
  Index spacing_y_, spacing_x_, slab_width_, lines_, taps_, bands_;
  std::vector<Index>
      offsets_;  // Of each tap in a slab. The first few follow again, to fill a group.
};

// x, filter, perhaps a bias -> y
inline void depthwise_convolution(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  Depthwise(conv.batch, conv.channels, conv.window.height, conv.window.width)
      .convolve(call.threads, call.operand(0), call.operand(1), conv.channels, call.result(),
                {false, call.operand(2), call.bounds()});
}

// dy, filter -> dx
inline void depthwise_input_gradient(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  const auto& [_, height, width] = conv.window;
  auto reversed = [](const Axis& axis) {
    return Axis{axis.output, axis.input,    axis.taps,
                1,           axis.dilation, (axis.taps - 1) * axis.dilation - axis.low};
  };
  const float* last_tap = call.operand(1) + (conv.window.taps() - 1) * conv.channels;
  Depthwise(conv.batch, conv.channels, reversed(height), reversed(width), height.stride,
            width.stride)
      .convolve(call.threads, call.operand(0), last_tap, -conv.channels, call.result(), {});
}

// x, dy -> the filter's gradient
inline void depthwise_filter_gradient(const Call& call) {
  const auto& conv = call.settings<Convolution>();
  Depthwise(conv.batch, conv.channels, conv.window.height, conv.window.width)
      .filter_gradient(call.threads, call.operand(0), call.operand(1), call.result());
}
