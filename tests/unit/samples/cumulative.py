import numpy as np
from harness import Sample, normal

X = normal(2, 5)

SAMPLES = [
    Sample("Cumsum", X, -1, exclusive=True, expect=X.cumsum(1) - X),
    Sample(
        "Cumprod", np.array([2.0, 0, 3, 0, 5]), 0, reverse=True, expect=np.array([0.0, 0, 0, 0, 5])
    ),
    Sample(
        "CumulativeLogsumexp",
        np.array([1.0, 1, -2]),
        0,
        expect=lambda x: np.log(np.exp(x).cumsum()),
    ),
]
