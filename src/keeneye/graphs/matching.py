"""Isomorphism and subgraph isomorphism: yes or no, the first match, all matches, all places."""

from collections.abc import Iterator

import numpy as np

from keeneye.graphs.arrays import Indices, Pair
from keeneye.graphs.backtracking import Search, backtrack
from keeneye.graphs.checks import Graph, NodeMapping
from keeneye.graphs.clock import TIME_LIMIT, Clock
from keeneye.graphs.propagation import fits, propagate
from keeneye.graphs.refinement import individualise, refine
from keeneye.graphs.results import Places
from keeneye.graphs.values import Values

_HEAD_START = 0.005  # seconds that backtracking has to itself; most questions need no more
_SET_UP = 2e-9  # and a pair of target nodes: about what the others take to get ready
_SHARES = 1, 4
_REMEMBERED = 200


def is_isomorphic(
    g: Graph, h: Graph, *, values: Values = None, time_limit: float | None = TIME_LIMIT
) -> bool:
    """Whether the graphs differ only in their nodes' names. See `subgraph_matches`."""
    return find_isomorphism(g, h, values=values, time_limit=time_limit) is not None


def find_isomorphism(
    g: Graph, h: Graph, *, values: Values = None, time_limit: float | None = TIME_LIMIT
) -> NodeMapping | None:
    """A mapping of `g` onto `h`, or None if it is proven that there is none."""
    return next(isomorphisms(g, h, values=values, time_limit=time_limit), None)


def isomorphisms(
    g: Graph, h: Graph, *, values: Values = None, time_limit: float | None = TIME_LIMIT
) -> Iterator[NodeMapping]:
    """Every mapping of `g` onto `h`. See `subgraph_matches`."""
    matches = subgraph_matches(g, h, values=values, time_limit=time_limit)
    return matches if len(g) == len(h) else iter(())


def is_subgraph(
    pattern: Graph,
    target: Graph,
    *,
    induced: bool = True,
    values: Values = None,
    time_limit: float | None = TIME_LIMIT,
) -> bool:
    """Whether `pattern` occurs in `target`. See `subgraph_matches`."""
    found = find_subgraph(pattern, target, induced=induced, values=values, time_limit=time_limit)
    return found is not None


def find_subgraph(
    pattern: Graph,
    target: Graph,
    *,
    induced: bool = True,
    values: Values = None,
    time_limit: float | None = TIME_LIMIT,
) -> NodeMapping | None:
    """A mapping of `pattern` into `target`, or None if it is proven that there is none."""
    found = subgraph_matches(pattern, target, induced=induced, values=values, time_limit=time_limit)
    return next(found, None)


def subgraph_matches(
    pattern: Graph,
    target: Graph,
    *,
    induced: bool = True,
    values: Values = None,
    time_limit: float | None = TIME_LIMIT,
) -> Iterator[NodeMapping]:
    """Every mapping from the nodes of `pattern` to those of `target` that keeps its edges.

    If `induced`, it keeps the non-edges too. `values` names the values of nodes and edges that must
    be equal, or maps names to tolerances; the default is all that both graphs have.

    Raises `TimeLimitError` after `time_limit` seconds of searching, so an iterator that ends has
    given every match.
    """
    clock = Clock(time_limit)
    pair = Pair.of(pattern, target, values)
    return map(pair.named, _in_time(search(pair, bool(induced), clock), clock, clock.elapsed))


def locate(
    model: Graph,
    scene: Graph,
    *,
    induced: bool = True,
    values: Values = None,
    time_limit: float | None = TIME_LIMIT,
) -> Places:
    """Each set of the scene's nodes where the model occurs, once, the closest in values first.

    Raises `TimeLimitError` if the time runs out before any is found. See `subgraph_matches`.
    """
    clock = Clock(time_limit)
    pair = Pair.of(model, scene, values)
    best: dict[bytes, tuple[float, NodeMapping]] = {}
    proven = True
    for image in search(pair, bool(induced), clock):
        if image is not None:
            place, misfit = np.sort(image).tobytes(), _misfit(pair, image)
            if place not in best or misfit < best[place][0]:
                best[place] = misfit, pair.named(image)
        if clock.expired:
            proven = False
            break
    if not (best or proven):
        raise clock.error("whether the model is in the scene")
    clock.warn_unless(proven)
    return Places((found for _, found in sorted(best.values(), key=lambda x: x[0])), proven)


def _misfit(pair: Pair, image: Indices) -> float:
    """The sum of the squared differences of values, each as a share of its tolerance."""
    g, h, total = pair.g, pair.h, 0.0
    if len(pair.node_tolerances) > 1:
        gaps = (g.node_values - h.node_values[image])[:, 1:] / pair.node_tolerances[1:]
        total += np.square(gaps).sum()
    if len(pair.arc_tolerances) > 1:
        for tail, key, row in zip(image[g.tails], g.keys, g.arc_values, strict=True):
            start, end = h.starts[tail : tail + 2]
            arc = start + np.searchsorted(h.keys[start:end], 2 * image[key >> 1] + (key & 1))
            total += np.square((row - h.arc_values[arc])[1:] / pair.arc_tolerances[1:]).sum() / 2
    return total


def _in_time(images: Search, clock: Clock, elapsed: float) -> Iterator[Indices]:
    """The clock stands still while the caller has control."""
    clock.rewind(elapsed)
    unknown = "whether there is a match"
    for image in images:
        if image is not None:
            elapsed, unknown = clock.elapsed, "whether there are more matches"
            yield image
            clock.rewind(elapsed)
        if clock.expired:
            raise clock.error(unknown)


def search(pair: Pair, induced: bool, clock: Clock) -> Search:
    g, h = pair.g, pair.h
    if len(g) > len(h) or (np.sort(g.degrees) > np.sort(h.degrees)[len(h) - len(g) :]).any():
        return
    if not len(g):
        yield np.empty(0, np.int64)
        return
    colours = g.node_values[:, 0].astype(np.int64), h.node_values[:, 0].astype(np.int64)
    thorough = [propagate(pair, induced, clock)] if fits(pair) else []
    if len(g) == len(h) and (induced or len(g.keys) == len(h.keys)):
        if not (refined := refine(pair, colours, clock)):
            return
        colours, induced = refined, True
        thorough.insert(0, individualise(pair, colours, clock))
    yield from _race(backtrack(pair, induced, colours, clock), thorough, len(h), clock)


def _race(quick: Search, thorough: list[Search], size: int, clock: Clock) -> Search:
    """Run complete searches by turns until one ends, or finds so much that it goes on alone."""
    seen: set[bytes] = set()
    found = dict.fromkeys([quick, *thorough], 0)
    lead = min(_SET_UP * size**2, 0.1)
    while True:
        for turn, runner in enumerate(found):
            end, lead = clock.elapsed + _HEAD_START * _SHARES[turn > 0] + lead, 0
            for image in runner:
                alone = found[runner] >= _REMEMBERED
                if image is not None:
                    found[runner] += 1
                    if (key := image.tobytes()) in seen:
                        continue
                    if not alone:
                        seen.add(key)
                yield image
                if image is None and not alone and clock.elapsed > end:
                    break
            else:
                return
