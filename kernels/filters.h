// Moves a filter between PyTorch's layout, [features, channels, taps], and that of the
// convolutions, [taps, channels, features]. XLA's transposes take several times as long.
#pragma once

#include "call.h"

// The features and the channels are multiples of 8.
struct Filter {
  Index features, channels, taps;
};

// Eight channels and some features of a filter. They pass through a tile in the cache, which has a
// row of features for each channel and tap.
struct FilterBlock {
  static constexpr Index kWidth = 64;

  Filter filter;
  Index first_feature, first_channel;

  Index width() const { return std::min(kWidth, filter.features - first_feature); }
  Index feature_stride() const { return filter.channels * filter.taps; }

  // Calls `visit(in the tile, in the convolutions' layout)` for each 8 features of each row.
  template <class Visit>
  INLINE void for_rows(Visit visit) const {
    for (Index tap = 0; tap < filter.taps; ++tap) {
      for (Index channel = 0; channel < 8; ++channel) {
        Index row = (tap * filter.channels + first_channel + channel) * filter.features;
        for (Index at = 0; at < width(); at += 8) {
          visit((channel * filter.taps + tap) * kWidth + at, row + first_feature + at);
        }
      }
    }
  }

  // Calls `visit(in the tile, in PyTorch's layout)` for each square of 8 by 8.
  template <class Visit>
  INLINE void for_squares(Visit visit) const {
    for (Index at = 0; at < width(); at += 8) {
      Index start = (first_feature + at) * feature_stride() + first_channel * filter.taps;
      for (Index row = 0; row < 8 * filter.taps; row += 8) visit(row * kWidth + at, start + row);
    }
  }
};

INLINE void copy_8(const float* from, float* to) { std::memcpy(to, from, 8 * sizeof(float)); }

template <class Move>
void for_filter_blocks(const Call& call, Move move) {
  const Filter filter = call.settings<Filter>();
  Index across = divide_up(filter.features, FilterBlock::kWidth);
  Index floats = 8 * filter.taps * FilterBlock::kWidth;
  call.threads.for_ranges(across * filter.channels / 8, floats, [&](Range blocks) {
    Scratch tile(floats);
    for (Index block = blocks.begin; block < blocks.end; ++block) {
      move(FilterBlock{filter, block % across * FilterBlock::kWidth, block / across * 8}, tile);
    }
  });
}

inline void features_last(const Call& call) {
  const float* from = call.operand(0);
  float* to = call.result();
  for_filter_blocks(call, [&](const FilterBlock& block, float* tile) {
    block.for_squares([&](Index in_tile, Index at) {
      transpose_block(from + at, block.feature_stride(), tile + in_tile, FilterBlock::kWidth);
    });
    block.for_rows([&](Index in_tile, Index at) { copy_8(tile + in_tile, to + at); });
  });
}

inline void features_first(const Call& call) {
  const float* from = call.operand(0);
  float* to = call.result();
  for_filter_blocks(call, [&](const FilterBlock& block, float* tile) {
    block.for_rows([&](Index in_tile, Index at) { copy_8(from + at, tile + in_tile); });
    block.for_squares([&](Index in_tile, Index at) {
      transpose_block(tile + in_tile, FilterBlock::kWidth, to + at, block.feature_stride());
    });
  });
}
