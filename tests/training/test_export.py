from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from samples import portrait

from keeneye.detection.geometry import MAP_STEPS, MAP_ZERO
from keeneye.detection.model_file import ModelFile, Stage
from keeneye.training.export import export
from keeneye.training.networks import WIDE, Design, Scanner, Verifier
from keeneye.training.packaging import package
from keeneye.training.warm_start import design_of, warm_start

FACE = ModelFile.open("face")
TILES = np.stack([np.asarray(portrait(side))[:128, 30:158] for side in range(160, 320, 20)])
CROPS = np.stack([np.asarray(portrait(side))[4:52, 36:84] for side in range(100, 180, 2)])


@pytest.fixture(scope="module")
def networks():
    design = design_of(onnx.load_from_string(FACE.content))
    scanner, verifier = Scanner(design), Verifier(design, FACE.settings)
    warm_start(FACE, scanner, verifier, FACE.settings, torch.tensor(TILES), torch.tensor(CROPS))
    return scanner.eval(), verifier.eval()


@pytest.mark.parametrize("exported_again", [False, True])
@torch.no_grad()
def test_pytorch_and_the_eight_bit_graph_agree(networks, exported_again):
    scanner, verifier = networks
    tiles, crops = torch.tensor(TILES), torch.tensor(CROPS)
    model = package(export(*networks, tiles, crops), FACE.settings, {}) if exported_again else FACE
    for stage, expected in zip((Stage.FINE, Stage.COARSE), scanner(tiles), strict=True):
        maps = model.run(stage, TILES.reshape(-1, 128, 32, 12)).reshape(expected.shape)
        errors = np.abs((maps - float(MAP_ZERO)) * MAP_STEPS - expected.numpy())
        assert errors[expected[..., 0] > -3].mean() < 0.05
    errors = np.abs(
        model.run(Stage.VERIFY, CROPS.reshape(-1, 48, 12, 12)) - verifier(crops)[0].numpy()
    )
    assert errors[:, 0].mean() < 0.25
    assert errors[:, 1:].mean() < 0.01


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_graph_of_any_format_can_be_packaged_again(version):
    """Checkpoints hold such graphs."""
    old = ModelFile.open(Path(__file__).parents[1] / f"saved/detector-{version}.onnx")
    new = package(onnx.load_from_string(old.content), old.settings, {})
    shapes = (1, -1, 8, 48), (-1, 128, 32, 12), (-1, 128, 32, 12), (-1, 48, 12, 12)
    for stage, shape in zip(Stage, shapes, strict=True):
        pixels = (CROPS if stage is Stage.VERIFY else TILES).reshape(shape)
        assert np.array_equal(new.run(stage, pixels), old.run(stage, pixels))


@pytest.mark.parametrize("seed", range(3))
def test_a_graph_tells_its_design(seed):
    rng = np.random.default_rng(seed)
    design = Design._make(
        tuple(shape._replace(outputs=int(rng.integers(4, 40))) for shape in part) for part in WIDE
    )
    networks = Scanner(design), Verifier(design, FACE.settings)
    assert design_of(export(*networks, torch.tensor(TILES), torch.tensor(CROPS))) == design
