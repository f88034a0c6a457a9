import numpy as np
from harness import Sample

SAMPLES = [
    Sample("DataFormatDimMap", np.array([0, 1, 2, 3, -1]), expect=[0, 2, 3, 1, 1]),
    Sample("DataFormatVecPermute", np.array([8, 32, 24, 3]), expect=[8, 3, 32, 24]),
    Sample(
        "DataFormatVecPermute",
        np.array([[1, 2], [3, 4]]),
        dst_format="NCWH",
        expect=[[3, 4], [1, 2]],
    ),
]
