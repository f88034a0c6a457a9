// GELU, SiLU and their gradients: x times a gate that rises from 0 to 1.
#pragma once

#include "call.h"

enum Curve : Index { kNormal, kTanh, kLogistic };

struct Gated {
  Index count;
  Curve curve;
};

struct Gate {
  Vector value, slope;
};

// The normal distribution. Its tail is exp(-x² / 2) t P(t), where t = 1 / (1 + 0.3 |x|), and P is a
// minimax fit with a relative error of 1.2e-7.
INLINE Gate normal_gate(Vector x) {
  Vector t = 1 / (1 + 0.3f * (x < 0 ? -x : x)), bell = exp_of_negative(-0.5f * x * x);
  Vector series = splat(0.036036427f);
  UNROLL for (float coefficient : {-0.158714302f, 0.208966f, -0.0560973023f, 0.129844193f,
                                   0.0995228341f, 0.120816926f, 0.119625164f}) {
    series = series * t + coefficient;
  }
  Vector tail = bell * t * series;
  return {x < 0 ? tail : 1 - tail, bell * 0.39894228f};
}

INLINE Gate logistic_gate(Vector x) {
  Vector small = exp_of_negative(x < 0 ? x : -x), share = 1 / (1 + small);
  return {x < 0 ? small * share : share, small * share * share};
}

// (1 + tanh(u)) / 2, which is the logistic function of 2u, for u = sqrt(2 / pi) (x + 0.044715 x³).
INLINE Gate tanh_gate(Vector x) {
  constexpr float kLinear = 1.59576912f, kCubic = kLinear * 0.044715f;
  Vector square = x * x;
  Gate gate = logistic_gate(x * (kLinear + kCubic * square));
  return {gate.value, gate.slope * (kLinear + 3 * kCubic * square)};
}

// Writes `combine(offset, lanes, x, gate)` for each vector of x.
template <class Combine>
void map_gates(const Call& call, const float* x, Combine combine) {
  const Gated gated = call.settings<Gated>();
  float* y = call.result();
  call.threads.for_ranges(divide_up(gated.count, kLine), 4 * kLine, [&](Range lines) {
    Index start = lines.begin * kLine;
    auto map = [=](auto gate) {
      for_vectors(std::min(lines.end * kLine, gated.count) - start, [=](Index i, Index lanes) {
        Vector input = load(x + start + i, lanes);
        store(y + start + i, combine(start + i, lanes, input, gate(input)), lanes);
      });
    };
    if (gated.curve == kLogistic) return map([](Vector input) { return logistic_gate(input); });
    if (gated.curve == kTanh) return map([](Vector input) { return tanh_gate(input); });
    map([](Vector input) { return normal_gate(input); });
  });
}

// x -> y
inline void gated(const Call& call) {
  map_gates(call, call.operand(0),
            [](Index, Index, Vector x, Gate gate) { return x * gate.value; });
}

// dy, x -> dx
inline void gated_gradient(const Call& call) {
  const float* dy = call.operand(0);
  map_gates(call, call.operand(1), [=](Index at, Index lanes, Vector x, Gate gate) {
    return load(dy + at, lanes) * (gate.value + x * gate.slope);
  });
}
