# Written by scripts/generate_stubs.py.
import typing
from collections.abc import Sequence

from .compiler.dtypes import DType
from .compiler.ir import Operand, Value
from .frontends.python.builders import constant as constant
from .frontends.python.builders import grad as grad
from .frontends.python.builders import jvp as jvp
from .frontends.python.builders import variable as variable
from .frontends.python.control_flow import case as case
from .frontends.python.control_flow import cond as cond
from .frontends.python.control_flow import fixed_point as fixed_point
from .frontends.python.control_flow import scan as scan
from .frontends.python.control_flow import while_loop as while_loop

def __getattr__(name: str) -> typing.Callable[..., typing.Any]: ...  # Ops from register_op.

def Abs(x: Operand, /) -> Value:
    """TensorFlow's Abs.

    Operands: x (T).
    Results: y (T).
    T is one of i8, i16, i32, i64, f16, bf16, f32, f64.
    """

def AccumulateNV2(inputs: Sequence[Operand], /, *, shape: Sequence[int] | None) -> Value:
    """TensorFlow's AccumulateNV2.

    Operands: inputs (list of T).
    Attributes: shape (shape, required).
    Results: sum (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def Acos(x: Operand, /) -> Value:
    """TensorFlow's Acos.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Acosh(x: Operand, /) -> Value:
    """TensorFlow's Acosh.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Add(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Add.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, f16, bf16, f32, f64, c64, c128.
    """

def AddN(inputs: Sequence[Operand], /) -> Value:
    """TensorFlow's AddN.

    Operands: inputs (list of T).
    Results: sum (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def AddV2(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's AddV2.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def AdjustContrast(images: Operand, contrast_factor: Operand, min_value: Operand, max_value: Operand, /) -> Value:
    """TensorFlow's AdjustContrast.

    Operands: images (T), contrast_factor (f32), min_value (f32), max_value (f32).
    Results: output (f32).
    T is one of i8, i16, i32, i64, u8, f32, f64.
    """

def AdjustContrastv2(images: Operand, contrast_factor: Operand, /) -> Value:
    """TensorFlow's AdjustContrastv2.

    Operands: images (T), contrast_factor (f32).
    Results: output (T).
    T is one of f16, f32.
    """

def AdjustHue(images: Operand, delta: Operand, /) -> Value:
    """TensorFlow's AdjustHue.

    Operands: images (T), delta (f32).
    Results: output (T).
    T is one of f16, f32.
    """

def AdjustSaturation(images: Operand, scale: Operand, /) -> Value:
    """TensorFlow's AdjustSaturation.

    Operands: images (T), scale (f32).
    Results: output (T).
    T is one of f16, f32.
    """

def All(input: Operand, reduction_indices: Operand = ..., /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's All.

    Operands: input (bool), reduction_indices (optional Tidx).
    Attributes: keep_dims (bool, default False).
    Results: output (bool).
    Tidx is one of i32, i64.
    """

def Angle(input: Operand, /, *, Tout: DType | str = ...) -> Value:
    """TensorFlow's Angle.

    Operands: input (T).
    Attributes: Tout (type, default 'f32').
    Results: output (Tout).
    T is one of c64, c128.
    Tout is one of f32, f64.
    """

