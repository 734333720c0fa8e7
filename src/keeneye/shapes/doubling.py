"""Noticing an outline that is half a gear and half its shadow, or half each of its two faces.

Where the halves are a whole number of teeth apart, they join into a flawless wheel with too many
teeth. But those teeth are spaced as on no circle in any perspective.
"""

import numpy as np

from keeneye.shapes.background import Mask
from keeneye.shapes.ellipse import Numbers, Places

_MOST_SEAMS = 16
_ADDED = np.array([(0, 0), (0, 1), (1, 0), (1, 1), (1, 2), (2, 1), (2, 2), (3, 3)])  # at each seam
_EXACT, _POOR = 0.025, 0.04  # of the pitch


def added_teeth(tips: Places, trusted: Mask) -> int | None:
    """How many teeth too many there are, if two shifted halves explain the tips better than one.

    The tips lie near the unit circle, one for each place round it.
    """
    count = len(tips)
    steps, pitch = np.arange(count), 2 * np.pi / count
    whole = _misfit(tips, steps * pitch, np.zeros(count, bool), trusted * 1.0) / pitch
    if whole < _EXACT:
        return None
    seams = np.linspace(0, count / 2, min(_MOST_SEAMS, count), endpoint=False)[:, None] + 0.25
    along = (steps - seams) % count
    is_second = along > count / 2
    # Beside a seam, the teeth of both halves overlap.
    weights = trusted * np.minimum(1, 2 * np.abs(np.sin(along * pitch))) ** 2
    first, total = _ADDED[:, 0, None, None], _ADDED.sum(axis=1)[:, None, None]
    angles = (along - first * is_second) * (2 * np.pi) / np.maximum(count - total, 1)
    misfits = _misfit(tips, angles, is_second, weights).min(axis=1) / pitch
    # Where nothing fits well, a rival need only come close.
    if misfits[1:].min() < misfits[0] * (1.2 if misfits[0] > _POOR else 1):
        return int(total.flat[1 + misfits[1:].argmin()])
    return 0 if misfits[0] < 0.6 * whole else None


def _misfit(tips: Places, angles: Numbers, shifted: Mask, weights: Numbers) -> Numbers:
    """How far the tips lie from the best perspective view of these angles, some of them shifted."""
    cosine, sine = np.cos(angles), np.sin(angles)
    plane = np.stack(np.broadcast_arrays(1, cosine, sine, shifted), axis=-1)
    terms = np.concatenate([plane, 1j * plane, plane[..., 1:3] * tips[:, None]], axis=-1)
    weighted = (terms * weights[..., None]).conj().swapaxes(-1, -2)
    normal = (weighted @ terms).real + 1e-9 * np.eye(terms.shape[-1])
    fitted = terms @ np.linalg.solve(normal, (weighted @ tips[:, None]).real)
    return (np.abs(fitted[..., 0] - tips) * weights).sum(axis=-1) / weights.sum(axis=-1)
