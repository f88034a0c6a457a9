import numpy as np
from harness import Sample

X, SORTED, UNSORTED = np.array([2.0, 0, -3, 5]), [0, 0, 0, 2], np.array([0, 1, 0, -1])
# Rows 3 and 0 make segment 0, and row 3 makes segment 2.
ROWS, SEGMENTS, DY = [3, 0, 3], [0, 0, 2], np.array([4.0, 9, 1])
REDUCED = {  # By SORTED, and by UNSORTED.
    "Sum": ([-1, 0, 5], [-1, 0]),
    "Prod": ([0, 1, 5], [-6, 0]),
    "Max": ([2, 0, 5], [2, 0]),
    "Min": ([-3, 0, 5], [-3, 0]),
}


def dense_samples(kind, by_sorted, by_unsorted):
    yield Sample(f"Segment{kind}", X, SORTED, expect=by_sorted)
    yield Sample(f"Segment{kind}V2", X, np.array([0, 0, 0, 1]), 2, expect=by_sorted[::2])
    yield Sample(f"UnsortedSegment{kind}", X, UNSORTED, 2, expect=by_unsorted)


def sparse_samples(kind, divisor):
    op, share = f"SparseSegment{kind}", 4 / divisor
    yield Sample(op, X, np.array(ROWS), SEGMENTS, expect=[7 / divisor, 0, 5])
    yield Sample(
        f"{op}WithNumSegments", X, ROWS, np.array(SEGMENTS), 4, expect=[7 / divisor, 0, 5, 0]
    )
    yield Sample(f"{op}Grad", DY, ROWS, SEGMENTS, 4, expect=[share, 0, 0, share + 1])
    yield Sample(f"{op}GradV2", DY, ROWS, SEGMENTS, 4, expect=([share, share + 1], [0, 3]))


SAMPLES = [
    *(sample for kind, results in REDUCED.items() for sample in dense_samples(kind, *results)),
    Sample("UnsortedSegmentSum", X, [0, 1, 0, -1], 2, expect=[-1, 0]),
    Sample("SegmentMean", X, SORTED, expect=[-1 / 3, 0, 5]),
    *sparse_samples("Sum", 1),
    *sparse_samples("Mean", 2),
    *sparse_samples("SqrtN", np.sqrt(2)),
    Sample("HistogramFixedWidth", X, [-1, 3.5], 3, expect=[2, 0, 2]),
    Sample("Bincount", np.array([1, 0, 1, 7], np.int32), 3, X, expect=[0, -1, 0]),
    Sample(
        "DenseBincount", np.array([[1, 1], [0, 2]]), 2, X.reshape(2, 2), expect=[[0, 2], [-3, 0]]
    ),
    Sample("DenseBincount", np.array([2, 2, 0]), 3, [], binary_output=True, expect=[1, 0, 1]),
]
