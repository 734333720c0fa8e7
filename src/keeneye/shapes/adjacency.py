"""A picture as a region adjacency graph: a node a region, an edge between two that touch."""

from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from skimage.measure import label
from skimage.segmentation import watershed

from keeneye.errors import SettingError
from keeneye.media.pictures import PictureSource, open_picture

MAX_REGIONS = 200_000
COLOR_TOLERANCE = 40
_LEAST_CORE = 9

Labels = NDArray[np.integer[Any]]


def region_graph(
    picture: PictureSource | None = None,
    labels: ArrayLike | None = None,
    *,
    contrast: float = 20,
    background: bool = True,
) -> "nx.Graph[int]":
    """The regions of even colour in `picture`, or those of the label image `labels`.

    Nodes are labels, with `area`, `centroid` (x, y), `box` and, given a picture, mean `color`.
    Edges have `border`, a length in pixels. `graph.graph` holds the `labels`, and the `tolerances`
    by which `keeneye.graphs` compares such graphs: by colour alone, unless told otherwise.

    Regions are parted by steps of over `contrast` levels. Without `background`, the region that
    holds most of the picture's rim is left out.
    """
    rgb = None if picture is None else open_picture(picture).rgb()
    if labels is not None:
        regions = _checked(labels, rgb)
    elif rgb is not None:
        regions = _even_regions(rgb, contrast)
    else:
        raise SettingError("region_graph needs a picture, a label image, or both")
    names = np.unique(regions[np.c_[np.ones(len(regions), bool), _changes(regions, 1)]])
    if len(names) > MAX_REGIONS:
        raise SettingError(f"{len(names):,} regions are too many: the limit is {MAX_REGIONS:,}")
    index = np.searchsorted(names, regions)
    graph: nx.Graph[int] = nx.Graph(labels=regions, tolerances={"color": COLOR_TOLERANCE})
    graph.add_nodes_from(zip(names.tolist(), _measures(index, rgb), strict=True))
    graph.add_weighted_edges_from(_borders(index, names), "border")
    if not background:
        rim = np.concatenate([index[0], index[-1], index[:, 0], index[:, -1]])
        graph.remove_node(int(names[np.bincount(rim).argmax()]))
    return graph


def _checked(labels: ArrayLike, rgb: NDArray[np.uint8] | None) -> Labels:
    regions = np.asarray(labels)
    if regions.ndim != 2 or regions.dtype.kind not in "biu" or not regions.size:
        raise SettingError(
            f"labels must be height x width whole numbers, not {regions.dtype} {regions.shape}"
        )
    if rgb is not None and regions.shape != rgb.shape[:2]:
        raise SettingError(f"labels has shape {regions.shape}, but the picture {rgb.shape[:2]}")
    return regions.astype(np.uint8) if regions.dtype == bool else regions


def _even_regions(rgb: NDArray[np.uint8], contrast: float) -> Labels:
    """Grow the flat places until they meet, so that a blurred edge makes no region of its own."""
    if not 0 < contrast <= 255:
        raise SettingError(f"contrast must be above 0 and at most 255, not {contrast!r}")
    steepness = np.zeros(rgb.shape[:2], np.int16)
    for channel in range(3):
        x = np.pad(rgb[..., channel], 2, "edge").astype(np.int16)
        x = x[:-2] + 2 * x[1:-1] + x[2:]
        x = x[:, :-2] + 2 * x[:, 1:-1] + x[:, 2:]
        for step in (x[2:, 1:-1] - x[:-2, 1:-1], x[1:-1, 2:] - x[1:-1, :-2]):
            np.maximum(steepness, np.abs(step), out=steepness)
    # The blur weighs 16, and leaves three quarters of a sharp step but less of a soft one.
    cores = label(steepness < 16 * 0.5 * contrast, connectivity=1)
    kept = np.bincount(cores.ravel()) >= _LEAST_CORE
    kept[0] = False
    if not kept.any():
        return np.ones(cores.shape, np.int32)
    cores = (kept.cumsum(dtype=np.int32) * kept)[cores]
    open_ground = ndimage.binary_dilation(cores == 0)
    return np.where(open_ground, watershed(steepness, cores, mask=open_ground), cores)


def _changes(labels: Labels, axis: int) -> NDArray[np.bool_]:
    return labels[:, 1:] != labels[:, :-1] if axis else labels[1:] != labels[:-1]


def _measures(index: Labels, rgb: NDArray[np.uint8] | None) -> list[dict[str, Any]]:
    areas = np.bincount(index.ravel())

    def means(*planes: NDArray[Any]) -> list[tuple[float, ...]]:
        sums = (np.bincount(index.ravel(), np.broadcast_to(x, index.shape).ravel()) for x in planes)
        return list(zip(*((total / areas).round(2).tolist() for total in sums), strict=True))

    y, x = np.arange(index.shape[0])[:, None], np.arange(index.shape[1])
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(index + 1)]
    columns: dict[str, Any] = {"area": areas.tolist(), "centroid": means(x, y), "box": boxes}
    if rgb is not None:
        columns["color"] = means(*rgb.transpose(2, 0, 1))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _borders(index: Labels, names: Labels) -> list[tuple[int, int, int]]:
    down, across = _changes(index, 0), _changes(index, 1)
    a, b = (
        np.r_[index[1:][down], index[:, 1:][across]],
        np.r_[index[:-1][down], index[:, :-1][across]],
    )
    pairs, lengths = np.unique(np.minimum(a, b) * len(names) + np.maximum(a, b), return_counts=True)
    ends = (names[side].tolist() for side in np.divmod(pairs, len(names)))
    return list(zip(*ends, lengths.tolist(), strict=True))
