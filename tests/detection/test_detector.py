import io
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from samples import ASTRONAUT, FACE, portrait

import keeneye
from keeneye import Detector
from keeneye.detection import scan_verify, scanning
from keeneye.detection.boxes import iou
from keeneye.errors import MediaError, SettingError

# Model-labelled, then compared with the picture: eyes, nose and corners of the mouth.
LANDMARKS = np.array([(204, 101), (247, 103), (224, 127), (202, 140), (245, 142)])


def is_only(found, box, least=0.6):
    return len(found) == 1 and iou(found.xyxy, np.array([box], np.float32))[0, 0] > least


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def crowd():
    return np.tile(np.asarray(portrait(256))[:123, 50:165], (9, 7, 1))


def test_the_sample_photo():
    found = keeneye.detect(ASTRONAUT)
    assert is_only(found, FACE, 0.75)
    assert found.labels == ["face"]
    assert 0.9 < found.confidence[0] <= 1
    assert np.linalg.norm(found.landmarks[0] - LANDMARKS, axis=1).max() < 6


def test_every_kind_of_input_gives_the_same(astronaut):
    strided = np.asfortranarray(astronaut)
    sources = str(ASTRONAUT), ASTRONAUT.read_bytes(), portrait(), astronaut, strided
    assert len({keeneye.detect(source).to_json() for source in sources}) == 1


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA", "P", "CMYK", "I;16"])
def test_every_mode_gives_the_same_face(mode):
    if mode == "I;16":
        image = Image.fromarray(np.asarray(portrait().convert("L")).astype(np.uint16) * 257)
    else:
        image = portrait().convert(mode)
    assert is_only(keeneye.detect(encoded(image, "TIFF")), keeneye.detect(ASTRONAUT).xyxy[0], 0.85)


@pytest.mark.parametrize("side", [60, 75, 100, 150, 220, 330, 700, 1500])
def test_faces_from_twelve_pixels_up(side):
    assert is_only(keeneye.detect(portrait(side)), np.array(FACE) * side / 512, 0.5)


@pytest.mark.parametrize("min_size", [None, "3%"])
def test_a_face_that_fills_twelve_megapixels(min_size):
    close = portrait().resize((3000, 4000), box=(178, 56, 274, 184))
    box = (np.array(FACE) - [178, 56] * 2) * 31.25
    assert is_only(keeneye.detect(encoded(close, "JPEG"), min_size=min_size), box)


@pytest.mark.parametrize("degrees", [-30, 30])
def test_a_tilted_face(degrees):
    assert is_only(keeneye.detect(portrait().rotate(degrees, center=(226, 120))), FACE)


def test_a_face_cut_masked_or_blurred(astronaut):
    assert is_only(keeneye.detect(astronaut[:, 212:]), (0, 66, 59, 174))
    assert is_only(keeneye.detect(astronaut[:140]), (181, 66, 271, 140))
    masked = portrait()
    ImageDraw.Draw(masked).ellipse((183, 114, 268, 180), "#bcd9ee")
    assert is_only(keeneye.detect(masked), FACE)
    assert is_only(keeneye.detect(portrait().filter(ImageFilter.GaussianBlur(5))), FACE)


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_quarter_turns(astronaut, turns):
    upright = astronaut[:400]
    marks = np.zeros(upright.shape[:2], int)
    marks[LANDMARKS[:, 1], LANDMARKS[:, 0]] = range(1, 6)
    expected = [np.argwhere(np.rot90(marks, turns) == mark)[0, ::-1] for mark in range(1, 6)]
    found = keeneye.detect(np.rot90(upright, turns), quarter_turns=True)
    assert len(found) == 1
    assert np.abs(found.landmarks[0] - expected).max() < 7


def test_min_size_leaves_out_smaller_faces(astronaut):
    astronaut[-150:, -150:] = portrait(150)
    counts = [len(keeneye.detect(astronaut, min_size=size)) for size in (6, 28, 60, "20%", 200)]
    assert counts == [2, 2, 1, 1, 0]


@pytest.mark.parametrize("seed", range(30))
def test_any_shape_gives_sorted_boxes_inside_the_picture(astronaut, seed):
    rng = np.random.default_rng(seed)
    height, width = rng.choice([1, 2, 3, 15, 16, 17, 33, 130, 400], 2)
    size = rng.choice([None, 4, 30, 500, "50%"])
    detector = Detector(threshold=0, min_size=size, quarter_turns=seed % 2)
    found = detector(astronaut[70:, 170:][:height, :width])
    assert found.landmarks.shape == (len(found), 5, 2)
    assert (found.xyxy >= 0).all() and (found.xyxy <= [width, height] * 2).all()
    assert (found.xyxy[:, 2:] > found.xyxy[:, :2]).all()
    assert (np.diff(found.confidence) <= 0).all()


def test_nothing_in_blank_pictures_and_noise():
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    for picture in (noise, noise[:1, :1], 0 * noise, 0 * noise + 255):
        assert len(keeneye.detect(picture)) == 0


def test_a_threshold_only_filters():
    low, high = (keeneye.detect(crowd(), threshold=value) for value in (0.02, 0.6))
    assert len(high) == 63
    assert low[low.confidence >= 0.6].to_json() == high.to_json()


