"""Forms of StableHLO's ops that JAX does not write: XLA gives the values, differences the slopes."""

import re

import jax
import numpy as np
import pytest
from harness import assert_close

import gradc
from gradc.runtime import xla
from gradc.runtime.data import random_arrays


def module_text(body):
    """`{2x3}` is short for a tensor of f32. The last op's result is returned."""
    body = re.sub(r"\{([\dx]*)\}", lambda m: f"tensor<{m[1]}{'x' * bool(m[1])}f32>", body.strip())
    signature, *lines = body.splitlines()
    result = signature.rpartition("-> ")[2]
    return "\n".join([f"func.func @main{signature} {{", *lines, f"return %y : {result}", "}"])


FORMS = {
    "gather_with_every_kind_of_axis": """
        (%x: {4x2x5x3}) -> {2x3x2x2}
        %i = stablehlo.constant dense<[[[4, 1], [0, 9], [2, 2]], [[1, 0], [200, 3], [2, 1]]]> : tensor<2x3x2xui8>
        %y = "stablehlo.gather"(%x, %i) {slice_sizes = array<i64: 1, 1, 2, 2>, dimension_numbers =
          #stablehlo.gather<offset_dims = [0, 3], collapsed_slice_dims = [0], operand_batching_dims = [1],
          start_indices_batching_dims = [2], start_index_map = [2, 0], index_vector_dim = 0>}
          : ({4x2x5x3}, tensor<2x3x2xui8>) -> {2x3x2x2}""",
    "scatter_drops_a_window_that_sticks_out": """
        (%x: {4x3}, %u: {2x3x4}) -> {4x3}
        %i = stablehlo.constant dense<[[0, 0], [3, 0], [1, 1], [2, 0]]> : tensor<4x2xi32>
        %y = "stablehlo.scatter"(%x, %i, %u) ({ ^bb0(%a: {}, %b: {}):
          %c = stablehlo.subtract %a, %b : {}
          stablehlo.return %c : {}
        }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1],
          scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>}
          : ({4x3}, tensor<4x2xi32>, {2x3x4}) -> {4x3}""",
    "reduce_from_an_argument": """
        (%x: {2x3x2}, %s: {}) -> {3}
        %y = stablehlo.reduce(%x init: %s) applies stablehlo.maximum across dimensions = [2, 0]
          : ({2x3x2}, {}) -> {3}""",
    "window_of_two_operands": """
        (%x: {5}, %v: {5}) -> {3}
        %low = stablehlo.constant dense<0xFF800000> : {}
        %m, %y = "stablehlo.reduce_window"(%x, %v, %low, %low) ({ ^bb0(%a: {}, %b: {}, %c: {}, %d: {}):
          %p = stablehlo.compare GE, %a, %c : ({}, {}) -> tensor<i1>
          %e = stablehlo.select %p, %a, %c : tensor<i1>, {}
          %f = stablehlo.select %p, %b, %d : tensor<i1>, {}
          stablehlo.return %e, %f : {}, {}
        }) {window_dimensions = array<i64: 2>, window_strides = array<i64: 2>,
          window_dilations = array<i64: 2>, padding = dense<1> : tensor<1x2xi64>}
          : ({5}, {5}, {}, {}) -> ({3}, {3})""",
    "sort_by_distance": """
        (%x: {5x2}) -> {5x2}
        %s = stablehlo.constant dense<0.5> : {}
        %y = "stablehlo.sort"(%x) ({ ^bb0(%a: {}, %b: {}):
          %c = stablehlo.subtract %a, %s : {}
          %d = stablehlo.subtract %b, %s : {}
          %e = stablehlo.abs %c : {}
          %f = stablehlo.abs %d : {}
          %p = stablehlo.compare LT, %e, %f : ({}, {}) -> tensor<i1>
          stablehlo.return %p : tensor<i1>
        }) {dimension = 0} : ({5x2}) -> {5x2}""",
    "map_and_permuting_broadcast": """
        (%x: {2x3}) -> {3x2x2}
        %b = stablehlo.broadcast_in_dim %x, dims = [2, 0] : ({2x3}) -> {3x2x2}
        %y = "stablehlo.map"(%b) ({ ^bb0(%a: {}):
          %two = stablehlo.constant dense<2.0> : {}
          %c = stablehlo.power %two, %a : {}
          stablehlo.return %c : {}
        }) {dimensions = array<i64: 0, 1, 2>} : ({3x2x2}) -> {3x2x2}""",
    "reversed_convolution": """
        (%x: {1x2x5}, %k: {3x2x2}) -> {1x3x2}
        %y = stablehlo.convolution(%x, %k) dim_numbers = [b, f, 0]x[0, i, o]->[b, 0, f],
          window = {reverse = [true]} {batch_group_count = 1, feature_group_count = 1}
          : ({1x2x5}, {3x2x2}) -> {1x3x2}""",
    "solve_on_the_right": """
        (%x: {2x2}, %b: {3x2}) -> {3x2}
        %shift = stablehlo.constant dense<[[5.0, 0.0], [0.0, 5.0]]> : {2x2}
        %a = stablehlo.add %x, %shift : {2x2}
        %u = stablehlo.cholesky %a, lower = false : {2x2}
        %y = "stablehlo.triangular_solve"(%u, %b) {left_side = false, lower = false,
          unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE>}
          : ({2x2}, {3x2}) -> {3x2}""",
    "batch_norm": """
        (%x: {4x2}, %s: {2}, %d: {4x2}) -> {4x2}
        %n:3 = "stablehlo.batch_norm_training"(%x, %s, %s) {epsilon = 0.1 : f32, feature_index = 1}
          : ({4x2}, {2}, {2}) -> ({4x2}, {2}, {2})
        %g:3 = "stablehlo.batch_norm_grad"(%n#0, %s, %n#1, %n#2, %d) {epsilon = 0.1 : f32, feature_index = 1}
          : ({4x2}, {2}, {2}, {2}, {4x2}) -> ({4x2}, {2}, {2})
        %y = "stablehlo.batch_norm_inference"(%g#0, %g#1, %g#2, %n#1, %n#2)
          {epsilon = 0.1 : f32, feature_index = 1} : ({4x2}, {2}, {2}, {2}, {2}) -> {4x2}""",
    "tuples_if_and_retired_ops": """
        (%x: {2x2}, %s: {}) -> {2x2}
        %t = stablehlo.tuple %s, %x : tuple<{}, {2x2}>
        %p = stablehlo.compare EQ, %s, %s : ({}, {}) -> tensor<i1>
        %y = "stablehlo.if"(%p) ({
          %a = stablehlo.get_tuple_element %t[1] : (tuple<{}, {2x2}>) -> {2x2}
          %b = stablehlo.dot %a, %a : ({2x2}, {2x2}) -> {2x2}
          %c = chlo.broadcast_multiply %b, %s : ({2x2}, {}) -> {2x2}
          stablehlo.return %c : {2x2}
        }, { stablehlo.return %x : {2x2} }) : (tensor<i1>) -> {2x2}""",
    "mhlo": """
        (%x: {2}) -> {2}
        %y = mhlo.tanh %x : {2}""",
}  # fmt: skip
# ruff: noqa: E501


@pytest.mark.parametrize("form", FORMS)
def test_values_and_gradients(form):
    text = module_text(FORMS[form])
    module = gradc.parse(text)
    inputs = list(random_arrays(module.inputs, seed=1).values())
    device = xla.default_device()
    original = xla.compile_stablehlo(text, device, quick=True)
    (expected,) = original.execute([jax.device_put(item) for item in inputs])
    assert_close(gradc.compile(module)(*inputs)[0], np.asarray(expected))
    assert not gradc.check_gradients(module, inputs).findings


def test_a_comparator_may_read_an_argument():
    """XLA itself cannot run this."""
    body = FORMS["sort_by_distance"].replace("%s = ", "%unused = ").replace("})", "}, %s: {})", 1)
    x = np.arange(10, dtype=np.float32).reshape(5, 2)
    assert_close(gradc.compile(gradc.parse(module_text(body)))(x, 9.0)[0], x[::-1])
