import numpy as np
import pytest
from scipy import ndimage

from keeneye.training import kernels

PICTURE = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)


@pytest.mark.parametrize("mirror_outside", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_paint_agrees_with_scipy(seed, mirror_outside):
    warp = np.eye(2, 3) + np.random.default_rng(seed).normal(0, [0.4, 0.4, 8], (2, 3))
    canvas = np.zeros((1, 50, 50, 3), np.uint8)
    places, warps = np.array([[0, 0, 0, 50, 50, 0, 40, 30]]), np.float32([[*warp.ravel(), 1e-6, 0]])
    kernels.paint(canvas, PICTURE.ravel(), places, warps, mirror_outside)
    y, x = np.mgrid[:50, :50] + 0.5
    u, v = np.tensordot(warp, [x, y, np.ones_like(x)], 1)
    shown = mirror_outside | ((u > 0) & (u < 40) & (v > 0) & (v < 30))
    for channel in range(3):
        plane = PICTURE[..., channel].astype(float)
        expected = ndimage.map_coordinates(plane, [v - 0.5, u - 0.5], order=1, mode="reflect")
        assert np.abs(canvas[0, ..., channel] - expected * shown).max() < 3


def test_an_oval_fills_the_ellipse_in_its_rectangle_even_past_the_canvas():
    canvas, white = np.zeros((1, 50, 50, 3), np.uint8), np.full(3, 255, np.uint8)
    places, warps = np.array([[0, -10, 5, 70, 45, 0, 1, 1]]), np.float32([[0] * 6 + [1, 1]])
    kernels.paint(canvas, white, places, warps, True)
    y, x = np.mgrid[:50, :50] + 0.5
    radius = np.hypot((x - 30) / 40, (y - 25) / 20)
    assert (canvas[0, radius < 0.85] == 255).all()
    assert not canvas[0, radius > 1.05].any()


@pytest.mark.parametrize(("extent", "blur"), [(24, 0), (12, 0), (24, 0.25), (30, -0.1)])
def test_develop_filters_then_picks_nearest_pixels(extent, blur):
    canvas, out = PICTURE[None, :, :30].copy(), np.empty((1, 24, 24, 3), np.uint8)
    looks = np.float32([[blur, blur, 0, 0, 1, 1, 1, 1, 1, 1, 0]])
    kernels.develop(canvas, np.array([extent]), looks, np.zeros(9999, np.float32), out)
    expected = PICTURE[:extent, :extent].astype(float)
    for axis in (0, 1):
        expected = ndimage.correlate1d(expected, [blur, 1 - 2 * blur, blur], axis, mode="nearest")
    nearest = ((np.arange(24) + 0.5) * extent / 24).astype(int)
    assert np.abs(out[0] - expected[nearest][:, nearest].clip(0, 255)).max() <= 1


def test_tanning_darkens_skin_and_leaves_teeth_and_sky():
    canvas = np.uint8([[[(220, 160, 130), (240, 240, 240), (90, 140, 220)]] * 3])
    out, looks = np.empty_like(canvas), np.float32([[0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0.5]])
    kernels.develop(canvas, np.array([3]), looks, np.zeros(99, np.float32), out)
    assert out[0, 1].tolist() == [[110, 80, 65], [240, 240, 240], [90, 140, 220]]
