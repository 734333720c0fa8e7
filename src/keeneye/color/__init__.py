"""Skin, eyes and mouth from colour. Only training needs more than the plain install."""

from keeneye.color.features import eye_map, eyes_and_mouth, mouth_map
from keeneye.color.learning import train_skin, train_skin_from_swatches
from keeneye.color.lighting import compensate_lighting
from keeneye.color.model import SkinModel
from keeneye.color.skin import METHODS, skin_mask, skin_probability
from keeneye.color.spaces import rgb_to_rg, rgb_to_ycbcr

__all__ = [
    "METHODS",
    "SkinModel",
    "compensate_lighting",
    "eye_map",
    "eyes_and_mouth",
    "mouth_map",
    "rgb_to_rg",
    "rgb_to_ycbcr",
    "skin_mask",
    "skin_probability",
    "train_skin",
    "train_skin_from_swatches",
]