def test_bands_and_threads_change_nothing(monkeypatch):
    tall = np.tile(crowd(), (2, 1, 1))
    monkeypatch.setattr(scanning, "BAND", 1 << 30)
    whole = Detector(threshold=0, threads=1)(tall)
    monkeypatch.setattr(scanning, "BAND", 1)
    assert Detector(threshold=0, threads=3)(tall).to_json() == whole.to_json()


def test_tiny_and_large_faces_are_found_when_enlarging_in_strips(monkeypatch):
    picture = np.tile(np.asarray(portrait(100))[:37, 20:70], (40, 8, 1))
    picture[555:740] = np.asarray(portrait())[40:225, :400]
    monkeypatch.setattr(scan_verify, "BAND", 1)
    shifts = [(50 * x - 20, 37 * y) * 2 for x in range(8) for y in range(40) if not 15 <= y < 20]
    faces = np.vstack([np.array(FACE) * 100 / 512 + shifts, np.array(FACE) + [0, 515] * 2])
    found = Detector(min_size=6)(picture)
    assert ((iou(found.xyxy, faces.astype(np.float32)) > 0.5).sum(axis=0) == 1).all()


def test_one_detector_serves_many_threads():
    detector, pictures = Detector(), [portrait(side) for side in range(100, 600, 20)]
    with ThreadPoolExecutor(6) as pool:
        together = [found.to_json() for found in pool.map(detector, pictures)]
    assert together == [detector(picture).to_json() for picture in pictures]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_detector_survives_fork_and_pickling():
    detector, context = Detector(threads=2), multiprocessing.get_context("fork")
    expected, answers = detector(crowd()).to_json(), context.Queue()
    child = context.Process(target=lambda: answers.put(detector(crowd()).to_json()), daemon=True)
    child.start()
    assert answers.get(timeout=30) == expected
    assert pickle.loads(pickle.dumps(detector))(crowd()).to_json() == expected


def test_verify_rescores_given_boxes_in_order(astronaut):
    found = Detector().verify(astronaut, [(380, 20, 460, 120), (190, 76, 275, 180)])
    assert found.confidence[0] < 0.1 < 0.9 < found.confidence[1]
    assert is_only(found[1], FACE, 0.75)
    assert len(Detector().verify(astronaut, [])) == 0


@pytest.mark.parametrize("box", [(0, 0, 9), (0, 0, 9, float("nan")), (0, 0, 9, 1e30)])
def test_verify_refuses_what_is_no_box(astronaut, box):
    with pytest.raises(SettingError, match="four numbers"):
        Detector().verify(astronaut, [box])


@pytest.mark.parametrize("model", ["face", "face-fast"])
@pytest.mark.parametrize("side", [110, 160, 215, 300, 430, 600, 860])
def test_a_face_of_just_min_size_is_found(model, side):
    box = np.array(FACE) * side / 512
    assert is_only(keeneye.detect(portrait(side), model, min_size=box[3] - box[1]), box, 0.5)


@pytest.mark.parametrize("size", [(640, 480), (1280, 720), (1920, 1080), (3000, 4000)])
def test_face_fast_finds_a_tenth_of_the_shorter_side(size):
    side = round(512 * min(size) / 10 / (FACE[3] - FACE[1]))
    frame = Image.new("RGB", size, "grey")
    frame.paste(portrait(side))
    found = keeneye.detect(encoded(frame, "JPEG"), "face-fast")
    assert is_only(found, np.array(FACE) * side / 512)


@pytest.mark.parametrize("side", [64, 150, 300, 440, 2000])
@pytest.mark.parametrize("model", ["face", "face-fast"])
def test_a_face_that_fills_the_picture_is_found(model, side):
    left, top, right, bottom = FACE
    close = portrait(512).resize((side, side), box=(left, top + 10, right, bottom))
    assert is_only(keeneye.detect(np.asarray(close), model), (0, 0, side, side), 0.6)


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (3, 9000), (9000, 3), (5, 7), (40, 30000)])
def test_face_fast_finds_nothing_in_a_sliver(shape):
    assert len(keeneye.detect(np.full(shape, 90, np.uint8), "face-fast")) == 0


@pytest.mark.parametrize("side", [560, 800, 1040])
def test_face_fast_finds_a_dithered_face(side):
    found = keeneye.detect(portrait(side).convert("1"), "face-fast")
    assert is_only(found[:1], np.array(FACE) * side / 512)


def test_nothing_is_as_large_as_a_huge_min_size(astronaut):
    assert len(keeneye.detect(astronaut, min_size=1e200)) == 0


def test_detect_notices_a_replaced_model(tmp_path, astronaut):
    Detector().save(tmp_path / "model.onnx")
    assert keeneye.detect(astronaut, tmp_path / "model.onnx").class_names == ("face",)
    Detector(ASTRONAUT.parents[1] / "tests/saved/detector-1.onnx").save(tmp_path / "model.onnx")
    assert keeneye.detect(astronaut, tmp_path / "model.onnx").class_names == ("square",)


@pytest.mark.parametrize("array", [np.zeros((3, 50, 50), np.uint8), np.zeros((9, 9, 3), complex)])
def test_a_wrong_array_is_explained(array):
    with pytest.raises(MediaError, match="array"):
        keeneye.detect(array)


@pytest.mark.parametrize(
    ("name", "value"),
    [("threshold", value) for value in (50, -1, float("nan"), "0.5")]
    + [("min_size", value) for value in (0, 0.03, "big", "0%", "150%", float("inf"))]
    + [("threads", value) for value in (0, 1.5)],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(SettingError, match=name):
        Detector(**{name: value})
