from dataclasses import replace

import numpy as np
import pytest

from keeneye.detection.model_file import ModelFile
from keeneye.detection.pyramid import Pyramid
from keeneye.detection.scanning import Proposal
from keeneye.detection.verifying import verify


def test_a_look_in_the_mirror_finds_the_same_box_and_landmarks(astronaut):
    model = ModelFile.open("face")
    model.settings = replace(model.settings, mirror_order=(1, 0, 2, 4, 3))
    off_centre = [Proposal(0, (240, 115, 90, 110))]
    (plain,), (mirrored,) = (
        verify(model, Pyramid(model, astronaut), each, off_centre) for each in (False, True)
    )
    assert mirrored.box == pytest.approx(plain.box, abs=6)
    assert np.array(mirrored.landmarks) == pytest.approx(np.array(plain.landmarks), abs=5)
