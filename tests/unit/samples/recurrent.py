import numpy as np
from harness import Sample, normal


def numbers(*shapes):
    return [normal(*shape, seed=seed, dtype=np.float32) for seed, shape in enumerate(shapes)]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm(order, forget_bias, clip):
    def step(x, cs, h, w, wci, wcf, wco, b):
        gate = dict(zip(order, np.split(np.hstack([x, h]) @ w + b, 4, 1), strict=True))
        i, f = sigmoid(gate["i"] + cs * wci), sigmoid(gate["f"] + cs * wcf + forget_bias)
        cs = np.clip(i * np.tanh(gate["c"]) + f * cs, -clip, clip)
        o = sigmoid(gate["o"] + cs * wco)
        return i, cs, f, o, np.tanh(gate["c"]), np.tanh(cs), o * np.tanh(cs)

    return step


def two_steps_of_three(step):
    def run(x, cs, h, *weights):
        first = step(x[0], cs, h, *weights)
        second = step(x[1], first[1], first[6], *weights)
        return tuple(np.stack([a, b, 0 * b]) for a, b in zip(first, second, strict=True))

    return run


def gru(x, h, w_ru, w_c, b_ru, b_c):
    r, u = np.split(sigmoid(np.hstack([x, h]) @ w_ru + b_ru), 2, 1)
    c = np.tanh(np.hstack([x, h * r]) @ w_c + b_c)
    return r, u, c, u * h + (1 - u) * c


STATE = [(1, 2), (1, 2), (3, 8), (2,), (2,), (2,), (8,)]
CELL, BLOCK = numbers((1, 1), *STATE), numbers((3, 1, 1), *STATE)
GRU = numbers((1, 1), (1, 2), (3, 4), (3, 2), (4,), (2,))
PEEPS = {"use_peephole": True}

SAMPLES = [
    Sample("LSTMBlockCell", *CELL, **PEEPS, cell_clip=0.5, expect=lstm("icfo", 1, 0.5)),
    Sample("LSTMBlockCellGrad", *CELL, *numbers(*[(1, 2)] * 8), **PEEPS),
    Sample("BlockLSTM", 2, *BLOCK, **PEEPS, expect=two_steps_of_three(lstm("icfo", 1, 3))),
    Sample("BlockLSTMV2", 2, *BLOCK, **PEEPS, expect=two_steps_of_three(lstm("ifco", 0, np.inf))),
    Sample("BlockLSTMGrad", 2, *BLOCK, *numbers(*[(3, 1, 2)] * 9), **PEEPS),
    Sample("BlockLSTMGradV2", 3, *BLOCK, *numbers(*[(3, 1, 2)] * 9), use_peephole=False),
    Sample("GRUBlockCell", *GRU, expect=gru),
    Sample("GRUBlockCellGrad", *GRU, *numbers(*[(1, 2)] * 4)),
]
