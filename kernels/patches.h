// An image's patches: a matrix with a row for each position, and a column for each tap and channel.
// It is never stored whole.
#pragma once

#include "tiles.h"
#include "windows.h"

// Patches that are copied out of the image, a block at a time.
struct Patches {
  const float* images;
  Window window;
  Index channels, pixel_stride;

  struct Transposed;
  Transposed transposed() const;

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

struct Patches::Transposed {
  Patches patches;

  Matrix block(Range rows, Range depth, float* scratch) const {
    return patches.block(depth, rows, scratch).transposed();
  }
};

inline Patches::Transposed Patches::transposed() const { return {*this}; }

// A batch of images with their channels last, as a convolution reads it.
struct Images {
  const float* data;
  Index batch, channels, groups;
  Window window;

  Index padded_pixels() const {
    return window.depth.reach() * window.height.reach() * window.width.reach();
  }
};

// A copy of each group's channels with the padding written out. Its patches are read in place.
class PaddedImages {
 public:
  PaddedImages(const Threads& threads, const Images& images)
      : images_(images),
        channels_(images.channels / images.groups),
        group_floats_(images.batch * images.padded_pixels() * channels_),
        memory_(images.groups * group_floats_) {
    Index line_floats = images.window.width.reach() * images.channels;
    Index lines = images.batch * images.window.depth.reach() * images.window.height.reach();
    threads.for_ranges(lines, line_floats, [&](Range part) {
      for (Index line = part.begin; line < part.end; ++line) copy_line(line);
    });
    positions_ = offsets(images.batch, &Axis::output, &Axis::stride, 1);
    taps_ = offsets(1, &Axis::taps, &Axis::dilation, channels_);
  }

  Gathered patches(Index group) const {
    return {memory_ + group * group_floats_, positions_.data(), taps_.data()};
  }

 private:
  void copy_line(Index line) const {
    const auto [depth, height, width] = images_.window;
    const Index channels = channels_, stride = images_.channels, floats = width.reach() * channels;
    Index y = line % height.reach() - height.low;
    Index z = line / height.reach() % depth.reach() - depth.low;
    Index image = line / height.reach() / depth.reach();
    Index first = ((image * depth.input + z) * height.input + y) * width.input - width.low;
    Range inside{std::max<Index>(width.low, 0), std::min(width.low + width.input, width.reach())};
    Index run = stride == channels ? inside.size() : 1;  // The pixels that lie side by side.
    for (Index group = 0; group < images_.groups; ++group) {
      const float* source = images_.data + first * stride + group * channels;
      float* target = memory_ + group * group_floats_ + line * floats;
      clear(target, floats);
      if (!height.holds(y) || !depth.holds(z)) continue;
      for (Index x = inside.begin; x < inside.end; x += run) {
        // A whole vector is faster to store. It ends in zeros, which the next pixel overwrites.
        for_vectors(run * channels, [&](Index i, Index lanes) {
          store(target + x * channels + i, load(source + x * stride + i, lanes),
                floats - x * channels - i);
        });
      }
    }
  }

  // The offsets of a grid of pixels in some images, and of the first few channels of each.
  std::vector<Index> offsets(Index images, Index Axis::* count, Index Axis::* step,
                             Index channels) const {
    const auto& [depth, height, width] = images_.window;
    std::vector<Index> all;
    all.reserve(images * depth.*count * height.*count * width.*count * channels);
    for (Index plane = 0; plane < images * depth.*count; ++plane) {
      Index z = plane / depth.*count * depth.reach() + plane % depth.*count * depth.*step;
      for (Index y = 0; y < height.*count; ++y) {
        Index line = (z * height.reach() + y * height.*step) * width.reach();
        for (Index x = 0; x < width.*count; ++x) {
          Index pixel = (line + x * width.*step) * channels_;
          for (Index channel = 0; channel < channels; ++channel) all.push_back(pixel + channel);
        }
      }
    }
    return all;
  }

  Images images_;
  Index channels_, group_floats_;
  Scratch memory_;
  std::vector<Index> positions_, taps_;
};

// Calls `use` with a function from a group to its patches. Copying patches is repaid only if each
// then meets many columns of the other operand.
template <class Use>
void with_patches(const Threads& threads, const Images& images, Index columns, Use use) {
  constexpr Index kMostNarrowColumns = 48;
  const Window& window = images.window;
  if (columns <= kMostNarrowColumns && images.padded_pixels() <= window.outputs() * window.taps()) {
    PaddedImages padded(threads, images);
    return use([&](Index group) { return padded.patches(group); });
  }
  Index channels = images.channels / images.groups;
  use([&](Index group) {
    return Patches{images.data + group * channels, window, channels, images.channels};
  });
}
