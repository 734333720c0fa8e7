"""How often a signal repeats round a circle.

Perspective crowds the far teeth together, so a Fourier peak is often off by one or two. Here the
phase is followed all the way round and fitted by `count * angle + a gentle warp`. A count stands
only if it fits everywhere, and clearly better than its neighbours do with their own warps.
"""

from dataclasses import dataclass

import numpy as np

from keeneye.shapes.ellipse import Numbers

FEWEST_TEETH = 6
_BANDWIDTH = 0.24
# The largest shifts in radians: once a turn from perspective, and twice from a misjudged slant.
_MOST_WARP = (0.35, 0.1)


@dataclass(frozen=True)
class Rhythm:
    count: int
    angles: Numbers
    phases: Numbers
    """In periods, at each of `angles`. The signal peaks at whole numbers."""
    coherence: float

    def angle_at(self, phases: Numbers) -> Numbers:
        ahead = self.phases - self.count * self.angles / (2 * np.pi)
        return (phases - np.interp(phases, self.phases, ahead, period=self.count)) * (
            2 * np.pi / self.count
        )


def turn(steps: int) -> Numbers:
    return np.arange(steps) * (2 * np.pi / steps)


def harmonics(angles: Numbers, most: int) -> Numbers:
    """Rows of 1, then the cosine and sine of each multiple."""
    waves = np.exp(1j * np.outer(np.arange(1, most + 1), angles))
    pairs = np.stack([waves.real, waves.imag], axis=1).reshape(2 * most, -1)
    return np.vstack([np.ones(len(angles)), pairs])


def find_rhythm(signals: Numbers, about: float, either_sign: bool = False) -> Rhythm | None:
    """The rhythm of roughly `about` periods that the rows of `signals` share.

    With `either_sign`, teeth may be lighter than the gaps on one side and darker on the other.
    """
    order = 2 if either_sign else 1
    spectrum = np.fft.rfft(signals)
    spectrum *= np.exp(-0.5 * ((np.arange(spectrum.shape[1]) / about - 1) / _BANDWIDTH) ** 2)
    steps = 2 ** int(np.ceil(np.log2(max(64, 2.5 * about))))
    wave = (np.fft.ifft(spectrum, steps) ** order).sum(axis=0)
    strength = np.abs(wave) ** (1 / order)
    weights = np.minimum(1, strength / (0.7 * np.median(strength) + 1e-12)) ** 2
    wave = np.exp(1j * np.angle(wave))
    angles = turn(steps)
    terms = harmonics(angles, 2)

    advance = np.roll(wave, -1) * np.conj(wave) * np.exp(-1j * order * about * angles[1])
    rates = order * about + np.angle(advance) / angles[1]
    trust = weights**2
    for _ in range(4):
        rate = _solve(terms, rates, trust)
        trust = weights**2 / (1 + ((rates - rate @ terms) / (0.04 * order * about)) ** 2)
    if trust.sum() < 0.45 * (weights**2).sum():
        return None

    counts = round(rate[0]) + np.arange(-2, 3)
    # A warp is the integral of the rate's departure from the count.
    cosine, sine, cosine2, sine2 = _solve(terms[1:], rates - counts[:, None], trust).T
    warps = np.stack([0 * sine, -sine, cosine, -sine2 / 2, cosine2 / 2], axis=1)
    scores, warps = _lock(np.angle(wave) - counts[:, None] * angles, weights, terms, warps)
    sizes = np.hypot(warps[:, 1::2], warps[:, 2::2])
    scores[(sizes > np.outer(counts, _MOST_WARP)).any(axis=1)] = -1
    *_, rival, best = scores.argsort()
    count, score = int(counts[best]), float(scores[best])
    if count % order or count < order * FEWEST_TEETH or score < 0.8:
        return None
    if score - scores[rival] < max(0.04, 1 - score):
        return None
    phases = (count * angles + warps[best] @ terms) / (2 * np.pi * order)
    return Rhythm(count // order, angles, phases, score)


def _lock(
    phases: Numbers, weights: Numbers, terms: Numbers, warps: Numbers
) -> tuple[Numbers, Numbers]:
    """Refine each warp until it explains its row of phases, and say how well it does."""
    warps[:, 0] = np.angle(np.exp(1j * (phases - warps @ terms)) @ weights)
    for _ in range(5):
        errors = (phases - warps @ terms + np.pi) % (2 * np.pi) - np.pi
        warps = warps + _solve(terms, errors, weights * (1.02 + np.cos(errors)))
    return np.cos(phases - warps @ terms) @ weights / (weights.sum() + 1e-12), warps


def _solve(terms: Numbers, values: Numbers, weights: Numbers) -> Numbers:
    """Weighted least squares, for each row of `values`."""
    weighted = terms * weights[..., None, :]
    normal = weighted @ terms.T + 1e-6 * np.eye(len(terms))
    return np.linalg.solve(normal, weighted @ values[..., None])[..., 0]
