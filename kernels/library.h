// What the library exports. It is built once for each instruction set.
#pragma once

#include "attention.h"
#include "batch_norm.h"
#include "convolutions.h"
#include "depthwise.h"
#include "filters.h"
#include "gates.h"
#include "layer_norm.h"
#include "pooling.h"
#include "products.h"
#include "softmax.h"
#include "winograd.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))
#define EXPORT_AS(name, kernel) \
  EXPORTED void* gradc_##name(const xla_abi::CallFrame* frame) { return handle(frame, kernel); }
#define EXPORT(kernel) EXPORT_AS(kernel, kernel)

// The version of the kernels' operands and settings, or 0 if this processor cannot run them.
EXPORTED int gradc_version() {
  bool is_supported = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#ifdef __AVX512F__
  is_supported &= __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
#endif
  return is_supported ? 2 : 0;
}

EXPORT(attention)
EXPORT(attention_gradient)
EXPORT(batch_norm)
EXPORT(batch_norm_gradient)
EXPORT(cross_entropy)
EXPORT(depthwise_convolution)
EXPORT(depthwise_filter_gradient)
EXPORT(depthwise_input_gradient)
EXPORT(direct_convolution)
EXPORT(direct_filter_gradient)
EXPORT(direct_input_gradient)
EXPORT(features_first)
EXPORT(features_last)
EXPORT(gated)
EXPORT(gated_gradient)
EXPORT(layer_norm)
EXPORT(layer_norm_gradient)
EXPORT(max_pool)
EXPORT(max_pool_gradient)
EXPORT(pack_right)
EXPORT(product)
EXPORT(softmax)
EXPORT(sum_pool)
EXPORT(sum_pool_gradient)
EXPORT_AS(winograd2_convolution, winograd_convolution<2>)
EXPORT_AS(winograd2_filter_gradient, winograd_filter_gradient<2>)
EXPORT_AS(winograd2_input_gradient, winograd_input_gradient<2>)
EXPORT_AS(winograd4_convolution, winograd_convolution<4>)
EXPORT_AS(winograd4_filter_gradient, winograd_filter_gradient<4>)
EXPORT_AS(winograd4_input_gradient, winograd_input_gradient<4>)
