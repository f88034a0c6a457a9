import itertools

import numpy as np
from harness import Sample, normal

LOGITS, FRAMES = normal(4, 2, 3, dtype=np.float32), np.int32([4, 2])
PLACES, LABELS = np.array([[0, 0], [0, 1], [1, 0]]), np.int32([1, 1, 0])


def by_every_path(row, labels, blank):
    weights = np.exp(LOGITS[: FRAMES[row], row])
    probabilities = weights / weights.sum(1, keepdims=True)
    paths = itertools.product(range(3), repeat=FRAMES[row])
    spelling = [p for p in paths if [c for c, _ in itertools.groupby(p) if c != blank] == labels]
    return -np.log(sum(probabilities[range(len(path)), path].prod() for path in spelling))


LAST_IS_BLANK = [by_every_path(0, [1, 1], 2), by_every_path(1, [0], 2)]
FIRST_IS_BLANK = [by_every_path(0, [2, 2], 0), by_every_path(1, [1], 0)]

STATES = np.int32([[2, 1, 2, 1, 2], [2, 0, 2, 0, 2]])

SAMPLES = [
    Sample("gradc.ctc", LOGITS, FRAMES, STATES, np.int32([2, 1]), merges_repeats=True),
    Sample("CTCLoss", LOGITS, PLACES, LABELS, FRAMES, expect=LAST_IS_BLANK),
    Sample("CTCLossV2", LOGITS, PLACES, LABELS + 1, FRAMES, expect=FIRST_IS_BLANK),
]
