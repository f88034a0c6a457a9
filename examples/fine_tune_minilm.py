"""Teaches a published sentence encoder what "not" means, from its ONNX file back to an ONNX file.

As published, MiniLM finds "the soup was hot" closer to "the soup was not hot" than to "the soup was
not cold". This writes minilm_tuned.onnx and minilm_loss.png to the current folder.
"""

import itertools
import sys
from collections.abc import Sequence

import numpy as np

import gradc
from gradc import Value, ops

try:
    import onnxruntime
    from huggingface_hub import errors, hf_hub_download
    from matplotlib.figure import Figure
    from tokenizers import Tokenizer
    from tqdm import tqdm
except ImportError as error:
    sys.exit(f"This example needs the `examples` extra: pip install 'gradc[examples]' ({error})")

REPOSITORY, TUNED = "Xenova/all-MiniLM-L6-v2", "minilm_tuned.onnx"
TRAINED = ["encoder.layer.4.*", "encoder.layer.5.*"]
BATCH, LENGTH, STEPS, PEAK_RATE, TOLERANCE = 8, 8, 120, 3e-4, 1e-4
THINGS = "soup room road film coat river house song bread train garden box"
OTHER_THINGS = "tea hotel bridge book"
OPPOSITES = "hot-cold good-bad big-small new-old clean-dirty cheap-expensive wet-dry loud-quiet"


def download(file: str) -> str:
    try:
        return str(hf_hub_download(REPOSITORY, file))
    except errors.LocalEntryNotFoundError:
        sys.exit(f"Hugging Face cannot be reached, and this example needs {REPOSITORY}")


def triples(things: str, tokenizer: Tokenizer) -> np.ndarray:
    """The tokens of a sentence, of one that agrees with it, and of one that denies it."""
    pairs = [pair.split("-")[::order] for pair in OPPOSITES.split() for order in (1, -1)]
    sentences = [
        f"the {thing} was {words}"
        for thing, (word, opposite) in itertools.product(things.split(), pairs)
        for words in (word, f"not {opposite}", f"not {word}")
    ]
    ids = [encoding.ids for encoding in tokenizer.encode_batch(sentences)]
    return np.array(ids, np.int64).reshape(-1, 3, LENGTH)


def encoder_inputs(tokens: np.ndarray) -> dict[str, np.ndarray]:
    ids = tokens.reshape(-1, LENGTH)
    mask = (ids != 0).astype(np.int64)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def similarities(states: Value, mask: Value) -> Value:
    """The cosine between each sentence and its two candidates."""
    sums = ops.Sum(states * ops.Cast(mask, DstT="f32")[..., None], [1])
    units = sums / ops.EuclideanNorm(sums, [1], keep_dims=True)
    grouped = ops.Reshape(units, [-1, 3, units.shape[-1]])
    return ops.Sum(grouped[:, :1] * grouped[:, 1:], [2])


def train(encoder: gradc.Module, tokens: np.ndarray) -> tuple[dict[str, np.ndarray], list[float]]:
    """The last state of the step by name, and the loss of each step."""

    def logits(input_ids: Value, attention_mask: Value, token_type_ids: Value) -> Value:
        (states,) = encoder(input_ids, attention_mask, token_type_ids)
        return 20 * similarities(states, attention_mask)

    model = gradc.trace(logits, *encoder_inputs(tokens[:BATCH]).values())
    model = gradc.with_loss(model, "cross_entropy")
    step = gradc.train_step(model, TRAINED, optimizer="adamw", weight_decay=0.01, clip_norm=1)
    run, random = gradc.compile(step), np.random.default_rng(0)

    state: Sequence[np.typing.ArrayLike] = [step.initial[name] for name in step.donated]
    labels, losses = np.zeros(BATCH, np.int64), []  # The first candidate is the right one.
    progress = tqdm(np.linspace(PEAK_RATE, 0, STEPS, dtype=np.float32), "training", unit="step")
    for rate in progress:
        batch = encoder_inputs(random.choice(tokens, BATCH, replace=False))
        *state, loss = run(*state, rate, **batch, labels=labels)
        losses.append(float(loss))
        progress.set_postfix(loss=f"{losses[-1]:.4f}", refresh=False)
    return dict(zip(step.donated, map(np.asarray, state), strict=True)), losses


def plot(losses: list[float], path: str) -> None:
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.semilogy(losses)
    axes.set(xlabel="step", ylabel="cross-entropy", title="Training loss of MiniLM on negations")
    figure.savefig(path)


def accuracy(states: np.ndarray, mask: np.ndarray) -> float:
    cosines = np.asarray(similarities(ops.constant(states), ops.constant(mask)))
    return float(np.mean(cosines[:, 0] > cosines[:, 1]))


def main() -> None:
    published = download("onnx/model.onnx")
    tokenizer = Tokenizer.from_file(download("tokenizer.json"))
    tokenizer.enable_padding(length=LENGTH)
    encoder = gradc.load(published)

    state, losses = train(encoder, triples(THINGS, tokenizer))
    gradc.update(published, state, TUNED)
    plot(losses, "minilm_loss.png")
    print(f"wrote {TUNED} and minilm_loss.png")

    held_out = encoder_inputs(triples(OTHER_THINGS, tokenizer))
    (ours,) = gradc.compile(encoder)(
        **held_out, **{name: state[name] for name in encoder.variables}
    )
    old, new = (onnxruntime.InferenceSession(f).run(None, held_out)[0] for f in (published, TUNED))
    before, after = (accuracy(states, held_out["attention_mask"]) for states in (old, new))
    difference = np.abs(new - ours).max()
    print(
        f"under ONNX Runtime, {after:.0%} of the held-out sentences are right; before, {before:.0%}"
    )
    print(f"its outputs differ from gradc's by at most {difference:.1e}")
    if after <= before or not difference <= TOLERANCE:
        sys.exit(f"the score should have risen, and the outputs should agree within {TOLERANCE}")


if __name__ == "__main__":
    main()
