"""The ways from a GraphDef to a loss and its gradients. Each runs in a process of its own.

    python -m benchmarks.contenders NAME WORKLOAD.json DEVICE

The process does the next piece of work for each line that it reads, and answers with a line of
JSON. Libraries are imported where they are needed, because their start-up is measured.
"""

from __future__ import annotations

import functools
import json
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from .models import MODELS
from .workloads import LOSS, Workload, order_of, read_workload

Step: TypeAlias = Callable[[], Sequence[Any]]  # Returns the loss, then the gradients.

_TURN_SECONDS = 0.3


class Lowered(NamedTuple):
    started: float  # When the imports were done.
    prepare: Callable[[list[Any]], Step]  # Takes the inputs as NumPy arrays.
    stablehlo: str = ""
    has_torch_layouts: bool = False  # Whether its gradients do.


def _forward_in_tensorflow(workload: Workload) -> tuple[Callable[..., Any], list[Any]]:
    import tensorflow as tf

    graph = tf.compat.v1.GraphDef()
    graph.ParseFromString(workload.file("pb").read_bytes())

    def loss(*inputs: Any) -> Any:
        feeds = dict(zip(workload.inputs, inputs, strict=True))
        return tf.import_graph_def(graph, input_map=feeds, return_elements=[f"{LOSS}:0"])[0]

    return loss, [tf.TensorSpec(shape, dtype) for dtype, shape in workload.inputs.values()]


def _weight_indices(workload: Workload) -> list[int]:
    return [list(workload.inputs).index(name) for name in workload.weights]


def _jax_step(function: Callable[..., Any], arrays: list[Any]) -> Step:
    import jax

    on_device = jax.device_put(arrays)
    wait: Callable[[Any], Any] = jax.block_until_ready
    return lambda: wait(function(*on_device))


def with_tensorflow(workload: Workload, device: str, xla: bool = False) -> Lowered:
    import tensorflow as tf

    started = time.time()
    if not tf.config.list_physical_devices(device.upper()):
        raise RuntimeError(f"this TensorFlow has no {device}")
    forward, specs = _forward_in_tensorflow(workload)

    def loss_and_gradients(*inputs: Any) -> list[Any]:
        loss = forward(*inputs)
        gradients = tf.gradients(loss, [inputs[index] for index in _weight_indices(workload)])
        return [loss] + [tf.convert_to_tensor(gradient) for gradient in gradients]

    function = tf.function(loss_and_gradients, autograph=False, jit_compile=xla)
    concrete = function.get_concrete_function(*specs)

    def prepare(arrays: list[Any]) -> Step:
        tensors = [tf.identity(array) for array in arrays]

        def step() -> Any:
            results = concrete(*tensors)
            if device != "cpu":
                tf.test.experimental.sync_devices()
            return results

        return step

    text = function.experimental_get_compiler_ir(*specs)(stage="stablehlo") if xla else ""
    return Lowered(started, prepare, text)


def with_gradc_alone(workload: Workload, device: str) -> Lowered:
    """As where gradc was installed without a compiler: only StableHLO runs."""
    os.environ["GRADC_KERNELS"] = "none"
    return with_gradc(workload, device)


def with_tf2jax(workload: Workload, device: str) -> Lowered:
    import jax
    import tensorflow as tf
    import tf2jax

    started = time.time()
    forward, specs = _forward_in_tensorflow(workload)
    converted = tf2jax.convert_functional(tf.function(forward, autograph=False), *specs)
    both = jax.value_and_grad(converted, argnums=_weight_indices(workload))
    types = [jax.core.ShapedArray(shape, dtype) for dtype, shape in workload.inputs.values()]
    lowered = jax.jit(lambda *inputs: jax.tree.leaves(both(*inputs))).lower(*types)
    return Lowered(started, lambda arrays: _jax_step(lowered.compile(), arrays), lowered.as_text())


