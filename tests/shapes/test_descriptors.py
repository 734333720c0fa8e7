import make_parts
import networkx as nx
import numpy as np
import pytest
from make_parts import PARTS, STAR, mask, polygon, toothed
from skimage import measure

from keeneye.errors import SettingError
from keeneye.shapes import feature_vector, find_blobs, outline_string, part_graph
from keeneye.shapes.primitives import outline_strings
from keeneye.shapes.silhouette import signed_area, silhouette
from keeneye.shapes.tracing import trace

FLAG = [np.array([-6 - 9j, 8 - 7j, 1 - 3j, -3 - 3j, -3 + 9j, -6 + 9j]) / 11]


def kinds(shape):
    return sorted(kind for _, kind in part_graph(shape).nodes(data="kind"))


@pytest.mark.parametrize("seed", range(10))
def test_traced_loops_are_those_of_scikit_image(seed):
    rng = np.random.default_rng(seed)
    noise = rng.random(rng.integers(2, 25, 2)) < rng.uniform(0.3, 0.9)
    points, starts = trace(noise)

    def steps(loop):
        return sorted(tuple(sorted(map(str, pair))) for pair in np.c_[loop, np.roll(loop, 1)] + 9)

    theirs = measure.find_contours(np.pad(noise, 1), 0.5, "high")
    expected = [steps((loop[:-1] - 0.5) @ [1j, 1]) for loop in theirs]
    assert sorted(map(steps, np.split(points, starts[1:-1]))) == sorted(expected)


def test_a_washer_becomes_the_unit_circle_round_a_hole_of_half_its_radius():
    outline, holes = silhouette(mask(PARTS["washer"], 80))
    assert np.abs(outline) == pytest.approx(1, abs=0.01)
    assert signed_area(holes) == pytest.approx([-np.pi / 4], rel=0.04)


def test_features_differ_between_parts_and_not_with_place_size_or_angle():
    parts = [
        *PARTS.values(),
        STAR,
        FLAG,
        [polygon(60)],
        *([toothed(n, [1, 0.85])] for n in (20, 21)),
    ]
    upright = np.array([feature_vector(mask(part)) for part in parts])
    rng = np.random.default_rng(0)
    for index, part in enumerate(parts):
        for _ in range(3):
            moved = np.pad(mask(part, rng.uniform(35, 120), rng.uniform(0, 360)), (31, 2))
            distances = np.linalg.norm(upright - feature_vector(moved), axis=1)
            assert distances[index] < 0.6 * np.delete(distances, index).min()


def test_a_mirror_reverses_the_handedness_and_nothing_else():
    ours, mirrored = feature_vector(mask(FLAG)), feature_vector(mask(FLAG)[::-1])
    changed = np.abs(ours - mirrored) > 0.005
    assert changed.any()
    assert ours[changed] == pytest.approx(-mirrored[changed], abs=0.002)


def test_strings_spell_the_outline():
    assert outline_string(mask(PARTS["washer"], 80)) == "k" * 40 + "O"
    square = outline_string(mask([polygon(4)], 80))
    assert (square[::10], square[5::10]) == ("tttt", "jjjj")  # far corners, and nearer flat sides


@pytest.mark.parametrize(("radius", "degrees"), [(60, 33), (140, 200)])
def test_strings_and_graphs_survive_turning_and_scaling(radius, degrees):
    upright, turned = mask(FLAG, 90), mask(FLAG, radius, degrees)
    word = np.array(list(outline_string(turned)))
    assert min(np.sum(word != list(other)) for other in outline_strings(upright)) <= 4
    assert nx.is_isomorphic(
        part_graph(upright),
        part_graph(turned),
        lambda a, b: a["kind"] == b["kind"] and abs(a["reach"] - b["reach"]) < 0.1,
    )


def test_graphs_name_the_parts():
    assert kinds(mask(STAR)) == ["bay"] * 5 + ["body"] + ["lobe"] * 5
    assert kinds(mask(PARTS["nut"])) == ["body", "hole"] + ["lobe"] * 6
    washer = part_graph(mask(PARTS["washer"], 80))
    assert list(washer.edges) == [("body", "hole 1")]
    assert washer.nodes["hole 1"]["size"] == pytest.approx(0.5, abs=0.02)


def test_a_blob_is_described_as_its_mask_and_a_mask_by_its_largest_part():
    (blob,) = find_blobs(make_parts.photo([PARTS["nut"]], np.random.default_rng(0)))
    crowded = np.pad(blob.mask, (0, 60))
    crowded[-48:, -48:] = mask(PARTS["washer"], 20)
    assert feature_vector(crowded) == pytest.approx(feature_vector(blob), abs=1e-4)


@pytest.mark.parametrize(
    "tiny", [np.ones((1, 1)), np.ones((1, 900)), np.eye(40), np.indices((60, 60)).sum(0) % 2]
)
def test_degenerate_masks_are_described(tiny):
    form = silhouette(tiny > 0)
    assert np.isfinite(feature_vector(form)).all()
    assert np.isfinite(feature_vector(form.distorted(np.random.default_rng(0), 0.06))).all()
    assert len(outline_string(form)) >= 40
    assert "body" in part_graph(form)


@pytest.mark.parametrize("shape", [np.zeros((4, 4), bool), np.ones((4, 4)), "part.png"])
def test_what_is_no_shape_is_refused(shape):
    with pytest.raises(SettingError, match="mask"):
        feature_vector(shape)
