import numpy as np
from harness import Sample

# Pixel (y, x) is x y + x, which bilinear interpolation reproduces between the pixels too.
IMAGE = np.fromfunction(lambda n, y, x, c: x * y + x, (1, 3, 3, 1), dtype=np.float32)
BOXES = np.array([[0.1, 0.2, 0.7, 0.9]], np.float32)
(TOP, LEFT), (BOTTOM, RIGHT) = 2 * BOXES.reshape(2, 2)
CROP = np.outer([TOP + 1, BOTTOM + 1], [LEFT, RIGHT]).reshape(1, 2, 2, 1)
DY = np.array([1, 0, 0, 2], np.float32).reshape(1, 2, 2, 1)
SPREAD = np.outer([0.8, 0.2, 0], [0.6, 0.4, 0]) + 2 * np.outer([0, 0.6, 0.4], [0, 0.2, 0.8])

SAMPLES = [
    Sample("CropAndResize", IMAGE, BOXES, [0], [2, 2], expect=CROP),
    Sample(
        "CropAndResizeGradImage",
        *(DY, BOXES.tolist(), [0], [1, 3, 3, 1]),
        T=np.float32,
        expect=SPREAD.reshape(IMAGE.shape),
    ),
    Sample(
        "CropAndResizeGradBoxes",
        *(DY, IMAGE, BOXES.tolist(), [0]),
        expect=2 * np.array([[LEFT, TOP + 1, 2 * RIGHT, 2 * (BOTTOM + 1)]]),
    ),
]
