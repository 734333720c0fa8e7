import numpy as np
import pytest
from PIL import Image, ImageOps

from keeneye.errors import MediaError, SettingError
from keeneye.shapes import find_blobs

ROWS, COLUMNS = np.mgrid[:240, :320]
LIGHTS = {
    "even": np.ones(ROWS.shape),
    "ramp": 0.2 + 0.8 * COLUMNS / 320,
    "lamp": 0.3 + 0.7 * np.exp(-((COLUMNS - 100) ** 2 + (ROWS - 100) ** 2) / 9000),
    "vignette": 1 - ((COLUMNS - 160) ** 2 + (ROWS - 120) ** 2) / 55_000,
}


def disc(x, y, radius):
    return np.hypot(COLUMNS - x, ROWS - y) < radius


PARTS = [disc(90, 130, 50) & ~disc(90, 130, 20), disc(250, 60, 35), disc(260, 190, 18)]
AREAS = [part.sum() for part in PARTS]
ALL = np.any(PARTS, axis=0)


def photo(values, noise=0):
    grain = np.random.default_rng(0).normal(0, noise, np.shape(values))
    return (values + grain).round().clip(0, 255).astype(np.uint8)


def areas(picture, **options):
    return [blob.area for blob in find_blobs(picture, **options)]


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize(("ground", "part"), [(220, 60), (50, 220)])
def test_parts_are_found_under_uneven_light(light, ground, part):
    picture = photo(np.where(ALL, part, ground) * LIGHTS[light], noise=3)
    assert areas(picture) == pytest.approx(AREAS, rel=0.02)


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("noise", [0, 3, 15])
def test_an_empty_belt_has_no_blobs(light, noise):
    assert find_blobs(photo(200 * LIGHTS[light], noise), teeth=noise == 3) == []


def test_heavy_noise():
    assert areas(photo(np.where(ALL, 70, 170), noise=20)) == pytest.approx(AREAS, rel=0.04)


def test_dark_light_and_coloured_parts_together():
    picture = np.full((240, 320, 3), 128, np.uint8)
    # The last is as bright as the ground.
    for part, colour in zip(PARTS, [10, 250, (170, 107, 128)], strict=True):
        picture[part] = colour
    assert areas(picture) == AREAS


def test_a_tray_full_of_parts():
    tray = np.hypot(COLUMNS % 20 - 10, ROWS % 20 - 10) < 7
    assert areas(photo(np.where(tray, 40, 200) * LIGHTS["ramp"], 2)) == [tray.sum() / 192] * 192


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize(
    "mask",
    [disc(160, 120, 175), disc(0, 0, 150), (abs(COLUMNS - 160) < 157) & (abs(ROWS - 120) < 117)],
    ids=["over most of the border", "in a corner", "nearly all"],
)
def test_silhouettes_that_touch_or_fill_the_picture(mask, inverted):
    assert areas(photo(255 * (mask ^ inverted))) == [mask.sum()]


def test_a_line_round_the_picture_is_not_its_background():
    inner = Image.fromarray(photo(np.where(ALL, 40, 240)))
    assert areas(ImageOps.expand(inner, 2, fill=0)) == AREAS


def test_a_glint_is_not_a_hole():
    picture = photo(np.where(ALL, 40, 240))
    picture[92:94, 75:105] = 170
    assert [blob.holes for blob in find_blobs(picture)] == [1, 0, 0]


def test_transparency_is_background_whatever_it_hides():
    picture = np.random.default_rng(0).integers(0, 256, (240, 320, 4), np.uint8)
    picture[..., 3] = 255 * ALL
    assert areas(picture) == AREAS


@pytest.mark.parametrize("mode", ["1", "P", "LA", "RGBA", "CMYK", "I;16"])
def test_every_mode_gives_the_same_blobs(mode):
    assert areas(Image.fromarray(photo(255 * ~ALL)).convert(mode)) == AREAS


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (3, 5, 3), (2, 9000)])
def test_tiny_and_thin_pictures(shape):
    assert find_blobs(np.full(shape, 90, np.uint8), teeth=True) == []


def test_min_area_and_bad_arguments():
    assert areas(ALL, min_area=AREAS[1]) == AREAS[:2]
    for bad in (-1, float("nan")):
        with pytest.raises(SettingError, match="min_area"):
            find_blobs(ALL, bad)
    with pytest.raises(MediaError, match="float64"):
        find_blobs(ALL * 1.0)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(("top", "bottom", "tilt"), [(25, 25, 0), (40, 0, 0), (12, 50, 9)])
@pytest.mark.parametrize("count", [0, 2])
def test_a_conveyors_rails_are_neither_objects_nor_background(turned, top, bottom, tilt, count):
    rows, columns = np.indices((240, 400))
    pixels = np.full(rows.shape, 200, np.uint8)
    rows = rows - tilt * columns / 400
    pixels[(rows < top) | (rows >= 240 - bottom)] = 40
    for left in (60, 250)[:count]:
        pixels[90:150, left : left + 50] = 60
        pixels[110:114, left + 20 : left + 24] = 200
    blobs = find_blobs(pixels.T if turned else pixels)
    assert [(blob.area, blob.holes) for blob in blobs] == [(3000 - 16, 1)] * count


def test_a_closely_cropped_tee_keeps_its_bar():
    pixels = np.full((200, 200), 255, np.uint8)
    pixels[:40] = pixels[:, 90:110] = 0
    assert [blob.area for blob in find_blobs(pixels)] == [40 * 200 + 160 * 20]


def test_zeros_and_ones_are_a_mask():
    assert [blob.area for blob in find_blobs(np.pad(np.ones((9, 9), np.uint8), 20))] == [81]
