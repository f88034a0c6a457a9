"""The optimizer ops, against one step of TensorFlow 2.22's CPU kernels."""

import numpy as np

from gradc.compiler.signatures import find_signature

from . import Program

SETTINGS = {
    "lr": 0.1,
    "alpha": 0.3,
    "l1": 0.05,
    "l2": 0.2,
    "momentum": 0.9,
    "epsilon": 0.01,
    "rho": 0.8,
    "beta1": 0.9,
    "beta2": 0.99,
    "beta1_power": 0.81,
    "beta2_power": 0.98,
    "sign_decay": 0.7,
    "beta": 0.6,
    "logbase": 1.5,
    "lr_power": -0.4,
    "l2_shrinkage": 0.15,
}
# The op, a flag that is turned from its default, and the new value of each variable.
FROM_TENSORFLOW = [
    ("AdaMax", "", [[0.1769151, -0.398258], [0.31, 0.2], [0.495, 0.7]]),
    ("Adadelta", "", [[0.4462076, -0.1573227], [0.272, 0.338], [0.4578723, 0.6517816]]),
    ("Adagrad", "", [[0.4410232, -0.1712438], [0.46, 0.79]]),
    ("Adagrad", "update_slots", [[0.4269703, -0.1221981], [0.3, 0.3]]),
    ("AdagradDA", "", [[-0.0630442, 0.0226443], [0.7, -0.4], [0.66, 1.09]]),
    ("AdagradV2", "", [[0.4418801, -0.1721201], [0.46, 0.79]]),
    ("AdagradV2", "update_slots", [[0.4282798, -0.1244896], [0.3, 0.3]]),
    ("Adam", "", [[0.467715, -0.2689906], [0.31, 0.2], [0.4966, 0.5989]]),
    ("Adam", "use_nesterov", [[0.4667777, -0.2604448], [0.31, 0.2], [0.4966, 0.5989]]),
    ("AdamWithAmsgrad", "", [[0.472747, -0.265528], [0.31, 0.2], [0.4966, 0.5989], [0.7, 0.9]]),
    ("AddSign", "", [[0.46, -0.18], [0.34, -0.1]]),
    (
        "CenteredRMSProp",
        "",
        [[-0.1986398, -0.9679266], [0.32, 0.1], [0.432, 0.578], [0.6986398, 0.7179266]],
    ),
    ("Ftrl", "", [[-0.0354478, -0.061109], [0.46, 0.79], [0.3240114, 0.6305473]]),
    (
        "Ftrl",
        "multiply_linear_by_lr",
        [[-0.6175964, -0.6295182], [0.46, 0.79], [0.4824011, 0.6030547]],
    ),
    ("FtrlV2", "", [[-0.0548528, -0.0532144], [0.46, 0.79], [0.4740114, 0.5555473]]),
    (
        "FtrlV2",
        "multiply_linear_by_lr",
        [[-0.6370013, -0.6216236], [0.46, 0.79], [0.4974011, 0.5955547]],
    ),
    ("GradientDescent", "", [[0.38, -0.04]]),
    ("KerasMomentum", "", [[0.73, 0.09], [0.23, 0.34]]),
    ("KerasMomentum", "use_nesterov", [[0.667, 0.126], [0.23, 0.34]]),
    ("Momentum", "", [[0.433, -0.207], [0.67, -0.43]]),
    ("Momentum", "use_nesterov", [[0.3997, -0.1413], [0.67, -0.43]]),
    ("PowerSign", "", [[0.385694, -0.0499644], [0.34, -0.1]]),
    ("ProximalAdagrad", "", [[0.4212297, -0.1619737], [0.46, 0.79]]),
    ("ProximalGradientDescent", "", [[0.3443396, -0.0235849]]),
    ("RMSProp", "", [[-0.0253244, -0.6713389], [0.272, 0.338], [0.5253244, 0.4213389]]),
]


def forms_of(op):
    return list(filter(None, map(find_signature, [f"Resource{op}", op])))


def step_text(forms, flag, with_row=lambda row: row, **given):
    """Runs the op's form for resources and its form for refs, each on variables of its own."""
    settings = SETTINGS | {"global_step": 3} | given
    lines, outputs = [], []
    for signature in forms:
        operands = []
        for slot, operand in enumerate(signature.operands):
            if operand.is_ref or operand.type == "resource":
                value = with_row([0.1 + 0.2 * slot, 0.3 * slot] if slot else [0.5, -0.25])
                outputs.append(f"{operand.name}_{len(outputs)}")
                lines.append(f"state {outputs[-1]}: f32{list(np.shape(value))} = {value}")
                operands.append(outputs[-1])
            else:
                operands.append(str(settings.get(operand.name, [0.4, -0.7])))
        if flag:
            operands.append(f"{flag}={not signature.attributes[flag].default}")
        lines.append(f"{signature.name}({', '.join(operands)})")
    return "\n".join([*lines, f"output {', '.join(outputs)}"])


def one_step(name, flag, expected):
    forms = forms_of(f"Apply{name}")
    names = " ".join(form.name for form in forms)
    return Program(names, step_text(forms, flag), expected * len(forms))


SAMPLES = [one_step(*case) for case in FROM_TENSORFLOW]