def Any(input: Operand, reduction_indices: Operand = ..., /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's Any.

    Operands: input (bool), reduction_indices (optional Tidx).
    Attributes: keep_dims (bool, default False).
    Results: output (bool).
    Tidx is one of i32, i64.
    """

def ApproxTopK(input: Operand, /, *, k: int, reduction_dimension: int = ..., recall_target: float = ..., is_max_k: bool = ..., reduction_input_size_override: int = ..., aggregate_to_topk: bool = ...) -> tuple[Value, Value]:
    """TensorFlow's ApproxTopK.

    Operands: input (T).
    Attributes: k (int, required), reduction_dimension (int, default -1), recall_target (float,
        default 0.949999988079071), is_max_k (bool, default True), reduction_input_size_override
        (int, default -1), aggregate_to_topk (bool, default True).
    Results: values (T), indices (i32).
    T is one of f16, bf16, f32.
    """

def ApproximateEqual(x: Operand, y: Operand, /, *, tolerance: float = ...) -> Value:
    """TensorFlow's ApproximateEqual.

    Operands: x (T), y (T).
    Attributes: tolerance (float, default 9.999999747378752e-06).
    Results: z (bool).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def ArgMax(input: Operand, dimension: Operand, /, *, output_type: DType | str = ...) -> Value:
    """TensorFlow's ArgMax.

    Operands: input (T), dimension (Tidx).
    Attributes: output_type (type, default 'i64').
    Results: output (output_type).
    T is one of bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tidx is one of i16, i32, i64.
    output_type is one of i16, i32, i64, u16.
    """

def ArgMin(input: Operand, dimension: Operand, /, *, output_type: DType | str = ...) -> Value:
    """TensorFlow's ArgMin.

    Operands: input (T), dimension (Tidx).
    Attributes: output_type (type, default 'i64').
    Results: output (output_type).
    T is one of bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    output_type is one of i32, i64.
    """

def Asin(x: Operand, /) -> Value:
    """TensorFlow's Asin.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Asinh(x: Operand, /) -> Value:
    """TensorFlow's Asinh.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Atan(x: Operand, /) -> Value:
    """TensorFlow's Atan.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Atan2(y: Operand, x: Operand, /) -> Value:
    """TensorFlow's Atan2.

    Operands: y (T), x (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64.
    """

def Atanh(x: Operand, /) -> Value:
    """TensorFlow's Atanh.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Attention(q: Operand, k: Operand, v: Operand, mask: Operand = ..., /, *, causal: bool = ..., scale: float = ...) -> Value:
    """Attention over [batch, length, heads, depth]. A `scale` of 0 means 1 / sqrt(depth).

    `mask` broadcasts to [batch, heads, queries, keys]. It keeps the scores where it is true, or is
    added to them if it is not boolean. `k` and `v` may have fewer heads, each for a group.

    Operands: q (T), k (T), v (T), mask (optional Tmask).
    Attributes: causal (bool, default False), scale (float, default 0.0).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def AudioSpectrogram(input: Operand, /, *, window_size: int, stride: int, magnitude_squared: bool = ...) -> Value:
    """TensorFlow's AudioSpectrogram.

    Operands: input (f32).
    Attributes: window_size (int, required), stride (int, required), magnitude_squared (bool,
        default False).
    Results: spectrogram (f32).
    """

def AvgPool(value: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = ...) -> Value:
    """TensorFlow's AvgPool.

    Operands: value (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), data_format (string, default 'NHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NHWC', 'NCHW'.
    T is one of f16, bf16, f32, f64.
    """

def AvgPool3D(input: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = ...) -> Value:
    """TensorFlow's AvgPool3D.

    Operands: input (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), data_format (string, default 'NDHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NDHWC', 'NCDHW'.
    T is one of f16, bf16, f32, f64.
    """

def AvgPool3DGrad(orig_input_shape: Operand, grad: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = ...) -> Value:
    """TensorFlow's AvgPool3DGrad.

    Operands: orig_input_shape (i32), grad (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), data_format (string, default 'NDHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NDHWC', 'NCDHW'.
    T is one of f16, bf16, f32, f64.
    """

def AvgPoolGrad(orig_input_shape: Operand, grad: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = ...) -> Value:
    """TensorFlow's AvgPoolGrad.

    Operands: orig_input_shape (i32), grad (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), data_format (string, default 'NHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NHWC', 'NCHW'.
    T is one of f16, bf16, f32, f64.
    """

def BandedTriangularSolve(matrix: Operand, rhs: Operand, /, *, lower: bool = ..., adjoint: bool = ...) -> Value:
    """TensorFlow's BandedTriangularSolve.

    Operands: matrix (T), rhs (T).
    Attributes: lower (bool, default True), adjoint (bool, default False).
    Results: output (T).
    T is one of f16, f32, f64, c64, c128.
    """

def BatchCholesky(input: Operand, /) -> Value:
    """TensorFlow's BatchCholesky.

    Operands: input (T).
    Results: output (T).
    T is one of f32, f64.
    """

def BatchCholeskyGrad(l: Operand, grad: Operand, /) -> Value:
    """TensorFlow's BatchCholeskyGrad.

    Operands: l (T), grad (T).
    Results: output (T).
    T is one of f32, f64.
    """

def BatchFFT(input: Operand, /) -> Value:
    """TensorFlow's BatchFFT.

    Operands: input (c64).
    Results: output (c64).
    """

def BatchFFT2D(input: Operand, /) -> Value:
    """TensorFlow's BatchFFT2D.

    Operands: input (c64).
    Results: output (c64).
    """

def BatchFFT3D(input: Operand, /) -> Value:
    """TensorFlow's BatchFFT3D.

    Operands: input (c64).
    Results: output (c64).
    """

def BatchIFFT(input: Operand, /) -> Value:
    """TensorFlow's BatchIFFT.

    Operands: input (c64).
    Results: output (c64).
    """

def BatchIFFT2D(input: Operand, /) -> Value:
    """TensorFlow's BatchIFFT2D.

    Operands: input (c64).
    Results: output (c64).
    """

def BatchIFFT3D(input: Operand, /) -> Value:
    """TensorFlow's BatchIFFT3D.

    Operands: input (c64).
    Results: output (c64).
    """

def BatchMatMul(x: Operand, y: Operand, /, *, adj_x: bool = ..., adj_y: bool = ..., grad_x: bool = ..., grad_y: bool = ...) -> Value:
    """TensorFlow's BatchMatMul.

    Operands: x (T), y (T).
    Attributes: adj_x (bool, default False), adj_y (bool, default False), grad_x (bool, default
        False), grad_y (bool, default False).
    Results: output (T).
    T is one of i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def BatchMatMulV2(x: Operand, y: Operand, /, *, adj_x: bool = ..., adj_y: bool = ..., grad_x: bool = ..., grad_y: bool = ...) -> Value:
    """TensorFlow's BatchMatMulV2.

    Operands: x (T), y (T).
    Attributes: adj_x (bool, default False), adj_y (bool, default False), grad_x (bool, default
        False), grad_y (bool, default False).
    Results: output (T).
    T is one of i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def BatchMatMulV3(x: Operand, y: Operand, /, *, Tout: DType | str, adj_x: bool = ..., adj_y: bool = ..., grad_x: bool = ..., grad_y: bool = ...) -> Value:
    """TensorFlow's BatchMatMulV3.

    Operands: x (Ta), y (Tb).
    Attributes: Tout (type, required), adj_x (bool, default False), adj_y (bool, default False),
        grad_x (bool, default False), grad_y (bool, default False).
    Results: output (Tout).
    Ta is one of i8, i16, i32, i64, u8, f16, bf16, f32, f64, c64, c128.
    Tb is one of i8, i16, i32, i64, u8, f16, bf16, f32, f64, c64, c128.
    Tout is one of i16, i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def BatchMatrixBandPart(input: Operand, num_lower: Operand, num_upper: Operand, /) -> Value:
    """TensorFlow's BatchMatrixBandPart.

    Operands: input (T), num_lower (i64), num_upper (i64).
    Results: band (T).
    """

def BatchMatrixDeterminant(input: Operand, /) -> Value:
    """TensorFlow's BatchMatrixDeterminant.

    Operands: input (T).
    Results: output (T).
    T is one of f32, f64, c64, c128.
    """

def BatchMatrixDiag(diagonal: Operand, /) -> Value:
    """TensorFlow's BatchMatrixDiag.

    Operands: diagonal (T).
    Results: output (T).
    """

def BatchMatrixDiagPart(input: Operand, /) -> Value:
    """TensorFlow's BatchMatrixDiagPart.

    Operands: input (T).
    Results: diagonal (T).
    """

def BatchMatrixInverse(input: Operand, /, *, adjoint: bool = ...) -> Value:
    """TensorFlow's BatchMatrixInverse.

    Operands: input (T).
    Attributes: adjoint (bool, default False).
    Results: output (T).
    T is one of f32, f64.
    """

def BatchMatrixSetDiag(input: Operand, diagonal: Operand, /) -> Value:
    """TensorFlow's BatchMatrixSetDiag.

    Operands: input (T), diagonal (T).
    Results: output (T).
    """

def BatchMatrixSolve(matrix: Operand, rhs: Operand, /, *, adjoint: bool = ...) -> Value:
    """TensorFlow's BatchMatrixSolve.

    Operands: matrix (T), rhs (T).
    Attributes: adjoint (bool, default False).
    Results: output (T).
    T is one of f32, f64.
    """

def BatchMatrixSolveLs(matrix: Operand, rhs: Operand, l2_regularizer: Operand, /, *, fast: bool = ...) -> Value:
    """TensorFlow's BatchMatrixSolveLs.

    Operands: matrix (T), rhs (T), l2_regularizer (f64).
    Attributes: fast (bool, default True).
    Results: output (T).
    T is one of f32, f64.
    """

def BatchMatrixTriangularSolve(matrix: Operand, rhs: Operand, /, *, lower: bool = ..., adjoint: bool = ...) -> Value:
    """TensorFlow's BatchMatrixTriangularSolve.

    Operands: matrix (T), rhs (T).
    Attributes: lower (bool, default True), adjoint (bool, default False).
    Results: output (T).
    T is one of f32, f64.
    """

def BatchNormWithGlobalNormalization(t: Operand, m: Operand, v: Operand, beta: Operand, gamma: Operand, /, *, variance_epsilon: float, scale_after_normalization: bool) -> Value:
    """TensorFlow's BatchNormWithGlobalNormalization.

    Operands: t (T), m (T), v (T), beta (T), gamma (T).
    Attributes: variance_epsilon (float, required), scale_after_normalization (bool, required).
    Results: result (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def BatchNormWithGlobalNormalizationGrad(t: Operand, m: Operand, v: Operand, gamma: Operand, backprop: Operand, /, *, variance_epsilon: float, scale_after_normalization: bool) -> tuple[Value, Value, Value, Value, Value]:
    """TensorFlow's BatchNormWithGlobalNormalizationGrad.

    Operands: t (T), m (T), v (T), gamma (T), backprop (T).
    Attributes: variance_epsilon (float, required), scale_after_normalization (bool, required).
    Results: dx (T), dm (T), dv (T), db (T), dg (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def BatchSelfAdjointEig(input: Operand, /) -> Value:
    """TensorFlow's BatchSelfAdjointEig.

    Operands: input (T).
    Results: output (T).
    T is one of f32, f64.
    """

def BatchSelfAdjointEigV2(input: Operand, /, *, compute_v: bool = ...) -> tuple[Value, Value]:
    """TensorFlow's BatchSelfAdjointEigV2.

    Operands: input (T).
    Attributes: compute_v (bool, default True).
    Results: e (T), v (T).
    T is one of f32, f64.
    """

def BatchSvd(input: Operand, /, *, compute_uv: bool = ..., full_matrices: bool = ...) -> tuple[Value, Value, Value]:
    """TensorFlow's BatchSvd.

    Operands: input (T).
    Attributes: compute_uv (bool, default True), full_matrices (bool, default False).
    Results: s (T), u (T), v (T).
    T is one of f32, f64, c64, c128.
    """

def BatchToSpace(input: Operand, crops: Operand, /, *, block_size: int) -> Value:
    """TensorFlow's BatchToSpace.

    Operands: input (T), crops (Tidx).
    Attributes: block_size (int, required).
    Results: output (T).
    Tidx is one of i32, i64.
    """

def BatchToSpaceND(input: Operand, block_shape: Operand, crops: Operand, /) -> Value:
    """TensorFlow's BatchToSpaceND.

    Operands: input (T), block_shape (Tblock_shape), crops (Tcrops).
    Results: output (T).
    Tblock_shape is one of i32, i64.
    Tcrops is one of i32, i64.
    """

def BesselI0(x: Operand, /) -> Value:
    """TensorFlow's BesselI0.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselI0e(x: Operand, /) -> Value:
    """TensorFlow's BesselI0e.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselI1(x: Operand, /) -> Value:
    """TensorFlow's BesselI1.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselI1e(x: Operand, /) -> Value:
    """TensorFlow's BesselI1e.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselJ0(x: Operand, /) -> Value:
    """TensorFlow's BesselJ0.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselJ1(x: Operand, /) -> Value:
    """TensorFlow's BesselJ1.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselK0(x: Operand, /) -> Value:
    """TensorFlow's BesselK0.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselK0e(x: Operand, /) -> Value:
    """TensorFlow's BesselK0e.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselK1(x: Operand, /) -> Value:
    """TensorFlow's BesselK1.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselK1e(x: Operand, /) -> Value:
    """TensorFlow's BesselK1e.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselY0(x: Operand, /) -> Value:
    """TensorFlow's BesselY0.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def BesselY1(x: Operand, /) -> Value:
    """TensorFlow's BesselY1.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def Betainc(a: Operand, b: Operand, x: Operand, /) -> Value:
    """TensorFlow's Betainc.

    Operands: a (T), b (T), x (T).
    Results: z (T).
    T is one of f32, f64.
    """

def BiasAdd(value: Operand, bias: Operand, /, *, data_format: str = ...) -> Value:
    """TensorFlow's BiasAdd.

    Operands: value (T), bias (T).
    Attributes: data_format (string, default 'NHWC').
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    data_format is one of 'NHWC', 'NCHW'.
    """

def BiasAddGrad(out_backprop: Operand, /, *, data_format: str = ...) -> Value:
    """TensorFlow's BiasAddGrad.

    Operands: out_backprop (T).
    Attributes: data_format (string, default 'NHWC').
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    data_format is one of 'NHWC', 'NCHW'.
    """

def BiasAddV1(value: Operand, bias: Operand, /) -> Value:
    """TensorFlow's BiasAddV1.

    Operands: value (T), bias (T).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def Bincount(arr: Operand, size: Operand, weights: Operand, /) -> Value:
    """TensorFlow's Bincount.

    Operands: arr (i32), size (i32), weights (T).
    Results: bins (T).
    T is one of i32, i64, f32, f64.
    """

def Bitcast(input: Operand, /, *, type: DType | str) -> Value:
    """TensorFlow's Bitcast.

    Operands: input (T).
    Attributes: type (type, required).
    Results: output (type).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    type is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def BitwiseAnd(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's BitwiseAnd.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64.
    """

def BitwiseOr(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's BitwiseOr.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64.
    """

def BitwiseXor(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's BitwiseXor.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64.
    """

def BlockLSTM(seq_len_max: Operand, x: Operand, cs_prev: Operand, h_prev: Operand, w: Operand, wci: Operand, wcf: Operand, wco: Operand, b: Operand, /, *, forget_bias: float = ..., cell_clip: float = ..., use_peephole: bool = ...) -> tuple[Value, Value, Value, Value, Value, Value, Value]:
    """TensorFlow's BlockLSTM.

    Operands: seq_len_max (i64), x (T), cs_prev (T), h_prev (T), w (T), wci (T), wcf (T), wco
        (T), b (T).
    Attributes: forget_bias (float, default 1.0), cell_clip (float, default 3.0), use_peephole
        (bool, default False).
    Results: i (T), cs (T), f (T), o (T), ci (T), co (T), h (T).
    T is one of f16, f32.
    """

def BlockLSTMGrad(seq_len_max: Operand, x: Operand, cs_prev: Operand, h_prev: Operand, w: Operand, wci: Operand, wcf: Operand, wco: Operand, b: Operand, i: Operand, cs: Operand, f: Operand, o: Operand, ci: Operand, co: Operand, h: Operand, cs_grad: Operand, h_grad: Operand, /, *, use_peephole: bool) -> tuple[Value, Value, Value, Value, Value, Value, Value, Value]:
    """TensorFlow's BlockLSTMGrad.

    Operands: seq_len_max (i64), x (T), cs_prev (T), h_prev (T), w (T), wci (T), wcf (T), wco
        (T), b (T), i (T), cs (T), f (T), o (T), ci (T), co (T), h (T), cs_grad (T), h_grad (T).
    Attributes: use_peephole (bool, required).
    Results: x_grad (T), cs_prev_grad (T), h_prev_grad (T), w_grad (T), wci_grad (T), wcf_grad
        (T), wco_grad (T), b_grad (T).
    T is one of f16, f32.
    """

def BlockLSTMGradV2(seq_len_max: Operand, x: Operand, cs_prev: Operand, h_prev: Operand, w: Operand, wci: Operand, wcf: Operand, wco: Operand, b: Operand, i: Operand, cs: Operand, f: Operand, o: Operand, ci: Operand, co: Operand, h: Operand, cs_grad: Operand, h_grad: Operand, /, *, use_peephole: bool) -> tuple[Value, Value, Value, Value, Value, Value, Value, Value]:
    """TensorFlow's BlockLSTMGradV2.

    Operands: seq_len_max (i64), x (T), cs_prev (T), h_prev (T), w (T), wci (T), wcf (T), wco
        (T), b (T), i (T), cs (T), f (T), o (T), ci (T), co (T), h (T), cs_grad (T), h_grad (T).
    Attributes: use_peephole (bool, required).
    Results: x_grad (T), cs_prev_grad (T), h_prev_grad (T), w_grad (T), wci_grad (T), wcf_grad
        (T), wco_grad (T), b_grad (T).
    T is one of f16, f32.
    """

def BlockLSTMV2(seq_len_max: Operand, x: Operand, cs_prev: Operand, h_prev: Operand, w: Operand, wci: Operand, wcf: Operand, wco: Operand, b: Operand, /, *, cell_clip: float = ..., use_peephole: bool = ...) -> tuple[Value, Value, Value, Value, Value, Value, Value]:
    """TensorFlow's BlockLSTMV2.

    Operands: seq_len_max (i64), x (T), cs_prev (T), h_prev (T), w (T), wci (T), wcf (T), wco
        (T), b (T).
    Attributes: cell_clip (float, default 0.0), use_peephole (bool, default False).
    Results: i (T), cs (T), f (T), o (T), ci (T), co (T), h (T).
    T is one of f16, f32.
    """

def BroadcastArgs(s0: Operand, s1: Operand, /) -> Value:
    """TensorFlow's BroadcastArgs.

    Operands: s0 (T), s1 (T).
    Results: r0 (T).
    T is one of i32, i64.
    """

def BroadcastGradientArgs(s0: Operand, s1: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's BroadcastGradientArgs.

    Operands: s0 (T), s1 (T).
    Results: r0 (T), r1 (T).
    T is one of i32, i64.
    """

def BroadcastTo(input: Operand, shape: Operand, /) -> Value:
    """TensorFlow's BroadcastTo.

    Operands: input (T), shape (Tidx).
    Results: output (T).
    Tidx is one of i32, i64.
    """

def Bucketize(input: Operand, /, *, boundaries: Sequence[float]) -> Value:
    """TensorFlow's Bucketize.

    Operands: input (T).
    Attributes: boundaries (list(float), required).
    Results: output (i32).
    T is one of i32, i64, f32, f64.
    """

def CTCLoss(inputs: Operand, labels_indices: Operand, labels_values: Operand, sequence_length: Operand, /, *, preprocess_collapse_repeated: bool = ..., ctc_merge_repeated: bool = ..., ignore_longer_outputs_than_inputs: bool = ...) -> tuple[Value, Value]:
    """TensorFlow's CTCLoss.

    Operands: inputs (T), labels_indices (i64), labels_values (i32), sequence_length (i32).
    Attributes: preprocess_collapse_repeated (bool, default False), ctc_merge_repeated (bool,
        default True), ignore_longer_outputs_than_inputs (bool, default False).
    Results: loss (T), gradient (T).
    T is one of f32, f64.
    """

def CTCLossV2(inputs: Operand, labels_indices: Operand, labels_values: Operand, sequence_length: Operand, /, *, preprocess_collapse_repeated: bool = ..., ctc_merge_repeated: bool = ..., ignore_longer_outputs_than_inputs: bool = ...) -> tuple[Value, Value]:
    """TensorFlow's CTCLossV2.

    Operands: inputs (f32), labels_indices (i64), labels_values (i32), sequence_length (i32).
    Attributes: preprocess_collapse_repeated (bool, default False), ctc_merge_repeated (bool,
        default True), ignore_longer_outputs_than_inputs (bool, default False).
    Results: loss (f32), gradient (f32).
    """

def Cast(x: Operand, /, *, DstT: DType | str, Truncate: bool = ...) -> Value:
    """TensorFlow's Cast.

    Operands: x (SrcT).
    Attributes: DstT (type, required), Truncate (bool, default False).
    Results: y (DstT).
    """

def Ceil(x: Operand, /) -> Value:
    """TensorFlow's Ceil.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def CheckNumerics(tensor: Operand, /, *, message: str) -> Value:
    """TensorFlow's CheckNumerics.

    Operands: tensor (T).
    Attributes: message (string, required).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    """

def CheckNumericsV2(tensor: Operand, /, *, message: str) -> Value:
    """TensorFlow's CheckNumericsV2.

    Operands: tensor (T).
    Attributes: message (string, required).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    """

def Cholesky(input: Operand, /) -> Value:
    """TensorFlow's Cholesky.

    Operands: input (T).
    Results: output (T).
    T is one of f16, f32, f64, c64, c128.
    """

def CholeskyGrad(l: Operand, grad: Operand, /) -> Value:
    """TensorFlow's CholeskyGrad.

    Operands: l (T), grad (T).
    Results: output (T).
    T is one of f16, f32, f64.
    """

def ClipByValue(t: Operand, clip_value_min: Operand, clip_value_max: Operand, /) -> Value:
    """TensorFlow's ClipByValue.

    Operands: t (T), clip_value_min (T), clip_value_max (T).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def Complex(real: Operand, imag: Operand, /, *, Tout: DType | str = ...) -> Value:
    """TensorFlow's Complex.

    Operands: real (T), imag (T).
    Attributes: Tout (type, default 'c64').
    Results: out (Tout).
    T is one of f32, f64.
    Tout is one of c64, c128.
    """

def ComplexAbs(x: Operand, /, *, Tout: DType | str = ...) -> Value:
    """TensorFlow's ComplexAbs.

    Operands: x (T).
    Attributes: Tout (type, default 'f32').
    Results: y (Tout).
    T is one of c64, c128.
    Tout is one of f32, f64.
    """

def Concat(concat_dim: Operand, values: Sequence[Operand], /) -> Value:
    """TensorFlow's Concat.

    Operands: concat_dim (i32), values (list of T).
    Results: output (T).
    """

def ConcatOffset(concat_dim: Operand, shape: Sequence[Operand], /) -> tuple[Value, ...]:
    """TensorFlow's ConcatOffset.

    Operands: concat_dim (i32), shape (list of shape_type).
    Results: offset (list of shape_type).
    shape_type is one of i32, i64.
    """

def ConcatV2(values: Sequence[Operand], axis: Operand, /) -> Value:
    """TensorFlow's ConcatV2.

    Operands: values (list of T), axis (Tidx).
    Results: output (T).
    Tidx is one of i32, i64.
    """

def Conj(input: Operand, /) -> Value:
    """TensorFlow's Conj.

    Operands: input (T).
    Results: output (T).
    T is one of c64, c128.
    """

def ConjugateTranspose(x: Operand, perm: Operand, /) -> Value:
    """TensorFlow's ConjugateTranspose.

    Operands: x (T), perm (Tperm).
    Results: y (T).
    Tperm is one of i32, i64.
    """

def Conv(input: Operand, filter: Operand, /, *, strides: Sequence[int], padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ..., dilations: Sequence[int] = ..., batch_dims: int = ..., groups: int = ...) -> Value:
    """TensorFlow's Conv.

    Operands: input (T), filter (T).
    Attributes: strides (list(int), required), padding (string, required), explicit_paddings
        (list(int), default []), data_format (string, default 'CHANNELS_LAST'), dilations
        (list(int), default []), batch_dims (int, default 1), groups (int, default 1).
    Results: output (T).
    T is one of i32, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'CHANNELS_FIRST', 'CHANNELS_LAST'.
    """

def Conv2D(input: Operand, filter: Operand, /, *, strides: Sequence[int], use_cudnn_on_gpu: bool = ..., padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv2D.

    Operands: input (T), filter (T).
    Attributes: strides (list(int), required), use_cudnn_on_gpu (bool, default True), padding
        (string, required), explicit_paddings (list(int), default []), data_format (string,
        default 'NHWC'), dilations (list(int), default [1, 1, 1, 1]).
    Results: output (T).
    T is one of i32, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW'.
    """

def Conv2DBackpropFilter(input: Operand, filter_sizes: Operand, out_backprop: Operand, /, *, strides: Sequence[int], use_cudnn_on_gpu: bool = ..., padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv2DBackpropFilter.

    Operands: input (T), filter_sizes (i32), out_backprop (T).
    Attributes: strides (list(int), required), use_cudnn_on_gpu (bool, default True), padding
        (string, required), explicit_paddings (list(int), default []), data_format (string,
        default 'NHWC'), dilations (list(int), default [1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW'.
    """

def Conv2DBackpropFilterV2(input: Operand, filter: Operand, out_backprop: Operand, /, *, strides: Sequence[int], use_cudnn_on_gpu: bool = ..., padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv2DBackpropFilterV2.

    Operands: input (T), filter (T), out_backprop (T).
    Attributes: strides (list(int), required), use_cudnn_on_gpu (bool, default True), padding
        (string, required), explicit_paddings (list(int), default []), data_format (string,
        default 'NHWC'), dilations (list(int), default [1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW'.
    """

def Conv2DBackpropInput(input_sizes: Operand, filter: Operand, out_backprop: Operand, /, *, strides: Sequence[int], use_cudnn_on_gpu: bool = ..., padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv2DBackpropInput.

    Operands: input_sizes (i32), filter (T), out_backprop (T).
    Attributes: strides (list(int), required), use_cudnn_on_gpu (bool, default True), padding
        (string, required), explicit_paddings (list(int), default []), data_format (string,
        default 'NHWC'), dilations (list(int), default [1, 1, 1, 1]).
    Results: output (T).
    T is one of i32, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW'.
    """

def Conv2DBackpropInputV2(input: Operand, filter: Operand, out_backprop: Operand, /, *, strides: Sequence[int], use_cudnn_on_gpu: bool = ..., padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv2DBackpropInputV2.

    Operands: input (T), filter (T), out_backprop (T).
    Attributes: strides (list(int), required), use_cudnn_on_gpu (bool, default True), padding
        (string, required), explicit_paddings (list(int), default []), data_format (string,
        default 'NHWC'), dilations (list(int), default [1, 1, 1, 1]).
    Results: output (T).
    T is one of i32, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW'.
    """

def Conv3D(input: Operand, filter: Operand, /, *, strides: Sequence[int], padding: str, data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv3D.

    Operands: input (T), filter (T).
    Attributes: strides (list(int), required), padding (string, required), data_format (string,
        default 'NDHWC'), dilations (list(int), default [1, 1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NDHWC', 'NCDHW'.
    """

def Conv3DBackpropFilter(input: Operand, filter: Operand, out_backprop: Operand, /, *, strides: Sequence[int], padding: str, dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv3DBackpropFilter.

    Operands: input (T), filter (T), out_backprop (T).
    Attributes: strides (list(int), required), padding (string, required), dilations (list(int),
        default [1, 1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    """

def Conv3DBackpropFilterV2(input: Operand, filter_sizes: Operand, out_backprop: Operand, /, *, strides: Sequence[int], padding: str, data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv3DBackpropFilterV2.

    Operands: input (T), filter_sizes (i32), out_backprop (T).
    Attributes: strides (list(int), required), padding (string, required), data_format (string,
        default 'NDHWC'), dilations (list(int), default [1, 1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NDHWC', 'NCDHW'.
    """

def Conv3DBackpropInput(input: Operand, filter: Operand, out_backprop: Operand, /, *, strides: Sequence[int], padding: str, dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv3DBackpropInput.

    Operands: input (T), filter (T), out_backprop (T).
    Attributes: strides (list(int), required), padding (string, required), dilations (list(int),
        default [1, 1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    """

def Conv3DBackpropInputV2(input_sizes: Operand, filter: Operand, out_backprop: Operand, /, *, strides: Sequence[int], padding: str, data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's Conv3DBackpropInputV2.

    Operands: input_sizes (Tshape), filter (T), out_backprop (T).
    Attributes: strides (list(int), required), padding (string, required), data_format (string,
        default 'NDHWC'), dilations (list(int), default [1, 1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NDHWC', 'NCDHW'.
    Tshape is one of i32, i64.
    """

def Copy(input: Operand, /, *, tensor_name: str = ..., debug_ops_spec: Sequence[str] = ...) -> Value:
    """TensorFlow's Copy.

    Operands: input (T).
    Attributes: tensor_name (string, default ''), debug_ops_spec (list(string), default []).
    Results: output (T).
    """

def CopyHost(input: Operand, /, *, tensor_name: str = ..., debug_ops_spec: Sequence[str] = ...) -> Value:
    """TensorFlow's CopyHost.

    Operands: input (T).
    Attributes: tensor_name (string, default ''), debug_ops_spec (list(string), default []).
    Results: output (T).
    """

def Cos(x: Operand, /) -> Value:
    """TensorFlow's Cos.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Cosh(x: Operand, /) -> Value:
    """TensorFlow's Cosh.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def CropAndResize(image: Operand, boxes: Operand, box_ind: Operand, crop_size: Operand, /, *, method: str = ..., extrapolation_value: float = ...) -> Value:
    """TensorFlow's CropAndResize.

    Operands: image (T), boxes (f32), box_ind (i32), crop_size (i32).
    Attributes: method (string, default 'bilinear'), extrapolation_value (float, default 0.0).
    Results: crops (f32).
    T is one of i8, i16, i32, i64, u8, u16, f16, f32, f64.
    method is one of 'bilinear', 'nearest'.
    """

def CropAndResizeGradBoxes(grads: Operand, image: Operand, boxes: Operand, box_ind: Operand, /, *, method: str = ...) -> Value:
    """TensorFlow's CropAndResizeGradBoxes.

    Operands: grads (f32), image (T), boxes (f32), box_ind (i32).
    Attributes: method (string, default 'bilinear').
    Results: output (f32).
    T is one of i8, i16, i32, i64, u8, u16, f16, f32, f64.
    method is one of 'bilinear'.
    """

def CropAndResizeGradImage(grads: Operand, boxes: Operand, box_ind: Operand, image_size: Operand, /, *, T: DType | str, method: str = ...) -> Value:
    """TensorFlow's CropAndResizeGradImage.

    Operands: grads (f32), boxes (f32), box_ind (i32), image_size (i32).
    Attributes: T (type, required), method (string, default 'bilinear').
    Results: output (T).
    T is one of f16, f32, f64.
    method is one of 'bilinear', 'nearest'.
    """

def Cross(a: Operand, b: Operand, /) -> Value:
    """TensorFlow's Cross.

    Operands: a (T), b (T).
    Results: product (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def Cumprod(x: Operand, axis: Operand, /, *, exclusive: bool = ..., reverse: bool = ...) -> Value:
    """TensorFlow's Cumprod.

    Operands: x (T), axis (Tidx).
    Attributes: exclusive (bool, default False), reverse (bool, default False).
    Results: out (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tidx is one of i32, i64.
    """

def Cumsum(x: Operand, axis: Operand, /, *, exclusive: bool = ..., reverse: bool = ...) -> Value:
    """TensorFlow's Cumsum.

    Operands: x (T), axis (Tidx).
    Attributes: exclusive (bool, default False), reverse (bool, default False).
    Results: out (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tidx is one of i32, i64.
    """

def CumulativeLogsumexp(x: Operand, axis: Operand, /, *, exclusive: bool = ..., reverse: bool = ...) -> Value:
    """TensorFlow's CumulativeLogsumexp.

    Operands: x (T), axis (Tidx).
    Attributes: exclusive (bool, default False), reverse (bool, default False).
    Results: out (T).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    """

def DataFormatDimMap(x: Operand, /, *, src_format: str = ..., dst_format: str = ...) -> Value:
    """TensorFlow's DataFormatDimMap.

    Operands: x (T).
    Attributes: src_format (string, default 'NHWC'), dst_format (string, default 'NCHW').
    Results: y (T).
    T is one of i32, i64.
    """

def DataFormatVecPermute(x: Operand, /, *, src_format: str = ..., dst_format: str = ...) -> Value:
    """TensorFlow's DataFormatVecPermute.

    Operands: x (T).
    Attributes: src_format (string, default 'NHWC'), dst_format (string, default 'NCHW').
    Results: y (T).
    T is one of i32, i64.
    """

def Dawsn(x: Operand, /) -> Value:
    """TensorFlow's Dawsn.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def DebugGradientIdentity(input: Operand, /) -> Value:
    """TensorFlow's DebugGradientIdentity.

    Operands: input (T).
    Results: output (T).
    """

def DebugIdentity(input: Operand, /, *, device_name: str = ..., tensor_name: str = ..., debug_urls: Sequence[str] = ..., gated_grpc: bool = ...) -> Value:
    """TensorFlow's DebugIdentity.

    Operands: input (T).
    Attributes: device_name (string, default ''), tensor_name (string, default ''), debug_urls
        (list(string), default []), gated_grpc (bool, default False).
    Results: output (T).
    """

def DebugIdentityV2(input: Operand, /, *, tfdbg_context_id: str = ..., op_name: str = ..., output_slot: int = ..., tensor_debug_mode: int = ..., debug_urls: Sequence[str] = ..., circular_buffer_size: int = ..., tfdbg_run_id: str = ...) -> Value:
    """TensorFlow's DebugIdentityV2.

    Operands: input (T).
    Attributes: tfdbg_context_id (string, default ''), op_name (string, default ''), output_slot
        (int, default -1), tensor_debug_mode (int, default -1), debug_urls (list(string),
        default []), circular_buffer_size (int, default 1000), tfdbg_run_id (string, default
        '').
    Results: output (T).
    """

def DebugIdentityV3(input: Operand, /, *, device_name: str = ..., tensor_name: str = ..., io_of_node: str = ..., is_input: bool = ..., io_index: int = ..., debug_urls: Sequence[str] = ..., gated_grpc: bool = ...) -> Value:
    """TensorFlow's DebugIdentityV3.

    Operands: input (T).
    Attributes: device_name (string, default ''), tensor_name (string, default ''), io_of_node
        (string, default ''), is_input (bool, default False), io_index (int, default -1),
        debug_urls (list(string), default []), gated_grpc (bool, default False).
    Results: output (T).
    """

def DeepCopy(x: Operand, /) -> Value:
    """TensorFlow's DeepCopy.

    Operands: x (T).
    Results: y (T).
    """

def DenseBincount(input: Operand, size: Operand, weights: Operand, /, *, binary_output: bool = ...) -> Value:
    """TensorFlow's DenseBincount.

    Operands: input (Tidx), size (Tidx), weights (T).
    Attributes: binary_output (bool, default False).
    Results: output (T).
    Tidx is one of i32, i64.
    T is one of i32, i64, f32, f64.
    """

def DepthToSpace(input: Operand, /, *, block_size: int, data_format: str = ...) -> Value:
    """TensorFlow's DepthToSpace.

    Operands: input (T).
    Attributes: block_size (int, required), data_format (string, default 'NHWC').
    Results: output (T).
    data_format is one of 'NHWC', 'NCHW', 'NCHW_VECT_C'.
    """

def DepthwiseConv2dNative(input: Operand, filter: Operand, /, *, strides: Sequence[int], padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's DepthwiseConv2dNative.

    Operands: input (T), filter (T).
    Attributes: strides (list(int), required), padding (string, required), explicit_paddings
        (list(int), default []), data_format (string, default 'NHWC'), dilations (list(int),
        default [1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW'.
    """

def DepthwiseConv2dNativeBackpropFilter(input: Operand, filter_sizes: Operand, out_backprop: Operand, /, *, strides: Sequence[int], padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's DepthwiseConv2dNativeBackpropFilter.

    Operands: input (T), filter_sizes (i32), out_backprop (T).
    Attributes: strides (list(int), required), padding (string, required), explicit_paddings
        (list(int), default []), data_format (string, default 'NHWC'), dilations (list(int),
        default [1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW'.
    """

def DepthwiseConv2dNativeBackpropInput(input_sizes: Operand, filter: Operand, out_backprop: Operand, /, *, strides: Sequence[int], padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ..., dilations: Sequence[int] = ...) -> Value:
    """TensorFlow's DepthwiseConv2dNativeBackpropInput.

    Operands: input_sizes (i32), filter (T), out_backprop (T).
    Attributes: strides (list(int), required), padding (string, required), explicit_paddings
        (list(int), default []), data_format (string, default 'NHWC'), dilations (list(int),
        default [1, 1, 1, 1]).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW'.
    """

def Dequantize(input: Operand, min_range: Operand, max_range: Operand, /, *, mode: str = ..., narrow_range: bool = ..., axis: int = ..., dtype: DType | str = ...) -> Value:
    """TensorFlow's Dequantize.

    Operands: input (T), min_range (f32), max_range (f32).
    Attributes: mode (string, default 'MIN_COMBINED'), narrow_range (bool, default False), axis
        (int, default -1), dtype (type, default 'f32').
    Results: output (dtype).
    T is one of i8, i16, i32, u8, u16.
    mode is one of 'MIN_COMBINED', 'MIN_FIRST', 'SCALED'.
    dtype is one of bf16, f32.
    """

def Diag(diagonal: Operand, /) -> Value:
    """TensorFlow's Diag.

    Operands: diagonal (T).
    Results: output (T).
    T is one of i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def DiagPart(input: Operand, /) -> Value:
    """TensorFlow's DiagPart.

    Operands: input (T).
    Results: diagonal (T).
    T is one of i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def Digamma(x: Operand, /) -> Value:
    """TensorFlow's Digamma.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def Dilation2D(input: Operand, filter: Operand, /, *, strides: Sequence[int], rates: Sequence[int], padding: str) -> Value:
    """TensorFlow's Dilation2D.

    Operands: input (T), filter (T).
    Attributes: strides (list(int), required), rates (list(int), required), padding (string,
        required).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    """

def Dilation2DBackpropFilter(input: Operand, filter: Operand, out_backprop: Operand, /, *, strides: Sequence[int], rates: Sequence[int], padding: str) -> Value:
    """TensorFlow's Dilation2DBackpropFilter.

    Operands: input (T), filter (T), out_backprop (T).
    Attributes: strides (list(int), required), rates (list(int), required), padding (string,
        required).
    Results: filter_backprop (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    """

def Dilation2DBackpropInput(input: Operand, filter: Operand, out_backprop: Operand, /, *, strides: Sequence[int], rates: Sequence[int], padding: str) -> Value:
    """TensorFlow's Dilation2DBackpropInput.

    Operands: input (T), filter (T), out_backprop (T).
    Attributes: strides (list(int), required), rates (list(int), required), padding (string,
        required).
    Results: in_backprop (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    """

def Div(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Div.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def DivNoNan(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's DivNoNan.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Dropout(x: Operand, /, *, rate: float = ...) -> Value:
    """Zeroes each element with the probability `rate`, and scales the others to keep the mean.

    Operands: x (T).
    Attributes: rate (float, default 0.5).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def DynamicPartition(data: Operand, partitions: Operand, /, *, num_partitions: int) -> tuple[Value, ...]:
    """TensorFlow's DynamicPartition.

    Operands: data (T), partitions (i32).
    Attributes: num_partitions (int, required).
    Results: outputs (list of T).
    """

def DynamicStitch(indices: Sequence[Operand], data: Sequence[Operand], /) -> Value:
    """TensorFlow's DynamicStitch.

    Operands: indices (list of i32), data (list of T).
    Results: merged (T).
    """

def Eig(input: Operand, /, *, compute_v: bool = ..., Tout: DType | str) -> tuple[Value, Value]:
    """TensorFlow's Eig.

    Operands: input (T).
    Attributes: compute_v (bool, default True), Tout (type, required).
    Results: e (Tout), v (Tout).
    T is one of f32, f64, c64, c128.
    Tout is one of c64, c128.
    """

def Einsum(inputs: Sequence[Operand], /, *, equation: str) -> Value:
    """TensorFlow's Einsum.

    Operands: inputs (list of T).
    Attributes: equation (string, required).
    Results: output (T).
    """

def Elu(features: Operand, /) -> Value:
    """TensorFlow's Elu.

    Operands: features (T).
    Results: activations (T).
    T is one of f16, bf16, f32, f64.
    """

def EluGrad(gradients: Operand, outputs: Operand, /) -> Value:
    """TensorFlow's EluGrad.

    Operands: gradients (T), outputs (T).
    Results: backprops (T).
    T is one of f16, bf16, f32, f64.
    """

def Empty(shape: Operand, /, *, dtype: DType | str, init: bool = ...) -> Value:
    """TensorFlow's Empty.

    Operands: shape (i32).
    Attributes: dtype (type, required), init (bool, default False).
    Results: output (dtype).
    """

def EnsureShape(input: Operand, /, *, shape: Sequence[int] | None) -> Value:
    """TensorFlow's EnsureShape.

    Operands: input (T).
    Attributes: shape (shape, required).
    Results: output (T).
    """

def Equal(x: Operand, y: Operand, /, *, incompatible_shape_error: bool = ...) -> Value:
    """TensorFlow's Equal.

    Operands: x (T), y (T).
    Attributes: incompatible_shape_error (bool, default True).
    Results: z (bool).
    """

def Erf(x: Operand, /) -> Value:
    """TensorFlow's Erf.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def Erfc(x: Operand, /) -> Value:
    """TensorFlow's Erfc.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def Erfinv(x: Operand, /) -> Value:
    """TensorFlow's Erfinv.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def EuclideanNorm(input: Operand, reduction_indices: Operand = ..., /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's EuclideanNorm.

    Operands: input (T), reduction_indices (optional Tidx).
    Attributes: keep_dims (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tidx is one of i32, i64.
    """

def Exp(x: Operand, /) -> Value:
    """TensorFlow's Exp.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def ExpandDims(input: Operand, dim: Operand, /) -> Value:
    """TensorFlow's ExpandDims.

    Operands: input (T), dim (Tdim).
    Results: output (T).
    Tdim is one of i32, i64.
    """

def Expint(x: Operand, /) -> Value:
    """TensorFlow's Expint.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def Expm1(x: Operand, /) -> Value:
    """TensorFlow's Expm1.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def ExtractImagePatches(images: Operand, /, *, ksizes: Sequence[int], strides: Sequence[int], rates: Sequence[int], padding: str) -> Value:
    """TensorFlow's ExtractImagePatches.

    Operands: images (T).
    Attributes: ksizes (list(int), required), strides (list(int), required), rates (list(int),
        required), padding (string, required).
    Results: patches (T).
    T is one of bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    padding is one of 'SAME', 'VALID'.
    """

def ExtractVolumePatches(input: Operand, /, *, ksizes: Sequence[int], strides: Sequence[int], padding: str) -> Value:
    """TensorFlow's ExtractVolumePatches.

    Operands: input (T).
    Attributes: ksizes (list(int), required), strides (list(int), required), padding (string,
        required).
    Results: patches (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    """

def FFT(input: Operand, /) -> Value:
    """TensorFlow's FFT.

    Operands: input (Tcomplex).
    Results: output (Tcomplex).
    Tcomplex is one of c64, c128.
    """

def FFT2D(input: Operand, /) -> Value:
    """TensorFlow's FFT2D.

    Operands: input (Tcomplex).
    Results: output (Tcomplex).
    Tcomplex is one of c64, c128.
    """

def FFT3D(input: Operand, /) -> Value:
    """TensorFlow's FFT3D.

    Operands: input (Tcomplex).
    Results: output (Tcomplex).
    Tcomplex is one of c64, c128.
    """

def FFTND(input: Operand, fft_length: Operand, axes: Operand, /) -> Value:
    """TensorFlow's FFTND.

    Operands: input (Tcomplex), fft_length (i32), axes (i32).
    Results: output (Tcomplex).
    Tcomplex is one of c64, c128.
    """

def FakeQuantWithMinMaxArgs(inputs: Operand, /, *, min: float = ..., max: float = ..., num_bits: int = ..., narrow_range: bool = ...) -> Value:
    """TensorFlow's FakeQuantWithMinMaxArgs.

    Operands: inputs (f32).
    Attributes: min (float, default -6.0), max (float, default 6.0), num_bits (int, default 8),
        narrow_range (bool, default False).
    Results: outputs (f32).
    """

def FakeQuantWithMinMaxArgsGradient(gradients: Operand, inputs: Operand, /, *, min: float = ..., max: float = ..., num_bits: int = ..., narrow_range: bool = ...) -> Value:
    """TensorFlow's FakeQuantWithMinMaxArgsGradient.

    Operands: gradients (f32), inputs (f32).
    Attributes: min (float, default -6.0), max (float, default 6.0), num_bits (int, default 8),
        narrow_range (bool, default False).
    Results: backprops (f32).
    """

def FakeQuantWithMinMaxVars(inputs: Operand, min: Operand, max: Operand, /, *, num_bits: int = ..., narrow_range: bool = ...) -> Value:
    """TensorFlow's FakeQuantWithMinMaxVars.

    Operands: inputs (f32), min (f32), max (f32).
    Attributes: num_bits (int, default 8), narrow_range (bool, default False).
    Results: outputs (f32).
    """

def FakeQuantWithMinMaxVarsGradient(gradients: Operand, inputs: Operand, min: Operand, max: Operand, /, *, num_bits: int = ..., narrow_range: bool = ...) -> tuple[Value, Value, Value]:
    """TensorFlow's FakeQuantWithMinMaxVarsGradient.

    Operands: gradients (f32), inputs (f32), min (f32), max (f32).
    Attributes: num_bits (int, default 8), narrow_range (bool, default False).
    Results: backprops_wrt_input (f32), backprop_wrt_min (f32), backprop_wrt_max (f32).
    """

def FakeQuantWithMinMaxVarsPerChannel(inputs: Operand, min: Operand, max: Operand, /, *, num_bits: int = ..., narrow_range: bool = ...) -> Value:
    """TensorFlow's FakeQuantWithMinMaxVarsPerChannel.

    Operands: inputs (f32), min (f32), max (f32).
    Attributes: num_bits (int, default 8), narrow_range (bool, default False).
    Results: outputs (f32).
    """

def FakeQuantWithMinMaxVarsPerChannelGradient(gradients: Operand, inputs: Operand, min: Operand, max: Operand, /, *, num_bits: int = ..., narrow_range: bool = ...) -> tuple[Value, Value, Value]:
    """TensorFlow's FakeQuantWithMinMaxVarsPerChannelGradient.

    Operands: gradients (f32), inputs (f32), min (f32), max (f32).
    Attributes: num_bits (int, default 8), narrow_range (bool, default False).
    Results: backprops_wrt_input (f32), backprop_wrt_min (f32), backprop_wrt_max (f32).
    """

def Fill(dims: Operand, value: Operand, /) -> Value:
    """TensorFlow's Fill.

    Operands: dims (index_type), value (T).
    Results: output (T).
    index_type is one of i32, i64.
    """

def Floor(x: Operand, /) -> Value:
    """TensorFlow's Floor.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def FloorDiv(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's FloorDiv.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def FloorMod(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's FloorMod.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def FresnelCos(x: Operand, /) -> Value:
    """TensorFlow's FresnelCos.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def FresnelSin(x: Operand, /) -> Value:
    """TensorFlow's FresnelSin.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def FusedBatchNorm(x: Operand, scale: Operand, offset: Operand, mean: Operand, variance: Operand, /, *, epsilon: float = ..., exponential_avg_factor: float = ..., data_format: str = ..., is_training: bool = ...) -> tuple[Value, Value, Value, Value, Value]:
    """TensorFlow's FusedBatchNorm.

    Operands: x (T), scale (T), offset (T), mean (T), variance (T).
    Attributes: epsilon (float, default 9.999999747378752e-05), exponential_avg_factor (float,
        default 1.0), data_format (string, default 'NHWC'), is_training (bool, default True).
    Results: y (T), batch_mean (T), batch_variance (T), reserve_space_1 (T), reserve_space_2
        (T).
    T is one of f32.
    data_format is one of 'NHWC', 'NCHW'.
    """

def FusedBatchNormGrad(y_backprop: Operand, x: Operand, scale: Operand, reserve_space_1: Operand, reserve_space_2: Operand, /, *, epsilon: float = ..., data_format: str = ..., is_training: bool = ...) -> tuple[Value, Value, Value, Value, Value]:
    """TensorFlow's FusedBatchNormGrad.

    Operands: y_backprop (T), x (T), scale (T), reserve_space_1 (T), reserve_space_2 (T).
    Attributes: epsilon (float, default 9.999999747378752e-05), data_format (string, default
        'NHWC'), is_training (bool, default True).
    Results: x_backprop (T), scale_backprop (T), offset_backprop (T), reserve_space_3 (T),
        reserve_space_4 (T).
    T is one of f32.
    data_format is one of 'NHWC', 'NCHW'.
    """

def FusedBatchNormGradV2(y_backprop: Operand, x: Operand, scale: Operand, reserve_space_1: Operand, reserve_space_2: Operand, /, *, epsilon: float = ..., data_format: str = ..., is_training: bool = ...) -> tuple[Value, Value, Value, Value, Value]:
    """TensorFlow's FusedBatchNormGradV2.

    Operands: y_backprop (T), x (T), scale (f32), reserve_space_1 (U), reserve_space_2 (U).
    Attributes: epsilon (float, default 9.999999747378752e-05), data_format (string, default
        'NHWC'), is_training (bool, default True).
    Results: x_backprop (T), scale_backprop (U), offset_backprop (U), reserve_space_3 (U),
        reserve_space_4 (U).
    T is one of f16, bf16, f32.
    U is one of f32.
    data_format is one of 'NHWC', 'NCHW'.
    """

def FusedBatchNormGradV3(y_backprop: Operand, x: Operand, scale: Operand, reserve_space_1: Operand, reserve_space_2: Operand, reserve_space_3: Operand, /, *, epsilon: float = ..., data_format: str = ..., is_training: bool = ...) -> tuple[Value, Value, Value, Value, Value]:
    """TensorFlow's FusedBatchNormGradV3.

    Operands: y_backprop (T), x (T), scale (f32), reserve_space_1 (U), reserve_space_2 (U),
        reserve_space_3 (U).
    Attributes: epsilon (float, default 9.999999747378752e-05), data_format (string, default
        'NHWC'), is_training (bool, default True).
    Results: x_backprop (T), scale_backprop (U), offset_backprop (U), reserve_space_4 (U),
        reserve_space_5 (U).
    T is one of f16, bf16, f32.
    U is one of f32.
    data_format is one of 'NHWC', 'NCHW', 'NDHWC', 'NCDHW'.
    """

def FusedBatchNormV2(x: Operand, scale: Operand, offset: Operand, mean: Operand, variance: Operand, /, *, epsilon: float = ..., exponential_avg_factor: float = ..., data_format: str = ..., is_training: bool = ...) -> tuple[Value, Value, Value, Value, Value]:
    """TensorFlow's FusedBatchNormV2.

    Operands: x (T), scale (U), offset (U), mean (U), variance (U).
    Attributes: epsilon (float, default 9.999999747378752e-05), exponential_avg_factor (float,
        default 1.0), data_format (string, default 'NHWC'), is_training (bool, default True).
    Results: y (T), batch_mean (U), batch_variance (U), reserve_space_1 (U), reserve_space_2
        (U).
    T is one of f16, bf16, f32.
    U is one of f32.
    data_format is one of 'NHWC', 'NCHW'.
    """

def FusedBatchNormV3(x: Operand, scale: Operand, offset: Operand, mean: Operand, variance: Operand, /, *, epsilon: float = ..., exponential_avg_factor: float = ..., data_format: str = ..., is_training: bool = ...) -> tuple[Value, Value, Value, Value, Value, Value]:
    """TensorFlow's FusedBatchNormV3.

    Operands: x (T), scale (U), offset (U), mean (U), variance (U).
    Attributes: epsilon (float, default 9.999999747378752e-05), exponential_avg_factor (float,
        default 1.0), data_format (string, default 'NHWC'), is_training (bool, default True).
    Results: y (T), batch_mean (U), batch_variance (U), reserve_space_1 (U), reserve_space_2
        (U), reserve_space_3 (U).
    T is one of f16, bf16, f32.
    U is one of bf16, f32.
    data_format is one of 'NHWC', 'NCHW', 'NDHWC', 'NCDHW'.
    """

def FusedPadConv2D(input: Operand, paddings: Operand, filter: Operand, /, *, mode: str, strides: Sequence[int], padding: str) -> Value:
    """TensorFlow's FusedPadConv2D.

    Operands: input (T), paddings (i32), filter (T).
    Attributes: mode (string, required), strides (list(int), required), padding (string,
        required).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    mode is one of 'REFLECT', 'SYMMETRIC'.
    padding is one of 'SAME', 'VALID'.
    """

def FusedResizeAndPadConv2D(input: Operand, size: Operand, paddings: Operand, filter: Operand, /, *, resize_align_corners: bool = ..., mode: str, strides: Sequence[int], padding: str) -> Value:
    """TensorFlow's FusedResizeAndPadConv2D.

    Operands: input (T), size (i32), paddings (i32), filter (T).
    Attributes: resize_align_corners (bool, default False), mode (string, required), strides
        (list(int), required), padding (string, required).
    Results: output (T).
    T is one of f16, f32, f64.
    mode is one of 'REFLECT', 'SYMMETRIC'.
    padding is one of 'SAME', 'VALID'.
    """

def GRUBlockCell(x: Operand, h_prev: Operand, w_ru: Operand, w_c: Operand, b_ru: Operand, b_c: Operand, /) -> tuple[Value, Value, Value, Value]:
    """TensorFlow's GRUBlockCell.

    Operands: x (T), h_prev (T), w_ru (T), w_c (T), b_ru (T), b_c (T).
    Results: r (T), u (T), c (T), h (T).
    T is one of f32.
    """

def GRUBlockCellGrad(x: Operand, h_prev: Operand, w_ru: Operand, w_c: Operand, b_ru: Operand, b_c: Operand, r: Operand, u: Operand, c: Operand, d_h: Operand, /) -> tuple[Value, Value, Value, Value]:
    """TensorFlow's GRUBlockCellGrad.

    Operands: x (T), h_prev (T), w_ru (T), w_c (T), b_ru (T), b_c (T), r (T), u (T), c (T), d_h
        (T).
    Results: d_x (T), d_h_prev (T), d_c_bar (T), d_r_bar_u_bar (T).
    T is one of f32.
    """

def Gather(params: Operand, indices: Operand, /, *, validate_indices: bool = ...) -> Value:
    """TensorFlow's Gather.

    Operands: params (Tparams), indices (Tindices).
    Attributes: validate_indices (bool, default True).
    Results: output (Tparams).
    Tindices is one of i32, i64.
    """

def GatherNd(params: Operand, indices: Operand, /, *, bad_indices_policy: str = ...) -> Value:
    """TensorFlow's GatherNd.

    Operands: params (Tparams), indices (Tindices).
    Attributes: bad_indices_policy (string, default '').
    Results: output (Tparams).
    Tindices is one of i16, i32, i64.
    """

def GatherV2(params: Operand, indices: Operand, axis: Operand, /, *, batch_dims: int = ...) -> Value:
    """TensorFlow's GatherV2.

    Operands: params (Tparams), indices (Tindices), axis (Taxis).
    Attributes: batch_dims (int, default 0).
    Results: output (Tparams).
    Tindices is one of i16, i32, i64.
    Taxis is one of i32, i64.
    """

def Gelu(x: Operand, /, *, approximate: bool = ...) -> Value:
    """`x` times the normal distribution at `x`; with `approximate`, the form with tanh.

    Operands: x (T).
    Attributes: approximate (bool, default False).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def Greater(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Greater.

    Operands: x (T), y (T).
    Results: z (bool).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def GreaterEqual(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's GreaterEqual.

    Operands: x (T), y (T).
    Results: z (bool).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def GuaranteeConst(input: Operand, /) -> Value:
    """TensorFlow's GuaranteeConst.

    Operands: input (T).
    Results: output (T).
    """

def HSVToRGB(images: Operand, /) -> Value:
    """TensorFlow's HSVToRGB.

    Operands: images (T).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    """

def HistogramFixedWidth(values: Operand, value_range: Operand, nbins: Operand, /, *, dtype: DType | str = ...) -> Value:
    """TensorFlow's HistogramFixedWidth.

    Operands: values (T), value_range (T), nbins (i32).
    Attributes: dtype (type, default 'i32').
    Results: out (dtype).
    T is one of i32, i64, f32, f64.
    dtype is one of i32, i64.
    """

def IFFT(input: Operand, /) -> Value:
    """TensorFlow's IFFT.

    Operands: input (Tcomplex).
    Results: output (Tcomplex).
    Tcomplex is one of c64, c128.
    """

def IFFT2D(input: Operand, /) -> Value:
    """TensorFlow's IFFT2D.

    Operands: input (Tcomplex).
    Results: output (Tcomplex).
    Tcomplex is one of c64, c128.
    """

def IFFT3D(input: Operand, /) -> Value:
    """TensorFlow's IFFT3D.

    Operands: input (Tcomplex).
    Results: output (Tcomplex).
    Tcomplex is one of c64, c128.
    """

def IFFTND(input: Operand, fft_length: Operand, axes: Operand, /) -> Value:
    """TensorFlow's IFFTND.

    Operands: input (Tcomplex), fft_length (i32), axes (i32).
    Results: output (Tcomplex).
    Tcomplex is one of c64, c128.
    """

def IRFFT(input: Operand, fft_length: Operand, /, *, Treal: DType | str = ...) -> Value:
    """TensorFlow's IRFFT.

    Operands: input (Tcomplex), fft_length (i32).
    Attributes: Treal (type, default 'f32').
    Results: output (Treal).
    Treal is one of f32, f64.
    Tcomplex is one of c64, c128.
    """

def IRFFT2D(input: Operand, fft_length: Operand, /, *, Treal: DType | str = ...) -> Value:
    """TensorFlow's IRFFT2D.

    Operands: input (Tcomplex), fft_length (i32).
    Attributes: Treal (type, default 'f32').
    Results: output (Treal).
    Treal is one of f32, f64.
    Tcomplex is one of c64, c128.
    """

def IRFFT3D(input: Operand, fft_length: Operand, /, *, Treal: DType | str = ...) -> Value:
    """TensorFlow's IRFFT3D.

    Operands: input (Tcomplex), fft_length (i32).
    Attributes: Treal (type, default 'f32').
    Results: output (Treal).
    Treal is one of f32, f64.
    Tcomplex is one of c64, c128.
    """

def IRFFTND(input: Operand, fft_length: Operand, axes: Operand, /, *, Treal: DType | str = ...) -> Value:
    """TensorFlow's IRFFTND.

    Operands: input (Tcomplex), fft_length (i32), axes (i32).
    Attributes: Treal (type, default 'f32').
    Results: output (Treal).
    Treal is one of f32, f64.
    Tcomplex is one of c64, c128.
    """

def Identity(input: Operand, /) -> Value:
    """TensorFlow's Identity.

    Operands: input (T).
    Results: output (T).
    """

def IdentityN(input: Sequence[Operand], /) -> tuple[Value, ...]:
    """TensorFlow's IdentityN.

    Operands: input (list of T).
    Results: output (list of T).
    """

def Igamma(a: Operand, x: Operand, /) -> Value:
    """TensorFlow's Igamma.

    Operands: a (T), x (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64.
    """

def IgammaGradA(a: Operand, x: Operand, /) -> Value:
    """TensorFlow's IgammaGradA.

    Operands: a (T), x (T).
    Results: z (T).
    T is one of f32, f64.
    """

def Igammac(a: Operand, x: Operand, /) -> Value:
    """TensorFlow's Igammac.

    Operands: a (T), x (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64.
    """

def Imag(input: Operand, /, *, Tout: DType | str = ...) -> Value:
    """TensorFlow's Imag.

    Operands: input (T).
    Attributes: Tout (type, default 'f32').
    Results: output (Tout).
    T is one of c64, c128.
    Tout is one of f32, f64.
    """

def ImageProjectiveTransformV2(images: Operand, transforms: Operand, output_shape: Operand, /, *, interpolation: str, fill_mode: str = ...) -> Value:
    """TensorFlow's ImageProjectiveTransformV2.

    Operands: images (dtype), transforms (f32), output_shape (i32).
    Attributes: interpolation (string, required), fill_mode (string, default 'CONSTANT').
    Results: transformed_images (dtype).
    dtype is one of i32, i64, u8, f16, bf16, f32, f64.
    """

def ImageProjectiveTransformV3(images: Operand, transforms: Operand, output_shape: Operand, fill_value: Operand, /, *, interpolation: str, fill_mode: str = ...) -> Value:
    """TensorFlow's ImageProjectiveTransformV3.

    Operands: images (dtype), transforms (f32), output_shape (i32), fill_value (f32).
    Attributes: interpolation (string, required), fill_mode (string, default 'CONSTANT').
    Results: transformed_images (dtype).
    dtype is one of i32, i64, u8, f16, bf16, f32, f64.
    """

def InTopK(predictions: Operand, targets: Operand, /, *, k: int) -> Value:
    """TensorFlow's InTopK.

    Operands: predictions (f32), targets (T).
    Attributes: k (int, required).
    Results: precision (bool).
    T is one of i32, i64.
    """

def InTopKV2(predictions: Operand, targets: Operand, k: Operand, /) -> Value:
    """TensorFlow's InTopKV2.

    Operands: predictions (f32), targets (T), k (T).
    Results: precision (bool).
    T is one of i32, i64.
    """

def InplaceAdd(x: Operand, i: Operand, v: Operand, /) -> Value:
    """TensorFlow's InplaceAdd.

    Operands: x (T), i (i32), v (T).
    Results: y (T).
    """

def InplaceSub(x: Operand, i: Operand, v: Operand, /) -> Value:
    """TensorFlow's InplaceSub.

    Operands: x (T), i (i32), v (T).
    Results: y (T).
    """

def InplaceUpdate(x: Operand, i: Operand, v: Operand, /) -> Value:
    """TensorFlow's InplaceUpdate.

    Operands: x (T), i (i32), v (T).
    Results: y (T).
    """

def Inv(x: Operand, /) -> Value:
    """TensorFlow's Inv.

    Operands: x (T).
    Results: y (T).
    T is one of i8, i16, i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def InvGrad(y: Operand, dy: Operand, /) -> Value:
    """TensorFlow's InvGrad.

    Operands: y (T), dy (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Invert(x: Operand, /) -> Value:
    """TensorFlow's Invert.

    Operands: x (T).
    Results: y (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64.
    """

def InvertPermutation(x: Operand, /) -> Value:
    """TensorFlow's InvertPermutation.

    Operands: x (T).
    Results: y (T).
    T is one of i32, i64.
    """

def IsFinite(x: Operand, /) -> Value:
    """TensorFlow's IsFinite.

    Operands: x (T).
    Results: y (bool).
    T is one of f16, bf16, f32, f64.
    """

def IsInf(x: Operand, /) -> Value:
    """TensorFlow's IsInf.

    Operands: x (T).
    Results: y (bool).
    T is one of f16, bf16, f32, f64.
    """

def IsNan(x: Operand, /) -> Value:
    """TensorFlow's IsNan.

    Operands: x (T).
    Results: y (bool).
    T is one of f16, bf16, f32, f64.
    """

def L2Loss(t: Operand, /) -> Value:
    """TensorFlow's L2Loss.

    Operands: t (T).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    """

def LRN(input: Operand, /, *, depth_radius: int = ..., bias: float = ..., alpha: float = ..., beta: float = ...) -> Value:
    """TensorFlow's LRN.

    Operands: input (T).
    Attributes: depth_radius (int, default 5), bias (float, default 1.0), alpha (float, default
        1.0), beta (float, default 0.5).
    Results: output (T).
    T is one of f16, bf16, f32.
    """

def LRNGrad(input_grads: Operand, input_image: Operand, output_image: Operand, /, *, depth_radius: int = ..., bias: float = ..., alpha: float = ..., beta: float = ...) -> Value:
    """TensorFlow's LRNGrad.

    Operands: input_grads (T), input_image (T), output_image (T).
    Attributes: depth_radius (int, default 5), bias (float, default 1.0), alpha (float, default
        1.0), beta (float, default 0.5).
    Results: output (T).
    T is one of f16, bf16, f32.
    """

def LSTMBlockCell(x: Operand, cs_prev: Operand, h_prev: Operand, w: Operand, wci: Operand, wcf: Operand, wco: Operand, b: Operand, /, *, forget_bias: float = ..., cell_clip: float = ..., use_peephole: bool = ...) -> tuple[Value, Value, Value, Value, Value, Value, Value]:
    """TensorFlow's LSTMBlockCell.

    Operands: x (T), cs_prev (T), h_prev (T), w (T), wci (T), wcf (T), wco (T), b (T).
    Attributes: forget_bias (float, default 1.0), cell_clip (float, default 3.0), use_peephole
        (bool, default False).
    Results: i (T), cs (T), f (T), o (T), ci (T), co (T), h (T).
    T is one of f16, f32.
    """

def LSTMBlockCellGrad(x: Operand, cs_prev: Operand, h_prev: Operand, w: Operand, wci: Operand, wcf: Operand, wco: Operand, b: Operand, i: Operand, cs: Operand, f: Operand, o: Operand, ci: Operand, co: Operand, cs_grad: Operand, h_grad: Operand, /, *, use_peephole: bool) -> tuple[Value, Value, Value, Value, Value]:
    """TensorFlow's LSTMBlockCellGrad.

    Operands: x (T), cs_prev (T), h_prev (T), w (T), wci (T), wcf (T), wco (T), b (T), i (T), cs
        (T), f (T), o (T), ci (T), co (T), cs_grad (T), h_grad (T).
    Attributes: use_peephole (bool, required).
    Results: cs_prev_grad (T), dicfo (T), wci_grad (T), wcf_grad (T), wco_grad (T).
    T is one of f16, f32.
    """

def LayerNorm(x: Operand, scale: Operand, offset: Operand, /, *, epsilon: float = ...) -> Value:
    """Normalizes the last axis to a mean of 0 and a variance of 1, then scales and shifts it.

    Operands: x (T), scale (T), offset (T).
    Attributes: epsilon (float, default 1e-05).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def LeakyRelu(features: Operand, /, *, alpha: float = ...) -> Value:
    """TensorFlow's LeakyRelu.

    Operands: features (T).
    Attributes: alpha (float, default 0.20000000298023224).
    Results: activations (T).
    T is one of f16, bf16, f32, f64.
    """

def LeakyReluGrad(gradients: Operand, features: Operand, /, *, alpha: float = ...) -> Value:
    """TensorFlow's LeakyReluGrad.

    Operands: gradients (T), features (T).
    Attributes: alpha (float, default 0.20000000298023224).
    Results: backprops (T).
    T is one of f16, bf16, f32, f64.
    """

def LeftShift(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's LeftShift.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64.
    """

def Less(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Less.

    Operands: x (T), y (T).
    Results: z (bool).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def LessEqual(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's LessEqual.

    Operands: x (T), y (T).
    Results: z (bool).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def Lgamma(x: Operand, /) -> Value:
    """TensorFlow's Lgamma.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def LinSpace(start: Operand, stop: Operand, num: Operand, /) -> Value:
    """TensorFlow's LinSpace.

    Operands: start (T), stop (T), num (Tidx).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    """

def ListDiff(x: Operand, y: Operand, /, *, out_idx: DType | str = ...) -> tuple[Value, Value]:
    """TensorFlow's ListDiff.

    Operands: x (T), y (T).
    Attributes: out_idx (type, default 'i32').
    Results: out (T), idx (out_idx).
    out_idx is one of i32, i64.
    """

def Log(x: Operand, /) -> Value:
    """TensorFlow's Log.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Log1p(x: Operand, /) -> Value:
    """TensorFlow's Log1p.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def LogMatrixDeterminant(input: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's LogMatrixDeterminant.

    Operands: input (T).
    Results: sign (T), log_abs_determinant (T).
    T is one of f16, f32, f64, c64, c128.
    """

def LogSoftmax(logits: Operand, /) -> Value:
    """TensorFlow's LogSoftmax.

    Operands: logits (T).
    Results: logsoftmax (T).
    T is one of f16, bf16, f32, f64.
    """

def LogicalAnd(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's LogicalAnd.

    Operands: x (bool), y (bool).
    Results: z (bool).
    """

def LogicalNot(x: Operand, /) -> Value:
    """TensorFlow's LogicalNot.

    Operands: x (bool).
    Results: y (bool).
    """

def LogicalOr(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's LogicalOr.

    Operands: x (bool), y (bool).
    Results: z (bool).
    """

def LowerBound(sorted_inputs: Operand, values: Operand, /, *, out_type: DType | str = ...) -> Value:
    """TensorFlow's LowerBound.

    Operands: sorted_inputs (T), values (T).
    Attributes: out_type (type, default 'i32').
    Results: output (out_type).
    out_type is one of i32, i64.
    """

def Lu(input: Operand, /, *, output_idx_type: DType | str = ...) -> tuple[Value, Value]:
    """TensorFlow's Lu.

    Operands: input (T).
    Attributes: output_idx_type (type, default 'i32').
    Results: lu (T), p (output_idx_type).
    T is one of f16, f32, f64, c64, c128.
    output_idx_type is one of i32, i64.
    """

def MatMul(a: Operand, b: Operand, /, *, transpose_a: bool = ..., transpose_b: bool = ..., grad_a: bool = ..., grad_b: bool = ...) -> Value:
    """TensorFlow's MatMul.

    Operands: a (T), b (T).
    Attributes: transpose_a (bool, default False), transpose_b (bool, default False), grad_a
        (bool, default False), grad_b (bool, default False).
    Results: product (T).
    T is one of i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def MatrixBandPart(input: Operand, num_lower: Operand, num_upper: Operand, /) -> Value:
    """TensorFlow's MatrixBandPart.

    Operands: input (T), num_lower (Tindex), num_upper (Tindex).
    Results: band (T).
    Tindex is one of i32, i64.
    """

def MatrixDeterminant(input: Operand, /) -> Value:
    """TensorFlow's MatrixDeterminant.

    Operands: input (T).
    Results: output (T).
    T is one of f16, f32, f64, c64, c128.
    """

def MatrixDiag(diagonal: Operand, /) -> Value:
    """TensorFlow's MatrixDiag.

    Operands: diagonal (T).
    Results: output (T).
    """

def MatrixDiagPart(input: Operand, /) -> Value:
    """TensorFlow's MatrixDiagPart.

    Operands: input (T).
    Results: diagonal (T).
    """

def MatrixDiagPartV2(input: Operand, k: Operand, padding_value: Operand, /) -> Value:
    """TensorFlow's MatrixDiagPartV2.

    Operands: input (T), k (i32), padding_value (T).
    Results: diagonal (T).
    """

def MatrixDiagPartV3(input: Operand, k: Operand, padding_value: Operand, /, *, align: str = ...) -> Value:
    """TensorFlow's MatrixDiagPartV3.

    Operands: input (T), k (i32), padding_value (T).
    Attributes: align (string, default 'RIGHT_LEFT').
    Results: diagonal (T).
    align is one of 'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', 'RIGHT_RIGHT'.
    """

def MatrixDiagV2(diagonal: Operand, k: Operand, num_rows: Operand, num_cols: Operand, padding_value: Operand, /) -> Value:
    """TensorFlow's MatrixDiagV2.

    Operands: diagonal (T), k (i32), num_rows (i32), num_cols (i32), padding_value (T).
    Results: output (T).
    """

def MatrixDiagV3(diagonal: Operand, k: Operand, num_rows: Operand, num_cols: Operand, padding_value: Operand, /, *, align: str = ...) -> Value:
    """TensorFlow's MatrixDiagV3.

    Operands: diagonal (T), k (i32), num_rows (i32), num_cols (i32), padding_value (T).
    Attributes: align (string, default 'RIGHT_LEFT').
    Results: output (T).
    align is one of 'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', 'RIGHT_RIGHT'.
    """

def MatrixExponential(input: Operand, /) -> Value:
    """TensorFlow's MatrixExponential.

    Operands: input (T).
    Results: output (T).
    T is one of f16, f32, f64, c64, c128.
    """

def MatrixInverse(input: Operand, /, *, adjoint: bool = ...) -> Value:
    """TensorFlow's MatrixInverse.

    Operands: input (T).
    Attributes: adjoint (bool, default False).
    Results: output (T).
    T is one of f16, f32, f64, c64, c128.
    """

def MatrixLogarithm(input: Operand, /) -> Value:
    """TensorFlow's MatrixLogarithm.

    Operands: input (T).
    Results: output (T).
    T is one of c64, c128.
    """

def MatrixSetDiag(input: Operand, diagonal: Operand, /) -> Value:
    """TensorFlow's MatrixSetDiag.

    Operands: input (T), diagonal (T).
    Results: output (T).
    """

def MatrixSetDiagV2(input: Operand, diagonal: Operand, k: Operand, /) -> Value:
    """TensorFlow's MatrixSetDiagV2.

    Operands: input (T), diagonal (T), k (i32).
    Results: output (T).
    """

def MatrixSetDiagV3(input: Operand, diagonal: Operand, k: Operand, /, *, align: str = ...) -> Value:
    """TensorFlow's MatrixSetDiagV3.

    Operands: input (T), diagonal (T), k (i32).
    Attributes: align (string, default 'RIGHT_LEFT').
    Results: output (T).
    align is one of 'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', 'RIGHT_RIGHT'.
    """

def MatrixSolve(matrix: Operand, rhs: Operand, /, *, adjoint: bool = ...) -> Value:
    """TensorFlow's MatrixSolve.

    Operands: matrix (T), rhs (T).
    Attributes: adjoint (bool, default False).
    Results: output (T).
    T is one of f16, f32, f64, c64, c128.
    """

def MatrixSolveLs(matrix: Operand, rhs: Operand, l2_regularizer: Operand, /, *, fast: bool = ...) -> Value:
    """TensorFlow's MatrixSolveLs.

    Operands: matrix (T), rhs (T), l2_regularizer (f64).
    Attributes: fast (bool, default True).
    Results: output (T).
    T is one of f16, f32, f64, c64, c128.
    """

def MatrixSquareRoot(input: Operand, /) -> Value:
    """TensorFlow's MatrixSquareRoot.

    Operands: input (T).
    Results: output (T).
    T is one of f16, f32, f64, c64, c128.
    """

def MatrixTriangularSolve(matrix: Operand, rhs: Operand, /, *, lower: bool = ..., adjoint: bool = ...) -> Value:
    """TensorFlow's MatrixTriangularSolve.

    Operands: matrix (T), rhs (T).
    Attributes: lower (bool, default True), adjoint (bool, default False).
    Results: output (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Max(input: Operand, reduction_indices: Operand = ..., /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's Max.

    Operands: input (T), reduction_indices (optional Tidx).
    Attributes: keep_dims (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    """

def MaxPool(input: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ...) -> Value:
    """TensorFlow's MaxPool.

    Operands: input (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), explicit_paddings (list(int), default []), data_format (string, default
        'NHWC').
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW', 'NCHW_VECT_C'.
    """

def MaxPool3D(input: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = ...) -> Value:
    """TensorFlow's MaxPool3D.

    Operands: input (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), data_format (string, default 'NDHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NDHWC', 'NCDHW'.
    T is one of f16, bf16, f32.
    """

def MaxPool3DGrad(orig_input: Operand, orig_output: Operand, grad: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = ...) -> Value:
    """TensorFlow's MaxPool3DGrad.

    Operands: orig_input (TInput), orig_output (TInput), grad (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), data_format (string, default 'NDHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NDHWC', 'NCDHW'.
    T is one of f16, bf16, f32.
    TInput is one of f16, bf16, f32.
    """

def MaxPool3DGradGrad(orig_input: Operand, orig_output: Operand, grad: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = ...) -> Value:
    """TensorFlow's MaxPool3DGradGrad.

    Operands: orig_input (T), orig_output (T), grad (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), data_format (string, default 'NDHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NDHWC', 'NCDHW'.
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def MaxPoolGrad(orig_input: Operand, orig_output: Operand, grad: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, explicit_paddings: Sequence[int] = ..., data_format: str = ...) -> Value:
    """TensorFlow's MaxPoolGrad.

    Operands: orig_input (T), orig_output (T), grad (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), explicit_paddings (list(int), default []), data_format (string, default
        'NHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID', 'EXPLICIT'.
    data_format is one of 'NHWC', 'NCHW'.
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def MaxPoolGradGrad(orig_input: Operand, orig_output: Operand, grad: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = ...) -> Value:
    """TensorFlow's MaxPoolGradGrad.

    Operands: orig_input (T), orig_output (T), grad (T).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), data_format (string, default 'NHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NHWC', 'NCHW'.
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def MaxPoolGradGradV2(orig_input: Operand, orig_output: Operand, grad: Operand, ksize: Operand, strides: Operand, /, *, padding: str, data_format: str = ...) -> Value:
    """TensorFlow's MaxPoolGradGradV2.

    Operands: orig_input (T), orig_output (T), grad (T), ksize (i32), strides (i32).
    Attributes: padding (string, required), data_format (string, default 'NHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NHWC', 'NCHW'.
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def MaxPoolGradGradWithArgmax(input: Operand, grad: Operand, argmax: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, include_batch_in_index: bool = ...) -> Value:
    """TensorFlow's MaxPoolGradGradWithArgmax.

    Operands: input (T), grad (T), argmax (Targmax).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), include_batch_in_index (bool, default False).
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    Targmax is one of i32, i64.
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def MaxPoolGradV2(orig_input: Operand, orig_output: Operand, grad: Operand, ksize: Operand, strides: Operand, /, *, padding: str, data_format: str = ...) -> Value:
    """TensorFlow's MaxPoolGradV2.

    Operands: orig_input (T), orig_output (T), grad (T), ksize (i32), strides (i32).
    Attributes: padding (string, required), data_format (string, default 'NHWC').
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NHWC', 'NCHW'.
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def MaxPoolGradWithArgmax(input: Operand, grad: Operand, argmax: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], padding: str, include_batch_in_index: bool = ...) -> Value:
    """TensorFlow's MaxPoolGradWithArgmax.

    Operands: input (T), grad (T), argmax (Targmax).
    Attributes: ksize (list(int), required), strides (list(int), required), padding (string,
        required), include_batch_in_index (bool, default False).
    Results: output (T).
    padding is one of 'SAME', 'VALID'.
    Targmax is one of i32, i64.
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def MaxPoolV2(input: Operand, ksize: Operand, strides: Operand, /, *, padding: str, data_format: str = ...) -> Value:
    """TensorFlow's MaxPoolV2.

    Operands: input (T), ksize (i32), strides (i32).
    Attributes: padding (string, required), data_format (string, default 'NHWC').
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, f16, bf16, f32, f64.
    padding is one of 'SAME', 'VALID'.
    data_format is one of 'NHWC', 'NCHW', 'NCHW_VECT_C'.
    """

def MaxPoolWithArgmax(input: Operand, /, *, ksize: Sequence[int], strides: Sequence[int], Targmax: DType | str = ..., padding: str, include_batch_in_index: bool = ...) -> tuple[Value, Value]:
    """TensorFlow's MaxPoolWithArgmax.

    Operands: input (T).
    Attributes: ksize (list(int), required), strides (list(int), required), Targmax (type,
        default 'i64'), padding (string, required), include_batch_in_index (bool, default
        False).
    Results: output (T), argmax (Targmax).
    Targmax is one of i32, i64.
    padding is one of 'SAME', 'VALID'.
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def Maximum(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Maximum.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def Mean(input: Operand, reduction_indices: Operand = ..., /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's Mean.

    Operands: input (T), reduction_indices (optional Tidx).
    Attributes: keep_dims (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tidx is one of i32, i64.
    """

def Mfcc(spectrogram: Operand, sample_rate: Operand, /, *, upper_frequency_limit: float = ..., lower_frequency_limit: float = ..., filterbank_channel_count: int = ..., dct_coefficient_count: int = ...) -> Value:
    """TensorFlow's Mfcc.

    Operands: spectrogram (f32), sample_rate (i32).
    Attributes: upper_frequency_limit (float, default 4000.0), lower_frequency_limit (float,
        default 20.0), filterbank_channel_count (int, default 40), dct_coefficient_count (int,
        default 13).
    Results: output (f32).
    """

def Min(input: Operand, reduction_indices: Operand = ..., /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's Min.

    Operands: input (T), reduction_indices (optional Tidx).
    Attributes: keep_dims (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    """

def Minimum(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Minimum.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def MirrorPad(input: Operand, paddings: Operand, /, *, mode: str) -> Value:
    """TensorFlow's MirrorPad.

    Operands: input (T), paddings (Tpaddings).
    Attributes: mode (string, required).
    Results: output (T).
    Tpaddings is one of i32, i64.
    mode is one of 'REFLECT', 'SYMMETRIC'.
    """

def MirrorPadGrad(input: Operand, paddings: Operand, /, *, mode: str) -> Value:
    """TensorFlow's MirrorPadGrad.

    Operands: input (T), paddings (Tpaddings).
    Attributes: mode (string, required).
    Results: output (T).
    Tpaddings is one of i32, i64.
    mode is one of 'REFLECT', 'SYMMETRIC'.
    """

def Mod(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Mod.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i32, i64, f16, bf16, f32, f64.
    """

def Mul(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Mul.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def MulNoNan(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's MulNoNan.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Multinomial(logits: Operand, num_samples: Operand, /, *, seed: int = ..., seed2: int = ..., output_dtype: DType | str = ...) -> Value:
    """TensorFlow's Multinomial.

    Operands: logits (T), num_samples (i32).
    Attributes: seed (int, default 0), seed2 (int, default 0), output_dtype (type, default
        'i64').
    Results: output (output_dtype).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    output_dtype is one of i32, i64.
    """

def Ndtri(x: Operand, /) -> Value:
    """TensorFlow's Ndtri.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def Neg(x: Operand, /) -> Value:
    """TensorFlow's Neg.

    Operands: x (T).
    Results: y (T).
    T is one of i8, i16, i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def NextAfter(x1: Operand, x2: Operand, /) -> Value:
    """TensorFlow's NextAfter.

    Operands: x1 (T), x2 (T).
    Results: output (T).
    T is one of f32, f64.
    """

def NonMaxSuppression(boxes: Operand, scores: Operand, max_output_size: Operand, /, *, iou_threshold: float = ...) -> Value:
    """TensorFlow's NonMaxSuppression.

    Operands: boxes (f32), scores (f32), max_output_size (i32).
    Attributes: iou_threshold (float, default 0.5).
    Results: selected_indices (i32).
    """

def NonMaxSuppressionV2(boxes: Operand, scores: Operand, max_output_size: Operand, iou_threshold: Operand, /) -> Value:
    """TensorFlow's NonMaxSuppressionV2.

    Operands: boxes (T), scores (T), max_output_size (i32), iou_threshold (T_threshold).
    Results: selected_indices (i32).
    T is one of f16, f32.
    T_threshold is one of f16, f32.
    """

def NonMaxSuppressionV3(boxes: Operand, scores: Operand, max_output_size: Operand, iou_threshold: Operand, score_threshold: Operand, /) -> Value:
    """TensorFlow's NonMaxSuppressionV3.

    Operands: boxes (T), scores (T), max_output_size (i32), iou_threshold (T_threshold),
        score_threshold (T_threshold).
    Results: selected_indices (i32).
    T is one of f16, f32.
    T_threshold is one of f16, f32.
    """

def NonMaxSuppressionV4(boxes: Operand, scores: Operand, max_output_size: Operand, iou_threshold: Operand, score_threshold: Operand, /, *, pad_to_max_output_size: bool = ...) -> tuple[Value, Value]:
    """TensorFlow's NonMaxSuppressionV4.

    Operands: boxes (T), scores (T), max_output_size (i32), iou_threshold (T_threshold),
        score_threshold (T_threshold).
    Attributes: pad_to_max_output_size (bool, default False).
    Results: selected_indices (i32), valid_outputs (i32).
    T is one of f16, f32.
    T_threshold is one of f16, f32.
    """

def NonMaxSuppressionV5(boxes: Operand, scores: Operand, max_output_size: Operand, iou_threshold: Operand, score_threshold: Operand, soft_nms_sigma: Operand, /, *, pad_to_max_output_size: bool = ...) -> tuple[Value, Value, Value]:
    """TensorFlow's NonMaxSuppressionV5.

    Operands: boxes (T), scores (T), max_output_size (i32), iou_threshold (T), score_threshold
        (T), soft_nms_sigma (T).
    Attributes: pad_to_max_output_size (bool, default False).
    Results: selected_indices (i32), selected_scores (T), valid_outputs (i32).
    T is one of f16, f32.
    """

def NonMaxSuppressionWithOverlaps(overlaps: Operand, scores: Operand, max_output_size: Operand, overlap_threshold: Operand, score_threshold: Operand, /) -> Value:
    """TensorFlow's NonMaxSuppressionWithOverlaps.

    Operands: overlaps (f32), scores (f32), max_output_size (i32), overlap_threshold (f32),
        score_threshold (f32).
    Results: selected_indices (i32).
    """

def NotEqual(x: Operand, y: Operand, /, *, incompatible_shape_error: bool = ...) -> Value:
    """TensorFlow's NotEqual.

    Operands: x (T), y (T).
    Attributes: incompatible_shape_error (bool, default True).
    Results: z (bool).
    """

def NthElement(input: Operand, n: Operand, /, *, reverse: bool = ...) -> Value:
    """TensorFlow's NthElement.

    Operands: input (T), n (i32).
    Attributes: reverse (bool, default False).
    Results: values (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def OneHot(indices: Operand, depth: Operand, on_value: Operand, off_value: Operand, /, *, axis: int = ...) -> Value:
    """TensorFlow's OneHot.

    Operands: indices (TI), depth (i32), on_value (T), off_value (T).
    Attributes: axis (int, default -1).
    Results: output (T).
    TI is one of i8, i32, i64, u8.
    """

def OnesLike(x: Operand, /) -> Value:
    """TensorFlow's OnesLike.

    Operands: x (T).
    Results: y (T).
    T is one of bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def Pack(values: Sequence[Operand], /, *, axis: int = ...) -> Value:
    """TensorFlow's Pack.

    Operands: values (list of T).
    Attributes: axis (int, default 0).
    Results: output (T).
    """

def Pad(input: Operand, paddings: Operand, /) -> Value:
    """TensorFlow's Pad.

    Operands: input (T), paddings (Tpaddings).
    Results: output (T).
    Tpaddings is one of i32, i64.
    """

def PadV2(input: Operand, paddings: Operand, constant_values: Operand, /) -> Value:
    """TensorFlow's PadV2.

    Operands: input (T), paddings (Tpaddings), constant_values (T).
    Results: output (T).
    Tpaddings is one of i32, i64.
    """

def ParallelConcat(values: Sequence[Operand], /, *, shape: Sequence[int] | None) -> Value:
    """TensorFlow's ParallelConcat.

    Operands: values (list of T).
    Attributes: shape (shape, required).
    Results: output (T).
    """

def ParallelDynamicStitch(indices: Sequence[Operand], data: Sequence[Operand], /) -> Value:
    """TensorFlow's ParallelDynamicStitch.

    Operands: indices (list of i32), data (list of T).
    Results: merged (T).
    """

def PlaceholderWithDefault(input: Operand, /, *, shape: Sequence[int] | None) -> Value:
    """TensorFlow's PlaceholderWithDefault.

    Operands: input (dtype).
    Attributes: shape (shape, required).
    Results: output (dtype).
    """

def Polygamma(a: Operand, x: Operand, /) -> Value:
    """TensorFlow's Polygamma.

    Operands: a (T), x (T).
    Results: z (T).
    T is one of f32, f64.
    """

def PopulationCount(x: Operand, /) -> Value:
    """TensorFlow's PopulationCount.

    Operands: x (T).
    Results: y (u8).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64.
    """

def Pow(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Pow.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def PreventGradient(input: Operand, /, *, message: str = ...) -> Value:
    """TensorFlow's PreventGradient.

    Operands: input (T).
    Attributes: message (string, default '').
    Results: output (T).
    """

def Prod(input: Operand, reduction_indices: Operand = ..., /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's Prod.

    Operands: input (T), reduction_indices (optional Tidx).
    Attributes: keep_dims (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tidx is one of i32, i64.
    """

def Qr(input: Operand, /, *, full_matrices: bool = ...) -> tuple[Value, Value]:
    """TensorFlow's Qr.

    Operands: input (T).
    Attributes: full_matrices (bool, default False).
    Results: q (T), r (T).
    T is one of f16, f32, f64, c64, c128.
    """

def QuantizeAndDequantize(input: Operand, /, *, signed_input: bool = ..., num_bits: int = ..., range_given: bool = ..., input_min: float = ..., input_max: float = ...) -> Value:
    """TensorFlow's QuantizeAndDequantize.

    Operands: input (T).
    Attributes: signed_input (bool, default True), num_bits (int, default 8), range_given (bool,
        default False), input_min (float, default 0.0), input_max (float, default 0.0).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    """

def QuantizeAndDequantizeV2(input: Operand, input_min: Operand, input_max: Operand, /, *, signed_input: bool = ..., num_bits: int = ..., range_given: bool = ..., round_mode: str = ..., narrow_range: bool = ..., axis: int = ...) -> Value:
    """TensorFlow's QuantizeAndDequantizeV2.

    Operands: input (T), input_min (T), input_max (T).
    Attributes: signed_input (bool, default True), num_bits (int, default 8), range_given (bool,
        default False), round_mode (string, default 'HALF_TO_EVEN'), narrow_range (bool, default
        False), axis (int, default -1).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    round_mode is one of 'HALF_TO_EVEN', 'HALF_UP'.
    """

def QuantizeAndDequantizeV3(input: Operand, input_min: Operand, input_max: Operand, num_bits: Operand, /, *, signed_input: bool = ..., range_given: bool = ..., narrow_range: bool = ..., axis: int = ...) -> Value:
    """TensorFlow's QuantizeAndDequantizeV3.

    Operands: input (T), input_min (T), input_max (T), num_bits (i32).
    Attributes: signed_input (bool, default True), range_given (bool, default True),
        narrow_range (bool, default False), axis (int, default -1).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    """

def QuantizeAndDequantizeV4(input: Operand, input_min: Operand, input_max: Operand, /, *, signed_input: bool = ..., num_bits: int = ..., range_given: bool = ..., round_mode: str = ..., narrow_range: bool = ..., axis: int = ...) -> Value:
    """TensorFlow's QuantizeAndDequantizeV4.

    Operands: input (T), input_min (T), input_max (T).
    Attributes: signed_input (bool, default True), num_bits (int, default 8), range_given (bool,
        default False), round_mode (string, default 'HALF_TO_EVEN'), narrow_range (bool, default
        False), axis (int, default -1).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    round_mode is one of 'HALF_TO_EVEN', 'HALF_UP'.
    """

def QuantizeAndDequantizeV4Grad(gradients: Operand, input: Operand, input_min: Operand, input_max: Operand, /, *, axis: int = ...) -> tuple[Value, Value, Value]:
    """TensorFlow's QuantizeAndDequantizeV4Grad.

    Operands: gradients (T), input (T), input_min (T), input_max (T).
    Attributes: axis (int, default -1).
    Results: input_backprop (T), input_min_backprop (T), input_max_backprop (T).
    T is one of f16, bf16, f32, f64.
    """

def QuantizeV2(input: Operand, min_range: Operand, max_range: Operand, /, *, T: DType | str, mode: str = ..., round_mode: str = ..., narrow_range: bool = ..., axis: int = ..., ensure_minimum_range: float = ...) -> tuple[Value, Value, Value]:
    """TensorFlow's QuantizeV2.

    Operands: input (f32), min_range (f32), max_range (f32).
    Attributes: T (type, required), mode (string, default 'MIN_COMBINED'), round_mode (string,
        default 'HALF_AWAY_FROM_ZERO'), narrow_range (bool, default False), axis (int, default
        -1), ensure_minimum_range (float, default 0.009999999776482582).
    Results: output (T), output_min (f32), output_max (f32).
    T is one of i8, i16, i32, u8, u16.
    mode is one of 'MIN_COMBINED', 'MIN_FIRST', 'SCALED'.
    round_mode is one of 'HALF_AWAY_FROM_ZERO', 'HALF_TO_EVEN'.
    """

def RFFT(input: Operand, fft_length: Operand, /, *, Tcomplex: DType | str = ...) -> Value:
    """TensorFlow's RFFT.

    Operands: input (Treal), fft_length (i32).
    Attributes: Tcomplex (type, default 'c64').
    Results: output (Tcomplex).
    Treal is one of f32, f64.
    Tcomplex is one of c64, c128.
    """

def RFFT2D(input: Operand, fft_length: Operand, /, *, Tcomplex: DType | str = ...) -> Value:
    """TensorFlow's RFFT2D.

    Operands: input (Treal), fft_length (i32).
    Attributes: Tcomplex (type, default 'c64').
    Results: output (Tcomplex).
    Treal is one of f32, f64.
    Tcomplex is one of c64, c128.
    """

def RFFT3D(input: Operand, fft_length: Operand, /, *, Tcomplex: DType | str = ...) -> Value:
    """TensorFlow's RFFT3D.

    Operands: input (Treal), fft_length (i32).
    Attributes: Tcomplex (type, default 'c64').
    Results: output (Tcomplex).
    Treal is one of f32, f64.
    Tcomplex is one of c64, c128.
    """

def RFFTND(input: Operand, fft_length: Operand, axes: Operand, /, *, Tcomplex: DType | str = ...) -> Value:
    """TensorFlow's RFFTND.

    Operands: input (Treal), fft_length (i32), axes (i32).
    Attributes: Tcomplex (type, default 'c64').
    Results: output (Tcomplex).
    Treal is one of f32, f64.
    Tcomplex is one of c64, c128.
    """

def RGBToHSV(images: Operand, /) -> Value:
    """TensorFlow's RGBToHSV.

    Operands: images (T).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    """

def RaggedFillEmptyRows(value_rowids: Operand, values: Operand, nrows: Operand, default_value: Operand, /) -> tuple[Value, Value, Value, Value]:
    """TensorFlow's RaggedFillEmptyRows.

    Operands: value_rowids (i64), values (T), nrows (i64), default_value (T).
    Results: output_value_rowids (i64), output_values (T), empty_row_indicator (bool),
        reverse_index_map (i64).
    """

def RaggedFillEmptyRowsGrad(reverse_index_map: Operand, grad_values: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's RaggedFillEmptyRowsGrad.

    Operands: reverse_index_map (i64), grad_values (T).
    Results: d_values (T), d_default_value (T).
    """

def RaggedGather(params_nested_splits: Sequence[Operand], params_dense_values: Operand, indices: Operand, /, *, OUTPUT_RAGGED_RANK: int) -> tuple[Value, ...]:
    """TensorFlow's RaggedGather.

    Operands: params_nested_splits (list of Tsplits), params_dense_values (Tvalues), indices
        (Tindices).
    Attributes: OUTPUT_RAGGED_RANK (int, required).
    Results: output_nested_splits (list of Tsplits), output_dense_values (Tvalues).
    Tindices is one of i32, i64.
    Tsplits is one of i32, i64.
    """

def RaggedRange(starts: Operand, limits: Operand, deltas: Operand, /, *, Tsplits: DType | str = ...) -> tuple[Value, Value]:
    """TensorFlow's RaggedRange.

    Operands: starts (T), limits (T), deltas (T).
    Attributes: Tsplits (type, default 'i64').
    Results: rt_nested_splits (Tsplits), rt_dense_values (T).
    T is one of i32, i64, bf16, f32, f64.
    Tsplits is one of i32, i64.
    """

def RaggedTensorToSparse(rt_nested_splits: Sequence[Operand], rt_dense_values: Operand, /) -> tuple[Value, Value, Value]:
    """TensorFlow's RaggedTensorToSparse.

    Operands: rt_nested_splits (list of Tsplits), rt_dense_values (T).
    Results: sparse_indices (i64), sparse_values (T), sparse_dense_shape (i64).
    Tsplits is one of i32, i64.
    """

def RaggedTensorToTensor(shape: Operand, values: Operand, default_value: Operand, row_partition_tensors: Sequence[Operand], /, *, row_partition_types: Sequence[str]) -> Value:
    """TensorFlow's RaggedTensorToTensor.

    Operands: shape (Tshape), values (T), default_value (T), row_partition_tensors (list of
        Tindex).
    Attributes: row_partition_types (list(string), required).
    Results: result (T).
    Tindex is one of i32, i64.
    Tshape is one of i32, i64.
    """

def RandomShuffle(value: Operand, /, *, seed: int = ..., seed2: int = ...) -> Value:
    """TensorFlow's RandomShuffle.

    Operands: value (T).
    Attributes: seed (int, default 0), seed2 (int, default 0).
    Results: output (T).
    """

def RandomStandardNormal(shape: Operand, /, *, seed: int = ..., seed2: int = ..., dtype: DType | str) -> Value:
    """TensorFlow's RandomStandardNormal.

    Operands: shape (T).
    Attributes: seed (int, default 0), seed2 (int, default 0), dtype (type, required).
    Results: output (dtype).
    dtype is one of f16, bf16, f32, f64.
    T is one of i32, i64.
    """

def RandomUniform(shape: Operand, /, *, seed: int = ..., seed2: int = ..., dtype: DType | str) -> Value:
    """TensorFlow's RandomUniform.

    Operands: shape (T).
    Attributes: seed (int, default 0), seed2 (int, default 0), dtype (type, required).
    Results: output (dtype).
    dtype is one of f16, bf16, f32, f64.
    T is one of i32, i64.
    """

def RandomUniformInt(shape: Operand, minval: Operand, maxval: Operand, /, *, seed: int = ..., seed2: int = ...) -> Value:
    """TensorFlow's RandomUniformInt.

    Operands: shape (T), minval (Tout), maxval (Tout).
    Attributes: seed (int, default 0), seed2 (int, default 0).
    Results: output (Tout).
    Tout is one of i32, i64.
    T is one of i32, i64.
    """

def Range(start: Operand, limit: Operand, delta: Operand, /) -> Value:
    """TensorFlow's Range.

    Operands: start (Tidx), limit (Tidx), delta (Tidx).
    Results: output (Tidx).
    Tidx is one of i8, i16, i32, i64, u16, u32, u64, f16, bf16, f32, f64.
    """

def Rank(input: Operand, /) -> Value:
    """TensorFlow's Rank.

    Operands: input (T).
    Results: output (i32).
    """

def Real(input: Operand, /, *, Tout: DType | str = ...) -> Value:
    """TensorFlow's Real.

    Operands: input (T).
    Attributes: Tout (type, default 'f32').
    Results: output (Tout).
    T is one of c64, c128.
    Tout is one of f32, f64.
    """

def RealDiv(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's RealDiv.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def Reciprocal(x: Operand, /) -> Value:
    """TensorFlow's Reciprocal.

    Operands: x (T).
    Results: y (T).
    T is one of i8, i16, i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def ReciprocalGrad(y: Operand, dy: Operand, /) -> Value:
    """TensorFlow's ReciprocalGrad.

    Operands: y (T), dy (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Relu(features: Operand, /) -> Value:
    """TensorFlow's Relu.

    Operands: features (T).
    Results: activations (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def Relu6(features: Operand, /) -> Value:
    """TensorFlow's Relu6.

    Operands: features (T).
    Results: activations (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def Relu6Grad(gradients: Operand, features: Operand, /) -> Value:
    """TensorFlow's Relu6Grad.

    Operands: gradients (T), features (T).
    Results: backprops (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def ReluGrad(gradients: Operand, features: Operand, /) -> Value:
    """TensorFlow's ReluGrad.

    Operands: gradients (T), features (T).
    Results: backprops (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def Reshape(tensor: Operand, shape: Operand, /) -> Value:
    """TensorFlow's Reshape.

    Operands: tensor (T), shape (Tshape).
    Results: output (T).
    Tshape is one of i32, i64.
    """

def ResizeArea(images: Operand, size: Operand, /, *, align_corners: bool = ...) -> Value:
    """TensorFlow's ResizeArea.

    Operands: images (T), size (i32).
    Attributes: align_corners (bool, default False).
    Results: resized_images (f32).
    T is one of i8, i16, i32, i64, u8, u16, f16, bf16, f32, f64.
    """

def ResizeBicubic(images: Operand, size: Operand, /, *, align_corners: bool = ..., half_pixel_centers: bool = ...) -> Value:
    """TensorFlow's ResizeBicubic.

    Operands: images (T), size (i32).
    Attributes: align_corners (bool, default False), half_pixel_centers (bool, default False).
    Results: resized_images (f32).
    T is one of i8, i16, i32, i64, u8, u16, f16, bf16, f32, f64.
    """

def ResizeBicubicGrad(grads: Operand, original_image: Operand, /, *, align_corners: bool = ..., half_pixel_centers: bool = ...) -> Value:
    """TensorFlow's ResizeBicubicGrad.

    Operands: grads (f32), original_image (T).
    Attributes: align_corners (bool, default False), half_pixel_centers (bool, default False).
    Results: output (T).
    T is one of f32, f64.
    """

def ResizeBilinear(images: Operand, size: Operand, /, *, align_corners: bool = ..., half_pixel_centers: bool = ...) -> Value:
    """TensorFlow's ResizeBilinear.

    Operands: images (T), size (i32).
    Attributes: align_corners (bool, default False), half_pixel_centers (bool, default False).
    Results: resized_images (f32).
    T is one of i8, i16, i32, i64, u8, u16, f16, bf16, f32, f64.
    """

def ResizeBilinearGrad(grads: Operand, original_image: Operand, /, *, align_corners: bool = ..., half_pixel_centers: bool = ...) -> Value:
    """TensorFlow's ResizeBilinearGrad.

    Operands: grads (f32), original_image (T).
    Attributes: align_corners (bool, default False), half_pixel_centers (bool, default False).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    """

def ResizeNearestNeighbor(images: Operand, size: Operand, /, *, align_corners: bool = ..., half_pixel_centers: bool = ...) -> Value:
    """TensorFlow's ResizeNearestNeighbor.

    Operands: images (T), size (i32).
    Attributes: align_corners (bool, default False), half_pixel_centers (bool, default False).
    Results: resized_images (T).
    T is one of i8, i16, i32, i64, u8, u16, f16, bf16, f32, f64.
    """

def ResizeNearestNeighborGrad(grads: Operand, size: Operand, /, *, align_corners: bool = ..., half_pixel_centers: bool = ...) -> Value:
    """TensorFlow's ResizeNearestNeighborGrad.

    Operands: grads (T), size (i32).
    Attributes: align_corners (bool, default False), half_pixel_centers (bool, default False).
    Results: output (T).
    T is one of i8, i32, u8, f16, bf16, f32, f64.
    """

def Reverse(tensor: Operand, dims: Operand, /) -> Value:
    """TensorFlow's Reverse.

    Operands: tensor (T), dims (bool).
    Results: output (T).
    T is one of bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def ReverseSequence(input: Operand, seq_lengths: Operand, /, *, seq_dim: int, batch_dim: int = ...) -> Value:
    """TensorFlow's ReverseSequence.

    Operands: input (T), seq_lengths (Tlen).
    Attributes: seq_dim (int, required), batch_dim (int, default 0).
    Results: output (T).
    Tlen is one of i32, i64.
    """

def ReverseV2(tensor: Operand, axis: Operand, /) -> Value:
    """TensorFlow's ReverseV2.

    Operands: tensor (T), axis (Tidx).
    Results: output (T).
    Tidx is one of i32, i64.
    T is one of bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def RightShift(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's RightShift.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64.
    """

def Rint(x: Operand, /) -> Value:
    """TensorFlow's Rint.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def RmsNorm(x: Operand, scale: Operand, /, *, epsilon: float = ...) -> Value:
    """Divides the last axis by its root mean square, then scales it.

    Operands: x (T), scale (T).
    Attributes: epsilon (float, default 1e-06).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def Roll(input: Operand, shift: Operand, axis: Operand, /) -> Value:
    """TensorFlow's Roll.

    Operands: input (T), shift (Tshift), axis (Taxis).
    Results: output (T).
    Tshift is one of i32, i64.
    Taxis is one of i32, i64.
    """

def Round(x: Operand, /) -> Value:
    """TensorFlow's Round.

    Operands: x (T).
    Results: y (T).
    T is one of i8, i16, i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def Rsqrt(x: Operand, /) -> Value:
    """TensorFlow's Rsqrt.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def RsqrtGrad(y: Operand, dy: Operand, /) -> Value:
    """TensorFlow's RsqrtGrad.

    Operands: y (T), dy (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def ScaleAndTranslate(images: Operand, size: Operand, scale: Operand, translation: Operand, /, *, kernel_type: str = ..., antialias: bool = ...) -> Value:
    """TensorFlow's ScaleAndTranslate.

    Operands: images (T), size (i32), scale (f32), translation (f32).
    Attributes: kernel_type (string, default 'lanczos3'), antialias (bool, default True).
    Results: resized_images (f32).
    T is one of i8, i16, i32, i64, u8, u16, f16, bf16, f32, f64.
    """

def ScaleAndTranslateGrad(grads: Operand, original_image: Operand, scale: Operand, translation: Operand, /, *, kernel_type: str = ..., antialias: bool = ...) -> Value:
    """TensorFlow's ScaleAndTranslateGrad.

    Operands: grads (T), original_image (T), scale (f32), translation (f32).
    Attributes: kernel_type (string, default 'lanczos3'), antialias (bool, default True).
    Results: output (T).
    T is one of f32.
    """

def ScatterNd(indices: Operand, updates: Operand, shape: Operand, /, *, bad_indices_policy: str = ...) -> Value:
    """TensorFlow's ScatterNd.

    Operands: indices (Tindices), updates (T), shape (Tindices).
    Attributes: bad_indices_policy (string, default '').
    Results: output (T).
    Tindices is one of i16, i32, i64.
    """

def ScatterNdNonAliasingAdd(input: Operand, indices: Operand, updates: Operand, /, *, bad_indices_policy: str = ...) -> Value:
    """TensorFlow's ScatterNdNonAliasingAdd.

    Operands: input (T), indices (Tindices), updates (T).
    Attributes: bad_indices_policy (string, default '').
    Results: output (T).
    T is one of bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i32, i64.
    """

def SegmentMax(data: Operand, segment_ids: Operand, /) -> Value:
    """TensorFlow's SegmentMax.

    Operands: data (T), segment_ids (Tindices).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tindices is one of i32, i64.
    """

def SegmentMaxV2(data: Operand, segment_ids: Operand, num_segments: Operand, /) -> Value:
    """TensorFlow's SegmentMaxV2.

    Operands: data (T), segment_ids (Tindices), num_segments (Tnumsegments).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tindices is one of i32, i64.
    Tnumsegments is one of i32, i64.
    """

def SegmentMean(data: Operand, segment_ids: Operand, /) -> Value:
    """TensorFlow's SegmentMean.

    Operands: data (T), segment_ids (Tindices).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i32, i64.
    """

def SegmentMin(data: Operand, segment_ids: Operand, /) -> Value:
    """TensorFlow's SegmentMin.

    Operands: data (T), segment_ids (Tindices).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tindices is one of i32, i64.
    """

def SegmentMinV2(data: Operand, segment_ids: Operand, num_segments: Operand, /) -> Value:
    """TensorFlow's SegmentMinV2.

    Operands: data (T), segment_ids (Tindices), num_segments (Tnumsegments).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tindices is one of i32, i64.
    Tnumsegments is one of i32, i64.
    """

def SegmentProd(data: Operand, segment_ids: Operand, /) -> Value:
    """TensorFlow's SegmentProd.

    Operands: data (T), segment_ids (Tindices).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i32, i64.
    """

def SegmentProdV2(data: Operand, segment_ids: Operand, num_segments: Operand, /) -> Value:
    """TensorFlow's SegmentProdV2.

    Operands: data (T), segment_ids (Tindices), num_segments (Tnumsegments).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i32, i64.
    Tnumsegments is one of i32, i64.
    """

def SegmentSum(data: Operand, segment_ids: Operand, /) -> Value:
    """TensorFlow's SegmentSum.

    Operands: data (T), segment_ids (Tindices).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i32, i64.
    """

def SegmentSumV2(data: Operand, segment_ids: Operand, num_segments: Operand, /) -> Value:
    """TensorFlow's SegmentSumV2.

    Operands: data (T), segment_ids (Tindices), num_segments (Tnumsegments).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i32, i64.
    Tnumsegments is one of i32, i64.
    """

def Select(condition: Operand, t: Operand, e: Operand, /) -> Value:
    """TensorFlow's Select.

    Operands: condition (bool), t (T), e (T).
    Results: output (T).
    """

def SelectV2(condition: Operand, t: Operand, e: Operand, /) -> Value:
    """TensorFlow's SelectV2.

    Operands: condition (bool), t (T), e (T).
    Results: output (T).
    """

def SelfAdjointEig(input: Operand, /) -> Value:
    """TensorFlow's SelfAdjointEig.

    Operands: input (T).
    Results: output (T).
    T is one of f16, f32, f64.
    """

def SelfAdjointEigV2(input: Operand, /, *, compute_v: bool = ...) -> tuple[Value, Value]:
    """TensorFlow's SelfAdjointEigV2.

    Operands: input (T).
    Attributes: compute_v (bool, default True).
    Results: e (T), v (T).
    T is one of f16, f32, f64, c64, c128.
    """

def Selu(features: Operand, /) -> Value:
    """TensorFlow's Selu.

    Operands: features (T).
    Results: activations (T).
    T is one of f16, bf16, f32, f64.
    """

def SeluGrad(gradients: Operand, outputs: Operand, /) -> Value:
    """TensorFlow's SeluGrad.

    Operands: gradients (T), outputs (T).
    Results: backprops (T).
    T is one of f16, bf16, f32, f64.
    """

def Shape(input: Operand, /, *, out_type: DType | str = ...) -> Value:
    """TensorFlow's Shape.

    Operands: input (T).
    Attributes: out_type (type, default 'i32').
    Results: output (out_type).
    out_type is one of i32, i64.
    """

def ShapeN(input: Sequence[Operand], /, *, out_type: DType | str = ...) -> tuple[Value, ...]:
    """TensorFlow's ShapeN.

    Operands: input (list of T).
    Attributes: out_type (type, default 'i32').
    Results: output (list of out_type).
    out_type is one of i32, i64.
    """

def Sigmoid(x: Operand, /) -> Value:
    """TensorFlow's Sigmoid.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def SigmoidGrad(y: Operand, dy: Operand, /) -> Value:
    """TensorFlow's SigmoidGrad.

    Operands: y (T), dy (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Sign(x: Operand, /) -> Value:
    """TensorFlow's Sign.

    Operands: x (T).
    Results: y (T).
    T is one of i8, i16, i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def Sin(x: Operand, /) -> Value:
    """TensorFlow's Sin.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Sinh(x: Operand, /) -> Value:
    """TensorFlow's Sinh.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Size(input: Operand, /, *, out_type: DType | str = ...) -> Value:
    """TensorFlow's Size.

    Operands: input (T).
    Attributes: out_type (type, default 'i32').
    Results: output (out_type).
    out_type is one of i32, i64.
    """

def Slice(input: Operand, begin: Operand, size: Operand, /) -> Value:
    """TensorFlow's Slice.

    Operands: input (T), begin (Index), size (Index).
    Results: output (T).
    Index is one of i32, i64.
    """

def Snapshot(input: Operand, /) -> Value:
    """TensorFlow's Snapshot.

    Operands: input (T).
    Results: output (T).
    """

def Softmax(logits: Operand, /) -> Value:
    """TensorFlow's Softmax.

    Operands: logits (T).
    Results: softmax (T).
    T is one of f16, bf16, f32, f64.
    """

def SoftmaxCrossEntropyWithLogits(features: Operand, labels: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SoftmaxCrossEntropyWithLogits.

    Operands: features (T), labels (T).
    Results: loss (T), backprop (T).
    T is one of f16, bf16, f32, f64.
    """

def Softplus(features: Operand, /) -> Value:
    """TensorFlow's Softplus.

    Operands: features (T).
    Results: activations (T).
    T is one of f16, bf16, f32, f64.
    """

def SoftplusGrad(gradients: Operand, features: Operand, /) -> Value:
    """TensorFlow's SoftplusGrad.

    Operands: gradients (T), features (T).
    Results: backprops (T).
    T is one of f16, bf16, f32, f64.
    """

def Softsign(features: Operand, /) -> Value:
    """TensorFlow's Softsign.

    Operands: features (T).
    Results: activations (T).
    T is one of f16, bf16, f32, f64.
    """

def SoftsignGrad(gradients: Operand, features: Operand, /) -> Value:
    """TensorFlow's SoftsignGrad.

    Operands: gradients (T), features (T).
    Results: backprops (T).
    T is one of f16, bf16, f32, f64.
    """

def SpaceToBatch(input: Operand, paddings: Operand, /, *, block_size: int) -> Value:
    """TensorFlow's SpaceToBatch.

    Operands: input (T), paddings (Tpaddings).
    Attributes: block_size (int, required).
    Results: output (T).
    Tpaddings is one of i32, i64.
    """

def SpaceToBatchND(input: Operand, block_shape: Operand, paddings: Operand, /) -> Value:
    """TensorFlow's SpaceToBatchND.

    Operands: input (T), block_shape (Tblock_shape), paddings (Tpaddings).
    Results: output (T).
    Tblock_shape is one of i32, i64.
    Tpaddings is one of i32, i64.
    """

def SpaceToDepth(input: Operand, /, *, block_size: int, data_format: str = ...) -> Value:
    """TensorFlow's SpaceToDepth.

    Operands: input (T).
    Attributes: block_size (int, required), data_format (string, default 'NHWC').
    Results: output (T).
    data_format is one of 'NHWC', 'NCHW', 'NCHW_VECT_C'.
    """

def SparseAdd(a_indices: Operand, a_values: Operand, a_shape: Operand, b_indices: Operand, b_values: Operand, b_shape: Operand, thresh: Operand, /) -> tuple[Value, Value, Value]:
    """TensorFlow's SparseAdd.

    Operands: a_indices (i64), a_values (T), a_shape (i64), b_indices (i64), b_values (T),
        b_shape (i64), thresh (Treal).
    Results: sum_indices (i64), sum_values (T), sum_shape (i64).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Treal is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def SparseAddGrad(backprop_val_grad: Operand, a_indices: Operand, b_indices: Operand, sum_indices: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseAddGrad.

    Operands: backprop_val_grad (T), a_indices (i64), b_indices (i64), sum_indices (i64).
    Results: a_val_grad (T), b_val_grad (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def SparseConcat(indices: Sequence[Operand], values: Sequence[Operand], shapes: Sequence[Operand], /, *, concat_dim: int) -> tuple[Value, Value, Value]:
    """TensorFlow's SparseConcat.

    Operands: indices (list of i64), values (list of T), shapes (list of i64).
    Attributes: concat_dim (int, required).
    Results: output_indices (i64), output_values (T), output_shape (i64).
    """

def SparseDenseCwiseAdd(sp_indices: Operand, sp_values: Operand, sp_shape: Operand, dense: Operand, /) -> Value:
    """TensorFlow's SparseDenseCwiseAdd.

    Operands: sp_indices (i64), sp_values (T), sp_shape (i64), dense (T).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def SparseDenseCwiseDiv(sp_indices: Operand, sp_values: Operand, sp_shape: Operand, dense: Operand, /) -> Value:
    """TensorFlow's SparseDenseCwiseDiv.

    Operands: sp_indices (i64), sp_values (T), sp_shape (i64), dense (T).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def SparseDenseCwiseMul(sp_indices: Operand, sp_values: Operand, sp_shape: Operand, dense: Operand, /) -> Value:
    """TensorFlow's SparseDenseCwiseMul.

    Operands: sp_indices (i64), sp_values (T), sp_shape (i64), dense (T).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def SparseFillEmptyRows(indices: Operand, values: Operand, dense_shape: Operand, default_value: Operand, /) -> tuple[Value, Value, Value, Value]:
    """TensorFlow's SparseFillEmptyRows.

    Operands: indices (i64), values (T), dense_shape (i64), default_value (T).
    Results: output_indices (i64), output_values (T), empty_row_indicator (bool),
        reverse_index_map (i64).
    """

def SparseFillEmptyRowsGrad(reverse_index_map: Operand, grad_values: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseFillEmptyRowsGrad.

    Operands: reverse_index_map (i64), grad_values (T).
    Results: d_values (T), d_default_value (T).
    """

def SparseMatMul(a: Operand, b: Operand, /, *, transpose_a: bool = ..., transpose_b: bool = ..., a_is_sparse: bool = ..., b_is_sparse: bool = ...) -> Value:
    """TensorFlow's SparseMatMul.

    Operands: a (Ta), b (Tb).
    Attributes: transpose_a (bool, default False), transpose_b (bool, default False),
        a_is_sparse (bool, default False), b_is_sparse (bool, default False).
    Results: product (f32).
    Ta is one of bf16, f32.
    Tb is one of bf16, f32.
    """

def SparseReduceMax(input_indices: Operand, input_values: Operand, input_shape: Operand, reduction_axes: Operand, /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's SparseReduceMax.

    Operands: input_indices (i64), input_values (T), input_shape (i64), reduction_axes (i32).
    Attributes: keep_dims (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def SparseReduceSum(input_indices: Operand, input_values: Operand, input_shape: Operand, reduction_axes: Operand, /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's SparseReduceSum.

    Operands: input_indices (i64), input_values (T), input_shape (i64), reduction_axes (i32).
    Attributes: keep_dims (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def SparseReorder(input_indices: Operand, input_values: Operand, input_shape: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseReorder.

    Operands: input_indices (i64), input_values (T), input_shape (i64).
    Results: output_indices (i64), output_values (T).
    """

def SparseReshape(input_indices: Operand, input_shape: Operand, new_shape: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseReshape.

    Operands: input_indices (i64), input_shape (i64), new_shape (i64).
    Results: output_indices (i64), output_shape (i64).
    """

def SparseSegmentMean(data: Operand, indices: Operand, segment_ids: Operand, /, *, sparse_gradient: bool = ...) -> Value:
    """TensorFlow's SparseSegmentMean.

    Operands: data (T), indices (Tidx), segment_ids (Tsegmentids).
    Attributes: sparse_gradient (bool, default False).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentMeanGrad(grad: Operand, indices: Operand, segment_ids: Operand, output_dim0: Operand, /) -> Value:
    """TensorFlow's SparseSegmentMeanGrad.

    Operands: grad (T), indices (Tidx), segment_ids (Tsegmentids), output_dim0 (i32).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentMeanGradV2(grad: Operand, indices: Operand, segment_ids: Operand, dense_output_dim0: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseSegmentMeanGradV2.

    Operands: grad (T), indices (Tidx), segment_ids (Tsegmentids), dense_output_dim0 (i32).
    Results: output (T), sorted_unique_indices (Tidx).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentMeanWithNumSegments(data: Operand, indices: Operand, segment_ids: Operand, num_segments: Operand, /, *, sparse_gradient: bool = ...) -> Value:
    """TensorFlow's SparseSegmentMeanWithNumSegments.

    Operands: data (T), indices (Tidx), segment_ids (Tsegmentids), num_segments (Tnumsegments).
    Attributes: sparse_gradient (bool, default False).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tnumsegments is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentSqrtN(data: Operand, indices: Operand, segment_ids: Operand, /, *, sparse_gradient: bool = ...) -> Value:
    """TensorFlow's SparseSegmentSqrtN.

    Operands: data (T), indices (Tidx), segment_ids (Tsegmentids).
    Attributes: sparse_gradient (bool, default False).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentSqrtNGrad(grad: Operand, indices: Operand, segment_ids: Operand, output_dim0: Operand, /) -> Value:
    """TensorFlow's SparseSegmentSqrtNGrad.

    Operands: grad (T), indices (Tidx), segment_ids (Tsegmentids), output_dim0 (i32).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentSqrtNGradV2(grad: Operand, indices: Operand, segment_ids: Operand, dense_output_dim0: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseSegmentSqrtNGradV2.

    Operands: grad (T), indices (Tidx), segment_ids (Tsegmentids), dense_output_dim0 (i32).
    Results: output (T), sorted_unique_indices (Tidx).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentSqrtNWithNumSegments(data: Operand, indices: Operand, segment_ids: Operand, num_segments: Operand, /, *, sparse_gradient: bool = ...) -> Value:
    """TensorFlow's SparseSegmentSqrtNWithNumSegments.

    Operands: data (T), indices (Tidx), segment_ids (Tsegmentids), num_segments (Tnumsegments).
    Attributes: sparse_gradient (bool, default False).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tnumsegments is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentSum(data: Operand, indices: Operand, segment_ids: Operand, /, *, sparse_gradient: bool = ...) -> Value:
    """TensorFlow's SparseSegmentSum.

    Operands: data (T), indices (Tidx), segment_ids (Tsegmentids).
    Attributes: sparse_gradient (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentSumGrad(grad: Operand, indices: Operand, segment_ids: Operand, output_dim0: Operand, /) -> Value:
    """TensorFlow's SparseSegmentSumGrad.

    Operands: grad (T), indices (Tidx), segment_ids (Tsegmentids), output_dim0 (i32).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentSumGradV2(grad: Operand, indices: Operand, segment_ids: Operand, dense_output_dim0: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseSegmentSumGradV2.

    Operands: grad (T), indices (Tidx), segment_ids (Tsegmentids), dense_output_dim0 (i32).
    Results: output (T), sorted_unique_indices (Tidx).
    T is one of f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSegmentSumWithNumSegments(data: Operand, indices: Operand, segment_ids: Operand, num_segments: Operand, /, *, sparse_gradient: bool = ...) -> Value:
    """TensorFlow's SparseSegmentSumWithNumSegments.

    Operands: data (T), indices (Tidx), segment_ids (Tsegmentids), num_segments (Tnumsegments).
    Attributes: sparse_gradient (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tidx is one of i32, i64.
    Tnumsegments is one of i32, i64.
    Tsegmentids is one of i32, i64.
    """

def SparseSlice(indices: Operand, values: Operand, shape: Operand, start: Operand, size: Operand, /) -> tuple[Value, Value, Value]:
    """TensorFlow's SparseSlice.

    Operands: indices (i64), values (T), shape (i64), start (i64), size (i64).
    Results: output_indices (i64), output_values (T), output_shape (i64).
    """

def SparseSliceGrad(backprop_val_grad: Operand, input_indices: Operand, input_start: Operand, output_indices: Operand, /) -> Value:
    """TensorFlow's SparseSliceGrad.

    Operands: backprop_val_grad (T), input_indices (i64), input_start (i64), output_indices
        (i64).
    Results: val_grad (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def SparseSoftmax(sp_indices: Operand, sp_values: Operand, sp_shape: Operand, /) -> Value:
    """TensorFlow's SparseSoftmax.

    Operands: sp_indices (i64), sp_values (T), sp_shape (i64).
    Results: output (T).
    T is one of f16, f32, f64.
    """

def SparseSoftmaxCrossEntropyWithLogits(features: Operand, labels: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseSoftmaxCrossEntropyWithLogits.

    Operands: features (T), labels (Tlabels).
    Results: loss (T), backprop (T).
    T is one of f16, bf16, f32, f64.
    Tlabels is one of i32, i64.
    """

def SparseSparseMaximum(a_indices: Operand, a_values: Operand, a_shape: Operand, b_indices: Operand, b_values: Operand, b_shape: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseSparseMaximum.

    Operands: a_indices (i64), a_values (T), a_shape (i64), b_indices (i64), b_values (T),
        b_shape (i64).
    Results: output_indices (i64), output_values (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def SparseSparseMinimum(a_indices: Operand, a_values: Operand, a_shape: Operand, b_indices: Operand, b_values: Operand, b_shape: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's SparseSparseMinimum.

    Operands: a_indices (i64), a_values (T), a_shape (i64), b_indices (i64), b_values (T),
        b_shape (i64).
    Results: output_indices (i64), output_values (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def SparseTensorDenseAdd(a_indices: Operand, a_values: Operand, a_shape: Operand, b: Operand, /) -> Value:
    """TensorFlow's SparseTensorDenseAdd.

    Operands: a_indices (Tindices), a_values (T), a_shape (Tindices), b (T).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i32, i64.
    """

def SparseTensorDenseMatMul(a_indices: Operand, a_values: Operand, a_shape: Operand, b: Operand, /, *, adjoint_a: bool = ..., adjoint_b: bool = ...) -> Value:
    """TensorFlow's SparseTensorDenseMatMul.

    Operands: a_indices (Tindices), a_values (T), a_shape (i64), b (T).
    Attributes: adjoint_a (bool, default False), adjoint_b (bool, default False).
    Results: product (T).
    Tindices is one of i32, i64.
    """

def SparseToDense(sparse_indices: Operand, output_shape: Operand, sparse_values: Operand, default_value: Operand, /, *, validate_indices: bool = ...) -> Value:
    """TensorFlow's SparseToDense.

    Operands: sparse_indices (Tindices), output_shape (Tindices), sparse_values (T),
        default_value (T).
    Attributes: validate_indices (bool, default True).
    Results: dense (T).
    Tindices is one of i32, i64.
    """

def Spence(x: Operand, /) -> Value:
    """TensorFlow's Spence.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64.
    """

def Split(split_dim: Operand, value: Operand, /, *, num_split: int) -> tuple[Value, ...]:
    """TensorFlow's Split.

    Operands: split_dim (i32), value (T).
    Attributes: num_split (int, required).
    Results: output (list of T).
    """

def SplitV(value: Operand, size_splits: Operand, split_dim: Operand, /, *, num_split: int) -> tuple[Value, ...]:
    """TensorFlow's SplitV.

    Operands: value (T), size_splits (Tlen), split_dim (i32).
    Attributes: num_split (int, required).
    Results: output (list of T).
    Tlen is one of i8, i32, i64.
    """

def Sqrt(x: Operand, /) -> Value:
    """TensorFlow's Sqrt.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def SqrtGrad(y: Operand, dy: Operand, /) -> Value:
    """TensorFlow's SqrtGrad.

    Operands: y (T), dy (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Square(x: Operand, /) -> Value:
    """TensorFlow's Square.

    Operands: x (T).
    Results: y (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def SquaredDifference(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's SquaredDifference.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i32, i64, f16, bf16, f32, f64, c64, c128.
    """

def Squeeze(input: Operand, /, *, squeeze_dims: Sequence[int] = ...) -> Value:
    """TensorFlow's Squeeze.

    Operands: input (T).
    Attributes: squeeze_dims (list(int), default []).
    Results: output (T).
    """

def StatelessMultinomial(logits: Operand, num_samples: Operand, seed: Operand, /, *, output_dtype: DType | str = ...) -> Value:
    """TensorFlow's StatelessMultinomial.

    Operands: logits (T), num_samples (i32), seed (Tseed).
    Attributes: output_dtype (type, default 'i64').
    Results: output (output_dtype).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tseed is one of i32, i64.
    output_dtype is one of i32, i64.
    """

def StatelessRandomGetAlg() -> Value:
    """TensorFlow's StatelessRandomGetAlg.

    Results: alg (i32).
    """

def StatelessRandomGetKeyCounter(seed: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's StatelessRandomGetKeyCounter.

    Operands: seed (Tseed).
    Results: key (u64), counter (u64).
    Tseed is one of i32, i64.
    """

def StatelessRandomGetKeyCounterAlg(seed: Operand, /) -> tuple[Value, Value, Value]:
    """TensorFlow's StatelessRandomGetKeyCounterAlg.

    Operands: seed (Tseed).
    Results: key (u64), counter (u64), alg (i32).
    Tseed is one of i32, i64.
    """

def StatelessRandomNormal(shape: Operand, seed: Operand, /, *, dtype: DType | str = ...) -> Value:
    """TensorFlow's StatelessRandomNormal.

    Operands: shape (T), seed (Tseed).
    Attributes: dtype (type, default 'f32').
    Results: output (dtype).
    dtype is one of f16, bf16, f32, f64.
    T is one of i32, i64.
    Tseed is one of i32, i64.
    """

def StatelessRandomNormalV2(shape: Operand, key: Operand, counter: Operand, alg: Operand, /, *, dtype: DType | str = ...) -> Value:
    """TensorFlow's StatelessRandomNormalV2.

    Operands: shape (Tshape), key (u64), counter (u64), alg (i32).
    Attributes: dtype (type, default 'f32').
    Results: output (dtype).
    dtype is one of f16, bf16, f32, f64.
    Tshape is one of i32, i64.
    """

def StatelessRandomUniform(shape: Operand, seed: Operand, /, *, dtype: DType | str = ...) -> Value:
    """TensorFlow's StatelessRandomUniform.

    Operands: shape (T), seed (Tseed).
    Attributes: dtype (type, default 'f32').
    Results: output (dtype).
    dtype is one of f16, bf16, f32, f64.
    T is one of i32, i64.
    Tseed is one of i32, i64.
    """

def StatelessRandomUniformFullInt(shape: Operand, seed: Operand, /, *, dtype: DType | str = ...) -> Value:
    """TensorFlow's StatelessRandomUniformFullInt.

    Operands: shape (T), seed (Tseed).
    Attributes: dtype (type, default 'u64').
    Results: output (dtype).
    dtype is one of i32, i64, u32, u64.
    T is one of i32, i64.
    Tseed is one of i32, i64, u32, u64.
    """

def StatelessRandomUniformFullIntV2(shape: Operand, key: Operand, counter: Operand, alg: Operand, /, *, dtype: DType | str = ...) -> Value:
    """TensorFlow's StatelessRandomUniformFullIntV2.

    Operands: shape (Tshape), key (u64), counter (u64), alg (i32).
    Attributes: dtype (type, default 'u64').
    Results: output (dtype).
    dtype is one of i32, i64, u32, u64.
    Tshape is one of i32, i64.
    """

def StatelessRandomUniformInt(shape: Operand, seed: Operand, minval: Operand, maxval: Operand, /) -> Value:
    """TensorFlow's StatelessRandomUniformInt.

    Operands: shape (T), seed (Tseed), minval (dtype), maxval (dtype).
    Results: output (dtype).
    dtype is one of i32, i64.
    T is one of i32, i64.
    Tseed is one of i32, i64.
    """

def StatelessRandomUniformIntV2(shape: Operand, key: Operand, counter: Operand, alg: Operand, minval: Operand, maxval: Operand, /) -> Value:
    """TensorFlow's StatelessRandomUniformIntV2.

    Operands: shape (Tshape), key (u64), counter (u64), alg (i32), minval (dtype), maxval
        (dtype).
    Results: output (dtype).
    dtype is one of i32, i64, u32, u64.
    Tshape is one of i32, i64.
    """

def StatelessRandomUniformV2(shape: Operand, key: Operand, counter: Operand, alg: Operand, /, *, dtype: DType | str = ...) -> Value:
    """TensorFlow's StatelessRandomUniformV2.

    Operands: shape (Tshape), key (u64), counter (u64), alg (i32).
    Attributes: dtype (type, default 'f32').
    Results: output (dtype).
    dtype is one of f16, bf16, f32, f64.
    Tshape is one of i32, i64.
    """

def StatelessShuffle(value: Operand, key: Operand, counter: Operand, alg: Operand, /) -> Value:
    """TensorFlow's StatelessShuffle.

    Operands: value (T), key (u64), counter (u64), alg (i32).
    Results: output (T).
    """

def StatelessTruncatedNormal(shape: Operand, seed: Operand, /, *, dtype: DType | str = ...) -> Value:
    """TensorFlow's StatelessTruncatedNormal.

    Operands: shape (T), seed (Tseed).
    Attributes: dtype (type, default 'f32').
    Results: output (dtype).
    dtype is one of f16, bf16, f32, f64.
    T is one of i32, i64.
    Tseed is one of i32, i64.
    """

def StatelessTruncatedNormalV2(shape: Operand, key: Operand, counter: Operand, alg: Operand, /, *, dtype: DType | str = ...) -> Value:
    """TensorFlow's StatelessTruncatedNormalV2.

    Operands: shape (Tshape), key (u64), counter (u64), alg (i32).
    Attributes: dtype (type, default 'f32').
    Results: output (dtype).
    dtype is one of f16, bf16, f32, f64.
    Tshape is one of i32, i64.
    """

def StopGradient(input: Operand, /) -> Value:
    """TensorFlow's StopGradient.

    Operands: input (T).
    Results: output (T).
    """

def StridedSlice(input: Operand, begin: Operand, end: Operand, strides: Operand, /, *, begin_mask: int = ..., end_mask: int = ..., ellipsis_mask: int = ..., new_axis_mask: int = ..., shrink_axis_mask: int = ...) -> Value:
    """TensorFlow's StridedSlice.

    Operands: input (T), begin (Index), end (Index), strides (Index).
    Attributes: begin_mask (int, default 0), end_mask (int, default 0), ellipsis_mask (int,
        default 0), new_axis_mask (int, default 0), shrink_axis_mask (int, default 0).
    Results: output (T).
    Index is one of i16, i32, i64.
    """

def StridedSliceGrad(shape: Operand, begin: Operand, end: Operand, strides: Operand, dy: Operand, /, *, begin_mask: int = ..., end_mask: int = ..., ellipsis_mask: int = ..., new_axis_mask: int = ..., shrink_axis_mask: int = ...) -> Value:
    """TensorFlow's StridedSliceGrad.

    Operands: shape (Index), begin (Index), end (Index), strides (Index), dy (T).
    Attributes: begin_mask (int, default 0), end_mask (int, default 0), ellipsis_mask (int,
        default 0), new_axis_mask (int, default 0), shrink_axis_mask (int, default 0).
    Results: output (T).
    Index is one of i32, i64.
    """

def Sub(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Sub.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def Sum(input: Operand, reduction_indices: Operand = ..., /, *, keep_dims: bool = ...) -> Value:
    """TensorFlow's Sum.

    Operands: input (T), reduction_indices (optional Tidx).
    Attributes: keep_dims (bool, default False).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tidx is one of i32, i64.
    """

def Svd(input: Operand, /, *, compute_uv: bool = ..., full_matrices: bool = ...) -> tuple[Value, Value, Value]:
    """TensorFlow's Svd.

    Operands: input (T).
    Attributes: compute_uv (bool, default True), full_matrices (bool, default False).
    Results: s (T), u (T), v (T).
    T is one of f16, f32, f64, c64, c128.
    """

def Tan(x: Operand, /) -> Value:
    """TensorFlow's Tan.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Tanh(x: Operand, /) -> Value:
    """TensorFlow's Tanh.

    Operands: x (T).
    Results: y (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def TanhGrad(y: Operand, dy: Operand, /) -> Value:
    """TensorFlow's TanhGrad.

    Operands: y (T), dy (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def TensorScatterAdd(tensor: Operand, indices: Operand, updates: Operand, /, *, bad_indices_policy: str = ...) -> Value:
    """TensorFlow's TensorScatterAdd.

    Operands: tensor (T), indices (Tindices), updates (T).
    Attributes: bad_indices_policy (string, default '').
    Results: output (T).
    Tindices is one of i32, i64.
    """

def TensorScatterMax(tensor: Operand, indices: Operand, updates: Operand, /, *, bad_indices_policy: str = ...) -> Value:
    """TensorFlow's TensorScatterMax.

    Operands: tensor (T), indices (Tindices), updates (T).
    Attributes: bad_indices_policy (string, default '').
    Results: output (T).
    Tindices is one of i32, i64.
    """

def TensorScatterMin(tensor: Operand, indices: Operand, updates: Operand, /, *, bad_indices_policy: str = ...) -> Value:
    """TensorFlow's TensorScatterMin.

    Operands: tensor (T), indices (Tindices), updates (T).
    Attributes: bad_indices_policy (string, default '').
    Results: output (T).
    Tindices is one of i32, i64.
    """

def TensorScatterSub(tensor: Operand, indices: Operand, updates: Operand, /, *, bad_indices_policy: str = ...) -> Value:
    """TensorFlow's TensorScatterSub.

    Operands: tensor (T), indices (Tindices), updates (T).
    Attributes: bad_indices_policy (string, default '').
    Results: output (T).
    Tindices is one of i32, i64.
    """

def TensorScatterUpdate(tensor: Operand, indices: Operand, updates: Operand, /, *, bad_indices_policy: str = ...) -> Value:
    """TensorFlow's TensorScatterUpdate.

    Operands: tensor (T), indices (Tindices), updates (T).
    Attributes: bad_indices_policy (string, default '').
    Results: output (T).
    Tindices is one of i16, i32, i64, u16.
    """

def TensorStridedSliceUpdate(input: Operand, begin: Operand, end: Operand, strides: Operand, value: Operand, /, *, begin_mask: int = ..., end_mask: int = ..., ellipsis_mask: int = ..., new_axis_mask: int = ..., shrink_axis_mask: int = ...) -> Value:
    """TensorFlow's TensorStridedSliceUpdate.

    Operands: input (T), begin (Index), end (Index), strides (Index), value (T).
    Attributes: begin_mask (int, default 0), end_mask (int, default 0), ellipsis_mask (int,
        default 0), new_axis_mask (int, default 0), shrink_axis_mask (int, default 0).
    Results: output (T).
    Index is one of i32, i64.
    """

def Tile(input: Operand, multiples: Operand, /) -> Value:
    """TensorFlow's Tile.

    Operands: input (T), multiples (Tmultiples).
    Results: output (T).
    Tmultiples is one of i32, i64.
    """

def TileGrad(input: Operand, multiples: Operand, /) -> Value:
    """TensorFlow's TileGrad.

    Operands: input (T), multiples (i32).
    Results: output (T).
    """

def TopK(input: Operand, /, *, k: int, sorted: bool = ...) -> tuple[Value, Value]:
    """TensorFlow's TopK.

    Operands: input (T).
    Attributes: k (int, required), sorted (bool, default True).
    Results: values (T), indices (i32).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def TopKV2(input: Operand, k: Operand, /, *, sorted: bool = ..., index_type: DType | str = ...) -> tuple[Value, Value]:
    """TensorFlow's TopKV2.

    Operands: input (T), k (Tk).
    Attributes: sorted (bool, default True), index_type (type, default 'i32').
    Results: values (T), indices (index_type).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tk is one of i16, i32, i64.
    index_type is one of i16, i32, i64.
    """

def Transpose(x: Operand, perm: Operand, /) -> Value:
    """TensorFlow's Transpose.

    Operands: x (T), perm (Tperm).
    Results: y (T).
    Tperm is one of i32, i64.
    """

def TridiagonalMatMul(superdiag: Operand, maindiag: Operand, subdiag: Operand, rhs: Operand, /) -> Value:
    """TensorFlow's TridiagonalMatMul.

    Operands: superdiag (T), maindiag (T), subdiag (T), rhs (T).
    Results: output (T).
    T is one of f32, f64, c64, c128.
    """

def TridiagonalSolve(diagonals: Operand, rhs: Operand, /, *, partial_pivoting: bool = ..., perturb_singular: bool = ...) -> Value:
    """TensorFlow's TridiagonalSolve.

    Operands: diagonals (T), rhs (T).
    Attributes: partial_pivoting (bool, default True), perturb_singular (bool, default False).
    Results: output (T).
    T is one of f32, f64, c64, c128.
    """

def TruncateDiv(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's TruncateDiv.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def TruncateMod(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's TruncateMod.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of i32, i64, f16, bf16, f32, f64.
    """

def TruncatedNormal(shape: Operand, /, *, seed: int = ..., seed2: int = ..., dtype: DType | str) -> Value:
    """TensorFlow's TruncatedNormal.

    Operands: shape (T).
    Attributes: seed (int, default 0), seed2 (int, default 0), dtype (type, required).
    Results: output (dtype).
    dtype is one of f16, bf16, f32, f64.
    T is one of i32, i64.
    """

def Unique(x: Operand, /, *, out_idx: DType | str = ...) -> tuple[Value, Value]:
    """TensorFlow's Unique.

    Operands: x (T).
    Attributes: out_idx (type, default 'i32').
    Results: y (T), idx (out_idx).
    out_idx is one of i32, i64.
    """

def UniqueV2(x: Operand, axis: Operand, /, *, out_idx: DType | str = ...) -> tuple[Value, Value]:
    """TensorFlow's UniqueV2.

    Operands: x (T), axis (Taxis).
    Attributes: out_idx (type, default 'i32').
    Results: y (T), idx (out_idx).
    Taxis is one of i32, i64.
    out_idx is one of i32, i64.
    """

def UniqueWithCounts(x: Operand, /, *, out_idx: DType | str = ...) -> tuple[Value, Value, Value]:
    """TensorFlow's UniqueWithCounts.

    Operands: x (T).
    Attributes: out_idx (type, default 'i32').
    Results: y (T), idx (out_idx), count (out_idx).
    out_idx is one of i32, i64.
    """

def UniqueWithCountsV2(x: Operand, axis: Operand, /, *, out_idx: DType | str = ...) -> tuple[Value, Value, Value]:
    """TensorFlow's UniqueWithCountsV2.

    Operands: x (T), axis (Taxis).
    Attributes: out_idx (type, default 'i32').
    Results: y (T), idx (out_idx), count (out_idx).
    Taxis is one of i32, i64.
    out_idx is one of i32, i64.
    """

def Unpack(value: Operand, /, *, num: int, axis: int = ...) -> tuple[Value, ...]:
    """TensorFlow's Unpack.

    Operands: value (T).
    Attributes: num (int, required), axis (int, default 0).
    Results: output (list of T).
    """

def UnravelIndex(indices: Operand, dims: Operand, /) -> Value:
    """TensorFlow's UnravelIndex.

    Operands: indices (Tidx), dims (Tidx).
    Results: output (Tidx).
    Tidx is one of i32, i64.
    """

def UnsortedSegmentMax(data: Operand, segment_ids: Operand, num_segments: Operand, /) -> Value:
    """TensorFlow's UnsortedSegmentMax.

    Operands: data (T), segment_ids (Tindices), num_segments (Tnumsegments).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tindices is one of i32, i64.
    Tnumsegments is one of i32, i64.
    """

def UnsortedSegmentMin(data: Operand, segment_ids: Operand, num_segments: Operand, /) -> Value:
    """TensorFlow's UnsortedSegmentMin.

    Operands: data (T), segment_ids (Tindices), num_segments (Tnumsegments).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    Tindices is one of i32, i64.
    Tnumsegments is one of i32, i64.
    """

def UnsortedSegmentProd(data: Operand, segment_ids: Operand, num_segments: Operand, /) -> Value:
    """TensorFlow's UnsortedSegmentProd.

    Operands: data (T), segment_ids (Tindices), num_segments (Tnumsegments).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i32, i64.
    Tnumsegments is one of i32, i64.
    """

def UnsortedSegmentSum(data: Operand, segment_ids: Operand, num_segments: Operand, /) -> Value:
    """TensorFlow's UnsortedSegmentSum.

    Operands: data (T), segment_ids (Tindices), num_segments (Tnumsegments).
    Results: output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i16, i32, i64.
    Tnumsegments is one of i32, i64.
    """

def UpperBound(sorted_inputs: Operand, values: Operand, /, *, out_type: DType | str = ...) -> Value:
    """TensorFlow's UpperBound.

    Operands: sorted_inputs (T), values (T).
    Attributes: out_type (type, default 'i32').
    Results: output (out_type).
    out_type is one of i32, i64.
    """

def Where(input: Operand, /) -> Value:
    """TensorFlow's Where.

    Operands: input (T).
    Results: index (i64).
    T is one of bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    """

def Xdivy(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Xdivy.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def XlaBroadcastHelper(lhs: Operand, rhs: Operand, broadcast_dims: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's XlaBroadcastHelper.

    Operands: lhs (T), rhs (T), broadcast_dims (Tindices).
    Results: lhs_output (T), rhs_output (T).
    T is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128.
    Tindices is one of i32, i64.
    """

def XlaDynamicSlice(input: Operand, start_indices: Operand, size_indices: Operand, /) -> Value:
    """TensorFlow's XlaDynamicSlice.

    Operands: input (T), start_indices (Tindices), size_indices (Tindices).
    Results: output (T).
    Tindices is one of i32, i64.
    """

def XlaDynamicUpdateSlice(input: Operand, update: Operand, indices: Operand, /) -> Value:
    """TensorFlow's XlaDynamicUpdateSlice.

    Operands: input (T), update (T), indices (Tindices).
    Results: output (T).
    Tindices is one of i32, i64.
    """

def XlaEinsum(a: Operand, b: Operand, /, *, equation: str) -> Value:
    """TensorFlow's XlaEinsum.

    Operands: a (T), b (T).
    Attributes: equation (string, required).
    Results: product (T).
    T is one of bf16, f32, c64.
    """

def XlaKeyValueSort(keys: Operand, values: Operand, /) -> tuple[Value, Value]:
    """TensorFlow's XlaKeyValueSort.

    Operands: keys (K), values (V).
    Results: sorted_keys (K), sorted_values (V).
    K is one of i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64.
    """

def XlaOptimizationBarrier(input: Sequence[Operand], /) -> tuple[Value, ...]:
    """TensorFlow's XlaOptimizationBarrier.

    Operands: input (list of T).
    Results: output (list of T).
    """

def XlaPad(input: Operand, padding_value: Operand, padding_low: Operand, padding_high: Operand, padding_interior: Operand, /) -> Value:
    """TensorFlow's XlaPad.

    Operands: input (T), padding_value (T), padding_low (Tindices), padding_high (Tindices),
        padding_interior (Tindices).
    Results: output (T).
    Tindices is one of i32, i64.
    """

def XlaReducePrecision(operand: Operand, /, *, exponent_bits: int, mantissa_bits: int) -> Value:
    """TensorFlow's XlaReducePrecision.

    Operands: operand (T).
    Attributes: exponent_bits (int, required), mantissa_bits (int, required).
    Results: output (T).
    T is one of f16, bf16, f32, f64.
    """

def XlaRemoveDynamicDimensionSize(input: Operand, dim_index: Operand, /) -> Value:
    """TensorFlow's XlaRemoveDynamicDimensionSize.

    Operands: input (T), dim_index (i32).
    Results: output (T).
    """

def XlaRngBitGenerator(algorithm: Operand, initial_state: Operand, shape: Operand, /, *, dtype: DType | str = ...) -> tuple[Value, Value]:
    """TensorFlow's XlaRngBitGenerator.

    Operands: algorithm (i32), initial_state (u64), shape (Tshape).
    Attributes: dtype (type, default 'u64').
    Results: output_key (u64), output (dtype).
    dtype is one of i8, i32, i64, u8, u32, u64.
    Tshape is one of i32, i64.
    """

def XlaSetBound(input: Operand, bound: Operand, /) -> Value:
    """TensorFlow's XlaSetBound.

    Operands: input (i32), bound (i32).
    Results: output (i32).
    """

def XlaSetDynamicDimensionSize(input: Operand, dim_index: Operand, size: Operand, /) -> Value:
    """TensorFlow's XlaSetDynamicDimensionSize.

    Operands: input (T), dim_index (i32), size (i32).
    Results: output (T).
    """

def XlaSharding(input: Operand, /, *, sharding: str = ..., unspecified_dims: Sequence[int] = ...) -> Value:
    """TensorFlow's XlaSharding.

    Operands: input (T).
    Attributes: sharding (string, default ''), unspecified_dims (list(int), default []).
    Results: output (T).
    """

def XlaSort(input: Operand, /) -> Value:
    """TensorFlow's XlaSort.

    Operands: input (T).
    Results: output (T).
    """

def Xlog1py(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Xlog1py.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def Xlogy(x: Operand, y: Operand, /) -> Value:
    """TensorFlow's Xlogy.

    Operands: x (T), y (T).
    Results: z (T).
    T is one of f16, bf16, f32, f64, c64, c128.
    """

def ZerosLike(x: Operand, /) -> Value:
    """TensorFlow's ZerosLike.

    Operands: x (T).
    Results: y (T).
    """

def Zeta(x: Operand, q: Operand, /) -> Value:
    """TensorFlow's Zeta.

    Operands: x (T), q (T).
    Results: z (T).
    T is one of f32, f64.
    """
