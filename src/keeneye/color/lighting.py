"""Lighting compensation: the brightest part of a picture is taken to be white."""

import numpy as np

from keeneye.color.pictures import colours_of, thinned
from keeneye.color.spaces import rgb_to_ycbcr
from keeneye.media.pictures import PictureSource
from keeneye.media.pixels import RGB

_BRIGHTEST = 99  # a percentile of the luma
_MOST_GAIN = 1.5


def compensate_lighting(image: PictureSource) -> RGB:
    """The picture with each channel scaled so that its brightest 1% come out neutral."""
    rgb = colours_of(image)
    sample = thinned(rgb, 20_000)
    if not len(sample):
        return rgb.copy()
    luma = rgb_to_ycbcr(sample)[:, 0]
    white = sample[luma >= np.percentile(luma, _BRIGHTEST)].mean(axis=0) + 1
    gains = (white.mean() / white).clip(1 / _MOST_GAIN, _MOST_GAIN)
    curves = np.outer(gains, np.arange(256)).round().clip(0, 255).astype(np.uint8)
    return np.stack([curve[rgb[..., index]] for index, curve in enumerate(curves)], axis=-1)
