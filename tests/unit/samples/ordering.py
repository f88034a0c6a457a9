import numpy as np
from harness import Sample, normal

X = normal(2, 3)

SAMPLES = [
    Sample("gradc.token", X, np.array([np.nan]), np.zeros(0), expect=np.array(False)),
    Sample("gradc.after", X, np.array(False), expect=X),
]
