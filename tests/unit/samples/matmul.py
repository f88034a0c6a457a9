import numpy as np
from harness import Sample, normal


def complex_normal(*shape):
    return normal(*shape, dtype=complex)


def einsum(equation, *inputs):
    return Sample("Einsum", inputs, equation=equation, expect=np.einsum(equation, *inputs))


SAMPLES = [
    Sample("MatMul", normal(2, 3), normal(3, 4), expect=np.matmul),
    Sample(
        "MatMul",
        complex_normal(3, 2),
        complex_normal(4, 3),
        transpose_a=True,
        transpose_b=True,
        expect=lambda a, b: a.T @ b.T,
    ),
    Sample("SparseMatMul", normal(2, 3, dtype="f4"), normal(3, 2, dtype="f4"), expect=np.matmul),
    Sample("BatchMatMul", normal(2, 2, 3), normal(2, 3, 4), expect=np.matmul),
    Sample(
        "BatchMatMulV2",
        complex_normal(2, 1, 3, 2),
        complex_normal(3, 4, 3),
        adj_x=True,
        adj_y=True,
        expect=lambda x, y: x.conj().mT @ y.conj().mT,
    ),
    Sample("BatchMatMulV3", normal(2, 2, 3), normal(3, 4), Tout=np.dtype("f8"), expect=np.matmul),
    Sample("Cross", normal(2, 3), normal(2, 3, seed=1), expect=np.cross),
    einsum("aecd,abcd->acbe", normal(2, 3, 2, 4), normal(2, 5, 2, 4)),
    einsum("...iik,...ijl->j...i", complex_normal(2, 1, 3, 3, 2), complex_normal(4, 3, 2, 2)),
    Sample("Einsum", [normal(3)], equation="i->ii", expect=np.diag),
]
