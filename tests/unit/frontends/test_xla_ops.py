"""Graphs of Xla* ops that TensorFlow, jax2tf and Keras write, against what they compute."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc

tf = pytest.importorskip("tensorflow", reason="TensorFlow is not installed")
jax2tf = pytest.importorskip("jax.experimental.jax2tf")
xla = pytest.importorskip("tensorflow.compiler.tf2xla.python.xla")
xla_data = pytest.importorskip("tensorflow.compiler.xla.xla_data_pb2")
pytestmark = pytest.mark.slow
X, W = normal(5, 4, dtype=np.float32), normal(4, 3, dtype=np.float32)


@jax.custom_vjp
def clip_gradient(x):
    return x


clip_gradient.defvjp(lambda x: (x, None), lambda _, dy: (jnp.clip(dy, -0.1, 0.1),))


def layer(x, w):
    hidden = jnp.tanh(clip_gradient(x @ w))
    return (hidden - hidden.mean(0)).reshape(-1) * jnp.arange(3 * x.shape[0])


def test_a_jax2tf_model_keeps_its_symbolic_sizes_and_its_saved_gradient(tmp_path):
    model = tf.Module()
    model.w = tf.Variable(W, name="w")
    converted = jax2tf.convert(
        layer, polymorphic_shapes=["b, _", None], native_serialization_platforms=["tpu", "cpu"]
    )
    model.call = tf.function(
        lambda x: converted(x, model.w), [tf.TensorSpec([None, 4])], autograph=False
    )
    tf.saved_model.save(model, tmp_path)
    compiled = gradc.compile(gradc.grad(gradc.load(tmp_path, strict=True), ["x", "w"]))
    for x in (X, X[:2]):
        slopes = jax.grad(lambda x, w: layer(x, w).sum(), (0, 1))(x, W)
        for found, wanted in zip(compiled(x), [layer(x, W), *slopes], strict=True):
            assert_close(found, wanted)


def test_a_function_without_a_saved_gradient_is_differentiated_as_written():
    converted = tf.function(jax2tf.convert(jnp.sin, with_gradient=False), autograph=False)
    concrete = converted.get_concrete_function(tf.TensorSpec(X.shape, name="x"))
    for file in (concrete.graph.as_graph_def(), tf.mlir.experimental.convert_function(concrete)):
        with pytest.warns(gradc.GraphWarning, match="without its gradient"):
            module = gradc.parse(file) if isinstance(file, str) else gradc.load(file)
        assert_close(run(gradc.grad(module, "*"), X)[1], np.cos(X))


KERAS_MODEL = """
import sys, jax, keras, numpy as np
layers = keras.layers
model = keras.Sequential([
    keras.Input((6, 4), name="x"), layers.Conv1D(5, 3, activation="gelu"),
    layers.BatchNormalization(), layers.MaxPool1D(), layers.LSTM(3), layers.Dense(2),
])
x = np.float32(np.random.default_rng(0).normal(size=(3, 6, 4)))
slope = jax.grad(lambda x: model(x).sum())(x)
np.savez(sys.argv[1] + "/data.npz", x=x, y=model(x), slope=slope)
model.export(sys.argv[1], verbose=False)
"""


def test_a_model_that_keras_exports_from_jax(tmp_path):
    pytest.importorskip("keras")
    environment = os.environ | {"KERAS_BACKEND": "jax", "KERAS_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", KERAS_MODEL, tmp_path], env=environment, check=True)
    x, *expected = np.load(tmp_path / "data.npz").values()
    module = gradc.grad(gradc.load(tmp_path, strict=True), "x")
    for found, wanted in zip(gradc.compile(module)(x), expected, strict=True):
        assert_close(found, wanted)


def on_scalars(function, *dtypes):
    specs = [tf.TensorSpec([], dtype) for dtype in dtypes or [tf.float32] * 2]
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def argmax(x):
    def larger(a, i, b, j):
        return tf.maximum(a, b), tf.where(a >= b, i, j)

    reducer = on_scalars(larger, *[tf.float32, tf.int32] * 2)
    columns = tf.broadcast_to(tf.range(4), x.shape)
    return xla.variadic_reduce([x, columns], [-np.inf, 0], [1], reducer)


def convolve(x):
    numbers = xla_data.ConvolutionDimensionNumbers(
        input_batch_dimension=2,
        input_feature_dimension=1,
        input_spatial_dimensions=[0],
        kernel_input_feature_dimension=0,
        kernel_output_feature_dimension=2,
        kernel_spatial_dimensions=[1],
        output_batch_dimension=1,
        output_feature_dimension=0,
        output_spatial_dimensions=[2],
    )
    return xla.conv(x[..., None], W.reshape(2, 3, 2), [2], [[1, 2]], [2], [2], numbers, 2)


def batched_dot(x):
    numbers = xla_data.DotDimensionNumbers(
        lhs_contracting_dimensions=[0],
        rhs_contracting_dimensions=[1],
        lhs_batch_dimensions=[1],
        rhs_batch_dimensions=[0],
    )
    return xla.dot_general(x, tf.transpose(x), numbers, preferred_element_type=tf.float64)


def gather(x):
    numbers = xla_data.GatherDimensionNumbers(
        offset_dims=[0, 2], start_index_map=[1, 0], index_vector_dim=0
    )
    return xla.gather(x, [[0, 9, 1], [2, 1, -1]], numbers, [2, 3])


def scatter(x):
    numbers = xla_data.ScatterDimensionNumbers(
        update_window_dims=[0],
        inserted_window_dims=[1],
        scatter_dims_to_operand_dims=[1],
        index_vector_dim=1,
    )
    return xla.scatter(x, [3, 0, 3, 8], x, on_scalars(lambda a, b: a * b), numbers)


def unpool(x):
    select, add = on_scalars(lambda a, b: a >= b), on_scalars(lambda a, b: a + b)
    return xla.select_and_scatter(x, [2, 2], [2, 1], [[0, 1], [0, 0]], x[:3, :3], 0.0, select, add)


def pool(x):
    return xla.reduce_window(
        x, -np.inf, on_scalars(tf.maximum), [2, 2], [2, 1], [1, 2], [2, 1], [[1, 0], [0, 1]]
    )


def sort_by_second(x):
    comparator = on_scalars(lambda a, b, c, d: c > d, *[tf.float32] * 4)
    return xla.variadic_sort([x, x * x], 0, comparator, True)


def simple_ops(x):
    column, whole = xla.gen_xla_ops.xla_broadcast_helper(x[:, 0], x, [0])
    updated = xla.dynamic_update_slice(x, xla.dynamic_slice(x, [9, 1], [2, 2]), [-1, 1])
    padded = xla.pad(x, 2.0, [1, -1], [0, 2], [1, 0])
    rounded = xla.reduce_precision(x, 5, 3)
    return column * whole, updated, padded, rounded, xla.sort(x), *xla.key_value_sort(-x, x)


def bits(x):
    return xla.rng_bit_generator(1, tf.constant([3, 4, 5], tf.uint64), [2, 3], tf.uint32)


@pytest.mark.parametrize(
    "function",
    [
        argmax,
        convolve,
        batched_dot,
        gather,
        scatter,
        unpool,
        pool,
        sort_by_second,
        simple_ops,
        bits,
    ],
)
def test_an_op_computes_what_xla_does(function):
    compiled = tf.function(function, jit_compile=True, autograph=False)
    concrete = compiled.get_concrete_function(tf.TensorSpec(X.shape, name="x"))
    outputs = [output.name for output in concrete.outputs]
    module = gradc.load(concrete.graph.as_graph_def(), {"x": X}, outputs)
    for found, wanted in zip(run(module, X), tf.nest.flatten(compiled(X)), strict=True):
        assert_close(found, wanted)
    if function not in (bits, simple_ops):
        assert gradc.check_gradients(module, [X]).findings == ()
