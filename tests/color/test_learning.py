import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import f1_score

from keeneye.archive import save_archive
from keeneye.color import SkinModel, skin_mask, train_skin, train_skin_from_swatches
from keeneye.color.learning import _marked, best_cut
from keeneye.color.model import shipped_model
from keeneye.errors import LabelError, MediaError, ModelError

SAVED = Path(__file__).parents[1] / "saved/skin-model-1.npz"
GREEN, BLUE, PINK = (70, 150, 80), (60, 80, 170), (220, 170, 150)


def scene(seed):
    """Green "skin", of which the shipped model knows nothing, among blue and pink."""
    rng = np.random.default_rng(seed)
    kinds = rng.choice(3, (8, 8), p=[0.1, 0.45, 0.45]).repeat(8, axis=0).repeat(8, axis=1)
    noisy = np.array([GREEN, BLUE, PINK])[kinds] + rng.normal(0, 6, (64, 64, 3))
    return noisy.astype(np.uint8), kinds == 0


@pytest.mark.parametrize("source", ["masks", "swatches"])
def test_a_model_learns_its_users_colour_and_survives_saving(source, tmp_path):
    rgb, mask = scene(0)
    model = (
        train_skin([rgb], [mask]) if source == "masks" else train_skin_from_swatches([rgb[mask]])
    )
    model.save(tmp_path / "mine")
    assert SkinModel.load(tmp_path / "mine") == model == pickle.loads(pickle.dumps(model))
    rgb, mask = scene(1)
    for method in ("network", "rg"):
        assert f1_score(mask.ravel(), skin_mask(rgb, method, model=model).ravel()) > 0.93


def test_the_first_format_still_opens():
    found = skin_mask(np.uint8([GREEN, BLUE, PINK]), model=SkinModel.load(SAVED))
    assert found.tolist() == [True, False, False]


def test_masks_as_people_save_them(tmp_path):
    _, mask = scene(0)
    bright = mask * np.uint8(255)
    indexed = Image.fromarray(mask.astype(np.uint8))
    indexed.putpalette([0, 0, 0, 128, 0, 0])
    images = {
        "bits.png": Image.fromarray(mask),
        "ones.png": Image.fromarray(mask.astype(np.uint8)),
        "deep.png": Image.fromarray(mask * np.uint16(65535)),
        "lossy.jpg": Image.fromarray(bright),
        "indexed.png": indexed,
        "layer.png": Image.fromarray(np.dstack([bright * 0, bright])),
        "erased.png": Image.fromarray(np.dstack([bright, bright | np.roll(bright, 8, axis=0)])),
    }
    for name, image in images.items():
        image.save(tmp_path / name)
    arrays = [mask, mask * 1.0, mask * 1, mask[..., None], np.dstack([mask * 1.0] * 3)]
    for source in (*arrays, *(tmp_path / name for name in images)):
        np.testing.assert_array_equal(_marked(source, "mask"), mask)


def test_the_best_cut_is_that_of_trying_every_one():
    rng = np.random.default_rng(0)
    logits = rng.integers(0, 12, 200).astype(np.float32)
    wanted = logits + rng.normal(0, 3, 200) > 7
    best = max(f1_score(wanted, logits > cut) for cut in range(11))
    assert f1_score(wanted, logits > best_cut(logits, wanted)) == best


def test_unusable_training_data_is_named(astronaut):
    rgb, mask = scene(0)
    cases = {
        "masks end before": ([rgb, rgb], [mask]),
        r"picture 1: has shape \(64, 64\), but its mask \(9, 64\)": ([rgb], [mask[:9]]),
        "must mark some": ([rgb], [mask & False]),
        "leave others": ([], []),
        "mask 1: is not a mask": ([astronaut], [astronaut]),
        "mask 2: is not a mask": ([rgb, rgb], [mask, np.maximum(mask, 255 * np.eye(64))]),
        "must be a list": (rgb, mask),
    }
    for message, arguments in cases.items():
        with pytest.raises(LabelError, match=message):
            train_skin(*arguments)
    with pytest.raises(MediaError, match="picture 1: is grey"):
        train_skin([rgb[..., [0, 0, 0]]], [mask])
    with pytest.raises(MediaError, match="picture 1: has no pixels"):
        train_skin([rgb[:0]], [mask[:0]])
    with pytest.raises(LabelError, match="at least one swatch"):
        train_skin_from_swatches([])
    with pytest.raises(MediaError, match="colour is needed"):
        train_skin_from_swatches([rgb[..., 0]])


def test_files_that_are_no_skin_model(tmp_path, astronaut_path):
    model = shipped_model()
    arrays = {"histogram": model.histogram, **model.network.to_arrays("network")}
    faults = [{"histogram": np.zeros(3)}, {"network_output": model.network.output * np.nan}]
    for wrong in ({}, *(arrays | fault for fault in faults)):
        save_archive(tmp_path / "bad.npz", "skin model", {}, wrong)
        with pytest.raises(ModelError, match=r"bad\.npz: is a damaged"):
            SkinModel.load(tmp_path / "bad.npz")
    with pytest.raises(ModelError, match="not a keeneye skin model"):
        SkinModel.load(astronaut_path)
    with pytest.raises(ModelError, match="no such file"):
        SkinModel.load(tmp_path / "absent.npz")
