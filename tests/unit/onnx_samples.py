"""One use of an ONNX op at a time, in the forms that the standard's own tests leave out."""

import numpy as np
import onnx
from harness import normal, uniform

import gradc

# ONNX's reference evaluator lacks many old versions and attributes, or gets them wrong.
REFERENCE, RUNTIME = "the reference evaluator", "ONNX Runtime alone"


class Node:
    """A model of one node. Arrays become inputs, and lists, numbers and `fixed` arrays constants.

    `named` has a word for each of the first inputs: a letter for a size that may be named, or `_`.
    """

    def __init__(self, op, opset, *operands, outputs=1, named="", oracle=REFERENCE, **attrs):
        self.op, self.opset, self.operands, self.attrs = op, opset, operands, attrs
        self.outputs, self.named, self.oracle = outputs, named, oracle
        self.feeds = {f"x{i}": x for i, x in enumerate(operands) if type(x) is np.ndarray}

    def __str__(self):
        return "-".join([self.op, str(self.opset), *self.attrs])

    def model(self, with_names=False):
        domain, _, op = self.op.rpartition(".")
        names = ["" if x is None else f"x{index}" for index, x in enumerate(self.operands)]
        results = [f"y{index}" for index in range(self.outputs)]
        letters = dict(zip(self.feeds, self.named.split() if with_names else (), strict=False))
        graph = onnx.helper.make_graph(
            [onnx.helper.make_node(op, names, results, domain=domain, **self.attrs)],
            "sample",
            [_declared(name, array, letters.get(name)) for name, array in self.feeds.items()],
            [onnx.ValueInfoProto(name=name) for name in results],
            [
                onnx.numpy_helper.from_array(_constant(operand), name)
                for name, operand in zip(names, self.operands, strict=True)
                if name and name not in self.feeds
            ],
        )
        opsets = [onnx.helper.make_opsetid("", self.opset)]
        opsets += [onnx.helper.make_opsetid(domain, 1)] if domain else []
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def module(self, with_names=False):
        return gradc.load(self.model(with_names))


class _Fixed(np.ndarray):
    pass


def fixed(array, dtype=None):
    return np.asarray(array, dtype).view(_Fixed)


def _constant(operand):
    array = np.asarray(operand)
    is_literal = not isinstance(operand, np.ndarray | np.generic)
    return array.astype(np.float32) if is_literal and array.dtype.kind == "f" else array


def _declared(name, array, letters):
    pairs = zip(letters or "_" * array.ndim, array.shape, strict=True)
    shape = [size if letter == "_" else letter for letter, size in pairs]
    code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor_value_info(name, code, shape)


def f(*shape, seed=0):
    return normal(*shape, seed=seed, dtype=np.float32)


def positive(*shape, seed=0):
    return uniform(0.5, 2, *shape, seed=seed, dtype=np.float32)


def i32(*values):
    return np.array(values, np.int32)


def i64(*values):
    return np.array(values, np.int64)


def u8(*shape, seed=0):
    return uniform(0, 255, *shape, seed=seed, dtype=np.uint8)


LAST = 2**63 - 1
X, IMAGES, VOLUMES = f(2, 3, 4), f(2, 4, 7, 6), f(1, 2, 4, 5, 4)
CHANNELS = [f(4), f(4, seed=1), f(4, seed=2), positive(4)]
HEADS = [f(2, 4, 3, 6), f(2, 2, 5, 6), f(2, 2, 5, 4)]
GRID = uniform(-1.9, 1.9, 2, 3, 5, 2, dtype=np.float32)
REGIONS = np.array(
    [[0.3, 1.2, 4.9, 5.7], [-3.2, -2.1, 14.4, 9.3], [2.2, 2.1, 2.6, 2.9]], np.float32
)
NOTHING = fixed([], np.float32)


def _recurrent(gates, directions):
    """A sequence of 4 steps, and the weights and the biases for 2 units."""
    units = 2 * gates
    return f(4, 3, 5), f(directions, units, 5), f(directions, units, 2), f(directions, 2 * units)


