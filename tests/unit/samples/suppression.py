import numpy as np
from harness import Sample

# The second box overlaps the first by a third. The third has its corners swapped.
BOXES = np.array([[0, 0, 1, 2], [0, 1, 1, 3], [5, 5, 4, 4], [0.1, 7, 1.1, 8]], np.float32)
SHIFTED = BOXES + np.array([[0], [0.25], [0], [0]], np.float32)
SCORES = np.array([0.8, 0.9, 0.5, 0.1], np.float32)
OVERLAPS = np.array([[1, 0.6, 0], [0.6, 1, 0], [0, 0, 1]], np.float32)
OVERLAP = 0.75 * 0.75 / (4 - 0.75 * 0.75)  # Of the first two of SHIFTED.

SAMPLES = [
    Sample("NonMaxSuppression", BOXES, SCORES, 9, iou_threshold=0.3, expect=[1, 2, 3]),
    Sample("NonMaxSuppressionV2", BOXES, SCORES, np.array(3, np.int32), 0.4, expect=[1, 0, 2]),
    Sample("NonMaxSuppressionV3", BOXES, SCORES, 9, 0.3, 0.2, expect=[1, 2]),
    Sample(
        "NonMaxSuppressionV4",
        *(BOXES, SCORES, 5, 0.3, 0.2),
        pad_to_max_output_size=True,
        expect=([1, 2, 0, 0, 0], 2),
    ),
    Sample(
        "NonMaxSuppressionV5",
        *(SHIFTED, SCORES, 9, 1.0, 0.2, 0.5),
        expect=([1, 0, 2], [0.9, 0.8 * np.exp(-(OVERLAP**2)), 0.5], 3),
    ),
    Sample("NonMaxSuppressionWithOverlaps", OVERLAPS, SCORES[:3], 3, 0.5, 0.0, expect=[1, 2]),
]
