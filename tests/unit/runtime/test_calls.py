"""Calls of a compiled module after the first, which take a shortcut, and from several threads."""

import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from jax.experimental.layout import Format, Layout
from numpy.testing import assert_allclose

import gradc
from gradc.runtime import xla


def doubler(dtype):
    return gradc.compile(gradc.parse(f"input x: {dtype}[]\ny = x + x\noutput y"))


def test_later_calls_are_checked_like_the_first():
    run = doubler("f32")
    for value in (np.float32(1), np.array(2, np.float32), jax.numpy.float32(3), 4.0, 5):
        assert [run(value)[0] for _ in range(3)] == [2 * value] * 3
    assert run(np.array(6, ">f4"))[0] == 12
    for wrong in (np.float64(1), np.array(1.0), np.ones(1, np.float32)):
        with pytest.raises(gradc.Error, match=r"'x' must be f32\[\]"):
            run(wrong)


def test_64_bit_arguments_stay_64_bit():
    run = doubler("f64")
    for value in (np.float64(0.1), 0.1) * 2:
        assert float(run(value)[0]) == 0.2
    assert not jax.config.jax_enable_x64


def test_a_traced_argument_points_to_as_jax():
    with pytest.raises(gradc.Error, match=r"use gradc\.as_jax"):
        jax.jit(doubler("f32"))(1.0)


def test_threads_share_modules_and_executables():
    module = gradc.parse("input x: f32[2, 3]\ny = Sum(x * x, Range(0, Rank(x), 1))\noutput y")
    shared = gradc.compile(module)

    def work(number):
        x = np.full((2, 3), number, np.float32)
        sums = {float(shared(x)[0]) for _ in range(100)}
        return sums, gradc.compile(gradc.grad(module, "x"))(x)[1]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            results = list(pool.map(work, range(6)))
    finally:
        sys.setswitchinterval(interval)
    for number, (sums, gradient) in enumerate(results):
        assert sums == {6 * number**2}
        assert_allclose(gradient, 2 * number)


@pytest.mark.parametrize("is_sharded", [False, True])
def test_an_array_is_read_whatever_its_layout_and_memory(device, is_sharded):
    mesh = jax.sharding.Mesh([device], ["d"])
    where = {"in_shardings": jax.NamedSharding(mesh, jax.P())} if is_sharded else {}
    run = gradc.compile(gradc.parse("input x: f32[2, 3]\ny = x + x\noutput y"), **where)
    x, sharding = (
        np.arange(6, dtype=np.float32).reshape(2, 3),
        jax.sharding.make_single_device_sharding(device),
    )
    plain = jax.device_put(x, sharding)
    by_columns = jax.device_put(plain, Format(Layout((1, 0)), sharding))
    pinned = jax.device_put(x, sharding.with_memory_kind("pinned_host"))
    for array in (plain, plain, by_columns, by_columns, pinned, pinned, plain):
        assert_allclose(run(array)[0], 2 * x)


def test_a_buffer_may_be_refilled_between_calls():
    program = "input x: f32[256, 256]\ny = Sum(Tanh(x @ x) * 0 + x, [0, 1])\noutput y"
    run = gradc.compile(gradc.parse(program))
    room = np.empty(2**16 + 16, np.float32)
    aligned = room[-room.ctypes.data % 64 // 4 :][: 2**16].reshape(
        256, 256
    )  # XLA reads it in place.
    results = []
    for batch in range(20):
        aligned[...] = batch
        results += run(aligned)
    assert_allclose(results, np.arange(20) * 2**16)


def test_a_call_works_without_the_fast_dispatch_of_jax(monkeypatch):
    monkeypatch.delattr(xla.pxla, "MeshExecutableFastpathData")
    run = doubler("f32")
    assert [float(run(np.float32(2))[0]) for _ in range(2)] == [4, 4]
