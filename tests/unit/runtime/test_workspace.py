"""A module with large intermediates keeps their memory between calls, unseen by the caller."""

from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from harness import assert_close, normal

import gradc
from gradc.backends.stablehlo.lower import lower
from gradc.compiler.types import parse_type
from gradc.passes.pipeline import Options
from gradc.runtime import workspace
from gradc.runtime.workspace_plan import with_workspace

PROGRAM = """
input x: f64[{rows}, 2]
input w: f64[2, 512]
hidden = x @ w
dw = grad(Sum(hidden * hidden, [0, 1]), w)
output dw
"""


def least_squares(rows):
    return gradc.parse(PROGRAM.format(rows=rows))


@pytest.fixture(scope="module")
def step():
    return gradc.compile(least_squares(4096), cache=False)


def check(step, seed):
    x, w = normal(4096, 2, seed=seed), normal(2, 512)
    (dw,) = step(x, w)
    return lambda: assert_close(dw, 2 * x.T @ x @ w)


@pytest.mark.parametrize(
    ("rows", "target", "count"), [(4096, "cpu", 2), (64, "cpu", 0), (4096, "gpu", 0)]
)
def test_only_large_intermediates_on_a_cpu_are_kept(rows, target, count):
    lowered, buffers = with_workspace(gradc.lower(least_squares(rows), target=target))
    assert len(buffers) == lowered.as_text().count("tf.aliasing_output") == count


def test_a_tensor_that_a_kernel_overwrites_is_kept_once():
    module = gradc.parse("""
        input x: f32[1024, 8]
        input labels: i32[1024]
        input v: f32[8, 16384]
        input w: f32[16384, 4096]
        losses, _ = SparseSoftmaxCrossEntropyWithLogits(x @ v @ w, labels)
        dw = grad(losses, w)
        output dw
    """)
    _, buffers = with_workspace(lower(module, Options("cpu", native=True)))
    assert [buffer.shape for buffer in buffers].count((1024, 4096)) == 1


def test_later_and_concurrent_calls_leave_results_alone(step):
    with ThreadPoolExecutor(3) as pool:
        checks = list(pool.map(lambda seed: check(step, seed), range(9)))
    for verify in checks:
        verify()


def test_a_refused_call_does_not_break_the_next(step):
    check(step, 0)()
    with pytest.raises(gradc.Error, match="must be f64"):
        step(np.zeros(3), np.zeros(3))
    check(step, 1)()


def test_a_call_that_fails_after_it_returns_does_not_break_the_next(monkeypatch):
    class Failed:
        def block_until_ready(self):
            raise jax.errors.JaxRuntimeError("out of memory")

    given = []

    def run(arguments):
        given.append(arguments[-1])
        return "result", Failed()

    monkeypatch.setattr(workspace.xla, "dispatcher", lambda *_: run)
    call = workspace.dispatcher(None, jax.devices()[0], [], None, [parse_type("f32[2]")])
    assert call([]) == call([]) == ("result",)
    assert not isinstance(given[1], Failed)