ELEMENTS = [
    Node("Clip", 7, X, min=-0.5, max=0.25),
    Node("BitCast", 26, i32(1 << 30, -1 << 30), to=onnx.TensorProto.FLOAT),
    Node("Clip", 13, X, None, 0.5),
    Node("Div", 14, i64(7, -7, 7, -7), i64(2, 2, -2, -2)),
    Node("Mod", 13, i64(7, -7, 7, -7), i64(2, 2, -2, -2)),
    Node("Pow", 15, X, 3),
    Node("Max", 13, X, f(4), f(3, 1)),
    Node("PRelu", 9, IMAGES, f(4, 1, 1)),
    Node("Selu", 7, X),
    Node("Celu", 12, X, alpha=0.7),
    Node("Shrink", 9, X, bias=0.2),
    Node("HardSwish", 14, X * 3),
    Node("Gelu", 20, X, approximate="tanh"),
    Node("Softmax", 11, X, axis=1, named="ab_", oracle=RUNTIME),
    Node("LogSoftmax", 13, X, axis=0),
    Node("Hardmax", 11, X, oracle=RUNTIME),
    Node("ReduceMean", 11, X, axes=[0, -1], keepdims=0, named="abc"),
    Node("ReduceL2", 18, X, [1]),
    Node("ReduceLogSumExp", 13, X * 200, axes=[1]),
    Node("ReduceMax", 20, X > 1, [0]),
    Node("ReduceSum", 13, X, noop_with_empty_axes=1),
    Node("ArgMin", 13, i32([1, 0, 0], [2, 2, 2]), axis=1, select_last_index=1, named="ab"),
    Node("TopK", 7, X, k=2, axis=1, outputs=2, named="a_b"),
    Node("TopK", 11, i64([3, 1, 1, 2]), [3], largest=0, outputs=2),
    Node("CumSum", 14, X, 1, exclusive=1, reverse=1, named="ab_"),
]

LAYOUTS = [
    Node("Reshape", 13, X, [0, -1, 2], named="ab_"),
    Node("Flatten", 13, X, axis=3, named="abc"),
    Node("Squeeze", 11, f(2, 1, 3), axes=[-2], named="a_b"),
    Node("Unsqueeze", 11, X, axes=[4, 0], named="abc", oracle=RUNTIME),
    Node("Expand", 13, f(3, 1), [2, 1, 4], named="a_"),
    Node("Split", 11, X, axis=2, split=[1, 3], outputs=2, named="ab_"),
    Node("Split", 18, f(2, 7), axis=1, num_outputs=3, outputs=3),
    Node("Slice", 9, X, starts=[1, -3], ends=[LAST, -1], axes=[1, 2], named="abc"),
    Node("Slice", 13, X, [-1], [-LAST], [-1], [-2], named="ab_"),
    Node("Pad", 7, X, pads=[0, 1, 2, 0, 0, 1], value=1.5, named="abc"),
    Node("Pad", 13, X, [0, -1, 2, 0, 1, -1]),
    Node("Pad", 18, X, [2, 1], None, [-1], mode="reflect", named="abc"),
    Node("Pad", 18, X, [2, 1], None, [1], mode="edge", named="abc"),
    Node("Pad", 19, X, [2, 1], None, [1], mode="wrap", named="abc"),
    Node("DepthToSpace", 13, IMAGES, blocksize=2, mode="CRD", named="n_hw"),
    Node("Trilu", 14, X, -1, upper=0, named="abc"),
    Node("OneHot", 11, i64(1, -1, 7), 3, [0.5, 2.0], axis=0),
    Node("Range", 11, 5, 2, 1),
    Node("Gather", 13, X, i64([-1, 0], [2, 2]), axis=1, named="abc de"),
    Node("GatherElements", 13, X, i64([[-1, 0, 3], [2, 2, 1]]), axis=2),
    Node("GatherND", 13, X, i64([[-1], [0]], [[2], [2]]), batch_dims=1),
    Node("ScatterElements", 18, X, i64([[-1, 0], [2, 0]]), f(1, 2, 2), axis=1, reduction="mul"),
    Node("ScatterND", 13, X, i64([1, -1], [0, 0]), f(2, 4)),
    Node("Gemm", 7, f(3, 2), f(4, 3), f(2, 1), transA=1, transB=1, alpha=0.5, beta=2.0),
    Node("MatMul", 13, X, f(4), named="ab_"),
    Node("Einsum", 12, X, f(4, 5), f(5, 3), equation="...ij, jk, kh"),
    Node("Einsum", 12, f(1, 4), f(3, 4), equation="ij,ij->i"),
]

