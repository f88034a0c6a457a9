// Attention, a block of queries at a time. The scores of a block never leave the cache.
//
// The operands are q, k and v, each [batch, length, heads, depth], then for a gradient the
// cotangent of the outputs, and then the biases and masks.
#pragma once

#include "scores.h"
#include "tiles.h"

constexpr Index kBlock = 96;  // Queries.

// The largest magnitude in an operand, or NaN if it has one.
inline float magnitude_of(const float* x, Index count) {
  Vector largest{}, poison{};
  for_vectors(count, [&](Index i, Index lanes) {
    Vector element = load(x + i, lanes);
    largest = maximum(maximum(element, -element), largest), poison += element * 0;
  });
  return maximum_of(largest) + sum_of(poison);
}

// How many keys each block of queries has to meet. The masks leave the later ones a weight of 0.
class Reach {
 public:
  Reach(const Call& call, bool has_cotangent)
      : sizes_(call.settings<Attention>()), blocks_(divide_up(sizes_.queries, kBlock)) {
    bool may_hide = false;
    for (const Step* step = sizes_.steps(); step < sizes_.steps() + sizes_.step_count; ++step) {
      may_hide |= step->kind != Step::kScale;
      if (step->batch_stride) members_ = sizes_.batch;
      if (step->head_stride) heads_ = sizes_.heads;
    }
    keys_.assign(members_ * heads_ * blocks_, sizes_.keys);
    if (!may_hide || sizes_.keys <= kBlock) return;
    const Index floats[] = {sizes_.queries * sizes_.depth, sizes_.keys * sizes_.depth,
                            sizes_.keys * sizes_.value_depth, sizes_.queries * sizes_.value_depth};
    float largest[4] = {};
    call.threads.for_each(3 + has_cotangent, [&](Index operand) {
      largest[operand] =
          magnitude_of(call.operand(operand), sizes_.batch * sizes_.heads * floats[operand]);
    });
    // A weight of 0 hides nothing that is infinite, or that a product makes so.
    if (!(largest[0] + largest[1] + largest[2] + largest[3] < 1e15f)) return;
    float bound = 1.01f * largest[0] * largest[1] * sizes_.depth;
    call.threads.for_each(keys_.size(),
                          [&](Index index) { keys_[index] = find(call, index, bound); });
  }

  Index of(Index member, Index head, Index block) const {
    return keys_[(member % members_ * heads_ + head % heads_) * blocks_ + block];
  }

 private:
  Index find(const Call& call, Index index, float bound) const {
    Scratch row(round_up(sizes_.keys, kLanes));
    Index first = index % blocks_ * kBlock, needed = 0;
    for (Index query = std::min(first + kBlock, sizes_.queries) - 1;
         query >= first && needed < sizes_.keys; --query) {
      ScoreRow scores{call, index / blocks_ / heads_, index / blocks_ % heads_, query, sizes_.keys};
      needed = std::max(needed, round_up(scores.keys_needed(bound, row), kPanel));
    }
    return std::min(needed, sizes_.keys);
  }

  const Attention& sizes_;
  Index blocks_, members_ = 1, heads_ = 1;
  std::vector<Index> keys_;
};

// One head of one member of the batch.
class Head {
 public:
  Head(const Call& call, Index index)
      : sizes(call.settings<Attention>()),
        member(index / sizes.heads),
        head(index % sizes.heads),
        score_stride(odd_stride(sizes.keys)),
        call_(call),
        keys_(sizes.depth * round_up(sizes.keys, kLanes)) {
    pack(keys().transposed(), sizes.depth, sizes.keys, {keys_, sizes.depth});
  }

  Index offset(Index length, Index depth) const {
    return (member * length * sizes.heads + head) * depth;
  }
  Matrix matrix(const float* all, Index length, Index depth) const {
    return {all + offset(length, depth), sizes.heads * depth, 1};
  }
  Rows rows(float* all, Index length, Index depth, Index first = 0) const {
    return {all + offset(length, depth) + first * sizes.heads * depth, sizes.heads * depth};
  }
  Matrix queries() const { return matrix(call_.operand(0), sizes.queries, sizes.depth); }
  Matrix keys() const { return matrix(call_.operand(1), sizes.keys, sizes.depth); }
  Matrix values() const { return matrix(call_.operand(2), sizes.keys, sizes.value_depth); }
  ScoreRow scores(Index query, Index seen) const { return {call_, member, head, query, seen}; }

  // Calls `visit(block, seen)` for every `parts`-th block of queries, which needs `seen` keys.
  template <class Visit>
  void for_blocks(const Reach& reach, Index part, Index parts, Visit visit) const {
    for (Index first = part * kBlock; first < sizes.queries; first += parts * kBlock) {
      visit(Range{first, std::min(first + kBlock, sizes.queries)},
            reach.of(member, head, first / kBlock));
    }
  }

  // The rows of `left`, times the first `seen` columns of packed keys or values.
  void correlate(Matrix left, Range block, const float* packed, Index depth, Index seen,
                 float* to) const {
    Range{0, seen}.for_parts(512, kPanel, [&](Range part) {
      multiply_panels(left.from(block.begin, 0), {packed + part.begin * depth, depth}, block.size(),
                      depth, part.size(), Rows{to + part.begin, score_stride});
    });
  }

  // The first `seen` columns of weights, times as many rows of packed keys or values.
  void combine(const float* weights, Range block, const float* packed, Index depth, Index seen,
               Rows to) const {
    Range{0, seen}.for_parts(512, 1, [&](Range part) {
      multiply_panels({weights + part.begin, score_stride, 1}, {packed, sizes.keys, part.begin},
                      block.size(), part.size(), depth, to, {part.begin > 0});
    });
  }

