"""The numbers are not TensorFlow's, so these programs give statistics of 20,000 draws."""

from . import Program


def distribution(op, operands, mean, variance, has_kernels=True):
    text = f"""
    x = Cast(Reshape({op}({operands}), [-1]), DstT=f32)
    mean = Mean(x, [0])
    variance = Mean(Square(x - mean), [0])
    output mean, variance
    """
    return Program(op, text, [mean, variance], tolerance=0.025, has_kernels=has_kernels)


SAMPLES = [
    distribution("RandomUniform", "[20000], dtype=f32, seed=1", 1 / 2, 1 / 12),
    distribution("RandomUniformInt", "[20000], 2, 5, seed=1", 3, 2 / 3),
    distribution("RandomStandardNormal", "[20000], dtype=f32, seed=1", 0, 1),
    # Cut at two deviations: 1 - 4 pdf(2) / (2 cdf(2) - 1).
    distribution("TruncatedNormal", "[20000], dtype=f32, seed=1", 0, 0.7737),
    distribution("Multinomial", "Log([[1.0, 0.0, 3.0]]), 20000, seed=1", 3 / 2, 3 / 4),
    distribution("Dropout", "Fill([20000], 0.5), rate=0.2", 1 / 2, 1 / 16, has_kernels=False),
    Program(
        "RandomShuffle",
        """
        rows = RandomShuffle(Reshape(Range(0, 60, 1), [30, 2]), seed=1)
        ordered, _ = TopKV2(rows[:, 0], 30)
        steps = rows[:, 1] - rows[:, 0]
        moved = Any(rows[:, 0] != Range(0, 60, 2), [0])
        output ordered, steps, moved
        """,
        [range(58, -1, -2), [1] * 30, True],
    ),
]
