"""JAX's exports and lowered functions: their arguments' names, and the VJP that they carry."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy
from harness import run
from jax import lax
from numpy.testing import assert_allclose

import gradc
from gradc.tools import gradc as command

X = np.array([0.5, 1.5, -2.0], np.float32)
PARAMS = {"h": [{"w": 2 * X}, {"w": 3 * X}], "b": X + 1}


def model(params, x):
    return (
        x * params["h"][0]["w"] * lax.stop_gradient(x) + params["h"][1]["w"] * params["b"]
    ).sum()


def exported(function, *arguments, **options):
    return jax.export.export(jax.jit(function), **options)(*arguments)


def test_arguments_keep_jaxs_names_beside_their_numbers():
    module = gradc.load(jax.jit(model).lower(PARAMS, X))
    assert list(module.inputs) == ["arg0", "arg1", "arg2", "arg3"]
    derived = gradc.grad(module, ["h.*", "params.b", "arg3"])
    names = ["result0", "grad_h.0.w", "grad_h.1.w", "grad_params.b", "grad_arg3"]
    assert list(derived.outputs) == names
    assert_allclose(run(derived, PARAMS, X)[1:4], [X * X, X + 1, 3 * X])


def test_a_dict_must_have_the_keys_that_were_traced():
    module = gradc.trace(lambda params, x: params["w"] * x, {"w": "f32[n]"}, "f32[n]")
    function = gradc.compile(module)
    assert_allclose(function({"w": X}, x=X)[0], X * X)
    with pytest.raises(gradc.Error, match=r"no value was given for 'params\.w'"):
        function({"v": X}, X)
    with pytest.raises(gradc.Error, match=r"takes 2 inputs \(params, x\)"):
        function({"w": X}, X, X)


@pytest.mark.slow
def test_a_serialized_export_runs_on_a_file_of_weights_with_its_own_vjp(tmp_path, capsys):
    (tmp_path / "model").write_bytes(exported(model, PARAMS, X).serialize(vjp_order=1))
    weights = {"h.0.w": 2 * X, "h.1.w": 3 * X, "b": X + 1}
    safetensors.numpy.save_file(weights, tmp_path / "model.safetensors")
    np.save(tmp_path / "x.npy", X)
    files = ["--weights", "model.safetensors", "--data", "x.npy", "-o", "out.npz", "model"]
    files = [name if name.startswith("-") else str(tmp_path / name) for name in files]
    assert command.main(["run", *files, "--wrt", "x", "--wrt", "h.1.*"]) == 0
    with np.load(tmp_path / "out.npz") as results:
        assert_allclose(results["grad_x"], 2 * X * X)
        assert_allclose(results["grad_h.1.w"], X + 1)
    assert command.main(["info", str(tmp_path / "model")]) == 0
    assert "arg2  f32[3]  also h.1.w" in capsys.readouterr().out


@pytest.mark.slow
def test_an_export_keeps_its_sizes_its_unused_arguments_and_its_rules_in_both_modes():
    def function(unused, x):
        _, ys = lax.scan(lambda total, y: (total + y, total * lax.stop_gradient(y)), 1.0, x)
        return ys, jnp.argmax(x[:1].repeat(2))

    vector = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    module = gradc.load(exported(function, jax.random.key(0), vector, platforms=["tpu", "cpu"]))
    assert list(map(str, module.inputs.values())) == ["u32[2]", "f32[n]"]
    key, ones = np.zeros(2, np.uint32), np.ones_like(X)
    assert_allclose(gradc.compile(gradc.grad(module, "x"))(key, X)[2], [-0.5, -2, 0])
    assert_allclose(gradc.compile(gradc.jvp(module, "x"))(key, X, ones)[2], [0, 1.5, -4])


@pytest.mark.slow
def test_an_export_that_jax_cannot_differentiate_is_differentiated_as_written():
    def power(x):
        return lax.while_loop(lambda y: y < 10, lambda y: y * x, x)

    module = gradc.load(exported(power, np.float32(0)))
    with pytest.warns(gradc.GraphWarning, match="JAX has no VJP for this export"):
        assert run(gradc.grad(module, "x"), 2.0) == [16, 32]
    assert run(gradc.jvp(module, "x"), 2.0, 1.0) == [16, 32]


def test_a_damaged_export_is_refused():
    data = bytes(exported(jnp.sin, X).serialize())
    with pytest.raises(gradc.Error, match="JAX cannot read this export"):
        gradc.load(data[: data.index(b"ML\xefR") + 40])