WINDOWS = [
    Node("Conv", 11, IMAGES, f(6, 2, 3, 2), f(6), group=2, pads=[1, 0, 2, 1], named="n_hw"),
    Node("Conv", 11, IMAGES, f(4, 1, 3, 3), group=4, strides=[2, 2], auto_pad="SAME_LOWER"),
    Node("Conv", 11, IMAGES, f(3, 4, 3, 3), strides=[2, 3], auto_pad="SAME_UPPER", named="n_hw"),
    Node("Conv", 11, f(2, 3, 9), f(2, 3, 3), f(2), dilations=[2], pads=[2, 0], named="n_w"),
    Node("Conv", 11, VOLUMES, f(3, 2, 2, 3, 2), f(3), pads=[1, 0, 1, 0, 1, 1], strides=[1, 2, 1]),
    Node(
        "ConvTranspose",
        11,
        IMAGES,
        f(4, 3, 3, 2),
        f(6),
        group=2,
        strides=[2, 3],
        pads=[1, 0, 0, 1],
        output_padding=[1, 2],
        named="n_hw",
        oracle=RUNTIME,
    ),
    Node("ConvTranspose", 11, X, f(3, 2, 4), strides=[3], auto_pad="SAME_LOWER"),
    Node("ConvTranspose", 11, VOLUMES, f(2, 1, 2, 2, 2), dilations=[1, 2, 1]),
    Node("Col2Im", 18, f(2, 8, 6), [4, 5], [2, 2], strides=[2, 2], pads=[0, 1, 0, 0]),
    Node("MaxPool", 12, IMAGES, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, named="n_hw"),
    Node("MaxPool", 12, IMAGES, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1, named="n_hw"),
    Node(
        "MaxPool", 12, IMAGES, kernel_shape=[2, 2], dilations=[2, 1], pads=[1, 0, 0, 1], outputs=2
    ),
    Node(
        "MaxPool",
        12,
        VOLUMES,
        kernel_shape=[2, 2, 2],
        pads=[1] * 6,
        storage_order=1,
        outputs=2,
        oracle=RUNTIME,
    ),
    Node("MaxPool", 7, X, kernel_shape=[2], auto_pad="SAME_LOWER", oracle=RUNTIME),
    Node(
        "AveragePool", 11, IMAGES, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, named="n_hw"
    ),
    Node(
        "AveragePool",
        19,
        IMAGES,
        kernel_shape=[3, 3],
        strides=[2, 2],
        pads=[1] * 4,
        ceil_mode=1,
        count_include_pad=1,
        oracle=RUNTIME,
    ),
    Node("LpPool", 18, IMAGES, kernel_shape=[2, 3], p=3, pads=[1, 0, 0, 1]),
    Node("GlobalAveragePool", 7, IMAGES, named="n_hw"),
    Node("LRN", 13, IMAGES, size=3, alpha=0.5),
]

