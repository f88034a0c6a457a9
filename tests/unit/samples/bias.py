from harness import Sample, normal

X = normal(2, 3, 2)

SAMPLES = [
    Sample("BiasAdd", X, normal(3), data_format="NCHW", expect=lambda x, b: x + b[:, None]),
    Sample("BiasAddV1", X, normal(2), expect=lambda x, b: x + b),
    Sample("BiasAddGrad", X, data_format="NCHW", expect=X.sum((0, 2))),
]
