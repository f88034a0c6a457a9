import numpy as np
from harness import Sample, normal, uniform

EPSILON = 0.25
X, DY = (normal(3, 1, 1, 2, seed=seed, dtype=np.float32) for seed in range(2))
SCALE, OFFSET, MEAN = (normal(2, seed=seed, dtype=np.float32) for seed in range(3))
VARIANCE = uniform(1, 2, 2, dtype=np.float32)
AXES = (0, 1, 2)
BATCH = X.mean(AXES), X.var(AXES)
UNBIASED = X.var(AXES, ddof=1)


def standardized(mean, variance):
    return (X - mean) / np.sqrt(variance + EPSILON)


def normalized(mean, variance):
    return standardized(mean, variance) * SCALE + OFFSET


def gradients(mean, variance, is_training):
    unit = standardized(mean, variance)
    dy = DY - DY.mean(AXES) - unit * (DY * unit).mean(AXES) if is_training else DY
    return dy * SCALE / np.sqrt(variance + EPSILON), (DY * unit).sum(AXES), DY.sum(AXES)


def global_gradients():
    dx, dgamma, dbeta = gradients(MEAN, VARIANCE, False)
    return dx, -dx.sum(AXES), -0.5 * SCALE * dgamma / (VARIANCE + EPSILON), dbeta, dgamma


def channels_first(x):
    return np.moveaxis(x, -1, 1)


OPERANDS = SCALE, OFFSET, MEAN, VARIANCE
GLOBAL = {"variance_epsilon": EPSILON, "scale_after_normalization": True}
INFERRED = gradients(MEAN, VARIANCE, False)

SAMPLES = [
    Sample(
        "FusedBatchNorm",
        *(X, SCALE, OFFSET, [], []),
        epsilon=EPSILON,
        expect=(normalized(*BATCH), BATCH[0], UNBIASED, *BATCH),
    ),
    Sample(
        "FusedBatchNormV2",
        *(X, *OPERANDS),
        epsilon=EPSILON,
        is_training=False,
        expect=(normalized(MEAN, VARIANCE), MEAN, VARIANCE, MEAN, VARIANCE),
    ),
    Sample(
        "FusedBatchNormV3",
        *(channels_first(X[:, None]), *OPERANDS),
        epsilon=EPSILON,
        exponential_avg_factor=0.25,
        data_format="NCDHW",
        expect=(
            channels_first(normalized(*BATCH)[:, None]),
            0.75 * MEAN + 0.25 * BATCH[0],
            0.75 * VARIANCE + 0.25 * UNBIASED,
        ),
    ),
    Sample(
        "FusedBatchNormGrad",
        *(DY, X, SCALE, MEAN, VARIANCE),
        epsilon=EPSILON,
        is_training=False,
        expect=INFERRED,
    ),
    Sample(
        "FusedBatchNormGradV2",
        *(channels_first(DY), channels_first(X), SCALE, MEAN, VARIANCE),
        epsilon=EPSILON,
        is_training=False,
        data_format="NCHW",
        expect=(channels_first(INFERRED[0]), *INFERRED[1:]),
    ),
    Sample(
        "FusedBatchNormGradV3",
        *(DY, X, SCALE, *BATCH, []),
        epsilon=EPSILON,
        expect=gradients(*BATCH, True),
    ),
    Sample(
        "BatchNormWithGlobalNormalization",
        *(X, MEAN, VARIANCE, OFFSET, SCALE),
        **GLOBAL,
        expect=normalized(MEAN, VARIANCE),
    ),
    Sample(
        "BatchNormWithGlobalNormalizationGrad",
        *(X, MEAN, VARIANCE, SCALE, DY),
        **GLOBAL,
        expect=global_gradients(),
    ),
]
