"""What is learnt about skin colour: a histogram and a network."""

import os
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keeneye.archive import load_archive, save_archive
from keeneye.color.network import Network
from keeneye.color.spaces import Floats, rgb_to_rg
from keeneye.errors import ModelError
from keeneye.media.pixels import RGB

SHIPPED = Path(__file__).parent / "models"
RG_BINS = 128
_KIND = "skin model"
_MOST_UNITS = 1024


@dataclass(frozen=True, eq=False, repr=False)
class SkinModel:
    """Both parts give logits, and are shifted so that a logit above 0 means skin."""

    histogram: Floats
    """Over bins of r (rows) and g."""
    network: Network
    """On Y, Cb and Cr."""

    # Equal models share their lookup tables, though a worker is sent a copy with every job.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, SkinModel) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)

    @cached_property
    def _content(self) -> bytes:
        return b"".join(part.tobytes() for part in (self.histogram, *self.network))

    def __repr__(self) -> str:
        return f"<SkinModel with {len(self.network.output) - 1} hidden units>"

    def save(self, path: str | os.PathLike[str]) -> None:
        arrays = {"histogram": self.histogram, **self.network.to_arrays("network")}
        save_archive(Path(path), _KIND, {}, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises if access is denied
            raise ModelError(f"{path}: there is no such file")
        _, arrays = load_archive(Path(path), _KIND)
        damaged = ModelError(f"{path}: is a damaged {_KIND}")
        try:
            histogram = arrays["histogram"].astype(np.float32)
            network = Network.from_arrays(arrays, "network")
        except (KeyError, TypeError, ValueError) as error:
            raise damaged from error
        parts, units = (histogram, *network), min(network.output.size - 1, _MOST_UNITS)
        shapes = [(RG_BINS, RG_BINS), (4, units), (units + 1,)]
        if [part.shape for part in parts] != shapes or not all(np.isfinite(p).all() for p in parts):
            raise damaged
        return cls(histogram, network)


@cache
def shipped_model() -> SkinModel:
    return SkinModel.load(SHIPPED / "skin.npz")


@cache
def adaptive_network() -> Network:
    return Network.from_arrays(load_archive(SHIPPED / "adaptive.npz", "network")[1], "adaptive")


def rg_bins(colours: RGB) -> NDArray[np.intp]:
    """Each colour's place in the flattened histogram."""
    red, green = np.minimum(rgb_to_rg(colours) * RG_BINS, RG_BINS - 1).astype(np.intp).T
    return red * RG_BINS + green
