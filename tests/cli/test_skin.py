from pathlib import Path

import numpy as np
from PIL import Image
from samples import ASTRONAUT, json_lines, portrait

import keeneye
from keeneye.color import SkinModel, skin_mask

SAVED = Path(__file__).parents[1] / "saved/skin-model-1.npz"


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_the_mask_and_the_share_are_the_librarys(cli, astronaut):
    (row,) = json_lines(cli("skin", ASTRONAUT, "-o", "out", "--method", "rg", "--format", "jsonl"))
    expected = skin_mask(astronaut, "rg")
    np.testing.assert_array_equal(read("out/astronaut.jpg_mask.png"), expected * 255)
    assert row["skin_share"] == round(expected.mean(), 6)


def test_a_users_model_and_compensation_are_applied(cli):
    green = np.array(portrait(128))[..., [1, 0, 2]]
    Image.fromarray(green).save("green.png")
    cli("skin", "green.png", "-o", ".", "--model", SAVED, "--compensate")
    expected = skin_mask(green, model=SkinModel.load(SAVED), compensate=True)
    assert expected.any()
    np.testing.assert_array_equal(read("green.png_mask.png") > 0, expected)


def test_overlay_and_maps(cli, astronaut):
    cli("skin", ASTRONAUT, "-o", "out", "--write", "overlay", "--write", "maps")
    change = read("out/astronaut.jpg_overlay.jpg").astype(int) - astronaut
    assert change[115:130, 192:208, 0].mean() < -80
    assert np.abs(change[470:, 350:]).mean() < 8
    sheet = read("out/astronaut.jpg_maps.jpg")
    assert sheet.shape == (2 * 502, 4 * 482, 3)
    assert sheet[530:, 970:1440].max() > 200  # the mouth map


def test_adaptive_says_when_it_has_no_face(cli, astronaut):
    Image.fromarray(astronaut[250:]).save("suit.png")
    arguments = ("-o", "out", "--method", "adaptive", "--format", "jsonl", "--workers", 1)
    result = cli("skin", ASTRONAUT, "suit.png", *arguments)
    assert [row["method"] for row in json_lines(result)] == ["adaptive", "network"]
    assert result.stderr == "suit.png: no face to learn from, so network was used\n"
    expected = skin_mask(astronaut, "adaptive", faces=keeneye.detect(astronaut))
    assert ((read("out/astronaut.jpg_mask.png") > 0) == expected).mean() > 0.995


def test_turned_and_paged_files(cli):
    small, exif = portrait(96).crop((0, 0, 96, 64)), Image.Exif()
    exif[0x0112] = 6
    small.transpose(Image.Transpose.ROTATE_90).save("turned.png", exif=exif)
    small.save("pages.tif", save_all=True, append_images=[small])
    cli("skin", "turned.png", "pages.tif", "-o", "out", "--workers", 1)
    for name in ("turned.png", "pages.tif_frame000000", "pages.tif_frame000001"):
        np.testing.assert_array_equal(read(f"out/{name}_mask.png") > 0, skin_mask(small))


def test_bad_files_are_named_and_the_rest_is_done(cli, here):
    (here / "in").mkdir()
    portrait(64).save("in/good.png")
    portrait(64).convert("L").convert("RGB").save("in/grey.jpg")
    (here / "in/empty.jpg").touch()
    (here / "in/film.mp4").touch()
    errors = cli("skin", "in", "-o", "out", "--workers", 1, status=1).stderr
    for message in (
        "grey.jpg: is grey, and colour",
        "empty.jpg: cannot be",
        "film.mp4: is a video",
    ):
        assert message in errors
    assert [path.name for path in (here / "out").iterdir()] == ["good.png_mask.png"]


def test_no_input_is_replaced(cli, here):
    for name in ("x.png", "x.png_mask.png"):
        portrait(64).save(name)
    result = cli("skin", "x.png", "x.png_mask.png", "-o", ".", "--workers", 1, status=1)
    assert "would replace an input" in result.stderr
    assert (here / "x.png_mask.png").read_bytes() == (here / "x.png").read_bytes()
