"""Plain scikit-image: threshold, label, regionprops. As a script it prints a picture's blobs."""

import sys

import numpy as np
from PIL import Image
from skimage.color import rgb2gray
from skimage.filters import threshold_otsu
from skimage.measure import label, regionprops

PLACE = ("area", "centroid", "bbox")
SHAPE = (*PLACE, "perimeter", "euler_number", "moments_hu", "axis_major_length", "orientation")


def measure(pixels, properties=SHAPE):
    grey = rgb2gray(pixels) if pixels.ndim == 3 else pixels
    mask = grey > threshold_otsu(grey)
    regions = regionprops(label(~mask if mask[0].mean() > 0.5 else mask))
    least = max(25, mask.size / 10_000)
    return [[each[name] for name in properties] for each in regions if each.area >= least]


if __name__ == "__main__":
    print(measure(np.asarray(Image.open(sys.argv[1]))))
