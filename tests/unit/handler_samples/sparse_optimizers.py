"""The sparse optimizer ops, against the steps that their dense forms take."""

from . import Program
from .optimizers import FROM_TENSORFLOW, forms_of, step_text


def on_second_row(name, flag, expected):
    """The variables' first rows stay at 1, and their second rows take the dense op's step."""
    forms = forms_of(f"SparseApply{name}")
    text = step_text(forms, flag, lambda row: [[1, 1], row], grad=[[0.4, -0.7]], indices=[1])
    rows = [[[1, 1], row] for row in expected]
    return Program(" ".join(form.name for form in forms), text, rows * len(forms))


SAMPLES = [
    *(on_second_row(*case) for case in FROM_TENSORFLOW if forms_of(f"SparseApply{case[0]}")),
    Program(
        "SparseApplyMomentum",
        """
        input at: i32[3]
        state w: f32[3] = 0
        state velocity: f32[3] = 0
        SparseApplyMomentum(w, velocity, 1.0, [1.0, 10.0, 100.0], at, 0.5)
        output w, velocity
        """,
        [[-10, 0, -101.5], [10, 0, 100.5]],
        ([2, 0, 2],),
    ),
]
