"""Resizing, cropping, warping and regrouping images: edges, kernels and errors."""

import numpy as np
import pytest
from harness import Sample, assert_close, normal, run

import gradc

IMAGE = np.ones((1, 2, 3, 1), np.float32)
BOX = [[0.0, 0.0, 1.0, 1.0]]


def row(*pixels, dtype=np.float32):
    return np.array(pixels, dtype).reshape(1, 1, -1, 1)


def pixels_of(sample):
    return sample.run()[0].reshape(-1)


def test_integer_images_are_interpolated_in_f32():
    resized = pixels_of(Sample("ResizeBilinear", row(255, 0, dtype=np.uint8), [1, 4]))
    assert resized.dtype == np.float32
    assert_close(resized, [255, 127.5, 0, 0])


def test_an_infinite_cotangent_reaches_only_the_pixels_that_were_read():
    sample = Sample("ResizeBilinearGrad", row(np.inf, 1), row(0, 0, 0, 0))
    assert_close(pixels_of(sample), [np.inf, 0, 1, 0])


def test_a_pixel_that_is_repeated_many_times_collects_every_cotangent():
    dy = normal(1, 1, 40, 1)
    sums = pixels_of(Sample("ResizeNearestNeighborGrad", dy, [1, 2]))
    assert_close(sums, dy.reshape(2, 20).sum(1))


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("lanczos1", [1.4831365, 3, 6.8897591]),
        ("lanczos3", [1.9136177, 2.8257823, 6.2305512]),
        ("lanczos5", [2.078428, 2.7593315, 6.1856308]),
        ("gaussian", [1.9063222, 3.1852007, 5.9408007]),
        ("box", [1, 3, 8]),
        ("triangle", [1.8076923, 3, 6.1612906]),
        ("keyscubic", [1.7785019, 2.9208584, 6.3238068]),
        ("mitchellcubic", [1.8719696, 3.0474586, 6.083601]),
    ],
)
def test_antialiased_kernels_match_tensorflow(kernel, expected):
    operands = row(1, 4, 2, 8, 5), [1, 3], [1, 0.7], [0, 0.1]
    assert_close(pixels_of(Sample("ScaleAndTranslate", *operands, kernel_type=kernel)), expected)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("CONSTANT", [9, 9, 9, 9, 1, 4, 2, 9, 9, 9, 9]),
        ("NEAREST", [1, 1, 1, 1, 1, 4, 2, 2, 2, 2, 2]),
        ("REFLECT", [2, 2, 4, 1, 1, 4, 2, 2, 4, 1, 1]),
        ("WRAP", [2, 2, 2, 2, 1, 4, 2, 1, 1, 1, 1]),
    ],
)
def test_fill_modes_match_tensorflow(mode, expected):
    operands = row(1, 4, 2), [[1, 0, -4, 0, 1, 0, 0, 0]], [1, 11], 9
    sample = Sample(
        "ImageProjectiveTransformV3", *operands, interpolation="NEAREST", fill_mode=mode
    )
    assert_close(pixels_of(sample), expected)


def test_a_crop_extrapolates_outside_the_image_and_reads_zeros_from_no_image():
    boxes, owners = [[0, 0.25, 0, 1.25]] * 2, np.array([0, 1], np.int32)
    sample = Sample("CropAndResize", row(1, 4, 2), boxes, owners, [1, 2], extrapolation_value=9)
    assert_close(pixels_of(sample), [2.5, 9, 0, 0])


def test_a_nearest_crop_does_not_change_with_its_box():
    operands = row(1, 4, 2), np.array([[0, 0.1, 0, 0.6]], np.float32), [0], [1, 2]
    sample = Sample("CropAndResize", *operands, method="nearest")
    crop, dimage, dboxes = run(gradc.grad(sample.module(), ["x0", "x1"]), *sample.inputs)
    assert_close(crop, row(1, 4))
    assert_close(dimage, row(1, 1, 0))
    assert_close(dboxes, np.zeros((1, 4)))


def test_black_and_gray_have_no_hue_and_a_finite_gradient():
    sample = Sample("RGBToHSV", np.array([[0.0, 0, 0], [0.5, 0.5, 0.5]]))
    hsv, gradient = run(gradc.grad(sample.module(), ["x0"]), *sample.inputs)
    assert_close(hsv, [[0, 0, 0], [0, 0, 0.5]])
    assert np.isfinite(gradient).all()


def test_packed_channels_move_together():
    x = np.arange(16, dtype=np.int8).reshape(1, 1, 2, 2, 4)
    (deep,) = Sample("SpaceToDepth", x, block_size=2, data_format="NCHW_VECT_C").run()
    assert_close(deep, x.reshape(1, 4, 1, 1, 4))


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (Sample("ResizeBilinear", IMAGE, [0, 2]), "needs a positive height and width"),
        (Sample("ResizeBilinear", IMAGE[:, :0], [2, 2]), "to have a row and a column"),
        (Sample("ResizeArea", IMAGE, np.array([2, 2], np.int32)), "'size' to be a constant"),
        (
            Sample("ResizeBicubic", IMAGE, [2, 2], align_corners=True, half_pixel_centers=True),
            "cannot have both",
        ),
        (Sample("CropAndResize", IMAGE, BOX, [1], [2, 2]), r"box_ind to be in \[0, 1\)"),
        (Sample("ScaleAndTranslate", IMAGE, [2, 2], [1, 0], [0, 0]), "needs a positive scale"),
        (Sample("SpaceToDepth", IMAGE, block_size=2), "2 does not divide 3"),
        (Sample("SpaceToBatchND", IMAGE, [2], [[-1, 1]]), "paddings that are not negative"),
        (Sample("RGBToHSV", IMAGE), "needs 3 channels"),
        (Sample("DataFormatDimMap", [4]), "cannot use axis 4"),
    ],
    ids=lambda case: getattr(case, "op", ""),
)
def test_errors(sample, message):
    with pytest.raises(gradc.Error, match=message):
        sample.module()
