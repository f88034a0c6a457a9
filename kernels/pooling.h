// The maxima and the sums of windows, and their transposes.
#pragma once

#include "call.h"
#include "windows.h"

struct Pooling {
  Index batch, channels;
  Window window;
};

// Calls `visit(position, offsets)` with the offsets of the input's pixels in each of the windows.
template <class Visit>
void for_windows(const Pooling& pooling, Range positions, Visit visit) {
  const Window window = pooling.window;
  std::vector<Index> offsets(window.taps()), from_corner;
  Position at(window, positions.begin);
  auto list = [&](Range zs, Range ys, Range xs) {
    offsets.clear();
    for (Index z = zs.begin; z < zs.end; ++z) {
      for (Index y = ys.begin; y < ys.end; ++y) {
        for (Index x = xs.begin; x < xs.end; ++x) {
          offsets.push_back((at.pixel(window, z, y, x) - at.pixel(window, 0, 0, 0)) *
                            pooling.channels);
        }
      }
    }
  };
  list({0, window.depth.taps}, {0, window.height.taps}, {0, window.width.taps});
  from_corner = offsets;
  for (Index position = positions.begin; position < positions.end; ++position, at.advance(window)) {
    bool is_inside = at.is_inside(window);
    if (!is_inside)
      list(window.depth.taps_inside(at.z), window.height.taps_inside(at.y),
           window.width.taps_inside(at.x));
    visit(position * pooling.channels, at.pixel(window, 0, 0, 0) * pooling.channels,
          is_inside ? from_corner : offsets);
  }
}

template <class Combine>
void pool(const Call& call, float identity, Combine combine) {
  const Pooling pooling = call.settings<Pooling>();
  const float* x = call.operand(0);
  float* y = call.result();
  Index positions = pooling.batch * pooling.window.outputs();
  call.threads.for_ranges(positions, pooling.channels * pooling.window.taps(), [&](Range part) {
    for_windows(pooling, part, [&](Index output, Index corner, const std::vector<Index>& offsets) {
      for_vectors(pooling.channels, [&](Index i, Index lanes) {
        Vector result = splat(identity);
        for (Index offset : offsets) result = combine(result, load(x + corner + offset + i, lanes));
        store(y + output + i, result, lanes);
      });
    });
  });
}

// Clears the result, and calls `add(output, corner, offsets, lanes)` for each window and vector of
// channels. Windows overlap, so a task takes whole images.
template <class Add>
void unpool(const Call& call, Add add) {
  const Pooling pooling = call.settings<Pooling>();
  Index inputs = pooling.window.inputs(), outputs = pooling.window.outputs();
  Index parts =
      std::min(divide_up(call.threads.count(), pooling.batch), divide_up(pooling.channels, kLine));
  call.threads.for_ranges(
      pooling.batch * parts, inputs * pooling.channels / parts, [&](Range tasks) {
        for (Index task = tasks.begin; task < tasks.end; ++task) {
          Index image = task / parts;
          Range channels = Range{0, pooling.channels}.part(task % parts, parts, kLine);
          float* dx = call.result() + image * inputs * pooling.channels + channels.begin;
          if (parts == 1) clear(dx, inputs * pooling.channels);
          for (Index pixel = 0; parts > 1 && pixel < inputs; ++pixel)
            clear(dx + pixel * pooling.channels, channels.size());
          for_windows(pooling, {image * outputs, (image + 1) * outputs},
                      [&](Index output, Index corner, const std::vector<Index>& offsets) {
                        for_vectors(channels.size(), [&](Index i, Index lanes) {
                          add(output + channels.begin + i, corner + channels.begin + i, offsets,
                              lanes);
                        });
                      });
        }
      });
}

// Where `x` replaces the maximum so far. A NaN does, unless one came before it.
INLINE Integers beats(Vector x, Vector best) { return ~(x <= best) & (best == best); }

// x -> y
inline void max_pool(const Call& call) {
  pool(call, -kInfinity, [](Vector best, Vector x) { return beats(x, best) ? x : best; });
}

// x -> y
inline void sum_pool(const Call& call) {
  pool(call, 0, [](Vector sum, Vector x) { return sum + x; });
}

// dy, x -> dx
inline void max_pool_gradient(const Call& call) {
  const float *dy = call.operand(0), *x = call.operand(1);
  float* dx = call.result();
  unpool(call, [=](Index output, Index corner, const std::vector<Index>& offsets, Index lanes) {
    Vector best = splat(-kInfinity), cotangent = load(dy + output, lanes);
    Integers winner{}, tap{};
    for (Index offset : offsets) {
      Vector candidate = load(x + corner + offset, lanes);
      Integers wins = beats(candidate, best);
      best = wins ? candidate : best, winner = wins ? tap : winner, tap += 1;
    }
    for (Index offset : offsets) {
      float* target = dx + corner + offset;
      store(target, load(target, lanes) + (winner == 0 ? cotangent : Vector{}), lanes);
      winner -= 1;
    }
  });
}

// dy -> dx
inline void sum_pool_gradient(const Call& call) {
  const float* dy = call.operand(0);
  float* dx = call.result();
  unpool(call, [=](Index output, Index corner, const std::vector<Index>& offsets, Index lanes) {
    Vector cotangent = load(dy + output, lanes);
    for (Index offset : offsets)
      store(dx + corner + offset, load(dx + corner + offset, lanes) + cotangent, lanes);
  });
}
