"""The stateless random ops: rejection, empty shapes and refusals."""

import numpy as np
import pytest
from harness import Sample
from samples.random import SEED, STREAM
from scipy import stats

import gradc


def test_truncated_normals_follow_their_distribution():
    (draws,) = Sample("StatelessTruncatedNormal", [20_001], SEED).run()
    assert np.abs(draws).max() < 2
    assert stats.kstest(draws, stats.truncnorm(-2, 2).cdf).pvalue > 0.01


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_scalar_and_empty_shapes(shape):
    assert Sample("StatelessTruncatedNormal", list(shape), SEED).run()[0].shape == shape


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (Sample("StatelessRandomUniformV2", [2], *STREAM[:2], 2), "has only Philox"),
        (Sample("StatelessRandomUniform", [2], [1, 2, 3]), r"'seed' to have shape \[2\]"),
        (Sample("StatelessRandomUniform", [-2], SEED), "a size is negative"),
        (Sample("StatelessRandomUniformInt", [2], SEED, 3, 3), "minval to be less than maxval"),
    ],
)
def test_errors(sample, message):
    with pytest.raises(gradc.Error, match=message):
        sample.module()
