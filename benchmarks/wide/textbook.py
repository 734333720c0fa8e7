"""Fuzzy ART and Hopfield's memory in plain NumPy, with keeneye's defaults and its answers."""

import numpy as np


def fuzzy_art(rows: np.ndarray, vigilance: float = 0.75, choice: float = 0.01) -> np.ndarray:
    """Each row's cluster, once no template changes."""
    scaled = (rows - rows.min(axis=0)) / np.ptp(rows, axis=0)
    samples, labels = np.hstack([scaled, 1 - scaled]), np.empty(len(rows), int)
    templates, before = samples[:1].copy(), None
    while not np.array_equal(templates, before):
        before, sizes = templates.copy(), templates.sum(axis=1)
        for row, sample in enumerate(samples):
            overlaps = np.minimum(templates, sample).sum(axis=1)
            strengths = (overlaps >= vigilance * rows.shape[1]) * overlaps / (choice + sizes)
            winner = strengths.argmax()
            if not strengths[winner]:
                winner, templates = len(templates), np.vstack([templates, sample])
                sizes = np.append(sizes, 0)
            templates[winner] = np.minimum(templates[winner], sample)
            labels[row], sizes[winner] = winner, templates[winner].sum()
    return labels


def hopfield(patterns: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Where the probes settle under the projection rule, all at once and unit by unit."""
    weights = np.linalg.pinv(patterns) @ patterns
    np.fill_diagonal(weights, 0)
    states, before = probes.copy(), None
    while not np.array_equal(states, before):
        before = states.copy()
        for unit, row in enumerate(weights):
            states[states @ row * states[:, unit] < 0, unit] *= -1
    return states