  void find_weights(Range block, Index seen, float* weights) const {
    correlate(queries(), block, keys_, sizes.depth, seen, weights);
    for (Index query = block.begin; query < block.end; ++query, weights += score_stride) {
      scores(query, seen).apply_steps(weights);
      softmax_row(weights, weights, seen);
    }
  }

  // If one weight of a row is NaN, all are.
  void settle_nans(Range block, Index seen, float* weights) const {
    for (Index row = 0; sizes.zeroes_nan && row < block.size(); ++row, weights += score_stride) {
      if (std::isnan(*weights)) clear(weights, seen);
    }
  }

  const Attention& sizes;
  const Index member, head, score_stride;

 private:
  const Call& call_;
  Scratch keys_;
};

// Among how many tasks each head's queries are shared.
inline Index parts_of_head(const Call& call, Index tasks_per_thread) {
  const auto& sizes = call.settings<Attention>();
  Index wanted = divide_up(tasks_per_thread * call.threads.count(), sizes.batch * sizes.heads);
  return std::min(wanted, divide_up(sizes.queries, kBlock));
}

// -> the outputs
inline void attention(const Call& call) {
  const auto& sizes = call.settings<Attention>();
  const Reach reach(call, false);
  Index parts = parts_of_head(call, 2);
  call.threads.for_each(sizes.batch * sizes.heads * parts, [&](Index task) {
    Head head(call, task / parts);
    Scratch values(sizes.keys * round_up(sizes.value_depth, kLanes)),
        weights(kBlock * head.score_stride);
    pack(head.values(), sizes.keys, sizes.value_depth, {values, sizes.keys});
    head.for_blocks(reach, task % parts, parts, [&](Range block, Index seen) {
      head.find_weights(block, seen, weights);
      head.settle_nans(block, seen, weights);
      Rows outputs = head.rows(call.result(), sizes.queries, sizes.value_depth, block.begin);
      head.combine(weights, block, values, sizes.value_depth, seen, outputs);
    });
  });
}

// Writes the gradients that some blocks of queries give. `dks` and `dvs` are like k and v.
inline void attention_part_gradient(const Call& call, const Reach& reach, const Head& head,
                                    Index part, Index parts, float* dks, float* dvs) {
  const Index keys = head.sizes.keys, depth = head.sizes.depth,
              value_depth = head.sizes.value_depth;
  Index widest = round_up(std::max(depth, value_depth), kLanes),
        scores = kBlock * head.score_stride;
  Scratch memory(2 * scores + (kBlock + 3 * keys + round_up(keys, kLanes)) * widest);
  float *weights = memory, *slopes = weights + scores, *panels = slopes + scores;
  float *dk = panels + kBlock * widest, *dv = dk + keys * widest;
  float *packed_keys = dv + keys * widest, *packed_values = packed_keys + keys * widest;
  clear(dk, 2 * keys * widest);
  pack(head.keys(), keys, depth, {packed_keys, keys});
  pack(head.values().transposed(), value_depth, keys, {packed_values, value_depth});
  Matrix cotangents = head.matrix(call.operand(3), head.sizes.queries, value_depth);
  head.for_blocks(reach, part, parts, [&](Range block, Index seen) {
    head.find_weights(block, seen, weights);
    head.correlate(cotangents, block, packed_values, value_depth, seen, slopes);
    for (Index query = block.begin, at = 0; query < block.end; ++query, at += head.score_stride) {
      softmax_row_gradient(slopes + at, weights + at, slopes + at, seen);
      head.scores(query, seen).reverse_steps(slopes + at);
    }
    head.settle_nans(block, seen, weights);
    auto add_transposed = [&](const float* by_query, Matrix right, Index columns, float* sums) {
      pack(right.from(block.begin, 0), block.size(), columns, {panels, block.size()});
      multiply_panels({by_query, 1, head.score_stride}, {panels, block.size()}, seen, block.size(),
                      columns, Rows{sums, widest}, {true});
    };
    head.combine(slopes, block, packed_keys, depth, seen,
                 head.rows(call.result(0), head.sizes.queries, depth, block.begin));
    add_transposed(slopes, head.queries(), depth, dk);
    add_transposed(weights, cotangents, value_depth, dv);
  });
  for (Index key = 0; key < keys; ++key) {
    copy(dk + key * widest, head.rows(dks, keys, depth)[key], depth);
    copy(dv + key * widest, head.rows(dvs, keys, value_depth)[key], value_depth);
  }
}

// -> dq, dk, dv, and gradients for biases, as large as the scores
inline void attention_gradient(const Call& call) {
  const auto& sizes = call.settings<Attention>();
  const Reach reach(call, true);
  Index parts = parts_of_head(call, 1), rows = sizes.batch * sizes.heads * sizes.keys;
  bool is_shared = parts > 1;
  Scratch dks(is_shared * parts * rows * sizes.depth),
      dvs(is_shared * parts * rows * sizes.value_depth);
  call.threads.for_each(sizes.batch * sizes.heads * parts, [&](Index task) {
    Index part = task % parts;
    attention_part_gradient(call, reach, Head(call, task / parts), part, parts,
                            is_shared ? dks + part * rows * sizes.depth : call.result(1),
                            is_shared ? dvs + part * rows * sizes.value_depth : call.result(2));
  });
  if (!is_shared) return;
  add_parts(call.threads, dks, parts, rows * sizes.depth, call.result(1));
  add_parts(call.threads, dvs, parts, rows * sizes.value_depth, call.result(2));
}
