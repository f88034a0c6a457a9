import numpy as np
from harness import Sample, normal

PLACES, VALUES = np.array([[0, 2], [1, 0], [1, 2]]), normal(3, dtype=np.complex128)
SPARSE, B = (PLACES, VALUES, [2, 3]), normal(3, 2, dtype=np.complex128)
A = np.array([[0, 0, VALUES[0]], [VALUES[1], 0, VALUES[2]]])

SAMPLES = [
    Sample("SparseTensorDenseAdd", *SPARSE, B.T, expect=A + B.T),
    Sample("SparseTensorDenseMatMul", *SPARSE, B, expect=A @ B),
    Sample(
        "SparseTensorDenseMatMul",
        *SPARSE,
        B,
        adjoint_a=True,
        adjoint_b=True,
        expect=(B @ A).conj().T,
    ),
]
