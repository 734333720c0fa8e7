import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

from keeneye.shapes import MEASUREMENTS, find_blobs

ROWS, COLUMNS = np.mgrid[:200, :240] + 0.5


def disc(x, y, radius):
    return np.hypot(COLUMNS - x, ROWS - y) < radius


def test_a_washer_has_the_measurements_of_geometry():
    (blob,) = find_blobs(disc(130, 90, 60) & ~disc(130, 90, 20))
    assert blob.area == pytest.approx(np.pi * (60**2 - 20**2), rel=0.005)
    assert blob.perimeter == pytest.approx(2 * np.pi * 60, rel=0.01)
    assert blob.centre == pytest.approx((130, 90))
    assert (blob.box, blob.holes) == ((70, 30, 190, 150), 1)
    assert blob.circularity > 0.98
    assert blob.solidity == pytest.approx(8 / 9, abs=0.01)
    assert np.hypot(*(blob.outline - (130, 90)).T) == pytest.approx(60, abs=0.6)
    assert np.array_equal(blob.filled, disc(130, 90, 60)[30:150, 70:190])


@pytest.mark.parametrize("degrees", [0, 20, 45, -70])
def test_a_bar_measures_the_same_at_any_angle(degrees):
    turned = (COLUMNS - 120 + 1j * (ROWS - 100)) * np.exp(-1j * np.radians(degrees))
    (blob,) = find_blobs((abs(turned.real) < 80) & (abs(turned.imag) < 20))
    assert blob.perimeter == pytest.approx(400, rel=0.015)
    assert blob.angle == pytest.approx(degrees, abs=0.3)
    assert blob.elongation == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_random_regions_agree_with_regionprops(seed):
    mask = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(70, 90)), 1.5) > 0
    theirs = {region.bbox: region for region in measure.regionprops(measure.label(mask))}
    blobs = find_blobs(mask, min_area=0)
    assert len(blobs) == len(theirs)
    assert [blob.area for blob in blobs] == sorted((r.area for r in theirs.values()), reverse=True)
    for blob in blobs:
        left, top, right, bottom = blob.box
        region = theirs[top, left, bottom, right]
        assert blob.holes == 1 - region.euler_number
        assert blob.centre == pytest.approx(np.add(region.centroid[::-1], 0.5))
        assert blob.moments == pytest.approx(region.moments_central.T, rel=1e-6, abs=1e-4)
        assert blob.hu_moments[:6] == pytest.approx(region.moments_hu[:6], abs=1e-9)


def test_pinholes_are_filled_but_small_holes_count():
    mask = disc(120, 100, 90) & ~disc(100, 100, 4)
    mask[60, 120] = False
    (blob,) = find_blobs(mask)
    assert (blob.holes, blob.area) == (1, mask.sum() + 1)


def test_teeth_are_counted_only_when_looked_up(monkeypatch):
    (blob,) = find_blobs(disc(120, 100, 50))
    with monkeypatch.context() as patch:
        patch.delattr("keeneye.shapes.blob.count_on_outline")
        assert "teeth" in blob.measurements
        assert (blob.measurements["holes"], blob.to_record()["teeth"]) == (0, None)
    assert list(dict(blob.measurements)) == list(MEASUREMENTS)
    assert blob.measurements.get("mask") is None
