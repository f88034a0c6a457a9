import colorsys

import numpy as np
from harness import Sample

RGB = np.array([[[0.9, 0.2, 0.4], [0.1, 0.7, 0.3], [0.5, 0.35, 0.8]]])
HSV = np.apply_along_axis(lambda pixel: colorsys.rgb_to_hsv(*pixel), -1, RGB)
NARROW, AMOUNT = RGB.astype(np.float32), np.array(0.3, np.float32)
MEAN = RGB.mean((0, 1))
SOFTENED = (RGB - MEAN) * 0.3 + MEAN


def to_rgb(hsv):
    return np.apply_along_axis(lambda pixel: colorsys.hsv_to_rgb(*pixel), -1, hsv)


SAMPLES = [
    Sample("RGBToHSV", RGB, expect=HSV),
    Sample("HSVToRGB", HSV, expect=RGB),
    Sample("AdjustHue", NARROW, AMOUNT, expect=to_rgb(np.add(HSV, [0.3, 0, 0]) % 1)),
    Sample("AdjustSaturation", NARROW, AMOUNT, expect=to_rgb(HSV * [1, 0.3, 1])),
    Sample("AdjustContrastv2", NARROW, AMOUNT, expect=SOFTENED),
    Sample("AdjustContrast", NARROW, AMOUNT, 0.4, 0.55, expect=SOFTENED.clip(0.4, 0.55)),
]