NORMS = [
    Node("BatchNormalization", 9, IMAGES, *CHANNELS, named="n_hw", oracle=RUNTIME),
    Node(
        "BatchNormalization",
        7,
        f(3, 2, 2),
        *(v.reshape(2, 2) for v in CHANNELS),
        spatial=0,
        oracle=RUNTIME,
    ),
    Node("BatchNormalization", 15, f(5, 4, 3), *CHANNELS, training_mode=1, outputs=3, named="n_w"),
    Node(
        "BatchNormalization",
        15,
        *(v.astype(np.float64) for v in [IMAGES, *CHANNELS]),
        training_mode=1,
        outputs=3,
    ),
    Node("LayerNormalization", 17, X, f(3, 4), f(3, 4, seed=1), axis=1, outputs=3, named="n__"),
    Node("LayerNormalization", 17, X, f(2, 1, 4), f(4)),
    Node("RMSNormalization", 23, X, f(4), named="ab_"),
    Node("InstanceNormalization", 7, IMAGES, *CHANNELS[:2], named="n_hw"),
    Node("GroupNormalization", 21, IMAGES, *CHANNELS[:2], num_groups=2, named="n_hw"),
    Node("LpNormalization", 7, X, axis=1, p=1),
    Node(
        "SoftmaxCrossEntropyLoss",
        13,
        X,
        i64([0, 2, -9, 1], [1, 1, 0, -9]),
        positive(3),
        ignore_index=-9,
        outputs=2,
        named="a_b ab",
    ),
    Node("NegativeLogLikelihoodLoss", 13, f(3, 4), i64(3, 0, 1), reduction="none"),
]

SEQUENCES = [
    Node(
        "Attention",
        23,
        f(2, 3, 8),
        f(2, 3, 4),
        f(2, 3, 4, seed=1),
        q_num_heads=4,
        kv_num_heads=2,
        is_causal=1,
        named="bl_ bl_ bl_",
    ),
    Node("Attention", 23, *HEADS, f(3, 5) > 0.6, softcap=2.0, named="b_q_ b_k_ b_k_ qk"),
    Node("Attention", 23, *HEADS, f(2, 1, 3, 7), f(2, 2, 2, 6), f(2, 2, 2, 4), outputs=3),
    Node(
        "RotaryEmbedding",
        23,
        HEADS[0],
        f(9, 2),
        f(9, 2, seed=1),
        i64([0, 1, 2], [8, 3, 3]),
        interleaved=1,
        rotary_embedding_dim=4,
        named="b_l_ __ __ bl",
    ),
    Node("RNN", 7, *_recurrent(1, 1), hidden_size=2, direction="reverse", outputs=2, named="tb_"),
    Node(
        "GRU",
        14,
        *_recurrent(3, 2),
        i32(4, 1, 3),
        f(2, 3, 2),
        hidden_size=2,
        direction="bidirectional",
        linear_before_reset=1,
        outputs=2,
        named="tb_ ___ ___ __ b _b_",
        oracle=RUNTIME,
    ),
    Node(
        "GRU",
        14,
        *_recurrent(3, 1),
        hidden_size=2,
        activations=["HardSigmoid", "LeakyRelu"],
        activation_alpha=[0.3, 0.1],
        activation_beta=[0.4],
        clip=1.5,
        oracle=RUNTIME,
    ),
    Node(
        "LSTM",
        14,
        *_recurrent(4, 2),
        i32(2, 4, 3),
        None,
        f(2, 3, 2),
        f(2, 6),
        hidden_size=2,
        direction="bidirectional",
        outputs=3,
        oracle=RUNTIME,
    ),
    Node(
        "LSTM",
        14,
        *_recurrent(4, 1),
        hidden_size=2,
        input_forget=1,
        clip=0.8,
        outputs=3,
        oracle=RUNTIME,
    ),
    Node("DFT", 17, f(2, 5, 3, 2), 6, inverse=1),
    Node("DFT", 20, f(2, 6, 1), None, 1, onesided=1, named="a__"),
    Node("STFT", 17, f(2, 14, 1), 3, positive(4), named="a__"),
]

