"""No op is left half defined: each has a derivative, a sample, its attributes and its entry."""

import runpy
from collections import Counter
from pathlib import Path

from samples import all_samples

from gradc.autodiff.derivatives import RULES
from gradc.compiler.signatures import find_signature, signature_names
from gradc.frontends.importer import supported_ops
from gradc.frontends.importer.dataflow.frames import ENTER_OPS, EXIT_OPS, NEXT_OPS
from gradc.frontends.importer.dataflow.switches import SWITCH_OPS
from gradc.lowering import traits
from gradc.lowering.registry import LEGALIZATIONS, PRIMITIVES

# `@` only picks a MatMul op, and the derivative ops are expanded before any rule is looked up.
OPS = {*LEGALIZATIONS, *PRIMITIVES} - {"@", "grad", "jvp"}
# These take functions or other objects, which a sample cannot give. Each has tests of its own.
WITH_FUNCTIONS = {
    "stablehlo.while",
    "stablehlo.case",
    "gradc.scan",
    "gradc.sort_by",
    "gradc.loop_vjp",
    "gradc.fixed_point",
    "gradc.vmap",
    "gradc.remat",
    "gradc.custom_rule",
    "gradc.kernel",
    "gradc.one_kernel",
    "gradc.custom_gradient",
    "gradc.spectral",
    "gradc.bounded_size",
    "gradc.require",
}

NO_EFFECT = {
    "hints to a kernel": "a_is_sparse b_is_sparse grad_a grad_b grad_x grad_y sparse_gradient",
    "hints to a partitioner": "sharding unspecified_dims",
    "gradc always does what the stricter value asks": "init partial_pivoting sorted",
    "run-time checks, which compiled code does not make": "message validate_indices",
    "follows from the operand's dtype": "Tcomplex Treal",
    "for TensorFlow's debugger": (
        "circular_buffer_size debug_ops_spec debug_urls device_name gated_grpc io_index io_of_node "
        "is_input op_name output_slot tensor_debug_mode tensor_name tfdbg_context_id tfdbg_run_id"
    ),
    "repeats the operands' shape": "ParallelConcat.shape PlaceholderWithDefault.shape",
}


def test_every_op_says_how_it_is_differentiated():
    declared = Counter([*RULES, *(OPS & traits.EXPANDS), *traits.ZERO])
    assert declared == Counter(OPS)


def test_every_op_has_a_sample():
    assert sorted(OPS - WITH_FUNCTIONS - {sample.op for sample in all_samples()}) == []


def test_the_table_of_signatures_holds_the_supported_ops_and_no_others():
    structural = {"Const", "LoopCond", *ENTER_OPS, *EXIT_OPS, *NEXT_OPS, *SWITCH_OPS}
    assert set(signature_names()) == supported_ops() | structural


def ignored_attributes(op):
    signature, keywords = find_signature(op), LEGALIZATIONS[op].keywords
    if signature is None or any(
        keyword.kind is keyword.VAR_KEYWORD for keyword in keywords.values()
    ):
        return set()
    return signature.attributes.keys() - signature.inferred - keywords.keys()


def test_no_legalization_ignores_an_attribute_that_has_an_effect():
    harmless = set(" ".join(NO_EFFECT.values()).split())
    ignored = {f"{op}.{name}" for op in LEGALIZATIONS for name in ignored_attributes(op) - harmless}
    assert sorted(ignored - harmless) == []


def test_the_op_reference_is_current():
    script = Path(__file__).parents[3] / "scripts" / "generate_op_reference.py"
    assert runpy.run_path(str(script))["main"](["--check"]) == 0
