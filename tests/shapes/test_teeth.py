from dataclasses import replace

import numpy as np
import pytest
from make_gears import PROFILES, Wheel, render
from PIL import Image, ImageDraw

from keeneye.shapes import find_blobs
from keeneye.shapes.ellipse import Ellipse, fit_ellipse
from keeneye.shapes.rhythm import find_rhythm, turn

SIZE = (260, 260)


def gears(picture):
    return [blob for blob in find_blobs(picture, teeth=True) if blob.teeth]


def counts(picture):
    return [blob.teeth for blob in gears(picture)]


def test_an_ellipse_is_recovered_despite_outliers():
    true = Ellipse(40 + 70j, 30, 6 - 8j)
    points = true.to_picture(np.exp(1j * turn(100)))
    points[:10] += 9
    assert fit_ellipse(points).resembles(true, 1e-3)
    assert fit_ellipse(np.arange(20) * (1 + 1j)) is None


def test_a_rhythm_survives_the_warp_that_misleads_a_fourier_peak():
    angles = turn(1024)
    signal = np.cos(38 * (angles + 0.08 * np.sin(angles)))
    assert np.abs(np.fft.rfft(signal)).argmax() != 38
    assert find_rhythm(signal[None], 36).count == 38
    assert find_rhythm((signal * np.sign(np.sin(angles)))[None], 36, either_sign=True).count == 38
    assert find_rhythm(np.random.default_rng(0).normal(size=(1, 1024)), 36) is None


@pytest.mark.parametrize("seed", range(16))
def test_any_count_profile_and_slant(seed):
    random = np.random.default_rng(seed)
    teeth, profile = 6 + seed * seed // 4, list(PROFILES)[seed % 4]
    spin, heading, slant = random.uniform(0, (7, 7, 50))
    wheel = Wheel(teeth, 130, 130, 105, profile, spin=spin, heading=heading, slant=slant)
    (gear,) = gears(render([wheel], SIZE, uneven=0.4, noise=2, seed=seed))
    assert (gear.teeth, gear.defects) == (teeth, 0)


def test_damaged_teeth_are_placed():
    wheel = Wheel(24, 130, 130, 110, missing=(2, 3), broken=(9,))
    picture = render([wheel], SIZE)
    tips = 130 + 130j + 110 * np.exp(2j * np.pi * (np.arange(24) + 0.45) / 24)
    (gear,) = gears(picture)
    flaws = {
        np.abs(tips - complex(tooth.x, tooth.y)).argmin(): tooth.state
        for tooth in gear.gear.teeth
        if tooth.state != "whole"
    }
    assert (gear.teeth, gear.defects) == (24, 3)
    assert flaws == {2: "missing", 3: "missing", 9: "broken"}


def test_a_swollen_tooth_is_misshapen():
    picture = render([Wheel(20, 130, 130, 110, "sprocket", spin=-0.45 * np.pi / 10)], SIZE)
    ImageDraw.Draw(picture).rectangle([215, 122, 238, 137], (70, 74, 82))
    (gear,) = gears(picture)
    assert [tooth.state for tooth in gear.gear.teeth if tooth.state != "whole"] == ["misshapen"]


@pytest.mark.parametrize("thickness", [0.1, 0.2, 0.3, 0.4])
def test_the_sides_of_a_thick_gear_add_no_teeth(thickness):
    wheel = Wheel(34, 130, 115, 100, "square", (20, 20, 20), slant=40, thickness=thickness)
    assert counts(render([wheel], SIZE)) in ([34], [])


@pytest.mark.parametrize("teeth", [20, 36, 60])
@pytest.mark.parametrize("pitches", [1, 1.2, 2])
def test_a_sharp_shadow_adds_no_teeth(teeth, pitches):
    gear = Wheel(teeth, 100, 130, 85, colour=(200, 120, 0), spin=0.3)
    shadow = replace(gear, x=100 + pitches * 2 * np.pi * 85 / teeth, colour=(90, 90, 90))
    assert [blob.teeth for blob in gears(render([shadow, gear], SIZE))] == [teeth]
    silhouette = render([shadow, replace(gear, colour=shadow.colour)], SIZE)
    assert not gears(silhouette)


def test_meshed_gears_are_parted_and_not_called_broken():
    pair = [Wheel(30, 110, 110, 96), Wheel(18, 254, 110, 60, spin=np.pi * 19 / 18)]
    picture = render(pair, (330, 220))
    assert [blob.teeth for blob in find_blobs(picture)] == [None]
    assert [(blob.teeth, blob.defects) for blob in gears(picture)] == [(30, None), (18, None)]


def test_a_gear_on_clutter():
    ground = Image.new("RGB", SIZE, "white")
    ImageDraw.Draw(ground).polygon([(0, 30), (140, 130), (30, 259)], "black")
    ImageDraw.Draw(ground).rectangle([170, 0, 259, 120], "orange")
    (gear,) = gears(render([Wheel(33, 130, 130, 100, colour=(0, 140, 160))], SIZE, ground))
    assert gear.teeth == 33
    assert gear.box == pytest.approx((30, 30, 230, 230), abs=3)


def test_a_tooth_hidden_among_clutter_is_unclear_and_not_missing():
    ground = Image.new("RGB", SIZE, "white")
    ImageDraw.Draw(ground).polygon([(0, 30), (140, 130), (30, 259)], "black")
    picture = render([Wheel(24, 130, 130, 100, colour=(0, 140, 160))], SIZE, ground)
    ImageDraw.Draw(picture).rectangle([0, 130, 45, 153], "black")
    assert [(blob.teeth, blob.defects) for blob in gears(picture)] == [(24, None)]


@pytest.mark.parametrize("sides", [4, 6, 10, 12, 200])
def test_polygons_and_discs_have_no_teeth(sides):
    picture = Image.new("L", SIZE)
    ImageDraw.Draw(picture).regular_polygon((130, 130, 110), sides, 10, 255)
    (blob,) = find_blobs(picture, teeth=True)
    assert (blob.teeth, blob.defects) == (None, None)
    assert blob.gear.reason


def test_bolt_holes_and_a_splined_bore_are_not_teeth():
    flange = render([Wheel(16, 130, 130, 55, colour=(255,) * 3)], SIZE, (0, 0, 0)).convert("L")
    rows, columns = np.mgrid[:260, :260] - 130
    mask = (np.hypot(rows, columns) < 115) & (np.asarray(flange) < 128)
    for place in 98 * np.exp(1j * turn(18)):
        mask &= np.hypot(rows - place.imag, columns - place.real) > 9
    assert counts(mask) == []


def test_a_cut_off_gear_says_so():
    (blob,) = find_blobs(render([Wheel(30, 70, 130, 110)], SIZE), teeth=True)
    assert (blob.teeth, blob.gear.reason) == (None, "the picture's border cuts it off")
