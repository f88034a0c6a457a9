import numpy as np
from harness import Sample, normal, uniform
from scipy.special import log_softmax, softmax

X = normal(2, 3)
LABELS = np.array([2, 0], np.int32)


def cross_entropy(logits, labels):
    return -(labels * log_softmax(logits, 1)).sum(1), softmax(logits, 1) - labels


SAMPLES = [
    Sample("Softmax", X, expect=softmax(X, -1)),
    Sample("LogSoftmax", X, expect=log_softmax(X, -1)),
    # The labels are broadcast, and do not sum to 1.
    Sample("SoftmaxCrossEntropyWithLogits", X, uniform(0.1, 1, 1, 3), expect=cross_entropy),
    Sample(
        "SparseSoftmaxCrossEntropyWithLogits", X, LABELS, expect=cross_entropy(X, np.eye(3)[LABELS])
    ),
]