def with_torch(workload: Workload, device: str, compiles: bool = False) -> Lowered:
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(workload.file("inductor"))
    import torch

    from .torch_net import TorchNet, as_tensor

    def loss_of(*tensors: Any) -> Any:
        net = TorchNet(tensors)
        return net.cross_entropy(MODELS[workload.name](net))

    forward = torch.compile(loss_of) if compiles else loss_of
    place = "cuda" if device == "gpu" else device

    def prepare(arrays: list[Any]) -> Step:
        tensors = [tensor.to(place) for tensor in map(as_tensor, workload.inputs, arrays)]
        weights = [tensors[index].requires_grad_() for index in _weight_indices(workload)]

        def step() -> list[Any]:
            loss = forward(*tensors)
            gradients = torch.autograd.grad(loss, weights)
            if place == "cuda":
                torch.cuda.synchronize()
            return [loss.detach(), *gradients]

        return step

    return Lowered(time.time(), prepare, has_torch_layouts=True)


def with_gradc(workload: Workload, device: str) -> Lowered:
    import gradc

    started = time.time()
    module = gradc.load(workload.file("pb"), _gradc_types(workload), [LOSS])
    module = gradc.grad(module, workload.weights)
    text = gradc.lower(module).as_text()
    return Lowered(started, lambda arrays: _jax_step(gradc.compile(module), arrays), text)


def with_gradc_on_onnx(workload: Workload, device: str) -> Lowered:
    """Reads PyTorch's export of the same model, which has its channels first."""
    import jax

    import gradc

    started = time.time()
    module = gradc.grad(gradc.load(workload.file("onnx")), workload.weights)

    def prepare(arrays: list[Any]) -> Step:
        laid_out = [
            array.transpose(order_of(name, array.ndim)).astype(type.dtype, order="C")
            for (name, type), array in zip(module.inputs.items(), arrays, strict=True)
        ]
        with jax.enable_x64(True):  # PyTorch's indices have 64 bits.
            return _jax_step(gradc.compile(module), laid_out)

    return Lowered(started, prepare, gradc.lower(module).as_text(), has_torch_layouts=True)


def _gradc_types(workload: Workload) -> dict[str, str]:
    short = {"float32": "f32", "int32": "i32"}
    return {name: f"{short[dtype]}{shape}" for name, (dtype, shape) in workload.inputs.items()}


CONTENDERS: dict[str, Callable[[Workload, str], Lowered]] = {
    "tensorflow": with_tensorflow,
    "tensorflow_xla": functools.partial(with_tensorflow, xla=True),
    "tf2jax": with_tf2jax,
    "torch": with_torch,
    "torch_compile": functools.partial(with_torch, compiles=True),
    "gradc_portable": with_gradc_alone,
    "gradc": with_gradc,
    "gradc_warm": with_gradc,  # It finds the cache that the one before it filled.
    "gradc_onnx": with_gradc_on_onnx,
}


def peak_megabytes() -> float:
    """Of this process. On Linux `getrusage` would count the peak of its parent too."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def _work(name: str, workload: Workload, device: str) -> Iterator[dict[str, Any]]:
    """Lowers, takes the first step, and then takes turns at timed steps."""
    lowered = CONTENDERS[name](workload, device)
    now = time.time()
    figures = {"lowered_at": now, "lower_s": now - lowered.started, "peak_mb": peak_megabytes()}
    yield figures if lowered.stablehlo else {}

    import numpy as np

    step = lowered.prepare(list(np.load(workload.file("npz")).values()))
    step()
    now = time.time()
    results = step()
    figures = {"stepped_at": now, "step_mb": peak_megabytes()}
    on_host = [x.cpu() if name.startswith("torch") else x for x in results[1:]]
    if lowered.has_torch_layouts:
        on_host = [
            np.asarray(x).transpose(np.argsort(order_of(weight, x.ndim)))
            for weight, x in zip(workload.weights, on_host, strict=True)
        ]
    np.save(workload.file(f"{name}.npy"), np.concatenate([np.ravel(x) for x in on_host]))
    del results, on_host
    yield figures

    while True:
        seconds: list[float] = []
        while len(seconds) < 2 or sum(seconds) < _TURN_SECONDS:
            start = time.perf_counter()
            step()
            seconds.append(time.perf_counter() - start)
        yield {"step_ms": 1e3 * min(seconds)}


def main(name: str, workload: str, device: str) -> None:
    answers = open(os.dup(sys.stdout.fileno()), "w", buffering=1)  # noqa: SIM115
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints is no answer.
    work = _work(name, read_workload(Path(workload)), device)
    while sys.stdin.readline():
        try:
            answer = next(work)
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            answer = {"failure": f"{type(error).__name__}: {reason:.160}"}
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
