"""CTC and the fused LSTM at their edges, and over named sizes."""

import numpy as np
import pytest
from harness import Sample, assert_close, run
from samples import ctc, recurrent

import gradc

pytestmark = pytest.mark.slow


def loss_and_gradient(logits, labels, frames):
    module = Sample("CTCLoss", logits, ctc.PLACES, labels, frames).module()
    loss, gradient = run(module, logits, ctc.PLACES, labels, frames)
    return loss, np.moveaxis(gradient, 1, 0)


@pytest.mark.parametrize(
    ("labels", "frames"), [([-1, 1, 0], [4, 2]), ([2, 1, 0], [4, 2]), ([1, 1, 0], [5, 2])]
)
def test_a_bad_row_is_nan_and_leaves_the_others_alone(labels, frames):
    loss, gradient = loss_and_gradient(ctc.LOGITS, np.int32(labels), np.int32(frames))
    assert np.isnan(loss[0]) and np.isnan(gradient[0]).all()
    assert_close(loss[1], ctc.LAST_IS_BLANK[1])


def test_frames_past_a_rows_end_and_impossible_classes_do_no_harm():
    logits = ctc.LOGITS.copy()
    logits[2:, 1], logits[0, 1, 0] = np.nan, -np.inf
    loss, gradient = loss_and_gradient(logits, ctc.LABELS, ctc.FRAMES)
    first, second = np.exp(logits[:2, 1]) / np.exp(logits[:2, 1]).sum(1, keepdims=True)
    assert_close(loss[1], -np.log(first[2] * second[0]))
    assert np.isfinite(gradient).all() and not gradient[1, 2:].any()


def test_ctc_over_named_sizes():
    module = gradc.parse("""
        input logits: f32[frames, batch, 3]
        input places: i64[labels, 2]
        input values: i32[labels]
        input lengths: i32[batch]
        loss, _ = CTCLoss(logits, places, values, lengths)
        output loss
    """)
    module = gradc.grad(module, "logits")
    assert "?x?x3xf32" in gradc.lower(module).as_text()
    loss, _ = gradc.compile(module)(ctc.LOGITS, ctc.PLACES, ctc.LABELS, ctc.FRAMES)
    assert_close(loss, ctc.LAST_IS_BLANK)


def test_a_gradient_runs_the_lstm_once_forward_and_once_back():
    module = gradc.vjp(Sample("BlockLSTM", 3, *recurrent.BLOCK).module(), "x*")
    assert gradc.lower(module).as_text().count("stablehlo.while") == 2
