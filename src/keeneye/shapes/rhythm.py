"""How often a signal repeats round a circle.

Perspective crowds the far teeth together, so a Fourier peak is often off by one or two. Here the
phase is followed all the way round and fitted by `count * angle + a gentle warp`. A count stands
only if it fits everywhere, and clearly better than its neighbours do with their own warps.
"""

from dataclasses import dataclass

import numpy as np

from keeneye.shapes.ellipse import Numbers, Places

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

    fits = []
    for count in range(round(rate[0]) - 2, round(rate[0]) + 3):
        _, cosine, sine, cosine2, sine2 = _solve(terms, rates - count, trust, level=False)
        warp = np.array([0, -sine, cosine, -sine2 / 2, cosine2 / 2])
        fits.append((*_lock(wave * np.exp(-1j * count * angles), weights, terms, warp), count))
    fits = [
        (score, warp, count)
        for score, warp, count in fits
        if (np.hypot(warp[1::2], warp[2::2]) < np.multiply(_MOST_WARP, count)).all()
    ]
    if not fits:
        return None
    (score, warp, count), *rivals = sorted(fits, key=lambda fit: -fit[0])
    if count % order or count < order * FEWEST_TEETH or score < 0.8:
        return None
    if rivals and (score - rivals[0][0] < 0.04 or 1 - rivals[0][0] < 2 * (1 - score)):
        return None
    phases = (count * angles + warp @ terms) / (2 * np.pi * order)
    return Rhythm(count // order, angles, phases, score)


def _lock(wave: Places, weights: Numbers, terms: Numbers, warp: Numbers) -> tuple[float, Numbers]:
    """Refine the warp until it explains the wave's phase, and say how well it does."""
    warp[0] = np.angle((wave * np.exp(-1j * (warp @ terms))) @ weights)
    for _ in range(5):
        errors = np.angle(wave * np.exp(-1j * (warp @ terms)))
        warp = warp + _solve(terms, errors, weights * (1.02 + np.cos(errors)))
    agreement = (wave * np.exp(-1j * (warp @ terms))).real
    return float(agreement @ weights / (weights.sum() + 1e-12)), warp


def _solve(terms: Numbers, values: Numbers, weights: Numbers, level: bool = True) -> Numbers:
    weighted = terms * weights
    ridge = np.diag([1e-9 if level else 1e12, *[1e-6] * (len(terms) - 1)])
    return np.linalg.solve(weighted @ terms.T + ridge, weighted @ values)