SAMPLING = [
    Node("Upsample", 7, IMAGES, scales=[1.0, 1.0, 2.0, 3.0], named="n_hw", oracle=RUNTIME),
    Node("Upsample", 9, IMAGES, [1, 1, 1.5, 2], mode="linear", named="n_hw", oracle=RUNTIME),
    Node("Resize", 10, IMAGES, [1, 1, 0.6, 1.7], oracle=RUNTIME),
    Node(
        "Resize",
        11,
        IMAGES,
        NOTHING,
        NOTHING,
        [2, 4, 5, 9],
        oracle=RUNTIME,
        coordinate_transformation_mode="tf_half_pixel_for_nn",
    ),
    Node("Resize", 13, IMAGES, None, [1, 1, 2.0, 0.5], mode="linear", named="n_hw"),
    Node(
        "Resize",
        13,
        IMAGES,
        None,
        None,
        [2, 4, 9, 1],
        mode="cubic",
        coordinate_transformation_mode="pytorch_half_pixel",
    ),
    Node("Resize", 18, IMAGES, None, None, [3, 4], axes=[2, 3], mode="linear", antialias=1),
    Node(
        "Resize",
        18,
        X,
        None,
        None,
        [7],
        axes=[2],
        mode="linear",
        coordinate_transformation_mode="align_corners",
        named="abc",
    ),
    Node(
        "Resize",
        13,
        IMAGES,
        None,
        None,
        [2, 4, 11, 4],
        mode="linear",
        coordinate_transformation_mode="align_corners",
    ),
    Node("GridSample", 16, IMAGES, GRID, named="n_hw nab_"),
    Node("GridSample", 16, IMAGES, GRID, mode="bicubic", padding_mode="reflection"),
    Node("GridSample", 20, IMAGES, GRID, padding_mode="reflection", align_corners=1),
    Node("GridSample", 20, IMAGES, GRID, mode="nearest", padding_mode="border"),
    Node("AffineGrid", 20, f(2, 2, 3), [2, 1, 3, 4]),
    Node(
        "DeformConv",
        19,
        f(1, 4, 4, 3),
        f(2, 2, 2, 2),
        f(1, 16, 4, 2),
        f(2),
        positive(1, 8, 4, 2),
        group=2,
        offset_group=2,
        pads=[1, 0, 0, 0],
    ),
    Node(
        "RoiAlign",
        10,
        IMAGES,
        REGIONS,
        i64(1, 0, 1),
        output_height=2,
        output_width=3,
        oracle=RUNTIME,
    ),
    Node("RoiAlign", 16, IMAGES, REGIONS, i64(1, 0, 1), output_height=3, spatial_scale=0.9),
    Node(
        "RoiAlign",
        16,
        IMAGES,
        REGIONS,
        i64(1, 0, 1),
        output_width=2,
        sampling_ratio=2,
        named="n_hw r_ r",
    ),
    Node(
        "MaxRoiPool",
        7,
        IMAGES,
        fixed(np.c_[[1, 0, 1], REGIONS], np.float32),
        pooled_shape=[3, 2],
        oracle=RUNTIME,
    ),
]

_ZERO = np.uint8(120)
INTEGERS = [
    Node("QuantizeLinear", 13, X, [0.01, 0.02, 0.03], fixed([1, -2, 3], np.int8)),
    Node("DequantizeLinear", 21, u8(2, 5), positive(2, 3), u8(2, 3), block_size=2),
    Node("DynamicQuantizeLinear", 11, X, outputs=3),
    Node("MatMulInteger", 10, u8(2, 3, 4), u8(4, 5), _ZERO, u8(5)),
    Node(
        "QLinearConv",
        10,
        u8(1, 2, 5),
        0.02,
        _ZERO,
        u8(3, 2, 2),
        [0.01, 0.02, 0.03],
        _ZERO,
        0.1,
        _ZERO,
        i32(5, -900, 70),
        pads=[1, 0],
        oracle=RUNTIME,
    ),
    Node(
        "TfIdfVectorizer",
        9,
        i32([1, 2, 1, 3, 2], [3, 3, 2, 1, 1]),
        mode="TFIDF",
        min_gram_length=1,
        max_gram_length=2,
        max_skip_count=1,
        pool_int64s=[1, 3, 1, 2, 3, 2],
        ngram_counts=[0, 2],
        ngram_indexes=[0, 1, 2, 3],
        weights=[0.5, 1.0, 2.0, 3.0],
    ),
]

