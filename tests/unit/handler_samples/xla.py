import numpy as np
from harness import normal

from gradc.frontends.tensorflow.schema import new_message
from gradc.frontends.text.syntax import quote

from . import Program

X = normal(2, 4, dtype=np.float32)
FUNCTIONS = """
input x: f32[2, 4]
def add(a, b) { return a + b }
def add_and_multiply(a, b, c, d) { return a + c, b * d }
def at_least(a, b) { return a >= b }
def smaller_square(a, b) { return a * a < b * b }
"""
SINE = """
func.func @main(%platform: tensor<i32>, %x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %y = stablehlo.sine %x : tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}
"""


def numbers(kind, **fields):
    serialized = new_message(f"{kind}DimensionNumbers", **fields).SerializeToString()
    return "dimension_numbers=" + quote(serialized.decode(), '"')


DOT = numbers("Dot", lhs_contracting_dimensions=[1], rhs_contracting_dimensions=[1])
CONV = numbers(
    "Convolution",
    **{f"{side}_spatial_dimensions": [2] for side in ("input", "kernel", "output")},
    **{f"{side}_feature_dimension": 1 for side in ("input", "kernel_input", "output")},
)
GATHER = numbers(
    "Gather", offset_dims=[0], collapsed_slice_dims=[1], start_index_map=[1], index_vector_dim=1
)
SCATTER = numbers(
    "Scatter",
    update_window_dims=[1],
    inserted_window_dims=[0],
    scatter_dims_to_operand_dims=[0],
    index_vector_dim=1,
)
DIFFERENCES = "ExpandDims(x, 1), [[[-1.0, 1.0]]], [2], [[0, 0]], [1], [1], 1"
WIDER = 'precision_config="", preferred_element_type=f64'
MODULE = quote(SINE, '"')


def one(op, arguments, *expected):
    names = ", ".join(f"y{index}" for index in range(len(expected)))
    text = f"{FUNCTIONS}{names} = {op}({arguments})\noutput {names}"
    return Program(op, text, list(expected), (X,), 1e-5, has_kernels=False)


SAMPLES = [
    one(
        "XlaCallModule",
        f'[x], version=9, module={MODULE}, Sout=[], platforms=["TPU", "CPU"]',
        np.sin(X),
    ),
    one("PreventGradient", "x", X),
    one("XlaDot", f'x, x, {DOT}, precision_config=""', X @ X.T),
    one("XlaDotV2", f"x, x, {DOT}, {WIDER}", X @ X.T),
    one("XlaConv", f'{DIFFERENCES}, {CONV}, precision_config=""', np.diff(X)[:, None, ::2]),
    one("XlaConvV2", f"{DIFFERENCES}, {CONV}, {WIDER}", np.diff(X)[:, None, ::2]),
    one("XlaGather", f"x, [9, 1], [2, 1], {GATHER}, indices_are_sorted=false", X[:, [3, 1]]),
    one(
        "XlaScatter",
        f"x, [1, 1], x, update_computation=add, {SCATTER}, indices_are_sorted=false",
        [X[0], X[0] + 2 * X[1]],
    ),
    one("XlaReduce", "x, 0.0, dimensions_to_reduce=[1], reducer=add", X.sum(1)),
    one("XlaVariadicReduce", "[x], [0.0], dimensions_to_reduce=[0], reducer=add", X.sum(0)),
    one(
        "XlaVariadicReduceV2",
        "[x, x], [0.0, 1.0], dimensions_to_reduce=[1], reducer=add_and_multiply",
        X.sum(1),
        X.prod(1),
    ),
    one(
        "XlaReduceWindow",
        "x, 0.0, [1, 2], [1, 2], [1, 1], [1, 1], [[0, 0], [0, 0]], computation=add",
        X[:, ::2] + X[:, 1::2],
    ),
    one(
        "XlaSelectAndScatter",
        "x, [1, 4], [1, 1], [[0, 0], [0, 0]], x[:, :1], 0.0, select=at_least, scatter=add",
        (X.max(1, keepdims=True) == X) * X[:, :1],
    ),
    one(
        "XlaVariadicSort",
        "[x], 1, comparator=smaller_square, is_stable=true",
        np.take_along_axis(X, np.argsort(X * X), 1),
    ),
    Program(
        "XlaIf XlaWhile",
        """
        input x: f32[]
        def small(a) { return a < 10 }
        def double(a) { return 2 * a }
        def negate(a) { return -a }
        large = XlaWhile([x], cond=small, body=double)
        y = XlaIf(x > 0, [large], then_branch=negate, else_branch=double)
        output y
        """,
        [-12],
        (np.float32(3),),
        has_kernels=False,
    ),
]