_TOKENS, _FLAGS = f(2, 3, 8), i32([1, 1, 0], [1, 1, 1])
_PROJECTION = f(8, 24) / 3, f(24)
FUSED = [
    Node("com.microsoft.Gelu", 17, X),
    Node("com.microsoft.BiasGelu", 17, X, f(4)),
    Node("com.microsoft.FastGelu", 17, X, f(4)),
    Node("com.microsoft.QuickGelu", 17, X),
    Node("com.microsoft.FusedMatMul", 17, X, f(3, 5, 4), alpha=0.5, transBatchA=1, transB=1),
    Node(
        "com.microsoft.FusedGemm",
        17,
        f(2, 3),
        f(4, 3),
        f(4),
        transB=1,
        activation="LeakyRelu",
        activation_alpha=0.3,
    ),
    Node(
        "com.microsoft.FusedConv",
        17,
        IMAGES,
        f(4, 4, 3, 3),
        f(4),
        IMAGES,
        pads=[1] * 4,
        activation="Relu",
    ),
    Node(
        "com.microsoft.FusedConv",
        17,
        IMAGES,
        f(2, 4, 1, 1),
        activation="Clip",
        activation_params=[-1.0, 2.0],
    ),
    Node("LayerNormalization", 11, X, f(4), f(4, seed=1), epsilon=0.1),
    Node("SimplifiedLayerNormalization", 17, X, f(4), named="ab_"),
    Node("com.microsoft.SkipLayerNormalization", 17, X, f(1, 3, 4), *CHANNELS[:3], named="bl_ _l_"),
    Node(
        "com.microsoft.SkipSimplifiedLayerNormalization", 17, X, X * X, *CHANNELS[:2], epsilon=0.1
    ),
    Node(
        "com.microsoft.EmbedLayerNormalization",
        17,
        i32([4, 0, 2], [1, 1, 3]),
        _FLAGS,
        f(5, 4),
        f(6, 4),
        f(2, 4),
        *CHANNELS[:2],
        _FLAGS,
        outputs=3,
        named="bl bl __ __ __ _ _ bl",
    ),
    Node(
        "com.microsoft.Attention",
        17,
        _TOKENS,
        *_PROJECTION,
        i32(2, 3),
        num_heads=2,
        named="bl_ __ _ b",
    ),
    Node(
        "com.microsoft.Attention",
        17,
        _TOKENS,
        *_PROJECTION,
        i32(3, 2, 1, 0),
        num_heads=2,
        qkv_hidden_sizes=[6, 6, 12],
    ),
    Node(
        "com.microsoft.Attention",
        17,
        _TOKENS,
        *_PROJECTION,
        np.c_[_FLAGS, _FLAGS],
        f(2, 2, 2, 3, 4),
        num_heads=2,
        unidirectional=1,
        outputs=2,
    ),
    Node(
        "com.microsoft.Attention", 17, _TOKENS, *_PROJECTION, None, None, f(1, 2, 3, 3), num_heads=2
    ),
    Node(
        "com.microsoft.MultiHeadAttention",
        17,
        f(2, 5, 8),
        _TOKENS,
        f(2, 3, 4),
        f(20),
        _FLAGS,
        num_heads=2,
        scale=0.3,
        named="bq_ bk_ bk_ _ bk",
    ),
    Node(
        "com.microsoft.MultiHeadAttention",
        17,
        _TOKENS,
        _TOKENS / 2,
        -_TOKENS,
        None,
        None,
        None,
        f(2, 2, 2, 4),
        f(2, 2, 2, 4, seed=1),
        num_heads=2,
        unidirectional=1,
        outputs=3,
    ),
    Node(
        "com.microsoft.MultiHeadAttention",
        17,
        _TOKENS,
        f(2, 2, 5, 4),
        f(2, 2, 5, 4, seed=1),
        f(24),
        num_heads=2,
    ),
    Node(
        "com.microsoft.RotaryEmbedding", 17, _TOKENS, i64(2), f(9, 2), f(9, 2, seed=1), named="bl_"
    ),
    Node(
        "com.microsoft.RotaryEmbedding",
        17,
        HEADS[0],
        i64([0, 1, 2], [8, 3, 3]),
        f(9, 2),
        f(9, 2, seed=1),
        interleaved=1,
        num_heads=4,
        rotary_embedding_dim=4,
    ),
]

SAMPLES = [*ELEMENTS, *LAYOUTS, *WINDOWS, *NORMS, *SEQUENCES, *SAMPLING, *INTEGERS, *FUSED]
